//! The committed runs of real cards, judged again from their evidence.

use super::*;
use crate::store::record::{CaseRecord, StoredRun};

fn committed_runs() -> Vec<StoredRun> {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("snapshots/runs");
    let folders = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_dir());
    let runs: Vec<StoredRun> = folders.map(|folder| StoredRun::open(&folder).unwrap()).collect();
    assert!(!runs.is_empty(), "no run is committed");
    for stored in &runs {
        assert!(stored.damage.is_empty() && stored.run.seconds.is_some(), "{:?}", (&stored.folder, &stored.damage));
        assert!(stored.run.cases.iter().any(CaseRecord::has_gpu_verdict), "{:?} is not a card's", stored.folder);
    }
    runs
}

fn replayed(stored: &StoredRun, record: &CaseRecord) -> (Rig, Vec<Round>) {
    let (evidence, machine) = (stored.evidence(&record.name).unwrap(), stored.run.header.machine.clone());
    let case = evidence.case(record, &machine).unwrap_or_else(|mistakes| panic!("{}", mistakes[0]));
    (Rig { case, machine, jobs: evidence.jobs }, evidence.rounds)
}

#[test]
fn every_stored_verdict_follows_from_its_evidence() {
    let essentials = |verdict: &Verdict| {
        let truths = Vec::from_iter(verdict.conditions.iter().map(|condition| condition.holds));
        (verdict.observed, truths, verdict.rounds, verdict.discarded)
    };
    for stored in committed_runs() {
        for record in &stored.run.cases {
            let (rig, rounds) = replayed(&stored, record);
            let Judgement { mut verdict, is_final, .. } = rig.judge(&rounds);
            // The runner skips a case before the judge has a say.
            if rounds.is_empty() && record.verdict.observed == Skipped {
                verdict.overrule(Skipped, String::new());
            }
            let name = format!("{} in {}", record.name, stored.folder.display());
            assert_eq!((essentials(&verdict), is_final), (essentials(&record.verdict), true), "{name}");
            assert!(verdict.figures.keys().eq(record.verdict.figures.keys()), "{name}");
            for (figure, stored) in &record.verdict.figures {
                assert_eq!(&verdict.figures[figure], stored, "{figure} of {name}");
            }
        }
    }
}

#[test]
fn swapping_the_variants_flips_the_verdict() {
    let mut swapped = Vec::new();
    for stored in committed_runs() {
        let Some(record) = stored.run.case("debug-vs-release") else { continue };
        let (rig, mut rounds) = replayed(&stored, record);
        for round in &mut rounds {
            let [debug, release] = round.processes.get_disjoint_mut(["debug", "release"]);
            debug.zip(release).into_iter().for_each(|(debug, release)| std::mem::swap(debug, release));
        }
        swapped.push((record.verdict.observed, rig.judge(&rounds).verdict.observed));
    }
    assert!(!swapped.is_empty() && swapped.iter().all(|pair| *pair == (Reproduced, Absent)), "{swapped:?}");
}
