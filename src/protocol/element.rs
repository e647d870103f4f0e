//! The scalar types of buffers and arguments, and their bytes.

use super::words;
use crate::value::Number;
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

    /// Reads `size()` little-endian bytes.
    pub fn decode(self, bytes: &[u8]) -> Number {
        let bits = bytes.iter().rev().fold(0u64, |bits, byte| bits << 8 | u64::from(*byte));
        let unused_bits = 64 - 8 * self.size();
        match self {
            Self::F32 => Number::Float(f32::from_bits(bits as u32).into()),
            Self::F64 => Number::Float(f64::from_bits(bits)),
            _ if self.is_signed() => Number::Int(((bits << unused_bits) as i64 >> unused_bits).into()),
            _ => Number::Int(bits.into()),
        }
    }
}
