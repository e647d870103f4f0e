//! Gives a checked expression its value.

use super::elements::{self, Elements};
use super::{Expr, ExprNode, Function, Operator, ReadingClass};
use crate::model::machine::Machine;
use crate::model::value::{Evaluated, NoValue, Value};
use std::rc::Rc;

/// Where readings come from.
pub trait Scope {
    /// A reading as one value; for a series, its median.
    fn value(&self, name: &str) -> Evaluated;

    /// The samples of a series or the elements of a buffer.
    fn elements(&self, name: &str) -> Evaluated<Rc<dyn Elements>> {
        Err(NoValue::Unknown(format!("{name} was not read")))
    }

    /// The value of a reduction of buffers, where the buffers themselves are gone.
    fn reduced(&self, _reduction: &Expr) -> Option<Evaluated> {
        None
    }
}

impl Scope for Machine {
    fn value(&self, name: &str) -> Evaluated {
        self.read(name)
    }
}

pub fn evaluate(expr: &Expr, scope: &dyn Scope) -> Evaluated {
    let is_reduction = expr.reduces_buffers();
    if is_reduction && let Some(stored) = scope.reduced(expr) {
        return stored;
    }
    let all = |exprs: &[Expr]| exprs.iter().map(|expr| evaluate(expr, scope)).collect::<Evaluated<Vec<_>>>();
    match &expr.node {
        ExprNode::Literal(value) => Ok(value.clone()),
        ExprNode::Reading(name, _) => scope.value(name),
        ExprNode::List(items) => all(items).map(Value::List),
        ExprNode::Index(parts) => elements::index(&parts[0], &evaluate(&parts[1], scope)?, scope),
        ExprNode::Apply(operator @ (Operator::And | Operator::Or), operands) => either(*operator, operands, scope),
        ExprNode::Apply(operator, _) if is_reduction => elements::holds(expr, *operator != Operator::Unequal, scope),
        ExprNode::Apply(operator, operands) => {
            operator.apply(&all(operands)?.iter().collect::<Vec<_>>(), operands[0].kind)
        }
        ExprNode::Call(Function::IsNan, _) if is_reduction => elements::holds(expr, false, scope),
        ExprNode::Call(Function::Known, args) => known(&args[0], scope),
        ExprNode::Call(Function::If, args) => {
            evaluate(&args[if evaluate(&args[0], scope)? == Value::Bool(true) { 1 } else { 2 }], scope)
        }
        ExprNode::Call(function @ (Function::MaxAbsDiff | Function::MaxUlpDiff), args) => {
            elements::largest_difference(*function, &args[0], &args[1], scope)
        }
        ExprNode::Call(function, args) if function.is_aggregate(args.len()) => {
            elements::aggregate(*function, &args[0], &all(&args[1..])?, scope)
        }
        ExprNode::Call(function, args) => function.apply(&all(args)?.iter().collect::<Vec<_>>()),
    }
}

/// One side that settles an `and` or an `or` does so even where the other has no value.
fn either(operator: Operator, operands: &[Expr], scope: &dyn Scope) -> Evaluated {
    let settling = Ok(Value::Bool(operator == Operator::Or));
    let left = evaluate(&operands[0], scope);
    if left == settling {
        return left;
    }
    let right = evaluate(&operands[1], scope);
    match (left, right) {
        (_, right) if right == settling => right,
        (Err(fault @ NoValue::Fault(_)), _) | (_, Err(fault @ NoValue::Fault(_))) => Err(fault),
        (left, right) => left.and(right),
    }
}

fn known(expr: &Expr, scope: &dyn Scope) -> Evaluated {
    let gap = match &expr.node {
        ExprNode::Reading(name, ReadingClass::Buffer) => scope.elements(name).err(),
        _ => evaluate(expr, scope).err(),
    };
    match gap {
        Some(fault @ NoValue::Fault(_)) => Err(fault),
        gap => Ok(gap.is_none().into()),
    }
}
