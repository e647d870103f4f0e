//! When a case's rounds end. The judge says what the verdict needs; this adds the rounds that confirm a surprise,
//! and those that a caller asks for.

use super::intermittent::FULL_SEARCH;
use super::{Judgement, Outcome};
use crate::case::{Case, Expected};

/// An outcome that would fail the run must outlast this many more rounds.
const CONFIRMING_ROUNDS: usize = 2;
/// In seconds: how long rounds may go on that only widen a search.
const OPTIONAL_SECONDS: f64 = 20.0;

pub struct Schedule<'a> {
    case: &'a Case,
    min_rounds: usize,
    /// The round that first gave an unexpected outcome.
    surprised_at: Option<usize>,
    /// When the needed rounds ended.
    optional_since: Option<f64>,
}

impl<'a> Schedule<'a> {
    /// `min_rounds` is for a case whose readings vary.
    pub fn new(case: &'a Case, min_rounds: usize) -> Self {
        let min_rounds = if case.varies() { min_rounds } else { 0 };
        Self { case, min_rounds, surprised_at: None, optional_since: None }
    }

    /// `seconds` have passed since the first round began.
    pub fn is_done(&mut self, judgement: &Judgement, seconds: f64) -> bool {
        let (case, observed, rounds) = (self.case, judgement.verdict.observed, judgement.verdict.rounds);
        if judgement.is_aborted || !judgement.is_final {
            return judgement.is_aborted;
        }
        let is_surprise = case.needs_gpu()
            && match (case.expected, observed) {
                (Expected::Absent, Outcome::Reproduced) | (Expected::Reproduced, Outcome::Absent) => true,
                (_, Outcome::Error) => case.valid.iter().any(|condition| condition.expr.varies()),
                _ => false,
            };
        let is_unconfirmed = is_surprise && rounds < *self.surprised_at.get_or_insert(rounds) + CONFIRMING_ROUNDS;
        if is_unconfirmed || (observed.is_verdict() && (1..self.min_rounds).contains(&rounds)) {
            return false;
        }
        // The expected fault may be one that shows in some processes only. An author's `rounds` has sized that search.
        let may_be_missed = is_surprise && observed == Outcome::Absent && case.rounds.is_none() && rounds < FULL_SEARCH;
        !(judgement.wants_more || may_be_missed)
            || seconds > *self.optional_since.get_or_insert(seconds) + OPTIONAL_SECONDS
    }
}
