//! Solves each condition for the value of a series at which it flips, so that plots can draw that bound.

use super::basis::Basis;
use super::terms::{Point, SplitExpr, Term};
use super::verdict::{Bound, Role};
use crate::case::Case;
use crate::case::expr::{Expr, ExprNode, Function, ReadingClass};

/// A bound is sought within this many doublings or halvings of the measured value.
const MAX_DOUBLINGS: i32 = 40;
const BISECTION_STEPS: usize = 60;

pub fn bounds(case: &Case, basis: &Basis) -> Vec<Bound> {
    let mut found: Vec<Bound> = Vec::new();
    for (role, conditions) in [(Role::Symptom, &case.symptom), (Role::Valid, &case.valid)] {
        for condition in conditions {
            let orderings = condition.expr.walk().into_iter().filter(|part| part.is_ordering());
            for (series, value) in orderings.flat_map(|ordering| of_ordering(ordering, basis)) {
                if value.is_finite() && !found.iter().any(|known| known.series == series && known.value == value) {
                    found.push(Bound { series, value, role, condition: condition.text.clone() });
                }
            }
        }
    }
    found
}

/// The series on whose axis the term's value lies.
fn series_of(term: &Term) -> Option<&str> {
    let ExprNode::Call(function, args) = &term.expr.node else { return term.expr.as_reading(ReadingClass::Series) };
    args[0].as_reading(ReadingClass::Series).filter(|_| *function != Function::Count)
}

fn of_ordering(ordering: &Expr, basis: &Basis) -> Vec<(String, f64)> {
    let split = SplitExpr::new(ordering, &basis.per_process_counts);
    let median = Point::median(&split.points(basis));
    let mut found: Vec<(String, f64)> = Vec::new();
    // Aggregates come first: in `min(t) < t / 10`, the bound applies to the samples, not to their median.
    let mut terms: Vec<(usize, &Term)> = split.terms.iter().enumerate().collect();
    terms.sort_by_key(|(_, term)| term.expr.as_reading(ReadingClass::Series).is_some());
    for (number, term) in terms {
        if let Some(series) = series_of(term).filter(|series| found.iter().all(|(known, _)| known != series)) {
            found.extend(flip_value(&split, &median, number).map(|value| (series.into(), value)));
        }
    }
    found
}

/// The nearest value of one term at which the comparison flips, to 7 digits: bracketed by doubling, then bisected.
fn flip_value(split: &SplitExpr, point: &Point, term: usize) -> Option<f64> {
    let (holds, measured) = (split.holds_at(point).ok()?, point.number(term)?);
    let start = if measured.is_normal() { measured } else { measured.clamp(1e-12, 1e15) };
    let flips = |value: f64| split.flips_at(&point.perturbed(&[term], |_| value), holds);
    let mut outward = (1..=MAX_DOUBLINGS).flat_map(|power| [power, -power]).map(|power| start * 2f64.powi(power));
    let (mut near, mut far) = (start, outward.find(|value| flips(*value))?);
    for _ in 0..BISECTION_STEPS {
        let middle = (near + far) / 2.0;
        *(if flips(middle) { &mut far } else { &mut near }) = middle;
    }
    format!("{far:.6e}").parse().ok()
}
