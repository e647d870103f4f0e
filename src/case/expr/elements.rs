//! Evaluation over many values: samples, lists and buffers. Buffers can be larger than memory,
//! so they are read a stretch at a time.

use super::{Expr, ExprNode, Function, Operator, ReadingClass, Scope, evaluate};
use crate::model::protocol::{Element, FloatFormat};
use crate::model::value::{Evaluated, NoValue, Number, Value, percentile};
use std::ops::Range;
use std::rc::Rc;

const STRETCH: u64 = 1 << 14;
/// A percentile sorts its numbers in memory, at 8 bytes each.
const MAX_SORTED: u64 = 1 << 23;

pub trait Elements {
    fn len(&self) -> u64;
    fn read(&self, range: Range<u64>) -> Evaluated<Vec<Number>>;

    fn element(&self) -> Element {
        Element::F64
    }
}

impl Elements for Vec<f64> {
    fn len(&self) -> u64 {
        self.as_slice().len() as u64
    }

    fn read(&self, range: Range<u64>) -> Evaluated<Vec<Number>> {
        Ok(self[range.start as usize..range.end as usize].iter().copied().map(Number::Float).collect())
    }
}

/// An expression that has a value at each position.
enum Lane<'a> {
    Same(Value),
    Items(Vec<Value>),
    Source(Rc<dyn Elements>),
    Computed(&'a Expr, Vec<Lane<'a>>),
}

impl<'a> Lane<'a> {
    fn new(expr: &'a Expr, scope: &dyn Scope) -> Evaluated<Self> {
        if !expr.ranges_over(ReadingClass::Series) && !expr.ranges_over(ReadingClass::Buffer) {
            return Ok(match evaluate(expr, scope)? {
                Value::List(items) => Self::Items(items),
                single => Self::Same(single),
            });
        }
        let operand = |(position, child)| match expr.node {
            ExprNode::Apply(Operator::In, _) if position == 1 => evaluate(child, scope).map(Self::Same),
            _ => Self::new(child, scope),
        };
        match &expr.node {
            ExprNode::Reading(name, _) => match scope.elements(name)? {
                // Otherwise "none of them is zero" would hold where nothing was measured.
                source if source.len() == 0 => Err(NoValue::Unknown(format!("{name} has no values"))),
                source => Ok(Self::Source(source)),
            },
            _ => Ok(Self::Computed(expr, expr.children().iter().enumerate().map(operand).collect::<Evaluated<_>>()?)),
        }
    }

    fn len(&self) -> Evaluated<Option<u64>> {
        match self {
            Self::Same(_) => Ok(None),
            Self::Items(items) => Ok(Some(items.len() as u64)),
            Self::Source(source) => Ok(Some(source.len())),
            Self::Computed(_, operands) => common_len(operands),
        }
    }

    fn read(&self, range: Range<u64>) -> Evaluated<Vec<Value>> {
        let count = (range.end - range.start) as usize;
        match self {
            Self::Same(value) => Ok(vec![value.clone(); count]),
            Self::Items(items) => Ok(items[range.start as usize..range.end as usize].to_vec()),
            Self::Source(source) => Ok(source.read(range)?.into_iter().map(Value::Number).collect()),
            Self::Computed(expr, operands) => {
                let columns = operands.iter().map(|lane| lane.read(range.clone())).collect::<Evaluated<Vec<_>>>()?;
                let mut row = Vec::new();
                let compute = |position: usize| {
                    row.clear();
                    row.extend(columns.iter().map(|column| &column[position]));
                    match &expr.node {
                        ExprNode::Apply(operator, operands) => operator.apply(&row, operands[0].kind),
                        ExprNode::Call(function, _) => function.apply(&row),
                        _ => Err(NoValue::Fault(format!("{expr} has no elements"))),
                    }
                };
                (0..count).map(compute).collect()
            }
        }
    }

    fn numbers(&self, range: Range<u64>) -> Evaluated<Vec<Number>> {
        match self {
            Self::Source(source) => source.read(range),
            _ => self.read(range)?.iter().map(number).collect(),
        }
    }
}

fn number(value: &Value) -> Evaluated<Number> {
    value.number().ok_or_else(|| NoValue::Fault(format!("{value} is not a number")))
}

fn common_len(lanes: &[Lane]) -> Evaluated<Option<u64>> {
    lanes.iter().try_fold(None, |common, lane| match (common, lane.len()?) {
        (Some(left), Some(right)) if left != right => {
            Err(NoValue::Fault(format!("{left} values cannot be paired with {right}")))
        }
        (common, own) => Ok(common.or(own)),
    })
}

fn stretches(len: u64) -> impl Iterator<Item = Range<u64>> {
    (0..len).step_by(STRETCH as usize).map(move |start| start..len.min(start + STRETCH))
}

