//! The values of an expression at consecutive indices.

use crate::model::numbers::Numbers;
use crate::model::value::{Evaluated, NoValue, Number, Value};
use std::borrow::Cow;

#[derive(Debug)]
pub enum Chunk<'a> {
    Bools(Vec<bool>),
    Numbers(Numbers),
    /// Text or a list, and how many times.
    Repeated(&'a Value, usize),
    Values(Vec<Value>),
}

impl<'a> Chunk<'a> {
    pub fn repeat(value: &'a Value, count: usize) -> Self {
        match value {
            Value::Bool(truth) => Self::Bools(vec![*truth; count]),
            Value::Number(number) => Self::Numbers(Numbers::repeat(*number, count)),
            Value::Text(_) | Value::List(_) => Self::Repeated(value, count),
        }
    }

    /// Packs the values where they are all of one kind.
    pub fn pack(values: Vec<Value>) -> Self {
        let truth = |value: &Value| if let Value::Bool(truth) = value { Some(*truth) } else { None };
        let numbers = values.iter().map(Value::number).collect::<Option<_>>().map(Self::Numbers);
        let packed = numbers.or_else(|| values.iter().map(truth).collect::<Option<_>>().map(Self::Bools));
        packed.unwrap_or(Self::Values(values))
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Bools(truths) => truths.len(),
            Self::Numbers(numbers) => numbers.len(),
            Self::Repeated(_, count) => *count,
            Self::Values(values) => values.len(),
        }
    }

    pub fn get(&self, at: usize) -> Cow<'_, Value> {
        match self {
            Self::Bools(truths) => Cow::Owned(truths[at].into()),
            Self::Numbers(numbers) => Cow::Owned(numbers.get(at).into()),
            Self::Repeated(value, _) => Cow::Borrowed(value),
            Self::Values(values) => Cow::Borrowed(&values[at]),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = Cow<'_, Value>> {
        (0..self.len()).map(|at| self.get(at))
    }

    pub fn into_numbers(self) -> Evaluated<Numbers> {
        if let Self::Numbers(numbers) = self { Ok(numbers) } else { self.iter().map(|value| number(&value)).collect() }
    }

    /// How many values are true, or simply how many there are where they are not booleans.
    pub fn count(&self) -> u64 {
        // Sums of bytes are vectorised best, and those of 128 cannot overflow.
        let trues = |block: &[bool]| u64::from(block.iter().fold(0u8, |sum, truth| sum + u8::from(*truth)));
        match self {
            Self::Bools(truths) => truths.chunks(128).map(trues).sum(),
            Self::Numbers(_) | Self::Repeated(..) => self.len() as u64,
            Self::Values(values) => values.iter().filter(|value| **value != Value::Bool(false)).count() as u64,
        }
    }
}

pub fn number(value: &Value) -> Evaluated<Number> {
    value.number().ok_or_else(|| NoValue::Fault(format!("{value} is not a number")))
}
