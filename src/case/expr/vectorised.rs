//! Fast paths for whole chunks. Each gives exactly what evaluating one value at a time would, or `None` to leave
//! the chunk to that, which alone reports faults.

#![expect(clippy::wildcard_enum_match_arm, reason = "an operator or function needs no fast path")]

use super::chunk::Chunk;
use super::{Expr, ExprNode, Function, Operator};
use crate::model::numbers::{Integer, Lane, Numbers, map, match_lanes};
use crate::model::value::{Number, Value};
use Operator::*;

/// The operator or function at the root of `expr`, at each index.
pub fn apply(expr: &Expr, operands: &[Chunk]) -> Option<Chunk<'static>> {
    use Chunk::{Bools, Numbers as Nums, Repeated};
    Some(match (&expr.node, operands) {
        (ExprNode::Apply(operator, written), _) => match (*operator, operands) {
            (Not, [Bools(truths)]) => Bools(map(truths, |truth| !truth)),
            (And, [Bools(left), Bools(right)]) => Bools(zip(left, right, |a, b| a & b)),
            (Or, [Bools(left), Bools(right)]) => Bools(zip(left, right, |a, b| a | b)),
            (In, [Nums(numbers), Repeated(Value::List(items), _)]) => Bools(is_in(numbers, items)?),
            (_, [Bools(left), Bools(right)]) => Bools(compare_lanes(*operator, left, right)?),
            (_, [Nums(left), Nums(right)]) if operator.is_comparison() => Bools(compare(*operator, left, right)?),
            _ if operator.corrects_rounding(written[0].kind) => return None,
            (Subtract, [Nums(Numbers::F64(floats))]) => Nums(map(floats, |float| -float).into()),
            (Subtract, [Nums(numbers)]) => Nums(on_integers(Subtract, &vec![0i16; numbers.len()].into(), numbers)?),
            (_, [Nums(left), Nums(right)]) => Nums(calculate(*operator, left, right)?),
            _ => return None,
        },
        (ExprNode::Call(Function::IsNan, _), [Nums(numbers)]) => Bools(match_lanes!(numbers,
            Integers(integers) => vec![false; integers.len()],
            Numbers::Mixed(numbers) => map(numbers, |number| number.as_f64().is_nan()),
            Numbers::F64(floats) => map(floats, f64::is_nan),
        )),
        (ExprNode::Call(Function::Abs, _), [Nums(numbers)]) => Nums(abs(numbers)?),
        (ExprNode::Call(Function::Ceil, _), [Nums(numbers)]) => Nums(rounded(numbers, f64::ceil)?),
        (ExprNode::Call(Function::Floor, _), [Nums(numbers)]) => Nums(rounded(numbers, f64::floor)?),
        (ExprNode::Call(function @ (Function::Min | Function::Max), _), [Nums(left), Nums(right)]) => {
            Nums(pick(*function, left, right)?)
        }
        _ => return None,
    })
}

fn zip<T: Copy, U>(left: &[T], right: &[T], combine: impl Fn(T, T) -> U) -> Vec<U> {
    left.iter().zip(right).map(|(a, b)| combine(*a, *b)).collect()
}

/// As `collect` into an `Option`, which cannot reserve the room.
fn try_collect<T>(len: usize, item: impl Fn(usize) -> Option<T>) -> Option<Vec<T>> {
    let mut items = Vec::with_capacity(len);
    for at in 0..len {
        items.push(item(at)?);
    }
    Some(items)
}

/// For what has no loop of its own, and may give whole numbers among floats.
fn one_by_one(left: &Numbers, right: &Numbers, combine: impl Fn(Number, Number) -> Option<Number>) -> Option<Numbers> {
    try_collect(left.len(), |at| combine(left.get(at), right.get(at))).map(Numbers::from_iter)
}

/// With no early exit, which would keep the loop from being vectorised.
fn has_nan(floats: &[f64]) -> bool {
    floats.iter().fold(false, |found, float| found | float.is_nan())
}

fn compare(operator: Operator, left: &Numbers, right: &Numbers) -> Option<Vec<bool>> {
    let lane = left.lane().max(right.lane());
    match_lanes!((&*left.promoted(lane), &*right.promoted(lane)),
        Integers(left, right) => compare_lanes(operator, left, right),
        (Numbers::F64(left), Numbers::F64(right)) if !has_nan(left) && !has_nan(right) => {
            compare_lanes(operator, left, right)
        }
        (Numbers::Mixed(left), Numbers::Mixed(right)) if operator != In => {
            try_collect(left.len(), |at| Some(operator.accepts(left[at].order(right[at])?)))
        }
        _ => None,
    )
}

