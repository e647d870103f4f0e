//! Physical units: what a number measures, how authors spell it and how reports print it.

use serde::{Deserialize, Serialize};

/// Exponents of the base units. Numbers are always held in bytes, seconds and watts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Unit([i16; 3]);

const BASE_SYMBOLS: [&str; 3] = ["B", "s", "W"];

/// Spelling, unit, and the factor to the base unit as numerator and denominator.
pub const SPELLINGS: &[(&str, Unit, i128, i128)] = &[
    ("B", Unit::BYTES, 1, 1),
    ("kB", Unit::BYTES, 1_000, 1),
    ("KB", Unit::BYTES, 1_000, 1),
    ("MB", Unit::BYTES, 1_000_000, 1),
    ("GB", Unit::BYTES, 1_000_000_000, 1),
    ("TB", Unit::BYTES, 1_000_000_000_000, 1),
    ("KiB", Unit::BYTES, 1 << 10, 1),
    ("MiB", Unit::BYTES, 1 << 20, 1),
    ("GiB", Unit::BYTES, 1 << 30, 1),
    ("TiB", Unit::BYTES, 1 << 40, 1),
    ("ns", Unit::SECONDS, 1, 1_000_000_000),
    ("us", Unit::SECONDS, 1, 1_000_000),
    ("\u{b5}s", Unit::SECONDS, 1, 1_000_000),
    ("\u{3bc}s", Unit::SECONDS, 1, 1_000_000),
    ("ms", Unit::SECONDS, 1, 1_000),
    ("s", Unit::SECONDS, 1, 1),
    ("min", Unit::SECONDS, 60, 1),
    ("Hz", Unit::HERTZ, 1, 1),
    ("kHz", Unit::HERTZ, 1_000, 1),
    ("MHz", Unit::HERTZ, 1_000_000, 1),
    ("GHz", Unit::HERTZ, 1_000_000_000, 1),
    ("W", Unit::WATTS, 1, 1),
];

impl Unit {
    pub const PLAIN: Self = Self([0, 0, 0]);
    pub const BYTES: Self = Self([1, 0, 0]);
    pub const SECONDS: Self = Self([0, 1, 0]);
    pub const RATE: Self = Self([1, -1, 0]);
    pub const HERTZ: Self = Self([0, -1, 0]);
    pub const WATTS: Self = Self([0, 0, 1]);

    pub fn times(self, other: Self) -> Self {
        Self(std::array::from_fn(|i| self.0[i].saturating_add(other.0[i])))
    }

    pub fn per(self, other: Self) -> Self {
        Self(std::array::from_fn(|i| self.0[i].saturating_sub(other.0[i])))
    }

    /// What the unit measures, to complete "this is …".
    pub fn describe(self) -> String {
        match self {
            Self::PLAIN => "a plain number".into(),
            Self::BYTES => "a size".into(),
            Self::SECONDS => "a time".into(),
            Self::RATE => "a rate".into(),
            Self::HERTZ => "a frequency".into(),
            Self::WATTS => "a power".into(),
            other => format!("a number in {}", String::from(other)),
        }
    }

    /// The multiple that suits a number of this size: its symbol, and its worth in base units.
    pub fn multiple_for(self, number: f64) -> (String, f64) {
        let ladder: &[(&str, f64)] = match self {
            Self::BYTES => &[("GiB", 1073741824.0), ("MiB", 1048576.0), ("KiB", 1024.0)],
            Self::SECONDS => &[("s", 1.0), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9)],
            Self::RATE => &[("GB/s", 1e9), ("MB/s", 1e6), ("kB/s", 1e3)],
            Self::HERTZ => &[("MHz", 1e6), ("kHz", 1e3)],
            _ => &[],
        };
        match ladder.iter().find(|(_, worth)| number.abs() >= *worth) {
            Some((symbol, worth)) => (symbol.to_string(), *worth),
            None => (self.into(), 1.0),
        }
    }

    /// A number as a person reads it: `0.000377` seconds is `377 µs`.
    pub fn format(self, number: f64) -> String {
        let (symbol, worth) = self.multiple_for(number);
        format!("{} {symbol}", three_digits(number / worth)).trim_end().to_string()
    }
}

fn three_digits(number: f64) -> String {
    let size = number.abs();
    if !number.is_finite() {
        number.to_string()
    } else if size >= 1e15 || (size < 1e-4 && size > 0.0) {
        format!("{number:.2e}")
    } else if number.fract() == 0.0 {
        format!("{number:.0}")
    } else {
        let decimals = (2.0 - size.log10().floor()).max(0.0) as usize;
        format!("{number:.decimals$}")
    }
}

impl From<Unit> for String {
    fn from(unit: Unit) -> Self {
        match unit {
            Unit::RATE => "B/s".into(),
            Unit::HERTZ => "Hz".into(),
            Unit(exponents) => {
                let factors = BASE_SYMBOLS.iter().zip(exponents);
                let spelled = factors.filter_map(|(symbol, exponent)| match exponent {
                    0 => None,
                    1 => Some(symbol.to_string()),
                    _ => Some(format!("{symbol}^{exponent}")),
                });
                spelled.collect::<Vec<_>>().join(" ")
            }
        }
    }
}

impl TryFrom<String> for Unit {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match text.as_str() {
            "B/s" => return Ok(Self::RATE),
            "Hz" => return Ok(Self::HERTZ),
            _ => {}
        }
        let mut exponents = [0; 3];
        for factor in text.split_whitespace() {
            let (symbol, exponent) = factor.split_once('^').unwrap_or((factor, "1"));
            match (BASE_SYMBOLS.iter().position(|base| *base == symbol), exponent.parse()) {
                (Some(base), Ok(exponent)) => exponents[base] = exponent,
                _ => return Err(format!("`{text}` is not a unit")),
            }
        }
        Ok(Self(exponents))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_print_in_a_fitting_multiple() {
        assert_eq!(Unit::SECONDS.format(0.000_377_4), "377 µs");
        assert_eq!(Unit::RATE.format(41.26e9), "41.3 GB/s");
        assert_eq!(Unit::BYTES.format(33_554_432.0), "32 MiB");
        assert_eq!(Unit::PLAIN.format(1.0234), "1.02");
        assert_eq!(Unit::RATE.format(f64::INFINITY), "inf GB/s");
        assert_eq!(Unit::SECONDS.format(0.0), "0 s");
    }

    #[test]
    fn every_unit_survives_storage() {
        let odd = Unit::SECONDS.per(Unit::BYTES).times(Unit::WATTS);
        for unit in [Unit::PLAIN, Unit::BYTES, Unit::RATE, Unit::HERTZ, odd] {
            assert_eq!(Unit::try_from(String::from(unit)), Ok(unit));
        }
    }
}
