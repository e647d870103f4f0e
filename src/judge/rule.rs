//! The rounds rule. Processes differ more than the samples within one do, so evidence is counted in
//! processes: the nearer a value is to its bound, the more of them must agree.

use crate::model::value::mean;
use statrs::distribution::{ContinuousCDF, StudentsT};

/// This many rounds decide, if each clears the bound by this factor.
const TIERS: [(usize, f64); 4] = [(1, DECISIVE_MARGIN), (3, FAULT_GAP), (SPREAD_ROUNDS, 1.4), (10, CLEAR_MARGIN)];
pub const DECISIVE_MARGIN: f64 = 3.0;
/// A healthy process can run at under half of another's speed, as copies on a shared host do. This factor is more.
pub const FAULT_GAP: f64 = 2.5;
pub const CLEAR_MARGIN: f64 = 1.1;
/// However well processes agree, they can share a bias, such as the card's temperature. Less than this is never called.
pub const MIN_MARGIN: f64 = 1.01;
/// Margins are not measured beyond this. A reading of zero, which no factor moves, gets it too.
pub const MAX_MARGIN: f64 = 1000.0;
/// The rounds whose spread is trusted. Where each variant is slow in half of its processes, a quarter of the rounds
/// agree on a ratio that is not there, and six in a row do so once in 4,000 runs.
const SPREAD_ROUNDS: usize = 6;
/// The one-sided level of each test. A run is tested again after every round, and must err less than once in 1,000.
pub const SIGNIFICANCE: f64 = 1e-4;
/// What each round on the other side adds to the count needed.
pub const PER_OPPOSING_ROUND: usize = 3;
pub const MAX_ROUNDS: usize = 20;

/// How many rounds it takes to conclude that no sample crosses a bound.
#[derive(Clone, Copy)]
pub struct Search {
    pub far: usize,
    /// Where a sample came within a factor of [`Search::NEAR`] of the bound.
    pub near: usize,
}

impl Search {
    /// Where the author gives no `rounds`. Copies on a shared host can be slow by half for seconds on end.
    pub const DEFAULT: Self = Self { far: 3, near: 10 };
    pub const NEAR: f64 = 2.0;

    pub fn of(rounds: usize) -> Self {
        Self { far: rounds, near: rounds }
    }
}

/// One round's value of a comparison.
#[derive(Clone, Copy, Debug)]
pub struct Vote {
    pub holds: bool,
    /// The factor by which the readings could be off without changing that.
    pub margin: f64,
}

impl Vote {
    /// The margin's logarithm, negative for a vote against `side`.
    pub fn toward(self, side: bool) -> f64 {
        if self.holds == side { self.margin.ln() } else { -self.margin.ln() }
    }
}

/// The side that the typical process is on.
pub fn decide(votes: &[Vote], min_rounds: usize) -> Option<bool> {
    [true, false].into_iter().find(|&side| {
        let opposing = votes.iter().filter(|vote| vote.holds != side).count();
        let has = |(needed, factor): (usize, f64)| {
            let clear = votes.iter().filter(|vote| vote.holds == side && vote.margin >= factor).count();
            clear >= min_rounds.max(needed) + PER_OPPOSING_ROUND * opposing
        };
        TIERS.into_iter().any(has)
            || (has((SPREAD_ROUNDS, MIN_MARGIN)) && is_above_zero(votes.iter().map(|vote| vote.toward(side)).collect()))
    })
}

/// Yuen's t-test of the trimmed mean, which a stray process or two cannot sway. A sixth is trimmed from each end.
fn is_above_zero(mut values: Vec<f64>) -> bool {
    values.sort_by(f64::total_cmp);
    let trimmed = &values[values.len() / 6..values.len() - values.len() / 6];
    let winsorized = Vec::from_iter(values.iter().map(|value| value.clamp(trimmed[0], trimmed[trimmed.len() - 1])));
    let (center, kept) = (mean(&winsorized), trimmed.len() as f64);
    let squares: f64 = winsorized.iter().map(|value| (value - center).powi(2)).sum();
    let t = mean(trimmed) / (squares / (kept * (kept - 1.0))).sqrt();
    t > 0.0 && StudentsT::new(0.0, 1.0, kept - 1.0).is_ok_and(|student| student.sf(t) < SIGNIFICANCE)
}