fn compare_lanes<T: Copy + PartialOrd>(operator: Operator, left: &[T], right: &[T]) -> Option<Vec<bool>> {
    Some(match operator {
        Less => zip(left, right, |a, b| a < b),
        AtMost => zip(left, right, |a, b| a <= b),
        Greater => zip(left, right, |a, b| a > b),
        AtLeast => zip(left, right, |a, b| a >= b),
        Equal => zip(left, right, |a, b| a == b),
        Unequal => zip(left, right, |a, b| a != b),
        _ => return None,
    })
}

fn is_in(numbers: &Numbers, items: &[Value]) -> Option<Vec<bool>> {
    items.iter().try_fold(vec![false; numbers.len()], |found, item| {
        let is_item = compare(Equal, numbers, &Numbers::repeat(item.number()?, numbers.len()))?;
        Some(zip(&found, &is_item, |a, b| a | b))
    })
}

fn calculate(operator: Operator, left: &Numbers, right: &Numbers) -> Option<Numbers> {
    let fast = match operator {
        _ if left.lane().max(right.lane()) == Lane::F64 => on_floats(operator, left, right),
        Divide => divide_integers(left, right),
        Power if left.lane() < Lane::Mixed && right.iter().all(|power| power == Number::Int(2)) => {
            on_integers(Multiply, left, left)
        }
        _ => on_integers(operator, left, right),
    };
    fast.or_else(|| one_by_one(left, right, |a, b| operator.calculate(a, b).ok()))
}

/// With fewer bits than an `f64` has digits, a quotient is rounded to a whole number only if it is one.
fn divide_integers(left: &Numbers, right: &Numbers) -> Option<Numbers> {
    if left.significant_bits()?.max(right.significant_bits()?) >= f64::MANTISSA_DIGITS {
        return None;
    }
    let Numbers::F64(quotients) = on_floats(Divide, left, right)? else { return None };
    let exact =
        |float: f64| if float as i64 as f64 == float { Number::Int((float as i64).into()) } else { float.into() };
    Some(Numbers::Mixed(map(&quotients, exact)))
}

/// In a lane that is wide enough for any result, so that the loop has no overflow to check for.
fn on_integers(operator: Operator, left: &Numbers, right: &Numbers) -> Option<Numbers> {
    let bits = [left.significant_bits()?, right.significant_bits()?];
    let needed = if operator == Multiply { bits[0] + bits[1] } else { bits[0].max(bits[1]) + 1 };
    let lane = Lane::holding(needed)?.max(left.lane()).max(right.lane());
    match_lanes!((&*left.promoted(lane), &*right.promoted(lane)),
        Integers(left, right) => Some(match operator {
            Add => zip(left, right, |a, b| a + b).into(),
            Subtract => zip(left, right, |a, b| a - b).into(),
            Multiply => zip(left, right, |a, b| a * b).into(),
            Remainder if !right.contains(&0) => zip(left, right, |a, b| a % b).into(),
            _ => return None,
        }),
        _ => None,
    )
}

fn on_floats(operator: Operator, left: &Numbers, right: &Numbers) -> Option<Numbers> {
    let (Numbers::F64(left), Numbers::F64(right)) = (&*left.promoted(Lane::F64), &*right.promoted(Lane::F64)) else {
        return None;
    };
    Some(Numbers::F64(match operator {
        Add => zip(left, right, |a, b| a + b),
        Subtract => zip(left, right, |a, b| a - b),
        Multiply => zip(left, right, |a, b| a * b),
        Divide => zip(left, right, |a, b| a / b),
        _ => try_collect(left.len(), |at| operator.calculate_float(left[at], right[at]))?,
    }))
}

fn abs(numbers: &Numbers) -> Option<Numbers> {
    if let Numbers::F64(floats) = numbers {
        return Some(map(floats, f64::abs).into());
    }
    // The most negative integer of a lane has no opposite in it.
    match_lanes!(&*numbers.promoted(Lane::holding(numbers.significant_bits()? + 1)?),
        Integers(integers) => Some(map(integers, |integer| integer.abs()).into()),
        _ => None,
    )
}

fn rounded(numbers: &Numbers, round: impl Fn(f64) -> f64) -> Option<Numbers> {
    let fits = |float: &f64| float.abs() < i64::MAX as f64;
    match numbers {
        Numbers::F64(floats) => floats.iter().all(fits).then(|| map(floats, |float| round(float) as i64).into()),
        Numbers::Mixed(_) => None,
        integers => Some(integers.clone()),
    }
}

