//! The views of a round: one for each distinct result among its trials and the starts of its programs.

use super::readings::Readings;
use super::verdict::Attempt;
use crate::case::{Case, Reading};
use crate::model::protocol::{Position, Process, Sequence};
use indexmap::IndexMap;
use std::collections::BTreeSet;

#[derive(Clone, Copy)]
pub struct View<'a> {
    /// Of one round, at the first position with this result.
    pub readings: Readings<'a>,
    pub round: usize,
    /// How many trials or starts it stands for.
    pub count: usize,
}

/// The views of all rounds, as far as these readings can tell them apart, and what they count.
pub fn views<'a>(readings: Readings<'a>, read: &[Reading]) -> (Vec<View<'a>>, Attempt) {
    let (mut views, mut attempt) = (Vec::new(), Attempt::Round);
    for (round, own) in readings.per_round().into_iter().enumerate() {
        let processes = own.rounds.iter().flat_map(|round| &round.processes);
        let sequences = Vec::from_iter(processes.flat_map(|(variant, process)| sequences(variant, process, read)));
        // Trials that a fault cut short set the scale, so that the fault is one of them.
        let cut_short = sequences.iter().filter(|one| one.is_cut_short).min_by_key(|one| one.results.len());
        let scale = cut_short.or(sequences.iter().rev().max_by_key(|one| one.results.len()));
        let of = scale.map_or(1, |one| one.results.len());
        if let Some(scale) = scale.filter(|one| of > 1 || one.attempt == Attempt::Trial) {
            attempt = scale.attempt;
        }
        let ends = BTreeSet::from_iter(sequences.iter().flat_map(|one| one.results.run_ends(of)).chain([of]));
        let (mut distinct, mut index) = (IndexMap::new(), 0);
        for end in ends {
            let at = Position { index, of };
            let results = Vec::from_iter(sequences.iter().map(|one| one.results.at(at).copied()));
            let view = distinct.entry(results).or_insert(View { readings: own.at(at), round, count: 0 });
            view.count += (end - index) as usize;
            index = end;
        }
        views.extend(distinct.into_values());
    }
    (views, attempt)
}

/// One for each distinct result among the trials, as far as buffers tell them apart.
pub fn per_saved_result<'a>(case: &Case, readings: Readings<'a>) -> Vec<Readings<'a>> {
    let buffers = Vec::from_iter(case.readings().filter(|reading| matches!(reading, Reading::Buffer(..))));
    views(readings, &buffers).0.into_iter().map(|view| view.readings).collect()
}

struct Results {
    results: Sequence<usize>,
    attempt: Attempt,
    is_cut_short: bool,
}

fn sequences(variant: &str, process: &Process, read: &[Reading]) -> Vec<Results> {
    let read = || read.iter().filter(|reading| reading.variant() == variant);
    let of_trials = |results| Results { results, attempt: Attempt::Trial, is_cut_short: process.ended_in_a_trial() };
    let mut found = Vec::new();
    if read().any(|reading| reading.is_of_each_trial()) {
        found.extend([process.trials.numbered(), process.trial_stdout.numbered()].map(of_trials));
    }
    for label in BTreeSet::from_iter(read().filter_map(|reading| reading.program_label())) {
        let of_starts = |results| Results { results, attempt: Attempt::Start, is_cut_short: false };
        found.extend(process.starts.get(label).map(Sequence::numbered).map(of_starts));
    }
    found.retain(|one| !one.results.is_empty());
    found
}
