//! Numbers packed into one machine type, so that loops over them are vectorised.

use crate::model::value::Number;
use derive_more::From;
use num_traits::{AsPrimitive, PrimInt, Signed};
use std::borrow::Cow;

#[derive(Clone, Debug, From, PartialEq)]
pub enum Numbers {
    I16(Vec<i16>),
    I32(Vec<i32>),
    I64(Vec<i64>),
    I128(Vec<i128>),
    /// Whole numbers among floats, as dividing integers gives.
    Mixed(Vec<Number>),
    F64(Vec<f64>),
}

/// The type of each of [`Numbers`]. Two operands are promoted to the later of theirs.
#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
pub enum Lane {
    I16,
    I32,
    I64,
    I128,
    Mixed,
    F64,
}

pub trait Integer: PrimInt + Signed + Into<i128> + AsPrimitive<i32> + AsPrimitive<i64> + AsPrimitive<f64> {}
impl Integer for i16 {}
impl Integer for i32 {}
impl Integer for i64 {}
impl Integer for i128 {}

/// A `match` on one or two `&Numbers` whose first arm is repeated for each integer lane.
macro_rules! match_lanes {
    ($numbers:expr, Integers($left:pat, $right:pat) => $body:expr, $($others:tt)*) => {
        match $numbers {
            (Numbers::I16($left), Numbers::I16($right)) => $body,
            (Numbers::I32($left), Numbers::I32($right)) => $body,
            (Numbers::I64($left), Numbers::I64($right)) => $body,
            (Numbers::I128($left), Numbers::I128($right)) => $body,
            $($others)*
        }
    };
    ($numbers:expr, Integers($integers:pat) => $body:expr, $($others:tt)*) => {
        match $numbers {
            Numbers::I16($integers) => $body,
            Numbers::I32($integers) => $body,
            Numbers::I64($integers) => $body,
            Numbers::I128($integers) => $body,
            $($others)*
        }
    };
}
pub(crate) use match_lanes;

impl Lane {
    /// The narrowest for integers of that many bits, with the sign.
    pub fn holding(bits: u32) -> Option<Self> {
        let lanes = [(16, Self::I16), (32, Self::I32), (64, Self::I64), (128, Self::I128)];
        lanes.into_iter().find(|(width, _)| bits <= *width).map(|(_, lane)| lane)
    }
}

impl Numbers {
    pub fn repeat(number: Number, count: usize) -> Self {
        let Number::Int(whole) = number else { return vec![number.as_f64(); count].into() };
        match significant_bits(&[whole]) {
            ..=16 => vec![whole as i16; count].into(),
            17..=32 => vec![whole as i32; count].into(),
            33..=64 => vec![whole as i64; count].into(),
            _ => vec![whole; count].into(),
        }
    }

    pub fn lane(&self) -> Lane {
        match self {
            Self::I16(_) => Lane::I16,
            Self::I32(_) => Lane::I32,
            Self::I64(_) => Lane::I64,
            Self::I128(_) => Lane::I128,
            Self::Mixed(_) => Lane::Mixed,
            Self::F64(_) => Lane::F64,
        }
    }

    pub fn len(&self) -> usize {
        match_lanes!(self,
            Integers(integers) => integers.len(),
            Self::Mixed(numbers) => numbers.len(),
            Self::F64(floats) => floats.len(),
        )
    }

    pub fn get(&self, at: usize) -> Number {
        match_lanes!(self,
            Integers(integers) => whole(integers[at]),
            Self::Mixed(numbers) => numbers[at],
            Self::F64(floats) => Number::Float(floats[at]),
        )
    }

    pub fn iter(&self) -> impl Iterator<Item = Number> {
        (0..self.len()).map(|at| self.get(at))
    }

    /// How many bits, with the sign, hold every one. `None` unless they are integers.
    pub fn significant_bits(&self) -> Option<u32> {
        match_lanes!(self, Integers(integers) => Some(significant_bits(integers)), Self::Mixed(_) | Self::F64(_) => None)
    }

    /// In `lane`, if that comes after their own.
    pub fn promoted(&self, lane: Lane) -> Cow<'_, Self> {
        if lane <= self.lane() {
            return Cow::Borrowed(self);
        }
        Cow::Owned(match_lanes!(self,
            Integers(integers) => promote(integers, lane),
            Self::Mixed(_) | Self::F64(_) => Self::F64(self.iter().map(Number::as_f64).collect()),
        ))
    }
}

impl FromIterator<Number> for Numbers {
    fn from_iter<I: IntoIterator<Item = Number>>(numbers: I) -> Self {
        let numbers = Vec::from_iter(numbers);
        let is_float = |number: &Number| matches!(number, Number::Float(_));
        if numbers.iter().all(is_float) {
            Self::F64(map(&numbers, Number::as_f64))
        } else if numbers.iter().any(is_float) {
            Self::Mixed(numbers)
        } else {
            Self::I128(map(&numbers, |number| number.whole().unwrap_or_default()))
        }
    }
}

pub fn map<T: Copy, U>(values: &[T], convert: impl Fn(T) -> U) -> Vec<U> {
    values.iter().map(|value| convert(*value)).collect()
}

fn whole(integer: impl Integer) -> Number {
    Number::Int(integer.into())
}

fn significant_bits<T: Integer>(integers: &[T]) -> u32 {
    let width = 8 * size_of::<T>() as u32;
    let used = integers.iter().fold(T::zero(), |used, integer| used | (*integer ^ integer.signed_shr(width - 1)));
    width + 1 - used.leading_zeros()
}

fn promote<T: Integer>(integers: &[T], lane: Lane) -> Numbers {
    match lane {
        Lane::I16 | Lane::I32 => Numbers::I32(map(integers, T::as_)),
        Lane::I64 => Numbers::I64(map(integers, T::as_)),
        Lane::I128 => Numbers::I128(map(integers, T::into)),
        Lane::Mixed => Numbers::Mixed(map(integers, whole)),
        Lane::F64 => Numbers::F64(map(integers, T::as_)),
    }
}