/// `min` or `max` of two. An integer that is picked over a float stays one.
fn pick(function: Function, left: &Numbers, right: &Numbers) -> Option<Numbers> {
    fn picked<T: Copy + PartialOrd>(is_min: bool, left: &[T], right: &[T]) -> Vec<T> {
        zip(left, right, |best, next| if (next < best) == is_min { next } else { best })
    }
    let is_min = function == Function::Min;
    let lane = left.lane().max(right.lane()).min(Lane::I128);
    match_lanes!((&*left.promoted(lane), &*right.promoted(lane)),
        Integers(left, right) => Some(picked(is_min, left, right).into()),
        (Numbers::F64(left), Numbers::F64(right)) => {
            (!has_nan(left) && !has_nan(right)).then(|| picked(is_min, left, right).into())
        }
        _ => one_by_one(left, right, |best, next| Some(if next.order(best)?.is_lt() == is_min { next } else { best })),
    )
}

/// The one that `min` or `max` keeps.
pub fn extreme(function: Function, numbers: &Numbers) -> Option<Number> {
    let is_min = function == Function::Min;
    match_lanes!(numbers,
        Integers(integers) => extreme_integer(is_min, integers).map(Number::Int),
        Numbers::F64(floats) if !has_nan(floats) => {
            let sign = if is_min { -1.0 } else { 1.0 };
            let best = sign * largest(floats, floats, |float, _| sign * float);
            // Zeros of both signs are equal. Of equals, `min` keeps the first and `max` the last.
            let mut zeros = floats.iter().copied().filter(|float| *float == 0.0);
            if best != 0.0 { Some(best) } else if is_min { zeros.next() } else { zeros.next_back() }.map(Number::Float)
        }
        _ => None,
    )
}

fn extreme_integer<T: Integer>(is_min: bool, integers: &[T]) -> Option<i128> {
    let (first, all) = (*integers.first()?, integers.iter().copied());
    Some(if is_min { all.fold(first, T::min) } else { all.fold(first, T::max) }.into())
}

/// The largest `measure` of a pair, leaving out NaN. The compiler may not reorder floats, so the independent
/// running maxima that SIMD needs are written out.
fn largest(left: &[f64], right: &[f64], measure: impl Fn(f64, f64) -> f64) -> f64 {
    const WIDTH: usize = 8;
    let larger = |best: f64, next: f64| if next > best { next } else { best };
    let ((left, left_rest), (right, right_rest)) = (left.as_chunks::<WIDTH>(), right.as_chunks::<WIDTH>());
    let mut maxima = [f64::NEG_INFINITY; WIDTH];
    for (left, right) in left.iter().zip(right) {
        for at in 0..WIDTH {
            maxima[at] = larger(maxima[at], measure(left[at], right[at]));
        }
    }
    let rest = left_rest.iter().zip(right_rest).map(|(a, b)| measure(*a, *b));
    rest.chain(maxima).fold(f64::NEG_INFINITY, larger)
}

/// Floats are added in order, since any other would round differently.
pub fn sum(start: Number, numbers: &Numbers) -> Option<Number> {
    // A chunk is far shorter than the 2^32 values that could overflow these sums.
    let (start, total): (_, i128) = match (start, numbers) {
        (_, Numbers::F64(floats)) => return Some(floats.iter().fold(start.as_f64(), |sum, next| sum + next).into()),
        (Number::Int(start), Numbers::I128(integers)) => {
            return integers.iter().try_fold(start, |sum, next| sum.checked_add(*next)).map(Number::Int);
        }
        (Number::Int(start), Numbers::I64(integers)) => (start, integers.iter().map(|next| i128::from(*next)).sum()),
        (Number::Int(start), Numbers::I32(integers)) => (start, narrow_sum(integers).into()),
        (Number::Int(start), Numbers::I16(integers)) => (start, narrow_sum(integers).into()),
        _ => return None,
    };
    // Nearer to the limit, a partial sum could overflow, and so turn into a float.
    (start.unsigned_abs() < 1 << 126).then(|| Number::Int(start + total))
}

fn narrow_sum<T: Copy + Into<i64>>(integers: &[T]) -> i64 {
    integers.iter().map(|integer| (*integer).into()).sum()
}

/// `distance` is that between two floats that differ, of which neither is NaN.
pub fn largest_difference(left: &Numbers, right: &Numbers, distance: impl Fn(f64, f64) -> f64) -> Option<f64> {
    let lane = left.lane().max(right.lane());
    match (&*left.promoted(lane), &*right.promoted(lane)) {
        (Numbers::F64(left), Numbers::F64(right)) => (!has_nan(left) && !has_nan(right))
            .then(|| largest(left, right, |a, b| if a == b { 0.0 } else { distance(a, b) })),
        (left, right) => extreme(Function::Max, &abs(&on_integers(Subtract, left, right)?)?).map(Number::as_f64),
    }
}
