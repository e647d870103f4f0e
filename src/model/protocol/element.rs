//! The table of element types, for buffers and scalar arguments.

use super::words;
use crate::model::numbers::{Numbers, map};
use crate::model::value::Number;
use half::{bf16, f16};
use std::ops::RangeInclusive;
use std::sync::LazyLock;

words! {
    Element: ElementSpec {
        U8 = "u8" => element(1, Encoding::Unsigned, "uint8_t", |raw| widen(raw, u8::from_le_bytes, i16::from)),
        U16 = "u16" => element(2, Encoding::Unsigned, "uint16_t", |raw| widen(raw, u16::from_le_bytes, i32::from)),
        U32 = "u32" => element(4, Encoding::Unsigned, "uint32_t", |raw| widen(raw, u32::from_le_bytes, i64::from)),
        U64 = "u64" => element(8, Encoding::Unsigned, "uint64_t", |raw| widen(raw, u64::from_le_bytes, i128::from)),
        I8 = "i8" => element(1, Encoding::Signed, "int8_t", |raw| widen(raw, i8::from_le_bytes, i16::from)),
        I16 = "i16" => element(2, Encoding::Signed, "int16_t", |raw| widen(raw, i16::from_le_bytes, i32::from)),
        I32 = "i32" => element(4, Encoding::Signed, "int32_t", |raw| widen(raw, i32::from_le_bytes, i64::from)),
        I64 = "i64" => element(8, Encoding::Signed, "int64_t", |raw| widen(raw, i64::from_le_bytes, i128::from)),
        F16 = "f16" => element(2, Encoding::Float(BINARY16), "HalfBits", widen_f16),
        Bf16 = "bf16" => element(2, Encoding::Float(BFLOAT16), "Bfloat16Bits", widen_bf16),
        F32 = "f32" => element(4, Encoding::Float(BINARY32), "float", |raw| widen(raw, f32::from_le_bytes, f64::from)),
        F64 = "f64" => element(8, Encoding::Float(BINARY64), "double", |raw| widen(raw, f64::from_le_bytes, f64::from)),
    }
}

const BINARY16: FloatFormat = FloatFormat {
    digits: f16::MANTISSA_DIGITS,
    encode: |value| f16::from_f32(round_to_odd(value)).to_bits().into(),
    decode: |bits| f16::from_bits(bits as u16).into(),
};
const BFLOAT16: FloatFormat = FloatFormat {
    digits: bf16::MANTISSA_DIGITS,
    encode: |value| bf16::from_f32(round_to_odd(value)).to_bits().into(),
    decode: |bits| bf16::from_bits(bits as u16).into(),
};
const BINARY32: FloatFormat = FloatFormat {
    digits: f32::MANTISSA_DIGITS,
    encode: |value| (value as f32).to_bits().into(),
    decode: |bits| f32::from_bits(bits as u32).into(),
};
const BINARY64: FloatFormat =
    FloatFormat { digits: f64::MANTISSA_DIGITS, encode: f64::to_bits, decode: f64::from_bits };

pub struct ElementSpec {
    /// In bytes.
    size: u64,
    encoding: Encoding,
    /// In an export.
    pub cpp_type: &'static str,
    /// Integers get twice their width, which has room for a sign and for the difference of two.
    unpack: Unpack,
}

type Unpack = fn(&[u8]) -> Numbers;

enum Encoding {
    Unsigned,
    Signed,
    Float(FloatFormat),
}

pub struct FloatFormat {
    /// Bits of the significand, with the implicit one.
    pub digits: u32,
    /// Rounds to nearest, ties to even.
    pub encode: fn(f64) -> u64,
    pub decode: fn(u64) -> f64,
}

const fn element(size: u64, encoding: Encoding, cpp_type: &'static str, unpack: Unpack) -> ElementSpec {
    ElementSpec { size, encoding, cpp_type, unpack }
}

fn widen<const SIZE: usize, T, Wide>(bytes: &[u8], read: impl Fn([u8; SIZE]) -> T, cast: impl Fn(T) -> Wide) -> Numbers
where
    Numbers: From<Vec<Wide>>,
{
    map(bytes.as_chunks().0, |stored| cast(read(stored))).into()
}

/// By a table, since converting one in software takes several branches.
fn widen_f16(bytes: &[u8]) -> Numbers {
    static TABLE: LazyLock<Vec<f32>> =
        LazyLock::new(|| (0..=u16::MAX).map(|bits| f16::from_bits(bits).into()).collect());
    let table = &TABLE[..=usize::from(u16::MAX)];
    widen(bytes, u16::from_le_bytes, |bits| f64::from(table[usize::from(bits)]))
}

