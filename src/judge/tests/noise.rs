//! Whole runs on seeded noise: the rounds rule, the search for an intermittent fault, and the rounds that a run adds.
//! `--nocapture` prints the rates.

use super::*;
use crate::judge::intermittent::{self, FULL_SEARCH};
use crate::judge::rule::{MAX_ROUNDS, Vote};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use rand_distr::{Distribution, LogNormal};

/// The share of runs that may end in a wrong verdict.
const MOST_WRONG: f64 = 1e-3;

/// How far one process is off.
#[derive(Clone, Copy, Debug)]
enum Noise {
    /// This relative standard deviation.
    Normal(f64),
    /// Besides, 3% of the processes take from 1.2 to this many times as long.
    WithOutliers(f64, f64),
    /// 1%, and this share of the processes takes this many times as long, as copies on a shared host do.
    TwoLevel(f64, f64),
}

const NOISES: [Noise; 9] = [
    Noise::Normal(0.001),
    Noise::Normal(0.03),
    Noise::Normal(0.1),
    Noise::WithOutliers(0.001, 3.0),
    Noise::WithOutliers(0.03, 3.0),
    Noise::WithOutliers(0.1, 2.0),
    Noise::TwoLevel(0.1, 1.6),
    Noise::TwoLevel(0.3, 1.8),
    Noise::TwoLevel(0.5, 2.2),
];

impl Noise {
    fn of_process(self, random: &mut Xoshiro256PlusPlus) -> f64 {
        let (sigma, level) = match self {
            Self::WithOutliers(sigma, most) if random.random_bool(0.03) => (sigma, random.random_range(1.2..most)),
            Self::Normal(sigma) | Self::WithOutliers(sigma, _) => (sigma, 1.0),
            Self::TwoLevel(share, factor) => (0.01, if random.random_bool(share) { factor } else { 1.0 }),
        };
        level * LogNormal::new(0.0, sigma).unwrap().sample(random)
    }

    /// What each round reads for the ratio of two variants, over its bound. One in six is `fault` times as high.
    fn ratios(self, true_ratio: f64, fault: f64, seed: usize) -> impl FnMut() -> f64 {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed as u64);
        move || {
            let fault = if random.random_ratio(1, 6) { fault } else { 1.0 };
            fault * true_ratio * self.of_process(&mut random) / self.of_process(&mut random)
        }
    }
}

fn rig(expected: Outcome, keys: &str) -> Rig {
    Rig::new(&format!("symptom: [a.k.time / b.k.time > 1]\nexpected: {expected}\n{keys}"))
}

/// The judge without its expressions, which are too slow for so many runs. Time sets no limit to the rounds.
fn simulated(rig: &Rig, blank: &Verdict, mut next: impl FnMut() -> f64) -> (Outcome, usize) {
    let (mut votes, mut schedule, fewest) = (Vec::new(), Schedule::new(&rig.case, 0), rig.case.rounds.unwrap_or(1));
    let mut judgement = Judgement { verdict: blank.clone(), is_final: false, wants_more: false, is_aborted: false };
    while !schedule.is_done(&judgement, 0.0) {
        let ratio = next();
        votes.push(Vote { holds: ratio > 1.0, margin: ratio.max(1.0 / ratio) });
        if votes.len() >= fewest as usize {
            let ruling = intermittent::decide(&votes, 1, Some(true));
            let observed =
                ruling.by_round.map_or(Inconclusive, |all| if all.contains(&true) { Reproduced } else { Absent });
            (judgement.verdict.observed, judgement.verdict.rounds) = (observed, votes.len());
            judgement.is_final = observed.is_verdict() || votes.len() >= MAX_ROUNDS;
            judgement.wants_more = ruling.wants_more && observed != Reproduced;
        }
    }
    (judgement.verdict.observed, votes.len())
}

