//! The operators, and their evaluation on single values.

use crate::model::protocol::words;
use crate::model::unit::Unit;
use crate::model::value::{Evaluated, Kind, NoValue, Number, Value, order_versions};
use std::cmp::Ordering;

words! {
    Operator {
        Or = "or", And = "and", Not = "not",
        Less = "<", AtMost = "<=", Greater = ">", AtLeast = ">=", Equal = "==", Unequal = "!=", In = "in",
        ShiftLeft = "<<", ShiftRight = ">>",
        Add = "+", Subtract = "-", Multiply = "*", Divide = "/", Remainder = "%", Power = "^",
    }
}

use Operator::*;

#[expect(clippy::wildcard_enum_match_arm, reason = "each method serves one family of operators")]
impl Operator {
    /// A higher precedence binds more tightly.
    pub fn precedence(self) -> u8 {
        match self {
            Or => 1,
            And => 2,
            Not => 3,
            Less | AtMost | Greater | AtLeast | Equal | Unequal | In => 4,
            ShiftLeft | ShiftRight => 5,
            Add | Subtract => 6,
            Multiply | Divide | Remainder => 7,
            Power => 8,
        }
    }

    pub fn is_comparison(self) -> bool {
        self.precedence() == Equal.precedence()
    }

    pub fn is_ordering(self) -> bool {
        matches!(self, Less | AtMost | Greater | AtLeast)
    }

    pub fn is_logic(self) -> bool {
        matches!(self, Or | And | Not)
    }

    /// `kind` is that of the first operand.
    pub(super) fn apply(self, operands: &[&Value], kind: Kind) -> Evaluated {
        use Value::{Bool, List, Number as Num};
        Ok(match (self, operands) {
            (Not, [Bool(truth)]) => Bool(!truth),
            (And, [Bool(left), Bool(right)]) => Bool(*left && *right),
            (Or, [Bool(left), Bool(right)]) => Bool(*left || *right),
            (Subtract, [Num(Number::Float(float))]) => (-float).into(),
            (Subtract, [Num(number)]) => Num(self.calculate(Number::Int(0), *number)?),
            (In, [item, List(items)]) => {
                let orders: Evaluated<Vec<_>> = items.iter().map(|other| order(item, other, kind)).collect();
                Bool(orders?.contains(&Ordering::Equal))
            }
            (_, [left, right]) if self.is_comparison() => Bool(self.accepts(order(left, right, kind)?)),
            (_, [Num(left), Num(right)]) if self.corrects_rounding(kind) => {
                Num(without_rounding_error(self.calculate(*left, *right)?))
            }
            (_, [Num(left), Num(right)]) => Num(self.calculate(*left, *right)?),
            _ => return Err(NoValue::Fault(format!("`{self}` does not apply to these values"))),
        })
    }

    /// Whether a nearly whole result is rounded, where `kind` is that of the first operand.
    pub(super) fn corrects_rounding(self, kind: Kind) -> bool {
        matches!(self, Multiply | Divide) && matches!(kind.unit(), Unit::SECONDS | Unit::HERTZ)
    }

    pub(super) fn accepts(self, order: Ordering) -> bool {
        match self {
            Less => order.is_lt(),
            AtMost => order.is_le(),
            Greater => order.is_gt(),
            AtLeast => order.is_ge(),
            Unequal => order.is_ne(),
            _ => order.is_eq(),
        }
    }

    /// Exact while both numbers and the result are whole.
    pub(super) fn calculate(self, left: Number, right: Number) -> Evaluated<Number> {
        if let (Number::Int(left), Number::Int(right)) = (left, right)
            && let Some(whole) = self.calculate_whole(left, right)
        {
            return Ok(Number::Int(whole));
        }
        let float = self.calculate_float(left.as_f64(), right.as_f64());
        float.map(Number::Float).ok_or_else(|| NoValue::Fault(format!("`{self}` does not apply to numbers")))
    }

    pub(super) fn calculate_float(self, left: f64, right: f64) -> Option<f64> {
        Some(match self {
            Add => left + right,
            Subtract => left - right,
            Multiply => left * right,
            Divide => left / right,
            Remainder => left % right,
            // `powf` gives 1 for `NaN ^ 0` and `1 ^ NaN`.
            Power if left.is_nan() || right.is_nan() => f64::NAN,
            Power => left.powf(right),
            ShiftLeft => left * right.exp2(),
            ShiftRight => (left / right.exp2()).floor(),
            _ => return None,
        })
    }

    fn calculate_whole(self, left: i128, right: i128) -> Option<i128> {
        match self {
            Add => left.checked_add(right),
            Subtract => left.checked_sub(right),
            Multiply => left.checked_mul(right),
            Divide => (left.checked_rem(right)? == 0).then(|| left / right),
            Remainder => left.checked_rem(right),
            Power => left.checked_pow(right.try_into().ok()?),
            ShiftLeft => left.checked_mul(2i128.checked_pow(right.try_into().ok()?)?),
            ShiftRight => left.checked_shr(right.try_into().ok()?),
            _ => None,
        }
    }
}

/// Times are held in seconds, which would leave `7 ms / 1 us` slightly off the 7000 that a kernel is to get.
fn without_rounding_error(number: Number) -> Number {
    let Number::Float(float) = number else { return number };
    let is_nearly_whole = (float - float.round()).abs() <= 4.0 * f64::EPSILON * float.abs();
    Number::Float(if is_nearly_whole { float.round() } else { float })
}

/// A comparison with NaN would be false whichever way it is asked, so it is a fault.
pub(super) fn order(left: &Value, right: &Value, kind: Kind) -> Evaluated<Ordering> {
    match (left, right) {
        (Value::Number(left), Value::Number(right)) => left
            .order(*right)
            .ok_or_else(|| NoValue::Fault("a compared value is NaN; ask for that with is_nan()".into())),
        (Value::Text(left), Value::Text(right)) if kind == Kind::Version => Ok(order_versions(left, right)),
        (Value::Text(left), Value::Text(right)) => Ok(left.cmp(right)),
        (Value::Bool(left), Value::Bool(right)) => Ok(left.cmp(right)),
        (Value::List(left), Value::List(right)) => {
            let by_length = left.len().cmp(&right.len());
            left.iter()
                .zip(right)
                .try_fold(by_length, |so_far, (left, right)| Ok(so_far.then(order(left, right, kind)?)))
        }
        _ => Err(NoValue::Fault(format!("{left} and {right} cannot be compared"))),
    }
}