/// A `bf16` is the upper half of an `f32`.
fn widen_bf16(bytes: &[u8]) -> Numbers {
    widen(bytes, u16::from_le_bytes, |bits| f64::from(f32::from_bits(u32::from(bits) << 16)))
}

/// Rounding the result again equals rounding `value` once. `half`'s own `from_f64` drops the low bits first.
fn round_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    let toward_zero = nearest.to_bits() - u32::from(f64::from(nearest).abs() > value.abs());
    f32::from_bits(toward_zero | u32::from(!value.is_nan() && f64::from(nearest) != value))
}

impl FloatFormat {
    pub fn nearest(&self, value: f64) -> f64 {
        (self.decode)((self.encode)(value))
    }
}

impl Element {
    /// In bytes.
    pub fn size(self) -> u64 {
        self.spec().size
    }

    pub fn float(self) -> Option<&'static FloatFormat> {
        match &self.spec().encoding {
            Encoding::Float(format) => Some(format),
            Encoding::Unsigned | Encoding::Signed => None,
        }
    }

    pub fn is_float(self) -> bool {
        self.float().is_some()
    }

    /// The bytes that, repeated, mark what nothing has written. As a float they are a NaN that no arithmetic makes.
    pub fn poison(self) -> &'static [u8] {
        const POISON: &[u8] = &[0xa5, 0xa5, 0xf5, 0x7f, 0xa5, 0xa5, 0xf5, 0x7f];
        let len = if self.is_float() { self.size() } else { self.size().max(4) };
        &POISON[POISON.len() - len as usize..]
    }

    pub fn is_signed(self) -> bool {
        matches!(self.spec().encoding, Encoding::Signed)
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
        match (self.float(), number.whole()) {
            (Some(format), _) if float.is_finite() && format.nearest(float).is_infinite() => {
                Err(format!("{float:e} is too large for {self}"))
            }
            (Some(_), _) => Ok(()),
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
        self.float().map_or(number.whole().unwrap_or_default() as u64, |format| (format.encode)(number.as_f64()))
    }

    /// Reads little-endian elements.
    pub fn unpack(self, bytes: &[u8]) -> Numbers {
        (self.spec().unpack)(bytes)
    }

    /// The same from the encoding alone, one element at a time.
    #[cfg(test)]
    pub fn decode_all(self, bytes: &[u8]) -> Vec<Number> {
        let ElementSpec { size, encoding, .. } = self.spec();
        let unused_bits = 64 - 8 * size;
        let decode = |stored: &[u8]| {
            let bits = stored.iter().rfold(0, |bits, byte| bits << 8 | u64::from(*byte));
            match encoding {
                Encoding::Unsigned => Number::Int(bits.into()),
                Encoding::Signed => Number::Int(((bits << unused_bits) as i64 >> unused_bits).into()),
                Encoding::Float(format) => Number::Float((format.decode)(bits)),
            }
        };
        bytes.chunks_exact(*size as usize).map(decode).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::protocol::Word;

    #[test]
    fn each_type_unpacks_as_its_encoding_says() {
        let bytes = Vec::from_iter((0..=u16::MAX).flat_map(u16::to_le_bytes));
        for element in Element::ALL {
            let (unpacked, decoded) = (element.unpack(&bytes), element.decode_all(&bytes));
            assert_eq!(unpacked.len(), decoded.len());
            // As text, where NaN equals NaN and the zeros differ.
            unpacked.iter().zip(decoded).for_each(|(a, b)| assert_eq!(format!("{a:?}"), format!("{b:?}"), "{element}"));
        }
    }

    #[test]
    fn a_16_bit_float_is_the_nearest_with_ties_to_even() {
        for (element, largest) in [(Element::F16, 0x7bff), (Element::Bf16, 0x7f7f)] {
            let FloatFormat { encode, decode, .. } = element.float().unwrap();
            for bits in 0..largest {
                let tie = decode(bits).midpoint(decode(bits + 1));
                let rounded = [decode(bits), tie.next_down(), tie, tie.next_up(), -tie.next_up()].map(encode);
                assert_eq!(rounded, [bits, bits, bits + bits % 2, bits + 1, (bits + 1) | 0x8000], "{element} {tie:e}");
            }
            assert_eq!([1e300, f64::INFINITY].map(encode), [largest + 1; 2]);
        }
    }
}
