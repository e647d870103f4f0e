//! A symptom that shows in some processes only. The rounds rule would outvote it, so the rounds that stand apart
//! from the others are weighed by themselves: by how far they lie, and by how many they are.

use super::rule::{self, CLEAR_MARGIN, DECISIVE_MARGIN, FAULT_GAP, MIN_MARGIN, PER_OPPOSING_ROUND, SIGNIFICANCE, Vote};
use crate::model::value::percentile;
use statrs::distribution::{Binomial, DiscreteCDF};

/// The rarest fault that a search looks for, as a share of processes, and the chance of missing it.
const RARE_FAULT: f64 = 1.0 / 6.0;
const MISS_RATE: f64 = 1e-3;
/// With no stray among this many rounds, such a fault is missed less often than that.
pub const FULL_SEARCH: usize = 38;
const MAX_SEARCH: usize = 100;

/// With fewer rounds, a gap can be a level of the noise that has yet to show.
const MIN_ROUNDS_FOR_GAP: usize = 12;
/// The chance that outliers alone set so many rounds apart, if all of them lay that far.
const APART_SIGNIFICANCE: f64 = 0.01;
/// The share of healthy processes that may be outliers.
const OUTLIER_RATE: f64 = 0.03;
/// Tukey's fences for far outliers lie this many interquartile ranges beyond the quartiles.
const FENCE: f64 = 3.0;

#[derive(Debug, Default, PartialEq)]
pub struct Ruling {
    /// The truth in each round, once it is decided.
    pub by_round: Option<Vec<bool>>,
    /// Rounds that clearly showed the symptom and are too few to prove it, less those that lie as far the other way.
    pub strays: usize,
    /// More rounds would tell whether the strays recur.
    pub wants_more: bool,
}

/// `sought` is the side on which the symptom shows; `None` asks only about the typical process.
pub fn decide(votes: &[Vote], min_rounds: usize, sought: Option<bool>) -> Ruling {
    let typical = rule::decide(votes, min_rounds);
    let steady = Ruling { by_round: typical.map(|holds| vec![holds; votes.len()]), ..Ruling::default() };
    let Some(sought) = sought.filter(|sought| typical != Some(*sought)) else { return steady };
    let margins = Vec::from_iter(votes.iter().map(|vote| vote.toward(sought)));
    let quartiles = |side: bool| {
        let own = Vec::from_iter(votes.iter().filter(|vote| vote.holds == side).map(|vote| vote.toward(sought)));
        Some([percentile(&own, 25.0)?, percentile(&own, 50.0)?, percentile(&own, 75.0)?])
    };
    let (Some([low, middle, high]), Some([low_shown, _, high_shown])) = (quartiles(!sought), quartiles(sought)) else {
        return steady;
    };
    let count = |test: &dyn Fn(f64) -> bool| margins.iter().filter(|margin| test(**margin)).count();
    let beyond = |threshold: f64| {
        let truths = margins.iter().map(|margin| (*margin >= threshold) == sought);
        Ruling { by_round: Some(truths.collect()), ..Ruling::default() }
    };

    // Noise moves a control as often as it moves the trigger, so rounds that lie as far the other way count against.
    let far_mirrored = count(&|margin| margin <= middle - FAULT_GAP.ln());
    let from = |far: f64| count(&|margin| margin >= far);
    let chance_of = |hits: usize, rate, rounds| 1.0 - at_most(hits.saturating_sub(1), rounds, rate);
    // Outliers can lie this far from the other rounds, so here the rounds must also be too many for them.
    let apart = Some((high + FAULT_GAP.ln()).max(CLEAR_MARGIN.ln())).filter(|apart| {
        votes.len() >= FULL_SEARCH && chance_of(from(*apart), OUTLIER_RATE, votes.len()) < APART_SIGNIFICANCE
    });
    let mut far = [Some(DECISIVE_MARGIN.ln()), above_gap(&margins), apart].into_iter().flatten();
    if let Some(far) = far.find(|far| from(*far) >= 2 + PER_OPPOSING_ROUND * far_mirrored) {
        return beyond(far);
    }
    let past_fence = |spread: f64| {
        let fence = (high + (FENCE * spread).max(MIN_MARGIN.ln())).clamp(MIN_MARGIN.ln(), DECISIVE_MARGIN.ln());
        (fence, from(fence), count(&|margin| margin <= 2.0 * high - fence))
    };
    // A bound that cuts through the noise leaves a narrow part on one side, so proof takes the wider side's spread.
    let (fence, strays, mirrored) = past_fence((high - low).max(high_shown - low_shown));
    let chance = chance_of(strays, OUTLIER_RATE, votes.len()).max(chance_of(strays, 0.5, strays + mirrored));
    if strays > 1 && chance < SIGNIFICANCE {
        return beyond(fence);
    }
    let (_, strays, mirrored) = past_fence(high - low);
    let strays = strays.saturating_sub(mirrored).max(from(DECISIVE_MARGIN.ln()).saturating_sub(far_mirrored));
    let may_recur = strays > 0 && at_most(strays, votes.len(), RARE_FAULT) > MISS_RATE;
    let by_round = steady.by_round.filter(|_| strays <= 1 || !may_recur);
    Ruling { by_round, strays, wants_more: may_recur && votes.len() < MAX_SEARCH }
}

/// The lowest margin that clearly shows the symptom and has a decisive gap below it.
fn above_gap(margins: &[f64]) -> Option<f64> {
    let mut sorted = margins.to_vec();
    sorted.sort_by(f64::total_cmp);
    let is_gap = |pair: &&[f64]| pair[1] >= CLEAR_MARGIN.ln() && pair[1] - pair[0] >= DECISIVE_MARGIN.ln();
    sorted.windows(2).find(is_gap).map(|pair| pair[1]).filter(|_| margins.len() >= MIN_ROUNDS_FOR_GAP)
}

/// The chance of at most `hits` in `tries`.
fn at_most(hits: usize, tries: usize, rate: f64) -> f64 {
    Binomial::new(rate, tries as u64).map_or(1.0, |binomial| binomial.cdf(hits as u64))
}
