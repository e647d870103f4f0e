//! A plot's value axis: a number's position on it, in percent of its length, and its ticks.

use crate::model::unit::Unit;
use crate::model::value::min_max;

/// Above this ratio of highest to lowest, an axis with round ticks is logarithmic.
const MAX_LINEAR_RATIO: f64 = 10.0;
/// The same for a zoomed axis.
const MAX_ZOOMED_LINEAR_RATIO: f64 = 5.0;
/// A zoomed axis spans at least this fraction of its values' magnitude, so that a steady figure looks steady.
const MIN_ZOOMED_SPAN: f64 = 0.2;
const MAX_INTERVALS: i32 = 6;
/// In percent: reserved at an end for infinity, or for zero on a logarithmic axis.
const GUTTER: f64 = 12.0;
/// No reading comes near these. They keep the arithmetic finite on a damaged run.
const SMALLEST: f64 = 1e-30;
const LARGEST: f64 = 1e30;

pub struct Scale {
    pub is_logarithmic: bool,
    /// From the lowest to the highest, at least two.
    ticks: Vec<f64>,
    has_zero_gutter: bool,
    has_infinity: bool,
}

/// `digits` × 10^`exponent`, correctly rounded, which `powi` is not.
fn decimal(digits: i32, exponent: i32) -> f64 {
    format!("{digits}e{exponent}").parse().unwrap_or(1.0)
}

impl Scale {
    /// Linear from zero, or logarithmic by decades.
    pub fn with_round_ticks(numbers: impl Iterator<Item = f64> + Clone) -> Self {
        let positive = numbers.clone().filter(|number| number.is_finite() && *number > 0.0);
        let [least, most] = min_max(positive).unwrap_or([1.0; 2]).map(|end| end.clamp(SMALLEST, LARGEST));
        let is_logarithmic = most > least * MAX_LINEAR_RATIO;
        let ticks = if is_logarithmic {
            let (low, high) = (least.log10().floor() as i32, most.log10().ceil() as i32);
            let step = (high - low + MAX_INTERVALS - 1) / MAX_INTERVALS;
            (low..high + step).step_by(step as usize).map(|exponent| decimal(1, exponent)).collect()
        } else {
            let exponent = most.log10().floor() as i32 - 1;
            let reaches = |step: &i32| decimal(step * MAX_INTERVALS, exponent) >= most;
            let step = [2, 5, 10].into_iter().find(reaches).unwrap_or(20);
            let intervals = (most / decimal(step, exponent)).ceil().max(1.0) as i32;
            (0..=intervals).map(|tick| decimal(tick * step, exponent)).collect()
        };
        let has = |test: fn(f64) -> bool| numbers.clone().any(test);
        Self {
            is_logarithmic,
            ticks,
            has_zero_gutter: is_logarithmic && has(|number| number <= 0.0),
            has_infinity: has(|number| number == f64::INFINITY),
        }
    }

    /// Just around these finite numbers, so that a change of a few percent shows. Its only ticks are its ends.
    pub fn zoomed(numbers: impl Iterator<Item = f64>) -> Option<Self> {
        let [low, high] = min_max(numbers)?;
        let pad = ((MIN_ZOOMED_SPAN * high.abs().max(low.abs()) - (high - low)) / 2.0).max(0.0);
        let ticks = if low == 0.0 && high == 0.0 { vec![0.0, 1.0] } else { vec![low - pad, high + pad] };
        let is_logarithmic = ticks[0] > 0.0 && ticks[1] > MAX_ZOOMED_LINEAR_RATIO * ticks[0];
        Some(Self { is_logarithmic, ticks, has_zero_gutter: false, has_infinity: false })
    }

    pub fn ends(&self) -> [f64; 2] {
        [self.ticks[0], self.ticks[self.ticks.len() - 1]]
    }

    pub fn position(&self, number: f64) -> f64 {
        let transform = |number: f64| if self.is_logarithmic { number.log10() } else { number };
        let [low, high] = self.ends().map(transform);
        let [before, after] =
            [self.has_zero_gutter, self.has_infinity].map(|is_kept| if is_kept { GUTTER } else { 0.0 });
        match number {
            ..=0.0 if self.is_logarithmic => 0.0,
            f64::INFINITY => 100.0,
            _ => before + (100.0 - before - after) * ((transform(number) - low) / (high - low)).clamp(0.0, 1.0),
        }
    }

    /// Each tick's position and label, and whether a narrow page can do without the label.
    pub fn ticks(&self, unit: Unit) -> Vec<(f64, String, bool)> {
        let is_crowded = self.ticks.len() + usize::from(self.has_zero_gutter || self.has_infinity) > 4;
        let regular = self.ticks.iter().enumerate();
        let regular = regular.map(|(at, tick)| (self.position(*tick), label(*tick, unit), is_crowded && at % 2 == 1));
        let ends = [(self.has_zero_gutter, 0.0, "0"), (self.has_infinity, 100.0, "∞")];
        regular.chain(ends.into_iter().filter(|end| end.0).map(|(_, at, sign)| (at, sign.into(), false))).collect()
    }
}

/// With no trailing zeros.
fn label(tick: f64, unit: Unit) -> String {
    let (symbol, worth) = unit.multiple_for(tick);
    match format!("{:.2e}", tick / worth).parse().unwrap_or(tick) {
        0.0 => "0".into(),
        number @ 1e-3..1e6 => format!("{number} {symbol}"),
        number => format!("{number:e} {symbol}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(numbers: &[f64], unit: Unit) -> Vec<String> {
        Scale::with_round_ticks(numbers.iter().copied()).ticks(unit).into_iter().map(|(_, label, _)| label).collect()
    }

    #[test]
    fn close_numbers_start_at_zero_and_distant_ones_go_by_decades() {
        assert_eq!(labels(&[31e9, 52e9], Unit::RATE)[..3], ["0", "10 GB/s", "20 GB/s"]);
        assert_eq!(labels(&[80e-6, 2.9e-3], Unit::SECONDS), ["10 µs", "100 µs", "1 ms", "10 ms"]);
    }

    #[test]
    fn zero_and_infinity_lie_apart_from_every_other_reading() {
        let numbers = [0.0, 1e-5, 1e-2, f64::INFINITY];
        let scale = Scale::with_round_ticks(numbers.into_iter());
        assert_eq!(numbers.map(|number| scale.position(number).round()), [0.0, GUTTER, 100.0 - GUTTER, 100.0]);
        assert!(labels(&numbers, Unit::SECONDS).ends_with(&["0".into(), "∞".into()]));
    }

    proptest::proptest! {
        #[test]
        fn any_numbers_keep_their_order_on_the_axis(mut numbers in proptest::collection::vec(proptest::num::f64::ANY, 0..6)) {
            let scale = Scale::with_round_ticks(numbers.iter().copied());
            numbers.retain(|number| !number.is_nan());
            numbers.sort_by(f64::total_cmp);
            let positions: Vec<f64> = numbers.iter().map(|number| scale.position(*number)).collect();
            assert!(positions.is_sorted() && positions.iter().all(|at| (0.0..=100.0).contains(at)), "{positions:?}");
            assert!((2..=MAX_INTERVALS as usize + 2).contains(&scale.ticks.len()));
        }
    }
}
