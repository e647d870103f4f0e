//! Whether verdicts hold from run to run, on a busy card, and after a fault.

use crate::rig::{Rig, Run, median};
use anyhow::{Context, Result};
use serde_json::Value;
use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

pub const FIRST_SIX: [&str; 6] = [
    "headless-timer-zeros",
    "debug-vs-release",
    "startup-overhead",
    "pcie-gen-detection",
    "local-memory-spills",
    "serial-sha256",
];

fn standing(case: &Value) -> &'static str {
    let says_busy = case["reason"].as_str().is_some_and(|reason| reason.contains("busy"));
    match case["observed"].as_str() {
        Some("skipped") => "skipped",
        Some("error") => "ERROR",
        Some("inconclusive") if says_busy => "inconclusive, card busy",
        _ if case["expected"] == "any" => "expects any",
        Some("inconclusive") => "INCONCLUSIVE",
        _ if case["observed"] == case["expected"] => "as expected",
        _ => "WRONG",
    }
}

fn tally(what: &str, runs: &[Run]) {
    let mut counts = BTreeMap::new();
    for case in runs.iter().flat_map(|run| &run.cases) {
        *counts.entry(standing(case)).or_insert(0) += 1;
        if standing(case).starts_with(char::is_uppercase) {
            println!("    {}: {} ({})", case["name"], case["observed"], case["reason"]);
        }
    }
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
    let mut load = rig.plain().arg("busy").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    BufReader::new(load.stdout.take().context("the load has no output")?).read_line(&mut String::new())?;
    let run = rig.run(&[]);
    // Waiting closes its input, which ends it.
    anyhow::ensure!(load.wait()?.success(), "the load failed, so the card was not busy throughout");
    tally("on a busy card", &[run?]);
    Ok(())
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