/// The shares of `reproduced` and of `absent`.
fn rates(rig: &Rig, noise: Noise, true_ratio: f64, fault: f64, runs: usize) -> [f64; 2] {
    let blank = rig.judge(&[]).verdict;
    let ends = Vec::from_iter((0..runs).map(|seed| simulated(rig, &blank, noise.ratios(true_ratio, fault, seed))));
    let count = |outcome| ends.iter().filter(|(observed, _)| *observed == outcome).count();
    let rounds = ends.iter().map(|(_, rounds)| rounds).sum::<usize>() as f64 / runs as f64;
    println!(
        "{noise:?}, {true_ratio:.2} of the bound, a fault of {fault}, expected {}: {} reproduced, {} absent and {} \
         inconclusive, in {rounds:.1} rounds",
        rig.case.expected,
        count(Reproduced),
        count(Absent),
        count(Inconclusive)
    );
    [Reproduced, Absent].map(|outcome| count(outcome) as f64 / runs as f64)
}

/// The author expects the right outcome, and then the wrong one.
fn worst_share_of_wrong_verdicts(factors: &[f64], runs: usize) -> f64 {
    let mut worst = 0.0;
    for rig in [Absent, Reproduced].map(|expected| rig(expected, "")) {
        for (noise, factor) in NOISES.into_iter().flat_map(|noise| factors.iter().map(move |factor| (noise, *factor))) {
            let [above, below] = [factor, 1.0 / factor].map(|ratio| rates(&rig, noise, ratio, 1.0, runs));
            worst = above[1].max(below[0]).max(worst);
        }
    }
    worst
}

#[test]
#[ignore = "a slow sweep"]
fn at_most_one_verdict_in_a_thousand_is_wrong() {
    assert!(worst_share_of_wrong_verdicts(&[1.025, 1.2, 2.0], 10_000) <= MOST_WRONG);
}

#[test]
fn effects_that_stand_out_from_the_noise_are_found() {
    for (noise, factor) in
        [(Noise::Normal(0.001), 1.025), (Noise::Normal(0.03), 1.2), (Noise::WithOutliers(0.1, 2.0), 2.0)]
    {
        assert!(rates(&rig(Reproduced, ""), noise, factor, 1.0, 2000)[0] > 0.99, "{noise:?}");
        assert!(rates(&rig(Absent, ""), noise, 1.0 / factor, 1.0, 2000)[1] > 0.99, "{noise:?}");
    }
}

#[test]
fn a_fault_in_one_process_of_six_is_found_in_38_rounds() {
    let rig = rig(Reproduced, &format!("rounds: {FULL_SEARCH}"));
    for (noise, (healthy, fault)) in NOISES.into_iter().flat_map(|noise| [(noise, (0.2, 20.0)), (noise, (0.4, 10.0))]) {
        assert!(rates(&rig, noise, healthy, fault, 2000)[0] >= 0.99, "{noise:?}");
    }
}

/// Such a fault lies where outliers do, so only its rate tells, and that takes more rounds.
#[test]
fn a_fault_of_three_times_in_one_process_of_six_is_found_by_its_rate() {
    let rig = rig(Absent, &format!("rounds: {FULL_SEARCH}"));
    for noise in [Noise::Normal(0.001), Noise::Normal(0.03), Noise::WithOutliers(0.03, 3.0)] {
        assert!(rates(&rig, noise, 0.5, 3.0, 1000)[0] > 0.97, "{noise:?}");
    }
}

/// The runs above stand on this one.
#[test]
fn the_judge_ends_where_the_simulation_does() {
    let (rig, mut outcomes) = (rig(Absent, ""), Vec::new());
    let ratios = [(0.4, 1.0), (0.9, 1.0), (1.0, 1.0), (1.1, 1.0), (2.0, 1.0), (0.5, 8.0)];
    for (seed, noise) in NOISES.repeat(3).into_iter().enumerate() {
        let (true_ratio, fault) = ratios[(seed + seed / NOISES.len()) % ratios.len()];
        let mut next = noise.ratios(true_ratio, fault, seed);
        let verdict = rig.run_scheduled(0, 0.0, |_| rig.ratio(next()));
        assert_eq!(
            (verdict.observed, verdict.rounds),
            simulated(&rig, &verdict, noise.ratios(true_ratio, fault, seed))
        );
        outcomes.push(verdict.observed);
    }
    assert!([Reproduced, Absent, Inconclusive].iter().all(|outcome| outcomes.contains(outcome)));
}
