//! An axis: where a number lies on it, in percent of its length, and where its ticks are.

use crate::model::unit::Unit;

/// Numbers further apart than this get a logarithmic axis.
const MOST_LINEAR_RATIO: f64 = 10.0;
const MOST_INTERVALS: i32 = 6;
/// Kept free at an end for what has no place on the axis: infinity, and zero on a logarithmic one.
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

/// Exact, where `powi` is not.
fn decimal(digits: i32, exponent: i32) -> f64 {
    format!("{digits}e{exponent}").parse().unwrap_or(1.0)
}

impl Scale {
    pub fn to_fit(numbers: impl Iterator<Item = f64> + Clone) -> Self {
        let placed = numbers.clone().filter(|number| number.is_finite() && *number > 0.0);
        let [least, most] =
            [f64::min, f64::max].map(|pick| placed.clone().reduce(pick).unwrap_or(1.0).clamp(SMALLEST, LARGEST));
        let is_logarithmic = most > least * MOST_LINEAR_RATIO;
        let ticks = if is_logarithmic {
            let (low, high) = (least.log10().floor() as i32, most.log10().ceil() as i32);
            let step = (high - low + MOST_INTERVALS - 1) / MOST_INTERVALS;
            (low..high + step).step_by(step as usize).map(|exponent| decimal(1, exponent)).collect()
        } else {
            let exponent = most.log10().floor() as i32 - 1;
            let reaches = |step: &i32| decimal(step * MOST_INTERVALS, exponent) >= most;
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

    pub fn position(&self, number: f64) -> f64 {
        let stretch = |number: f64| if self.is_logarithmic { number.log10() } else { number };
        let (low, high) = (stretch(self.ticks[0]), stretch(self.ticks[self.ticks.len() - 1]));
        let [before, after] =
            [self.has_zero_gutter, self.has_infinity].map(|is_kept| if is_kept { GUTTER } else { 0.0 });
        match number {
            ..=0.0 => 0.0,
            f64::INFINITY => 100.0,
            _ => before + (100.0 - before - after) * ((stretch(number) - low) / (high - low)).clamp(0.0, 1.0),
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
        Scale::to_fit(numbers.iter().copied()).ticks(unit).into_iter().map(|(_, label, _)| label).collect()
    }

    #[test]
    fn close_numbers_start_at_zero_and_distant_ones_go_by_decades() {
        assert_eq!(labels(&[31e9, 52e9], Unit::RATE)[..3], ["0", "10 GB/s", "20 GB/s"]);
        assert_eq!(labels(&[80e-6, 2.9e-3], Unit::SECONDS), ["10 µs", "100 µs", "1 ms", "10 ms"]);
    }

    #[test]
    fn zero_and_infinity_lie_apart_from_every_other_reading() {
        let numbers = [0.0, 1e-5, 1e-2, f64::INFINITY];
        let scale = Scale::to_fit(numbers.into_iter());
        assert_eq!(numbers.map(|number| scale.position(number).round()), [0.0, GUTTER, 100.0 - GUTTER, 100.0]);
        assert!(labels(&numbers, Unit::SECONDS).ends_with(&["0".into(), "∞".into()]));
    }

    proptest::proptest! {
        #[test]
        fn any_numbers_keep_their_order_on_the_axis(mut numbers in proptest::collection::vec(proptest::num::f64::ANY, 0..6)) {
            let scale = Scale::to_fit(numbers.iter().copied());
            numbers.retain(|number| !number.is_nan());
            numbers.sort_by(f64::total_cmp);
            let positions: Vec<f64> = numbers.iter().map(|number| scale.position(*number)).collect();
            assert!(positions.is_sorted() && positions.iter().all(|at| (0.0..=100.0).contains(at)), "{positions:?}");
            assert!((2..=MOST_INTERVALS as usize + 2).contains(&scale.ticks.len()));
        }
    }
}