pub fn index(target: &Expr, index: &Value, scope: &dyn Scope) -> Evaluated {
    let lane = Lane::new(target, scope)?;
    let len = lane.len()?.unwrap_or(0);
    let position = number(index)?.whole().and_then(|whole| u64::try_from(whole).ok()).filter(|at| *at < len);
    let position = position.ok_or_else(|| NoValue::Fault(format!("{target} has {len} elements, so no [{index}]")))?;
    Ok(lane.read(position..position + 1)?.remove(0))
}

/// Whether a test holds for every element or, with `everywhere` false, for any.
pub fn holds(test: &Expr, everywhere: bool, scope: &dyn Scope) -> Evaluated {
    let lane = Lane::new(test, scope)?;
    let len = lane.len()?.unwrap_or(1);
    let hits = count(&lane, len)?;
    Ok(Value::Bool(if everywhere { hits == len } else { hits > 0 }))
}

/// How many values are true, or how many there are where they are not truths.
fn count(lane: &Lane, len: u64) -> Evaluated<u64> {
    let hits = |range| Ok(lane.read(range)?.iter().filter(|value| **value != Value::Bool(false)).count() as u64);
    stretches(len).map(hits).sum()
}

pub fn aggregate(function: Function, over: &Expr, more_args: &[Value], scope: &dyn Scope) -> Evaluated {
    let lane = Lane::new(over, scope)?;
    let len = lane.len()?.unwrap_or(1);
    let nothing = || NoValue::Unknown(format!("{over} has no values"));
    match function {
        Function::Count => count(&lane, len).map(Value::from),
        Function::Min | Function::Max => {
            let mut best = None;
            for range in stretches(len) {
                let values = lane.read(range)?;
                let first = best.as_ref().unwrap_or(&values[0]);
                best = Some(values.iter().try_fold(first, |best, next| function.pick(best, next))?.clone());
            }
            best.ok_or_else(nothing)
        }
        Function::Sum | Function::Mean => {
            let add = |sum, next| Operator::Add.calculate(sum, next);
            let sum = stretches(len)
                .try_fold(Number::Int(0), |sum, range| lane.numbers(range)?.into_iter().try_fold(sum, add))?;
            Ok(if function == Function::Sum { sum.into() } else { (sum.as_f64() / len as f64).into() })
        }
        _ if len > MAX_SORTED => Err(NoValue::Fault(format!("{function}() takes at most {MAX_SORTED} values"))),
        _ => {
            let mut numbers = Vec::new();
            for range in stretches(len) {
                numbers.extend(lane.numbers(range)?.into_iter().map(Number::as_f64));
            }
            if numbers.iter().any(|number| number.is_nan()) {
                return Err(NoValue::Fault(format!("{over} holds NaN")));
            }
            let percent = more_args.first().and_then(Value::as_f64).unwrap_or(50.0);
            if !(0.0..=100.0).contains(&percent) {
                return Err(NoValue::Fault("a percentile lies between 0 and 100".into()));
            }
            percentile(&numbers, percent).map(Value::from).ok_or_else(nothing)
        }
    }
}

/// NaN against a number differs infinitely. NaN against NaN is neither equal nor unequal.
pub fn largest_difference(function: Function, left: &Expr, right: &Expr, scope: &dyn Scope) -> Evaluated {
    let lanes = [Lane::new(left, scope)?, Lane::new(right, scope)?];
    // ULPs are those of the least precise float buffer.
    let buffers = left.readings().chain(right.readings()).filter(|(_, class)| *class == ReadingClass::Buffer);
    let elements = buffers.filter_map(|(name, _)| Some(scope.elements(name).ok()?.element()));
    let floats = elements.chain([Element::F64]).filter_map(Element::float);
    let format = floats.min_by_key(|format| format.digits).expect("f64 is a float");
    let mut largest = 0f64;
    for range in stretches(common_len(&lanes)?.unwrap_or(1)) {
        let pairs = lanes[0].numbers(range.clone())?.into_iter().zip(lanes[1].numbers(range.clone())?);
        for (position, (a, b)) in range.zip(pairs) {
            let (x, y) = (a.as_f64(), b.as_f64());
            largest = largest.max(match (a, b) {
                (Number::Int(a), Number::Int(b)) => a.abs_diff(b) as f64,
                _ if x.is_nan() && y.is_nan() => {
                    return Err(NoValue::Fault(format!("{left} and {right} are both NaN at element {position}")));
                }
                _ if x.is_nan() || y.is_nan() => f64::INFINITY,
                _ if x == y => 0.0,
                _ if function == Function::MaxAbsDiff => (x - y).abs(),
                _ => float_rank(x, format).abs_diff(float_rank(y, format)) as f64,
            });
        }
    }
    Ok(largest.into())
}

/// Counts representable values from zero, so that neighbours differ by one.
fn float_rank(float: f64, format: &FloatFormat) -> i64 {
    let steps = (format.encode)(float.abs()) as i64;
    if float < 0.0 { -steps } else { steps }
}
