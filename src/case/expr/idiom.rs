//! Recognizes C's ceiling division, which every CUDA program uses to count its blocks.

use super::{Expr, ExprNode, Function, Operator, Syntax, SyntaxKind, evaluate};
use crate::model::machine::Machine;
use crate::model::value::Number;

/// `(n + 255) / 256` and `(n + size - 1) / size` drop their remainder, as in the code that they were
/// pasted from. `(n + 1) / 2` does not, since it is as often a mean.
pub fn round_as_c(written: &Syntax, expr: Expr) -> Expr {
    if is_ceiling(written, &expr) { Expr::new(expr.kind, ExprNode::Call(Function::Floor, vec![expr])) } else { expr }
}

fn is_ceiling(written: &Syntax, expr: &Expr) -> bool {
    let Some((sum, divisor)) = operands(expr, Operator::Divide).filter(|_| expr.is_constant()) else { return false };
    let is_fraction = constant(sum).is_some_and(|sum| sum.whole().is_none());
    let is_one_short = |added: i128| whole(divisor).is_some_and(|size| size > 2 && size - 1 == added);
    let adds_divisor = |sum| operands(sum, Operator::Add).is_some_and(|(_, added)| is_same(added, divisor));
    let adds_one_less = match (less_one(sum), operands(sum, Operator::Add)) {
        (Some(sum), _) => adds_divisor(sum),
        (_, Some((_, added))) => less_one(added).is_some_and(|size| is_same(size, divisor)),
        _ => false,
    };
    !is_fraction && (adds_one_less || added_literal(written).is_some_and(is_one_short))
}

/// Only a literal counts: a param could be one short of the divisor by chance.
fn added_literal(division: &Syntax) -> Option<i128> {
    let SyntaxKind::Apply(Operator::Divide, parts) = &division.kind else { return None };
    let SyntaxKind::Apply(Operator::Add, terms) = &parts[0].kind else { return None };
    if let SyntaxKind::Number(Number::Int(added), ..) = terms[1].kind { Some(added) } else { None }
}

fn operands(expr: &Expr, wanted: Operator) -> Option<(&Expr, &Expr)> {
    let is_wanted = matches!(expr.node, ExprNode::Apply(operator, _) if operator == wanted);
    if let ([left, right], true) = (expr.children(), is_wanted) { Some((left, right)) } else { None }
}

fn less_one(expr: &Expr) -> Option<&Expr> {
    operands(expr, Operator::Subtract).filter(|(_, less)| whole(less) == Some(1)).map(|(from, _)| from)
}

fn is_same(left: &Expr, right: &Expr) -> bool {
    left.to_string() == right.to_string()
}

/// Params are inlined by now, and nothing else is worth the work of evaluating here.
fn constant(expr: &Expr) -> Option<Number> {
    let is_arithmetic = |part: &&Expr| matches!(part.node, ExprNode::Literal(_) | ExprNode::Apply(..));
    expr.walk().iter().all(is_arithmetic).then(|| evaluate(expr, &Machine::default()).ok()?.number())?
}

fn whole(expr: &Expr) -> Option<i128> {
    constant(expr)?.whole()
}
