//! The rounds that a case is judged on, laid out once for all its conditions and figures.

use super::readings::Readings;
use super::verdict::Attempt;
use super::views::{View, views};
use crate::case::Case;
use std::collections::BTreeSet;

pub struct Basis<'a> {
    pub readings: Readings<'a>,
    /// At least one for each round, in order.
    pub views: Vec<View<'a>>,
    /// What the views count.
    pub attempt: Attempt,
    pub per_process_counts: BTreeSet<String>,
}

impl<'a> Basis<'a> {
    pub fn new(case: &Case, readings: Readings<'a>) -> Self {
        let (views, attempt) = views(readings, &Vec::from_iter(case.readings()));
        Self { readings, views, attempt, per_process_counts: super::counts::per_process(case) }
    }

    pub fn by_round(&self) -> impl Iterator<Item = &[View<'a>]> {
        self.views.chunk_by(|one, next| one.round == next.round)
    }
}
