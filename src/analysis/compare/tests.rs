//! Real runs against each other, and against synthetic copies whose samples are scaled and judged again.

use super::*;
use crate::judge::judge;
use crate::model::protocol::{Process, StepReadings};
use crate::store::record::{CaseRecord, Evidence};
use std::path::{Path, PathBuf};
use tempfile::TempDir;

const H100: &str = "nvidia-h100-80gb-hbm3";
const MEMORY_BOUND: [&str; 4] =
    ["arrays-in-local-memory", "local-memory-spills", "slow-random-reads", "strided-access"];

fn committed() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("snapshots/runs")
}

struct Synthetic {
    stored: StoredRun,
    _folder: TempDir,
}

impl Synthetic {
    /// A copy of the H100's run. Its figures follow the changed evidence, and its outcomes stay.
    fn new(change: impl Fn(&str, &mut Evidence)) -> Self {
        let mut stored = StoredRun::open(&committed().join(H100)).unwrap();
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir(folder.path().join("evidence")).unwrap();
        for (index, record) in stored.run.cases.clone().into_iter().enumerate() {
            let (mut evidence, machine) = (stored.evidence(&record.name).unwrap(), &stored.run.header.machine);
            change(&record.name, &mut evidence);
            let case = evidence.case(&record, machine).unwrap();
            stored.run.cases[index].verdict.figures =
                judge(&case, machine, &evidence.jobs, &evidence.rounds).verdict.figures;
            let path = folder.path().join(format!("evidence/{}.json", record.name));
            std::fs::write(path, serde_json::to_vec(&evidence).unwrap()).unwrap();
        }
        stored.folder = folder.path().into();
        Self { stored, _folder: folder }
    }

    fn unchanged() -> Self {
        Self::new(|_, _| {})
    }

    /// `change` gets the case's name, the variant's and the step's.
    fn with_steps(change: impl Fn([&str; 3], &mut StepReadings)) -> Self {
        Self::new(|case, evidence| {
            for (variant, process) in processes(evidence) {
                process.steps.iter_mut().for_each(|(label, step)| change([case, variant, label], step));
            }
        })
    }

    /// Every copy of the case about the link has this rate, whatever the real one had.
    fn with_link_rate(rate: f64) -> Self {
        Self::with_steps(|[case, ..], step| {
            if case == "pcie-gen-detection" {
                step.time = step.bytes.iter().map(|bytes| *bytes as f64 / rate).collect();
            }
        })
    }

    fn case(&mut self, name: &str) -> &mut CaseRecord {
        self.stored.run.cases.iter_mut().find(|case| case.name == name).unwrap()
    }

    fn against(&self, other: &Self) -> Comparison {
        compare([&self.stored, &other.stored])
    }
}

fn processes(evidence: &mut Evidence) -> impl Iterator<Item = (&String, &mut Process)> {
    evidence.rounds.iter_mut().flat_map(|round| &mut round.processes)
}

fn scale(samples: &mut [f64], factor: f64) {
    samples.iter_mut().for_each(|sample| *sample *= factor);
}

fn names(comparison: &Comparison) -> Vec<&str> {
    comparison.figures.iter().map(|change| change.figure.as_str()).collect()
}

#[test]
fn a_real_h200_differs_from_a_real_h100_in_its_memory_first() {
    let [h100, h200] = [H100, "nvidia-h200"].map(|profile| StoredRun::open(&committed().join(profile)).unwrap());
    for found in [compare([&h100, &h200]), compare([&h200, &h100])] {
        assert_eq!(found.facts[0].fact, "gpu.name");
        assert!(found.verdicts.is_empty(), "{found:#?}");
        assert!(found.figures[..2].iter().all(|change| MEMORY_BOUND.contains(&change.case.as_str())), "{found:#?}");
        let mut noises = found.figures.iter().filter_map(|change| change.noise);
        assert!(noises.all(|factor| factor > 1.05), "{found:#?}");
    }
    assert_eq!(names(&compare([&h200, &h200])), [""; 0]);
}

#[test]
fn another_healthy_process_is_no_difference() {
    let other = Synthetic::with_steps(|[_, _, label], step| {
        scale(&mut step.time, if label.ends_with("load") && label != "load" { 54.0 / 29.0 } else { 1.04 });
        scale(&mut step.wall, 1.9);
        for (fact, factor) in [("temperature", 1.3), ("power", 0.7), ("pcie_rx", 2.0)] {
            if let Some(Ok(value)) = step.gpu.get_mut(fact) {
                *value = (value.as_f64().unwrap() * factor).into();
            }
        }
    });
    let found = Synthetic::unchanged().against(&other);
    assert_eq!(names(&found), [""; 0]);
    assert!(found.figures_within_noise > 100);
}

#[test]
fn a_short_call_and_a_short_hash_may_vary_as_much_as_on_a_real_host() {
    let with = |call: f64, hash: f64| {
        Synthetic::with_steps(|names, step| match names {
            ["launch-blocking", "normal", _] => step.wall.fill(call),
            ["serial-sha256", "many", "on_cpu"] => {
                step.wall.fill(hash);
                step.time.fill(hash);
            }
            _ => {}
        })
    };
    let quick = with(5.7e-6, 0.86e-3);
    assert_eq!(names(&quick.against(&with(28e-6, 3.84e-3))), [""; 0]);
    let slow = quick.against(&with(57e-6, 8.6e-3));
    assert!(["normal_call", "cpu_rate"].iter().all(|figure| names(&slow).contains(figure)), "{slow:#?}");
}

#[test]
fn one_preempted_sample_is_no_difference() {
    let other = Synthetic::with_steps(|_, step| {
        if let [_, _, _, _, .., last] = &mut step.time[..] {
            *last *= 5.0;
        }
    });
    assert_eq!(names(&Synthetic::unchanged().against(&other)), [""; 0]);
}

