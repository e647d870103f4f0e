//! The scalar types of buffers and arguments, and their bytes.

use super::words;
use crate::model::value::Number;
use std::ops::RangeInclusive;

words! {
    Element {
        U8 = "u8", U16 = "u16", U32 = "u32", U64 = "u64",
        I8 = "i8", I16 = "i16", I32 = "i32", I64 = "i64",
        F32 = "f32", F64 = "f64",
    }
}

impl Element {
    /// In bytes.
    pub fn size(self) -> u64 {
        match self {
            Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 | Self::F64 => 8,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    pub fn integer(size: u64, signed: bool) -> Option<Self> {
        let fits = |element: &Self| !element.is_float() && element.size() == size && element.is_signed() == signed;
        <Self as super::Word>::ALL.iter().copied().find(fits)
    }

    /// The values of an integer type.
    pub fn range(self) -> RangeInclusive<i128> {
        let count = 1i128 << (8 * self.size());
        if self.is_signed() { -count / 2..=count / 2 - 1 } else { 0..=count - 1 }
    }

    /// Why the number is not a value of this type, if it is not.
    pub fn check(self, number: Number) -> Result<(), String> {
        let float = number.as_f64();
        match (self, number.whole()) {
            (Self::F32, _) if float.is_finite() && (float as f32).is_infinite() => {
                Err(format!("{float:e} is too large for f32"))
            }
            (Self::F32 | Self::F64, _) => Ok(()),
            (_, Some(whole)) if self.range().contains(&whole) => Ok(()),
            (_, Some(whole)) => {
                let (low, high) = self.range().into_inner();
                Err(format!("{whole} does not fit {self}, which holds {low} to {high}"))
            }
            (_, None) => Err(format!("{number} is not a whole number, as {self} needs")),
        }
    }

    /// The number's representation, in the low `size()` bytes. Integers wrap.
    pub fn bits(self, number: Number) -> u64 {
        match self {
            Self::F32 => (number.as_f64() as f32).to_bits().into(),
            Self::F64 => number.as_f64().to_bits(),
            _ => number.whole().unwrap_or_default() as u64,
        }
    }

    /// Reads little-endian elements.
    pub fn decode_all(self, bytes: &[u8]) -> Vec<Number> {
        macro_rules! each {
            ($stored:ty => $number:ident) => {
                bytes.as_chunks().0.iter().map(|one| Number::$number(<$stored>::from_le_bytes(*one).into())).collect()
            };
        }
        match self {
            Self::U8 => each!(u8 => Int),
            Self::U16 => each!(u16 => Int),
            Self::U32 => each!(u32 => Int),
            Self::U64 => each!(u64 => Int),
            Self::I8 => each!(i8 => Int),
            Self::I16 => each!(i16 => Int),
            Self::I32 => each!(i32 => Int),
            Self::I64 => each!(i64 => Int),
            Self::F32 => each!(f32 => Float),
            Self::F64 => each!(f64 => Float),
        }
    }
}
