//! What PCIe links can carry.

/// Bytes a second on one lane, one way, after line coding: 8b/10b up to Gen2, 128b/130b up to
/// Gen5, then 242 bytes of each 256-byte flit.
const LANE_RATES: [f64; 7] = [
    2.5e9 / 10.0,
    5e9 / 10.0,
    8e9 / 8.125,
    16e9 / 8.125,
    32e9 / 8.125,
    64e9 / 8.0 * 242.0 / 256.0,
    128e9 / 8.0 * 242.0 / 256.0,
];

pub fn rate(generation: f64, width: f64) -> Option<f64> {
    let is_link = generation.fract() == 0.0 && generation >= 1.0 && width >= 1.0;
    is_link.then(|| LANE_RATES.get(generation as usize - 1).map(|lane| lane * width))?
}

pub fn link(generation: f64, width: f64) -> String {
    format!("Gen{generation} x{width}")
}

/// The slowest link that can carry the rate. Half the lanes a generation later carry the same,
/// and no copy can tell such links apart.
pub fn slowest_link(measured: f64) -> String {
    let narrow = [1.0, 2.0, 4.0, 8.0].map(|width| (1.0, width));
    let full = (1..=LANE_RATES.len()).map(|generation| (generation as f64, 16.0));
    let carries = |(generation, width): &(f64, f64)| rate(*generation, *width).is_some_and(|most| measured <= most);
    match narrow.into_iter().chain(full).find(carries) {
        Some((generation, width)) => format!("{} or its equal", link(generation, width)),
        None => "faster than any PCIe link".into(),
    }
}