#[test]
fn a_ratio_within_one_reading_has_noise_too() {
    let other = Synthetic::with_steps(|_, step| scale(step.time.get_mut(..1).unwrap_or_default(), 0.99));
    assert_eq!(names(&Synthetic::unchanged().against(&other)), [""; 0]);
}

#[test]
fn faster_memory_comes_first_even_beside_a_much_slower_host() {
    let mut other = Synthetic::with_steps(|names, step| match names {
        ["strided-access", ..] => scale(&mut step.time, 1.0 / 1.2),
        ["slow-random-reads", "large", _] => scale(&mut step.time, 1.0 / 1.45),
        ["jit-cache", "uncached", _] => scale(&mut step.wall, 10.0),
        _ => {}
    });
    other.stored.run.header.machine.set("gpu.name", "Synthetic card");
    other.stored.run.header.machine.set("host.cores", 1);
    let found = Synthetic::unchanged().against(&other);
    let mut cases = Vec::from_iter(found.figures.iter().map(|change| change.case.as_str()));
    cases.dedup();
    assert_eq!(cases, ["slow-random-reads", "strided-access", "jit-cache"]);
    assert_eq!(Vec::from_iter(found.facts.iter().map(|one| &one.fact)), ["gpu.name", "host.cores"]);
}

#[test]
fn a_slot_of_half_the_speed_shows_and_a_shared_hosts_swing_does_not() {
    let [fast, swung, half, quarter] = [54e9, 29e9, 27e9, 13.5e9].map(Synthetic::with_link_rate);
    assert_eq!(names(&fast.against(&swung)), [""; 0]);
    assert!(names(&fast.against(&half)).contains(&"upload_rate"));
    assert!(names(&fast.against(&quarter)).contains(&"upload_needs_at_least"));
}

#[test]
fn a_link_that_trained_lower_is_named_and_explains_a_smaller_loss() {
    let on_link = |generation: u32, slowness: f64| {
        Synthetic::new(|case, evidence| {
            for (_, process) in processes(evidence) {
                process.state = [("pcie_gen".into(), generation.into()), ("pcie_width".into(), 16.into())].into();
                let copies = process.steps.values_mut().filter(|_| case == "pcie-gen-detection");
                copies.for_each(|step| scale(&mut step.time, slowness));
            }
        })
    };
    let found = on_link(5, 1.0).against(&on_link(4, 1.5));
    assert_eq!(found.facts, [Difference { fact: "link".into(), values: vec!["Gen5 x16".into(), "Gen4 x16".into()] }]);
    assert!(names(&found).contains(&"upload_rate"));
}

#[test]
fn the_spread_measured_in_a_run_widens_its_noise_interval() {
    let in_processes = |factors: &[f64]| {
        Synthetic::new(|case, evidence| {
            if case == "strided-access" {
                evidence.rounds = vec![evidence.rounds[0].clone(); factors.len()];
                for (round, factor) in evidence.rounds.iter_mut().zip(factors) {
                    scale(&mut round.processes["strided"].steps["add"].time, *factor);
                }
            }
        })
    };
    let real = Synthetic::unchanged();
    assert!(names(&real.against(&in_processes(&[1.29, 1.3, 1.31]))).contains(&"strided_rate"));
    assert_eq!(names(&real.against(&in_processes(&[1.0, 1.3, 1.6]))), [""; 0]);
}

#[test]
fn only_a_verdict_that_chance_cannot_flip_counts_as_changed() {
    let (mut first, mut second) = (Synthetic::unchanged(), Synthetic::unchanged());
    let flipped = [
        ("bank-conflicts", Outcome::Absent),
        ("debug-vs-release", Outcome::Inconclusive),
        ("pcie-bandwidth-swings", Outcome::Absent),
        ("sticky-error", Outcome::Error),
    ];
    for (case, observed) in flipped {
        (first.case(case).verdict.observed, second.case(case).verdict.observed) = (Outcome::Reproduced, observed);
    }
    let found = first.against(&second);
    let cases = |outcomes: &[OutcomePair]| Vec::from_iter(outcomes.iter().map(|one| one.case.clone()));
    assert_eq!(cases(&found.verdicts), ["bank-conflicts", "sticky-error"]);
    assert_eq!(cases(&found.other_outcomes), ["debug-vs-release", "pcie-bandwidth-swings"]);
}

#[test]
fn a_case_that_differs_between_the_runs_gets_a_caveat() {
    let mut other = Synthetic::new(|case, evidence| match case {
        "atomic-contention" => evidence.text = evidence.text.replace('\n', "\r\n"),
        "bank-conflicts" => evidence.text += "# edited\n",
        "debug-vs-release" => evidence.files.insert("../kernels/extra.h", b"// new".into()),
        _ => {}
    });
    other.case("jit-cache").edits.push("rounds=5".parse().unwrap());
    other.stored.run.cases.retain(|case| case.name != "sticky-error");
    std::fs::remove_file(other.stored.folder.join("evidence/pcie-gen-detection.json")).unwrap();
    let found = Synthetic::unchanged().against(&other);
    let expected = [
        "bank-conflicts: the case's text differs",
        "debug-vs-release: extra.h differs",
        "jit-cache: --set differs: none against rounds=5",
        "pcie-gen-detection: its evidence cannot be read, so only its numbers are compared, and loosely",
    ];
    assert_eq!(Vec::from_iter(found.caveats.iter().map(|one| format!("{}: {}", one.case, one.says))), expected);
    assert_eq!(found.runs[0].only_here, ["sticky-error"]);
    assert_eq!(names(&found), [""; 0]);
}
