//! Decides, inside `count` and the like, which series stand for each sample and which for their median.

use super::{Expr, ExprNode, Function, ReadingClass, Syntax, SyntaxKind};
use crate::model::diagnostic::Mistake;
use std::collections::BTreeSet;

/// In `count(main.copy.time > 3 * typical)`, the figure is the one number that reports show for it.
/// Alone, as in `max(slowdown)`, a figure is worked out for each sample.
pub fn settle(written: &Syntax, many: &mut Expr) -> Result<(), Mistake> {
    let mut named = Vec::new();
    find_named_series(written, many, &mut named);
    if named.iter().any(|(is_figure, _)| !is_figure) {
        named.into_iter().filter(|(is_figure, _)| *is_figure).for_each(|(_, figure)| take_medians(figure));
    }
    reject_comparison_with_itself(many)
}

/// The series and the figures of series that the author named, and which of the two each is.
fn find_named_series<'e>(written: &Syntax, expr: &'e mut Expr, found: &mut Vec<(bool, &'e mut Expr)>) {
    match &written.kind {
        _ if !expr.ranges_over(ReadingClass::Series) => {}
        SyntaxKind::Name(name) => found.push((!name.contains('.'), expr)),
        SyntaxKind::Apply(_, parts) | SyntaxKind::Call(_, parts) => {
            parts.iter().zip(expr.children_mut()).for_each(|(part, child)| find_named_series(part, child, found));
        }
        _ => {}
    }
}

fn take_medians(expr: &mut Expr) {
    if matches!(expr.node, ExprNode::Reading(_, ReadingClass::Series)) {
        expr.node = ExprNode::Call(Function::Median, vec![expr.clone()]);
    } else if expr.ranges_over(ReadingClass::Series) {
        expr.children_mut().iter_mut().for_each(take_medians);
    }
}

fn series_in(expr: &Expr) -> BTreeSet<&str> {
    match &expr.node {
        ExprNode::Reading(name, ReadingClass::Series) => [name.as_str()].into(),
        _ if expr.ranges_over(ReadingClass::Series) => expr.children().iter().flat_map(series_in).collect(),
        _ => BTreeSet::new(),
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
