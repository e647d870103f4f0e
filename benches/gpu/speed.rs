//! The product against nvbandwidth, a plain loop and its own floor, in alternating runs.

use crate::rig::{Rig, Run, median, timed};
use anyhow::{Context, Result};
use serde_json::Value;
use std::path::Path;
use std::process::Command;

const RUNS: usize = 5;
const LINK_CASE: &str = "pcie-gen-detection";
/// The peer's test, and our figure for it.
const DIRECTIONS: [(&str, &str); 2] =
    [("host_to_device_memcpy_ce", "upload_rate"), ("device_to_host_memcpy_ce", "download_rate")];
/// Those of kernel-times.yaml.
const SIDES: [&str; 2] = ["2560", "8192"];

fn row(measure: &str, ours: &[f64], theirs: &[f64], target: &str, is_met: impl Fn(f64) -> bool) {
    let ratio = median(ours) / median(theirs);
    let mark = if is_met(ratio) { "met" } else { "MISSED" };
    println!("{measure}: {:.2} against {:.2}, {ratio:.3}x; {target}: {mark}", median(ours), median(theirs));
    println!("    each: {ours:.2?} against {theirs:.2?}");
}

fn within(share: f64) -> impl Fn(f64) -> bool {
    move |ratio| (ratio - 1.0).abs() <= share
}

pub fn copies(rig: &Rig, peer: &Path) -> Result<()> {
    let pair = |_| Ok((rig.run(&[LINK_CASE])?, timed(Command::new(peer).arg("-t").args(DIRECTIONS.map(|way| way.0)))?));
    let (ours, theirs): (Vec<Run>, Vec<(String, f64)>) = (0..RUNS).map(pair).collect::<Result<_>>()?;
    for (test, figure) in DIRECTIONS {
        let sum = |(printed, _): &(String, f64)| {
            let rate = printed.lines().find_map(|line| line.strip_prefix("SUM ")?.strip_prefix(test));
            Ok(rate.with_context(|| format!("the peer printed no sum for {test}"))?.trim().parse()?)
        };
        let theirs: Vec<f64> = theirs.iter().map(sum).collect::<Result<_>>()?;
        let ours: Vec<f64> = ours.iter().map(|run| Ok(run.figure(LINK_CASE, figure)? / 1e9)).collect::<Result<_>>()?;
        row(&format!("{figure}, GB/s"), &ours, &theirs, "within 3%", within(0.03));
    }
    let seconds: (Vec<f64>, Vec<f64>) = ours.iter().zip(&theirs).map(|(run, peer)| (run.seconds, peer.1)).unzip();
    row("start to verdict, s", &seconds.0, &seconds.1, "at most half", |ratio| ratio <= 0.5);
    Ok(())
}

pub fn kernels(rig: &Rig, test_binary: Option<&Path>) -> Result<()> {
    // The test binary runs what is in ./cases.
    let cases = rig.scratch.path().join("cases");
    std::fs::create_dir_all(&cases)?;
    std::fs::copy("benches/gpu/kernel-times.yaml", cases.join("kernel-times.yaml"))?;
    std::fs::copy("kernels/box_blur.cu", cases.join("box_blur.cu"))?;
    let mut command = rig.product();
    command.arg("run");
    let mut entries = vec![("the command", command, Vec::new())];
    if let Some(path) = test_binary {
        entries.push(("the test binary", Command::new(std::path::absolute(path)?), Vec::new()));
    }
    let mut plain: Vec<Vec<f64>> = Vec::new();
    for _ in 0..RUNS {
        plain.push(timed(rig.plain().arg("blur").args(SIDES))?.0.lines().map(str::parse).collect::<Result<_, _>>()?);
        for (_, command, runs) in &mut entries {
            runs.push(rig.record(command.current_dir(rig.scratch.path()))?);
        }
    }
    for (entry, _, runs) in &entries {
        for (index, side) in SIDES.iter().enumerate() {
            let microseconds = |run: &Run| Ok(1e6 * run.figure("kernel-times", &format!("side_{side}"))?);
            let ours: Vec<f64> = runs.iter().map(microseconds).collect::<Result<_>>()?;
            let theirs: Vec<f64> = plain.iter().map(|seconds| 1e6 * seconds[index]).collect();
            row(&format!("blur of {side}², by {entry}, µs"), &ours, &theirs, "within 2%", within(0.02));
        }
    }
    Ok(())
}

pub fn suite(rig: &Rig, runs: &[Run]) -> Result<()> {
    let starts: Vec<f64> = (0..2 * RUNS).map(|_| Ok(timed(rig.plain().arg("start"))?.1)).collect::<Result<_>>()?;
    let mut floors = Vec::new();
    for run in runs {
        let work = work_of_each_process(run)?;
        // One more process finds the cards.
        let (processes, seconds) = (work.len() + 1, work.iter().sum::<f64>());
        println!("floor: {processes} processes of {:.3} s, and {seconds:.1} s of measured work", median(&starts));
        floors.push(processes as f64 * median(&starts) + seconds);
    }
    let walls: Vec<f64> = runs.iter().map(|run| run.seconds).collect();
    row("the whole suite against its floor, s", &walls, &floors, "at most 1.25x", |ratio| ratio <= 1.25);
    let rates: Vec<f64> =
        runs.iter().map(|run| Ok(run.figure("serial-sha256", "many_rate")? / 1e9)).collect::<Result<_>>()?;
    row("many-stream SHA-256, GB/s", &rates, &[850.0], "at least that, on an H100", |ratio| ratio >= 1.0);
    Ok(())
}

/// Steps nest and overlap, so only a process's longest one counts: the floor is low, if anything.
fn work_of_each_process(run: &Run) -> Result<Vec<f64>> {
    let members = |map: &Value| Vec::from_iter(map.as_object().into_iter().flat_map(|map| map.values().cloned()));
    let total = |samples: &Value| samples.as_array().into_iter().flatten().filter_map(Value::as_f64).sum::<f64>();
    let mut work = Vec::new();
    for entry in std::fs::read_dir(run.folder.join("evidence"))? {
        let evidence: Value = serde_json::from_slice(&std::fs::read(entry?.path())?)?;
        for process in
            evidence["rounds"].as_array().into_iter().flatten().flat_map(|round| members(&round["processes"]))
        {
            let steps = members(&process["steps"]);
            work.push(steps.iter().map(|step| total(&step["wall"]).max(total(&step["time"]))).fold(0.0, f64::max));
        }
    }
    Ok(work)
}
