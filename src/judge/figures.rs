//! The values of a case's figures.

use super::comparison::Varying;
use super::{CountedRounds, Figure};
use crate::case::expr::{self, Expr};
use crate::model::value::{Evaluated, NoValue, Value, median};

/// The median of the values that are numbers, or else the first.
pub fn typical(values: impl IntoIterator<Item = Evaluated>) -> Evaluated {
    let values: Vec<Evaluated> = values.into_iter().collect();
    let known: Vec<&Value> = values.iter().flatten().collect();
    let numbers: Vec<f64> = known.iter().filter_map(|value| value.as_f64()).collect();
    match (median(&numbers), known.first()) {
        (Some(middle), _) if known.iter().any(|value| value != &known[0]) => Ok(middle.into()),
        (_, Some(first)) => Ok((*first).clone()),
        _ => values.into_iter().next().unwrap_or(Err(NoValue::Unknown("nothing ran".into()))),
    }
}

/// An exact figure is that of the round in which the symptom showed.
pub fn figure(expr: &Expr, evidence: &CountedRounds, shown_in: usize) -> Figure {
    let varying = Varying::new(expr);
    let alone: Vec<Evaluated> = evidence.each().iter().map(|view| expr::evaluate(expr, view)).collect();
    let is_steady = !expr.varies() && alone.iter().all(|value| *value == alone[0]);
    let value = if varying.terms.is_empty() && !expr.varies() {
        alone[shown_in].clone()
    } else {
        typical(varying.points(evidence).iter().map(|point| expr::evaluate(&varying.skeleton, point)))
    };
    let rounds = if is_steady { Vec::new() } else { alone.iter().flatten().filter_map(Value::number).collect() };
    Figure { unknown: value.as_ref().err().map(NoValue::to_string), value: value.ok(), unit: expr.kind.unit(), rounds }
}
