//! Numbers that a program prints at each of its starts. A round stands for their median, which hides a fault that shows
//! in a few of them. Each start is a process, so they are weighed as rounds are.

use super::basis::Basis;
use super::intermittent;
use super::rule::{CLEAR_MARGIN, FAULT_GAP, MAX_MARGIN, Search, Vote};
use super::terms::{Point, SplitExpr};
use super::truth::Truth;
use super::views::View;
use crate::model::value::median;
use std::collections::BTreeSet;

/// The starts of one round that printed the same.
struct Starts<'a> {
    /// Its index among the views.
    at: usize,
    view: View<'a>,
    point: Point<'a>,
    vote: Vote,
}

/// Corrects the `truths` that the rounds gave each view. Returns whether more rounds would tell if strays recur.
pub fn weigh(split: &SplitExpr, basis: &Basis, sought: bool, may_be_intermittent: bool, truths: &mut [Truth]) -> bool {
    let mut all = Vec::new();
    for (at, &view) in basis.views.iter().enumerate() {
        let point = split.point_at(view.readings);
        match split.vote(&point) {
            Ok(vote) => all.push(Starts { at, view, point, vote }),
            Err(why) => truths[at] = Truth::Missing(why),
        }
    }
    let (shown, others): (Vec<&Starts>, Vec<&Starts>) = all.iter().partition(|one| one.vote.holds == sought);
    let margins = Vec::from_iter(others.iter().flat_map(|one| vec![one.vote.margin; one.view.count]));
    let (usual, nearest) = (median(&margins).unwrap_or(1.0), margins.iter().copied().reduce(f64::min));
    let is_steady = others.first().is_some_and(|first| others.iter().all(|one| one.point.values == first.point.values));
    let is_searched = may_be_intermittent && basis.views.iter().any(|view| view.readings.position.of > 1);
    // A comparison with a noisy control is never proved by one start, since the control has its outliers too.
    let may_stand_apart = is_searched && (split.terms.len() == 1 || is_steady);
    let is_proof = |&&Starts { vote: Vote { margin, .. }, .. }: &&Starts| {
        let stands_apart = margin >= CLEAR_MARGIN && nearest.is_some_and(|nearest| margin * nearest >= FAULT_GAP);
        margin * usual >= MAX_MARGIN || (may_stand_apart && stands_apart)
    };
    if shown.iter().any(is_proof) {
        all.iter().for_each(|one| truths[one.at] = Truth::Known(one.vote.holds));
        return false;
    }
    // A number that otherwise repeats exactly is no measurement, and needs no margin.
    let is_exact = is_steady && split.terms.len() == 1;
    if shown.is_empty() || !(is_searched || is_exact) || truths.contains(&Truth::Known(sought)) {
        return false;
    }
    let least = if is_exact { CLEAR_MARGIN } else { 1.0 };
    let each = Vec::from_iter(all.iter().flat_map(|one| vec![one; one.view.count]));
    let votes = Vec::from_iter(each.iter().map(|one| Vote { margin: one.vote.margin.max(least), ..one.vote }));
    let ruling = intermittent::decide(&votes, 1, Some(sought));
    let ruled = || each.iter().zip(ruling.by_round.iter().flatten());
    // The starts of one round share the machine's state, so the fault must recur in another.
    let rounds = BTreeSet::from_iter(ruled().filter(|(_, holds)| **holds == sought).map(|(one, _)| one.view.round));
    if rounds.len() > 1 && ruled().any(|(_, holds)| *holds != sought) {
        ruled().for_each(|(one, holds)| truths[one.at] = Truth::Known(*holds));
    } else if (ruling.by_round.is_none() && ruling.strays > 1)
        || (!rounds.is_empty() && basis.by_round().count() < Search::DEFAULT.far)
    {
        all.iter().for_each(|one| truths[one.at] = Truth::Undecided);
    }
    ruling.wants_more
}
