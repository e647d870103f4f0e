//! Where each condition's bound lies for each series, so that plots can draw it.

use super::comparison::{Point, Term, Varying};
use super::figures::typical;
use super::{Bound, CountedRounds, Role};
use crate::case::Case;
use crate::case::expr::{self, Expr, ExprNode, Function, ReadingClass};

/// A bound is sought within 2 to this power of what was measured.
const OCTAVES: i32 = 40;

pub fn bounds(case: &Case, evidence: &CountedRounds) -> Vec<Bound> {
    let mut found: Vec<Bound> = Vec::new();
    for (role, conditions) in [(Role::Symptom, &case.symptom), (Role::Valid, &case.valid)] {
        for condition in conditions {
            for comparison in condition.expr.walk().into_iter().filter(|part| is_ordering(part)) {
                for (series, value) in of_comparison(comparison, evidence) {
                    if value.is_finite() && !found.iter().any(|known| known.series == series && known.value == value) {
                        found.push(Bound { series, value, role, condition: condition.text.clone() });
                    }
                }
            }
        }
    }
    found
}

fn is_ordering(expr: &Expr) -> bool {
    matches!(&expr.node, ExprNode::Apply(operator, _) if operator.is_ordering())
}

fn series_of(term: &Term) -> Option<&str> {
    match &term.expr.node {
        ExprNode::Call(Function::Count, _) => None,
        ExprNode::Call(_, args) => bare_series(&args[0]),
        _ => bare_series(&term.expr),
    }
}

fn bare_series(expr: &Expr) -> Option<&str> {
    match &expr.node {
        ExprNode::Reading(name, ReadingClass::Series) => Some(name),
        _ => None,
    }
}

fn of_comparison(comparison: &Expr, evidence: &CountedRounds) -> Vec<(String, f64)> {
    let varying = Varying::new(comparison);
    let points = varying.points(evidence);
    let values = (0..varying.terms.len()).map(|term| typical(points.iter().map(|point| point.values[term].clone())));
    let middle = Point { values: values.collect(), rest: points[0].rest };
    let mut found: Vec<(String, f64)> = Vec::new();
    // In `min(t) < t / 10`, the line belongs to the samples, not to their median.
    let mut terms: Vec<(usize, &Term)> = varying.terms.iter().enumerate().collect();
    terms.sort_by_key(|(_, term)| bare_series(&term.expr).is_some());
    for (number, term) in terms {
        if let Some(series) = series_of(term).filter(|series| found.iter().all(|(known, _)| known != series)) {
            found.extend(turning_point(&varying, &middle, number).map(|value| (series.into(), value)));
        }
    }
    found
}

/// The nearest value of one term at which the comparison turns.
fn turning_point(varying: &Varying, point: &Point, term: usize) -> Option<f64> {
    let holds = varying.holds_at(point).ok()?;
    let measured = point.values[term].as_ref().ok()?.as_f64()?;
    let start = if measured.is_normal() { measured } else { measured.clamp(1e-12, 1e15) };
    let turns =
        |value: f64| expr::evaluate(&varying.skeleton, &point.changed(&[term], |_| value)) == Ok((!holds).into());
    let outward = (1..=OCTAVES).flat_map(|octave| [octave, -octave]).map(|octave| start * 2f64.powi(octave));
    let (mut near, mut far) = (start, outward.into_iter().find(|value| turns(*value))?);
    for _ in 0..60 {
        let between = (near + far) / 2.0;
        *(if turns(between) { &mut far } else { &mut near }) = between;
    }
    format!("{far:.6e}").parse().ok()
}
