//! What else was using the machine while a worker measured.

use serde::{Deserialize, Serialize};

/// Each part is `None` where it was not probed, or was quiet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Load {
    /// Time slices of the card that went to other processes.
    pub card: Option<Stalls>,
    /// Times at which the worker's thread was ready to run and had no core.
    pub host: Option<Stalls>,
    /// The share of the PCIe link that others used, from 0 to 1.
    pub link: Option<f64>,
}

/// The gaps that a loop found in a clock that it polled.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stalls {
    /// Of the probe's time, from 0 to 1. Over several probes, the largest.
    pub share: f64,
    /// In seconds.
    pub shortest: f64,
    pub longest: f64,
}

impl Stalls {
    pub fn merge(one: Option<Self>, other: Option<Self>) -> Option<Self> {
        one.into_iter().chain(other).reduce(|one, other| Self {
            share: one.share.max(other.share),
            shortest: one.shortest.min(other.shortest),
            longest: one.longest.max(other.longest),
        })
    }
}
