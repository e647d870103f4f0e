//! Evaluation over many values: samples, lists and buffers. Buffers can be larger than memory,
//! so they are read in chunks.

use super::{Expr, ExprNode, Function, Operator};
use crate::model::protocol::{Element, FloatFormat};
use crate::model::value::{Evaluated, NoValue, Number, Value, percentile};
use std::ops::Range;
use std::rc::Rc;

const CHUNK_LEN: u64 = 1 << 14;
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

/// An expression that has a value at each index, evaluated lazily.
pub enum Column<'a> {
    /// The same value at every index.
    Scalar(Value),
    Items(Vec<Value>),
    Source(Rc<dyn Elements>),
    /// An operator or function, applied elementwise to its operands.
    Computed(&'a Expr, Vec<Column<'a>>),
}

impl Column<'_> {
    /// `None` for a scalar.
    fn len(&self) -> Evaluated<Option<u64>> {
        match self {
            Self::Scalar(_) => Ok(None),
            Self::Items(items) => Ok(Some(items.len() as u64)),
            Self::Source(source) => Ok(Some(source.len())),
            Self::Computed(_, operands) => common_len(operands),
        }
    }

    fn read(&self, range: Range<u64>) -> Evaluated<Vec<Value>> {
        let count = (range.end - range.start) as usize;
        match self {
            Self::Scalar(value) => Ok(vec![value.clone(); count]),
            Self::Items(items) => Ok(items[range.start as usize..range.end as usize].to_vec()),
            Self::Source(source) => Ok(source.read(range)?.into_iter().map(Value::Number).collect()),
            Self::Computed(expr, operands) => {
                let inputs = operands.iter().map(|input| input.read(range.clone())).collect::<Evaluated<Vec<_>>>()?;
                let mut row = Vec::new();
                let compute = |position: usize| {
                    row.clear();
                    row.extend(inputs.iter().map(|input| &input[position]));
                    match &expr.node {
                        ExprNode::Apply(operator, operands) => operator.apply(&row, operands[0].kind),
                        ExprNode::Call(function, _) => function.apply(&row),
                        ExprNode::Literal(_) | ExprNode::Reading(..) | ExprNode::List(_) | ExprNode::Index(_) => {
                            Err(NoValue::Fault(format!("{expr} has no elements")))
                        }
                    }
                };
                (0..count).map(compute).collect()
            }
        }
    }

    fn numbers(&self, range: Range<u64>) -> Evaluated<Vec<Number>> {
        if let Self::Source(source) = self {
            source.read(range)
        } else {
            self.read(range)?.iter().map(number).collect()
        }
    }
}

fn number(value: &Value) -> Evaluated<Number> {
    value.number().ok_or_else(|| NoValue::Fault(format!("{value} is not a number")))
}

fn common_len(columns: &[Column]) -> Evaluated<Option<u64>> {
    columns.iter().try_fold(None, |common, column| match (common, column.len()?) {
        (Some(left), Some(right)) if left != right => {
            Err(NoValue::Fault(format!("{left} values cannot be paired with {right}")))
        }
        (common, own) => Ok(common.or(own)),
    })
}

fn chunks(len: u64) -> impl Iterator<Item = Range<u64>> {
    (0..len).step_by(CHUNK_LEN as usize).map(move |start| start..len.min(start + CHUNK_LEN))
}

pub fn index(target: &Expr, index: &Value, column: Column) -> Evaluated {
    let len = column.len()?.unwrap_or(0);
    let position = number(index)?.whole().and_then(|whole| u64::try_from(whole).ok()).filter(|at| *at < len);
    let position = position.ok_or_else(|| NoValue::Fault(format!("{target} has {len} elements, so no [{index}]")))?;
    Ok(column.read(position..position + 1)?.remove(0))
}

/// Whether a test holds for every element or, with `everywhere` false, for any.
pub fn holds(column: Column, everywhere: bool) -> Evaluated {
    let len = column.len()?.unwrap_or(1);
    let hits = count(&column, len)?;
    Ok(Value::Bool(if everywhere { hits == len } else { hits > 0 }))
}

/// How many values are true, or simply how many there are where they are not booleans.
fn count(column: &Column, len: u64) -> Evaluated<u64> {
    let hits = |range| Ok(column.read(range)?.iter().filter(|value| **value != Value::Bool(false)).count() as u64);
    chunks(len).map(hits).sum()
}

#[expect(clippy::wildcard_enum_match_arm, reason = "the other aggregates are percentiles")]
pub fn aggregate(function: Function, over: &Expr, more_args: &[Value], column: Column) -> Evaluated {
    let len = column.len()?.unwrap_or(1);
    let nothing = || NoValue::Unknown(format!("{over} has no values"));
    match function {
        Function::Count => count(&column, len).map(Value::from),
        Function::Min | Function::Max => {
            let mut best = None;
            for range in chunks(len) {
                let values = column.read(range)?;
                let first = best.as_ref().unwrap_or(&values[0]);
                best = Some(values.iter().try_fold(first, |best, next| function.pick(best, next))?.clone());
            }
            best.ok_or_else(nothing)
        }
        Function::Sum | Function::Mean => {
            let add = |sum, next| Operator::Add.calculate(sum, next);
            let sum = chunks(len)
                .try_fold(Number::Int(0), |sum, range| column.numbers(range)?.into_iter().try_fold(sum, add))?;
            Ok(if function == Function::Sum { sum.into() } else { (sum.as_f64() / len as f64).into() })
        }
        _ if len > MAX_SORTED => Err(NoValue::Fault(format!("{function}() takes at most {MAX_SORTED} values"))),
        _ => {
            let mut numbers = Vec::new();
            for range in chunks(len) {
                numbers.extend(column.numbers(range)?.into_iter().map(Number::as_f64));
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
/// The difference is in ULPs of `format` if one is given, and absolute otherwise.
pub fn largest_difference([left, right]: [&Expr; 2], columns: [Column; 2], format: Option<&FloatFormat>) -> Evaluated {
    let mut largest = 0f64;
    for range in chunks(common_len(&columns)?.unwrap_or(1)) {
        let pairs = columns[0].numbers(range.clone())?.into_iter().zip(columns[1].numbers(range.clone())?);
        for (position, (a, b)) in range.zip(pairs) {
            let (x, y) = (a.as_f64(), b.as_f64());
            largest = largest.max(match (a, b) {
                (Number::Int(a), Number::Int(b)) => a.abs_diff(b) as f64,
                _ if x.is_nan() && y.is_nan() => {
                    return Err(NoValue::Fault(format!("{left} and {right} are both NaN at element {position}")));
                }
                _ if x.is_nan() || y.is_nan() => f64::INFINITY,
                _ if x == y => 0.0,
                _ => {
                    format.map_or((x - y).abs(), |format| float_rank(x, format).abs_diff(float_rank(y, format)) as f64)
                }
            });
        }
    }
    Ok(largest.into())
}

/// Counts representable values from zero, so that neighbours differ by one.
fn float_rank(float: f64, format: &FloatFormat) -> i64 {
    let rank = (format.encode)(float.abs()) as i64;
    if float < 0.0 { -rank } else { rank }
}
