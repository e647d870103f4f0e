//! What the trials of one process gave, or the starts of one program. Most are alike, so each distinct result is
//! kept once, and their order is run-length encoded.

use indexmap::IndexSet;
use indexmap::set::Slice;
use serde::{Deserialize, Serialize};
use std::hash::Hash;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(bound(deserialize = "T: Deserialize<'de> + Eq + Hash"))]
pub struct Sequence<T> {
    distinct: IndexSet<T>,
    /// Each run's index into `distinct`, and the length of the sequence at its end.
    runs: Vec<(usize, u64)>,
}

/// One of `of` equal parts of a process. Sequences of different lengths are paired by it: a control that ran once
/// meets every trial, and a program that starts twice in a trial meets that trial twice.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Position {
    pub index: u64,
    pub of: u64,
}

impl Position {
    pub const FIRST: Self = Self { index: 0, of: 1 };
}

impl<T> Default for Sequence<T> {
    fn default() -> Self {
        Self { distinct: IndexSet::new(), runs: Vec::new() }
    }
}

/// A set's own equality ignores the order, on which `runs` depends.
impl<T: PartialEq> PartialEq for Sequence<T> {
    fn eq(&self, other: &Self) -> bool {
        self.distinct() == other.distinct() && self.runs == other.runs
    }
}

impl<T: Eq + Hash> Sequence<T> {
    pub fn push(&mut self, item: T) {
        let (index, _) = self.distinct.insert_full(item);
        if self.runs.last().is_none_or(|(last, _)| *last != index) {
            self.runs.push((index, self.len()));
        }
        self.repeat_last();
    }
}

impl<T> Sequence<T> {
    pub fn repeat_last(&mut self) {
        self.runs.last_mut().into_iter().for_each(|(_, end)| *end += 1);
    }

    pub fn len(&self) -> u64 {
        self.runs.last().map_or(0, |(_, end)| *end)
    }

    pub fn is_empty(&self) -> bool {
        self.runs.is_empty()
    }

    pub fn distinct(&self) -> &Slice<T> {
        self.distinct.as_slice()
    }

    pub fn at(&self, Position { index, of }: Position) -> Option<&T> {
        let own = (u128::from(index) * u128::from(self.len())).checked_div(of.into())?;
        let (distinct, _) = self.runs.get(self.runs.partition_point(|(_, end)| u128::from(*end) <= own))?;
        self.distinct.get_index(*distinct)
    }

    /// The same order, with each result replaced by its number among the distinct ones.
    pub fn numbered(&self) -> Sequence<usize> {
        Sequence { distinct: (0..self.distinct.len()).collect(), runs: self.runs.clone() }
    }

    /// The index, among `of` positions, that follows each run.
    pub fn run_ends(&self, of: u64) -> impl Iterator<Item = u64> {
        let scaled = move |end: u64| (u128::from(end) * u128::from(of)).div_ceil(self.len().max(1).into());
        self.runs.iter().map(move |(_, end)| scaled(*end).min(of.into()) as u64)
    }
}

impl<T: Eq + Hash> FromIterator<T> for Sequence<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut sequence = Self::default();
        items.into_iter().for_each(|item| sequence.push(item));
        sequence
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_result_is_kept_once_and_found_at_its_positions() {
        let sequence = Sequence::from_iter("aabaa".chars());
        assert_eq!(serde_json::to_string(&sequence).unwrap(), r#"{"distinct":["a","b"],"runs":[[0,2],[1,3],[0,5]]}"#);
        let spread = |of| String::from_iter((0..of).filter_map(|index| sequence.at(Position { index, of })));
        assert_eq!([1, 5, 7, 10].map(spread), ["a", "aabaa", "aaabbaa", "aaaabbaaaa"]);
        assert_eq!(Vec::from_iter(sequence.run_ends(7)), [3, 5, 7]);
        assert_ne!(sequence, Sequence::from_iter("bbabb".chars()));
    }
}
