//! Chooses the rounds that count. Those that ran beside another load count together or not at all: dropping only
//! the doubtful ones would favour the outcome that load cannot bring about.

use super::basis::Basis;
use super::conclusion::{Conclusion, conclude};
use super::load::{self, Exposure, Scenario};
use super::readings::Readings;
use super::round::Round;
use super::verdict::Outcome;
use crate::case::Case;
use crate::case::expr::{Expr, ReadingClass};
use indexmap::IndexSet;

/// Up to this many series, every combination of them is tried at its fastest; beyond, each alone, all, and all but one.
const MAX_COMBINED_SERIES: usize = 4;

/// What the scenarios of the load make of an outcome, from best to worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Doubt {
    None,
    /// One needs more rounds.
    Pending,
    Contradicted,
}

pub struct Selection<'a> {
    pub kept: Vec<&'a Round>,
    pub exposure: Exposure,
    pub conclusion: Conclusion,
    pub doubt: Doubt,
}

/// `empty` has the machine and the jobs.
pub fn select<'a>(case: &Case, empty: Readings, rounds: &'a [Round]) -> Selection<'a> {
    let exposed = Vec::from_iter(rounds.iter().map(|round| (round, load::exposure(case, empty.jobs, round))));
    let up_to = |most: Exposure| {
        let (kept, exposures): (Vec<&Round>, Vec<Exposure>) =
            exposed.iter().copied().filter(|(_, own)| *own <= most).unzip();
        let readings = Readings::new(empty.machine, empty.jobs, &kept);
        let (conclusion, exposure) = (conclude(case, &Basis::new(case, readings)), exposures.into_iter().max());
        let exposure = exposure.unwrap_or(Exposure::Quiet);
        let needs_check = exposure == Exposure::Heavy || (exposure == Exposure::Light && conclusion.is_final);
        let doubt = if needs_check { doubt(case, readings, conclusion.observed) } else { Doubt::None };
        Selection { kept, exposure, conclusion, doubt }
    };
    let light = up_to(Exposure::Light);
    let is_settled = light.conclusion.is_final && light.doubt == Doubt::None && !light.kept.is_empty();
    let has_heavy = exposed.iter().any(|(_, exposure)| *exposure == Exposure::Heavy);
    match (has_heavy && !is_settled).then(|| up_to(Exposure::Heavy)) {
        Some(heavy) if heavy.doubt != Doubt::Contradicted => heavy,
        _ if light.doubt == Doubt::Contradicted => up_to(Exposure::Quiet),
        _ => light,
    }
}

fn doubt(case: &Case, readings: Readings, observed: Outcome) -> Doubt {
    if observed == Outcome::Inconclusive {
        return Doubt::None;
    }
    let series = case.verdict_exprs().flat_map(Expr::readings).filter(|(_, class)| *class == ReadingClass::Series);
    let combinations = combinations(&Vec::from_iter(IndexSet::<&str>::from_iter(series.map(|(name, _)| name))));
    let scenarios = combinations.iter().map(|names| Scenario::Fastest(names)).chain([Scenario::Level]);
    let doubts = scenarios.map(|scenario| match conclude(case, &Basis::new(case, readings.assuming(scenario))) {
        other if other.observed == observed => Doubt::None,
        other if other.observed == Outcome::Inconclusive && !other.is_final => Doubt::Pending,
        _ => Doubt::Contradicted,
    });
    doubts.max().unwrap_or(Doubt::None)
}

fn combinations<'a>(names: &[&'a str]) -> Vec<Vec<&'a str>> {
    let those = |is_in: &dyn Fn(usize) -> bool| (0..names.len()).filter(|at| is_in(*at)).map(|at| names[at]).collect();
    if names.len() <= MAX_COMBINED_SERIES {
        return (1..1usize << names.len()).map(|mask| those(&|at| mask >> at & 1 == 1)).collect();
    }
    let one_apart = (0..names.len()).flat_map(|one| [those(&|at| at == one), those(&|at| at != one)]);
    one_apart.chain([names.into()]).collect()
}
