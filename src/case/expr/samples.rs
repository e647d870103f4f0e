//! Decides, inside `count` and the like, which series stand for each sample and which for their median.

use super::{Expr, ExprNode, Function, ReadingClass, Syntax, SyntaxKind};
use crate::model::diagnostic::Mistake;
use std::collections::BTreeSet;

/// In `count(main.copy.time > 3 * typical)`, the figure is the one number that reports show for it.
/// Alone, as in `max(slowdown)`, a figure is evaluated for each sample.
pub fn resolve_series(syntax: &Syntax, many: &mut Expr) -> Result<(), Mistake> {
    let mut named = Vec::new();
    find_named_series(syntax, many, &mut named);
    if named.iter().any(|(is_figure, _)| !is_figure) {
        named.into_iter().filter(|(is_figure, _)| *is_figure).for_each(|(_, figure)| take_medians(figure));
    }
    reject_comparison_with_itself(many)
}

/// Collects each name that ranges over samples, with whether it is a figure (true) or a reading.
fn find_named_series<'e>(syntax: &Syntax, expr: &'e mut Expr, found: &mut Vec<(bool, &'e mut Expr)>) {
    if !expr.ranges_over(ReadingClass::Series) {
        return;
    }
    if let SyntaxKind::Name(name) = &syntax.kind {
        found.push((!name.contains('.'), expr));
    } else if let SyntaxKind::Apply(_, parts) | SyntaxKind::Call(_, parts) = &syntax.kind {
        parts.iter().zip(expr.children_mut()).for_each(|(part, child)| find_named_series(part, child, found));
    }
}

fn take_medians(expr: &mut Expr) {
    if expr.as_reading(ReadingClass::Series).is_some() {
        expr.node = ExprNode::Call(Function::Median, vec![expr.clone()]);
    } else if expr.ranges_over(ReadingClass::Series) {
        expr.children_mut().iter_mut().for_each(take_medians);
    }
}

fn series_in(expr: &Expr) -> BTreeSet<&str> {
    match expr.as_reading(ReadingClass::Series) {
        Some(name) => [name].into(),
        None if expr.ranges_over(ReadingClass::Series) => expr.children().iter().flat_map(series_in).collect(),
        None => BTreeSet::new(),
    }
}

/// No sample is three times itself, so such a count would be zero whatever the card did.
fn reject_comparison_with_itself(expr: &Expr) -> Result<(), Mistake> {
    let ExprNode::Apply(operator, operands) = &expr.node else { return Ok(()) };
    if !operator.is_comparison() {
        return operands.iter().try_for_each(reject_comparison_with_itself);
    }
    let (left, right) = (series_in(&operands[0]), series_in(&operands[1]));
    match left.first() {
        Some(name) if left.len() == 1 && left == right => {
            Err(Mistake::new(expr.span, format!("this compares each sample of `{name}` with itself"))
                .help(format!("write `median({name})` for the typical one")))
        }
        _ => Ok(()),
    }
}
