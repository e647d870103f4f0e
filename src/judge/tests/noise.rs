//! The rounds rule on seeded noise. `--nocapture` prints the rates.

use super::*;
use crate::judge::rule::{self, Vote};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use rand_distr::{Distribution, LogNormal};

const RUNS: usize = 100_000;

/// What each round reads for the ratio of two variants. Each process is off by 10%, and 3% of
/// them take up to twice as long besides.
fn ratios(true_ratio: f64, seed: usize) -> [f64; rule::MAX_ROUNDS] {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed as u64);
    let mut process = || {
        let outlier = if random.random_bool(0.03) { random.random_range(1.2..2.0) } else { 1.0 };
        outlier * LogNormal::new(0.0, 0.1).unwrap().sample(&mut random)
    };
    std::array::from_fn(|_| true_ratio * process() / process())
}

fn by_the_rule(ratios: &[f64], bound: f64) -> (Outcome, usize) {
    let vote = |ratio: &f64| Vote { holds: *ratio > bound, margin: (ratio / bound).max(bound / ratio) };
    let votes: Vec<Vote> = ratios.iter().map(vote).collect();
    let decided = (1..=votes.len()).find_map(|rounds| Some((rule::decide(&votes[..rounds], 1)?, rounds)));
    decided.map_or((Inconclusive, votes.len()), |(holds, rounds)| (if holds { Reproduced } else { Absent }, rounds))
}

/// The percentages of `reproduced` and of `absent`.
fn rates(true_ratio: f64, bound: f64, runs: usize) -> (f64, f64) {
    let ends: Vec<_> = (0..runs).map(|seed| by_the_rule(&ratios(true_ratio, seed), bound)).collect();
    let [reproduced, absent, inconclusive] = [Reproduced, Absent, Inconclusive]
        .map(|outcome| 100.0 * ends.iter().filter(|(observed, _)| *observed == outcome).count() as f64 / runs as f64);
    let rounds = ends.iter().map(|(_, rounds)| rounds).sum::<usize>() as f64 / runs as f64;
    println!(
        "{true_ratio:.2} against {bound}: {reproduced}% reproduced, {absent}% absent, {inconclusive}% inconclusive, \
         {rounds:.1} rounds"
    );
    (reproduced, absent)
}

#[test]
fn at_the_bound_hardly_any_run_takes_a_side() {
    let (reproduced, absent) = rates(3.0, 3.0, RUNS);
    assert!(reproduced < 0.02 && absent < 0.02);
}

#[test]
fn a_tenth_from_the_bound_the_wrong_side_is_all_but_never_taken() {
    let (right, wrong) = rates(3.0 * 1.1, 3.0, RUNS / 2);
    assert!(wrong < 0.005 && right > 1.0);
    let (wrong, right) = rates(3.0 / 1.1, 3.0, RUNS / 2);
    assert!(wrong < 0.005 && right > 1.0);
}

#[test]
fn identical_variants_raise_no_alarm() {
    let (reproduced, absent) = rates(1.0, 1.2, RUNS);
    assert!(reproduced < 0.005 && absent > 25.0);
}

#[test]
fn a_clear_effect_is_found() {
    let (reproduced, absent) = rates(6.0, 3.0, RUNS / 10);
    assert!(reproduced > 99.9 && absent == 0.0);
}

/// The whole judge is too slow for so many runs, so those above stand on this one.
#[test]
fn the_judge_ends_where_the_rule_does() {
    let rig = Rig::of_symptom("a.k.time / b.k.time > 1.2");
    for (seed, true_ratio) in [0.4, 0.6, 0.8, 1.0, 1.2, 1.32, 1.7, 2.4, 3.6].repeat(4).into_iter().enumerate() {
        let ratios = ratios(true_ratio, seed);
        assert_eq!(rig.ends(|number| rig.ratio(ratios[number])), by_the_rule(&ratios, 1.2), "seed {seed}");
    }
}
