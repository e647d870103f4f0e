//! Splits a comparison at `abs`, `min` and `max`. Noise gives `abs(a - b) > c` in every round, now from one side and
//! now from the other, and those rounds would seem to agree. As `a - b > c or b - a > c`, each side must hold by itself.

use super::readings::Readings;
use crate::case::expr::{self, Expr, ExprNode, Function, Operator};
use crate::model::value::Number;

/// Comparisons that, joined by this `and` or `or`, mean the same as `ordering`. `None` where it has one branch.
pub fn split(ordering: &Expr, readings: Readings) -> Option<(Operator, Vec<Expr>)> {
    let ExprNode::Apply(operator, _) = ordering.node else { return None };
    let branches = branches_of(ordering).filter(|_| ordering.is_ordering())?;
    // The whole takes the value of one branch: either the one nearest to holding, or the one farthest from it.
    let sign = if matches!(operator, Operator::Greater | Operator::AtLeast) { 1.0 } else { -1.0 };
    let joined_by = readings.per_round().into_iter().find_map(|round| {
        let side = |expr: &Expr, at: usize| expr::evaluate(&expr.children()[at], &round).ok()?.as_f64();
        let excess = |expr: &Expr| Some(sign * (side(expr, 0)? - side(expr, 1)?));
        let (whole, parts) = (excess(ordering)?, branches.iter().map(excess).collect::<Option<Vec<f64>>>()?);
        match (parts.iter().any(|part| *part < whole), parts.iter().any(|part| *part > whole)) {
            (true, false) => Some(Operator::Or),
            (false, true) => Some(Operator::And),
            _ => None,
        }
    })?;
    Some((joined_by, branches))
}

/// The expression with its outermost choice among varying values made in each way.
fn branches_of(expr: &Expr) -> Option<Vec<Expr>> {
    let with = |node| Expr { node, ..expr.clone() };
    let positive_parts = |value: &Expr| {
        let negated = Expr { node: ExprNode::Apply(Operator::Subtract, vec![value.clone()]), ..value.clone() };
        let zero = Expr::literal(Number::Int(0).into(), value.kind);
        [value.clone(), negated].map(|part| with(ExprNode::Call(Function::Max, vec![part, zero.clone()])))
    };
    let is_even =
        |power: &Expr| power.as_literal().and_then(|power| power.as_f64()).is_some_and(|power| power % 2.0 == 0.0);
    match (&expr.node, expr.children()) {
        _ if !expr.varies() || expr.reduces_buffers() => None,
        (ExprNode::Call(function, _), args) if function.is_aggregate(args.len()) => None,
        (ExprNode::Call(Function::Abs, _), [value]) => Some(positive_parts(value).into()),
        (ExprNode::Call(Function::Min | Function::Max, _), args)
            if args.iter().filter(|arg| arg.varies()).count() > 1 =>
        {
            Some(args.into())
        }
        (ExprNode::Apply(Operator::Power, _), [base @ Expr { node: ExprNode::Apply(..), .. }, power])
            if is_even(power) =>
        {
            Some(
                positive_parts(base)
                    .map(|base| with(ExprNode::Apply(Operator::Power, vec![base, power.clone()])))
                    .into(),
            )
        }
        (_, children) => {
            let (at, branches) = children.iter().enumerate().find_map(|(at, child)| Some((at, branches_of(child)?)))?;
            let replaced = |branch| {
                let mut whole = expr.clone();
                whole.children_mut()[at] = branch;
                whole
            };
            Some(branches.into_iter().map(replaced).collect())
        }
    }
}
