//! The rounds rule. Processes differ more than the samples within one do, so evidence is counted in
//! processes: the nearer a value is to its bound, the more of them must agree.

/// This many rounds decide, if each clears the bound by this factor.
pub const TIERS: [(usize, f64); 4] = [(1, DECISIVE_MARGIN), (3, 2.0), (5, 1.4), (10, 1.1)];
pub const DECISIVE_MARGIN: f64 = 3.0;
/// What each round on the other side adds to the count needed.
const PER_OPPOSING_ROUND: usize = 3;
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

pub fn decide(votes: &[Vote], min_rounds: usize) -> Option<bool> {
    [true, false].into_iter().find(|side| {
        let opposing = votes.iter().filter(|vote| vote.holds != *side).count();
        TIERS.iter().any(|(needed, factor)| {
            let clear = votes.iter().filter(|vote| vote.holds == *side && vote.margin >= *factor).count();
            clear >= min_rounds.max(*needed) + PER_OPPOSING_ROUND * opposing
        })
    })
}
