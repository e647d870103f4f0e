//! Whether verdicts hold from run to run, on a busy machine, and after a fault.

use crate::rig::{Rig, Run, median};
use anyhow::Result;
use serde_json::Value;
use std::collections::BTreeMap;

fn standing(case: &Value) -> &'static str {
    let says_busy = case["reason"].as_str().is_some_and(|reason| reason.contains("busy"));
    match case["observed"].as_str() {
        Some("skipped") => "skipped",
        Some("error") => "ERROR",
        Some("inconclusive") if says_busy => "inconclusive, busy",
        _ if case["expected"] == "any" => "expects any",
        Some("inconclusive") => "INCONCLUSIVE",
        _ if case["observed"] == case["expected"] => "as expected",
        _ => "WRONG",
    }
}

fn standings<'a>(cases: impl IntoIterator<Item = &'a Value>) -> BTreeMap<&'static str, usize> {
    let mut counts = BTreeMap::new();
    cases.into_iter().for_each(|case| *counts.entry(standing(case)).or_insert(0) += 1);
    counts
}

pub fn tally(what: &str, runs: &[Run]) {
    let cases = || runs.iter().flat_map(|run| &run.cases);
    for case in cases().filter(|case| standing(case).starts_with(char::is_uppercase)) {
        println!("    {}: {} ({})", case["name"], case["observed"], case["reason"]);
    }
    let counts = standings(cases());
    let seconds: Vec<f64> = runs.iter().map(|run| run.seconds).collect();
    let longest = seconds.iter().copied().fold(0.0, f64::max);
    println!("{what}: {counts:?} in {} runs of {:.1} s, at most {longest:.1} s", runs.len(), median(&seconds));
}

pub fn repeat(rig: &Rig, what: &str, cases: &[&str], times: usize) -> Result<Vec<Run>> {
    let runs: Vec<Run> = (0..times).map(|_| rig.run(cases)).collect::<Result<_>>()?;
    tally(what, &runs);
    Ok(runs)
}

pub fn busy(rig: &Rig) -> Result<()> {
    let run = rig.beside(&["busy"], || rig.run(&[]))?;
    let is_timed = |case: &&Value| case["busy"].is_string() || case["discarded"] != 0;
    let timed = Vec::from_iter(run.cases.iter().filter(is_timed).cloned());
    println!("of these, those that depend on timing: {:?}", standings(&timed));
    tally("on a busy card", &[run]);
    Ok(())
}

/// The cases whose answer is known by construction.
pub fn truth(rig: &Rig, times: usize) -> Result<()> {
    let runs = repeat(rig, "known answers", &["tests/truth"], times)?;
    (0..runs[0].cases.len()).for_each(|at| describe(&Vec::from_iter(runs.iter().map(|run| run.cases[at].clone()))));
    let alone = repeat(rig, "2,000 trials, start to verdict", &["tests/truth/rare-wrong-result-in-trials.yaml"], 3)?;
    println!("    its incidence: {}", alone[0].cases[0]["incidence"]);
    Ok(())
}

pub fn loaded(rig: &Rig, times: usize) -> Result<()> {
    for (case, loads) in [("host", &["threads"][..]), ("link", &["uploads"; 3]), ("spikes", &["bursts"])] {
        let path = format!("tests/truth/loaded-{case}.yaml");
        let runs = rig.beside(loads, || repeat(rig, &format!("beside {loads:?}"), &[&path], times))?;
        let case = &runs[0].cases[0];
        println!("    {}: {}", case["observed"], if case["busy"].is_null() { &case["reason"] } else { &case["busy"] });
    }
    Ok(())
}

/// Takes one case's results in several runs.
fn describe(results: &[Value]) {
    let most = |field: &str| results.iter().filter_map(|case| case[field].as_f64()).fold(0.0, f64::max);
    let (name, rounds, seconds) = (&results[0]["name"], most("rounds"), most("seconds"));
    println!("    {name}: {:?}, in at most {rounds} rounds and {seconds:.1} s", standings(results));
}

pub fn after_faults(rig: &Rig) -> Result<()> {
    let (faulting, hanging) = ("tests/gpu/fault.yaml", "tests/gpu/timeout.yaml");
    let runs = [rig.run(&[faulting, "local-memory-spills"])?, rig.run(&[hanging, "local-memory-spills"])?];
    for run in &runs {
        let microseconds = 1e6 * run.figure("local-memory-spills", "free_time")?;
        println!("after {}, the next case's kernel took {microseconds:.0} µs", run.cases[0]["name"]);
    }
    tally("a fault or a timeout, then a case", &runs);
    Ok(())
}
