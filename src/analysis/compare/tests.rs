//! Real runs against each other, and against synthetic copies whose samples are scaled and judged again.

use super::*;
use crate::judge::judge;
use crate::model::protocol::{Process, StepReadings};
use crate::store::record::{CaseRecord, Evidence, Timings};
use std::path::{Path, PathBuf};
use tempfile::TempDir;

const H100: &str = "nvidia-h100-80gb-hbm3";
const MEMORY_BOUND: [&str; 4] =
    ["arrays-in-local-memory", "local-memory-spills", "slow-random-reads", "strided-access"];

fn committed() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/release-1/snapshots/runs")
}

struct Synthetic {
    stored: StoredRun,
    _folder: TempDir,
}

impl Synthetic {
    fn new(change: impl Fn(&str, &mut Evidence)) -> Self {
        Self::with_rounds(5, change)
    }

    /// A copy of the H100's run with each case's first round repeated. Its figures follow the changed evidence, and its
    /// outcomes stay.
    fn with_rounds(count: usize, change: impl Fn(&str, &mut Evidence)) -> Self {
        let mut stored = StoredRun::open(&committed().join(H100)).unwrap();
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir(folder.path().join("evidence")).unwrap();
        for (index, record) in stored.run.cases.clone().into_iter().enumerate() {
            let (mut evidence, machine) = (stored.evidence(&record.name).unwrap(), &stored.run.header.machine);
            evidence.rounds = evidence.rounds.first().map_or(Vec::new(), |first| vec![first.clone(); count]);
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

fn worse(comparison: &Comparison) -> Vec<String> {
    let says = |one: &Regression| format!("{}: {}", one.case.as_deref().unwrap_or("all"), one.says);
    comparison.regressions.iter().map(says).collect()
}

/// Scales every step that copies to or from pinned memory, or reads it.
fn scale_link(evidence: &mut Evidence, factor: f64) {
    let verdict = StoredRun::open(&committed().join(H100)).unwrap().run.cases.swap_remove(0).verdict;
    let timings = Timings::of(None, &verdict, &evidence.jobs, &evidence.rounds);
    for (variant, process) in processes(evidence) {
        for (label, step) in &mut process.steps {
            if timings.steps.get(&format!("{variant}.{label}.time")).is_some_and(|one| one.resource == Resource::Link) {
                scale(&mut step.time, factor);
            }
        }
    }
}

#[test]
fn real_runs_of_one_process_leave_an_h200s_faster_memory_undecided() {
    let [h100, h200] = [H100, "nvidia-h200"].map(|profile| StoredRun::open(&committed().join(profile)).unwrap());
    for found in [compare([&h100, &h200]), compare([&h200, &h100])] {
        assert_eq!(found.facts[0].fact, "gpu.name");
        assert!(found.verdicts.is_empty(), "{found:#?}");
        let is_undecided =
            |case: &str| found.undecided.iter().any(|one| one.case == case && one.basis == Basis::Device);
        assert!(MEMORY_BOUND.into_iter().all(is_undecided), "{found:#?}");
        assert!(found.figures.iter().all(|change| change.processes.iter().all(|count| *count > 1)), "{found:#?}");
    }
    let same = compare([&h200, &h200]);
    assert!(same.figures.is_empty() && same.steps.is_empty() && same.undecided.is_empty(), "{same:#?}");
    assert!(same.figures_within_noise > 100 && same.steps_within_noise > 50);
}

#[test]
fn slower_copies_are_worse_in_five_processes_and_undecided_in_one() {
    let with = |count| {
        let slow = Synthetic::with_rounds(count, |_, evidence| scale_link(evidence, 1.9));
        Synthetic::with_rounds(count, |_, _| {}).against(&slow)
    };
    let (five, one) = (with(5), with(1));
    assert!(
        worse(&five).contains(&"pcie-gen-detection: upload_rate went from 38.8 GB/s to 20.4 GB/s".into()),
        "{five:#?}"
    );
    assert!(names(&five).contains(&"upload_needs_at_least") && five.undecided.is_empty(), "{five:#?}");
    assert!(one.undecided.iter().any(|change| change.figure == "upload_rate" && change.processes == [1, 1]));
    assert!(one.figures.is_empty() && one.regressions.is_empty(), "{one:#?}");
}

#[test]
fn the_steps_behind_an_unchanged_ratio_are_compared() {
    let other = Synthetic::with_steps(|[case, ..], step| {
        scale(&mut step.time, if case == "arrays-in-local-memory" { 1.05 } else { 1.0 })
    });
    let found = Synthetic::unchanged().against(&other);
    let mut steps = Vec::from_iter(found.steps.iter().map(|change| (change.figure.as_str(), change.worse)));
    steps.sort();
    assert_eq!((names(&found), steps), (vec![], vec![("rolled.mix.time", true), ("unrolled.mix.time", true)]));
    assert_eq!(worse(&other.against(&Synthetic::unchanged())), [""; 0]);
}

#[test]
fn a_rate_is_not_worse_where_its_step_moved_by_a_tick_of_the_timer() {
    let with = |seconds: f64| {
        Synthetic::with_steps(|names, step| {
            if names == ["strided-access", "contiguous", "add"] {
                step.time.fill(seconds);
            }
        })
    };
    let found = with(10e-6).against(&with(11e-6));
    assert!(names(&found).contains(&"contiguous_rate") && found.regressions.is_empty(), "{found:#?}");
}

#[test]
fn a_sensor_is_listed_and_is_never_worse() {
    let other = Synthetic::with_steps(|_, step| {
        if let Some(Ok(value)) = step.gpu.get_mut("sm_clock") {
            *value = (value.as_f64().unwrap() / 2.0).into();
        }
    });
    let found = Synthetic::unchanged().against(&other);
    assert_eq!((names(&found), worse(&found)), (vec!["sm_clock"], vec![]));
}

#[test]
fn one_disturbed_process_neither_makes_a_difference_nor_hides_one() {
    let with = |factor: f64| {
        Synthetic::new(|case, evidence| {
            for (round, own) in evidence.rounds.iter_mut().zip([5.0, factor, factor, factor, factor]) {
                let steps = round.processes.values_mut().flat_map(|process| process.steps.values_mut());
                steps
                    .filter(|_| case == "debug-vs-release" || factor == 1.0)
                    .for_each(|step| scale(&mut step.time, own));
            }
        })
    };
    let unchanged = Synthetic::unchanged();
    let found = unchanged.against(&with(1.0));
    assert_eq!((names(&found), worse(&found)), (vec![], vec![]));
    assert!(worse(&unchanged.against(&with(1.05))).iter().any(|says| says.contains("debug.blur.time")));
}

#[test]
fn a_link_that_trained_lower_is_named_and_makes_one_cases_copies_worse() {
    let on_link = |generation: u32, slowness: f64| {
        Synthetic::new(|case, evidence| {
            for (_, process) in processes(evidence) {
                process.state = [("pcie_gen".into(), generation.into()), ("pcie_width".into(), 16.into())].into();
                let copies = process.steps.values_mut().filter(|_| case == "pcie-gen-detection");
                copies.for_each(|step| scale(&mut step.time, slowness));
            }
        })
    };
    let fast = on_link(5, 1.0);
    let found = fast.against(&on_link(4, 1.9));
    assert_eq!(found.facts, [Difference { fact: "link".into(), values: vec!["Gen5 x16".into(), "Gen4 x16".into()] }]);
    assert!(found.figures.iter().any(|change| change.figure == "upload_rate" && change.worse));
    let found = fast.against(&on_link(5, 1.9));
    assert!(names(&found).contains(&"upload_rate") && found.regressions.is_empty());
}

#[test]
fn the_measured_spread_decides_among_same_undecided_and_different() {
    let real = Synthetic::unchanged();
    let listed = |factors: [f64; 5]| {
        let found = real.against(&Synthetic::new(|case, evidence| {
            for (round, factor) in evidence.rounds.iter_mut().zip(factors).filter(|_| case == "strided-access") {
                scale(&mut round.processes["strided"].steps["add"].time, factor);
            }
        }));
        [found.figures, found.undecided].map(|list| list.iter().any(|change| change.figure == "strided_rate"))
    };
    assert_eq!(listed([1.29, 1.3, 1.31, 1.3, 1.29]), [true, false]);
    assert_eq!(listed([1.1, 1.2, 1.3, 1.4, 1.5]), [false, true]);
    assert_eq!(listed([0.9, 1.1, 1.3, 1.5, 1.7]), [false, false]);
}

#[test]
fn timings_beside_another_load_are_left_out_and_named() {
    let mut other = Synthetic::with_steps(|[case, ..], step| {
        scale(&mut step.time, if case == "local-memory-spills" { 2.0 } else { 1.0 })
    });
    let verdict = &mut other.case("local-memory-spills").verdict;
    verdict.busy = Some("the card was busy".into());
    verdict.figures["free_registers"].value = Some(1.into());
    let found = Synthetic::unchanged().against(&other);
    assert_eq!((names(&found), worse(&found)), (vec!["free_registers"], vec![]));
    assert_eq!(Vec::from_iter(found.busy.iter().map(|one| &one.case)), ["local-memory-spills"]);
}

#[test]
fn a_run_without_its_card_is_worse_in_one_line() {
    let mut other = Synthetic::unchanged();
    other.stored.run.header.no_gpu = Some("the driver did not start".into());
    other.stored.run.cases.iter_mut().for_each(|case| case.verdict.observed = Outcome::Skipped);
    assert_eq!(worse(&Synthetic::unchanged().against(&other)), ["all: no GPU: the driver did not start"]);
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
    assert_eq!(worse(&found), ["bank-conflicts: fails as absent", "sticky-error: ends in an error"]);
    assert_eq!(worse(&second.against(&first)), [""; 0]);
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
        "pcie-gen-detection: its evidence cannot be read, so only its figures are compared, as host timings",
    ];
    assert_eq!(Vec::from_iter(found.caveats.iter().map(|one| format!("{}: {}", one.case, one.says))), expected);
    assert_eq!(found.runs[0].only_here, ["sticky-error"]);
    assert_eq!(worse(&found), ["sticky-error: did not run"]);
    assert_eq!(names(&found), [""; 0]);
}
