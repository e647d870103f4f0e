//! Buffers and their first contents.

use super::{Element, words};
use crate::value::Number;
use serde::{Deserialize, Serialize};

/// Repeated, these bytes are a NaN both as `f32` and as `f64`, with a payload that no arithmetic makes.
pub const POISON: [u8; 4] = [0xa5, 0xa5, 0xf5, 0x7f];

words! {
    Memory {
        Device = "device", Pinned = "pinned", Pageable = "pageable", Mapped = "mapped",
        Managed = "managed", Pool = "pool", Symbol = "symbol",
    }
}

impl Memory {
    /// The host can read and write it through a plain pointer.
    pub fn is_host_visible(self) -> bool {
        matches!(self, Self::Pinned | Self::Pageable | Self::Mapped | Self::Managed)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Buffer {
    pub name: String,
    #[serde(rename = "type")]
    pub element: Element,
    /// In elements.
    pub len: u64,
    pub memory: Memory,
    pub fill: Fill,
}

impl Buffer {
    pub fn bytes(&self) -> u64 {
        self.len * self.element.size()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fill {
    /// Left as it comes, as for a symbol that has its own initialiser.
    Untouched,
    Poison,
    /// Repeated to the end of the buffer.
    Values(Vec<Number>),
    /// Each element is its index; integers wrap.
    Ramp,
    /// Element `i` comes from SplitMix64's output `i` for this seed, so any part can be made alone,
    /// on the host or on the card. Integers lie in `low..=high`, floats in `low..high`.
    Random { seed: u64, low: Number, high: Number },
    /// The first bytes of one of the case's files.
    File(String),
}
