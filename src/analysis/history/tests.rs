//! Change-point detection on seeded synthetic series. With `--nocapture`, each test prints the rates that it measured.

use super::change_points::{ChangePoint, change_points};
use super::transitions::{Stability, transitions};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rand_distr::{Distribution, StandardNormal, StudentT};

/// Each has a scale of 5%.
#[derive(Clone, Copy, Debug)]
enum Noise {
    Normal,
    /// 3% of the values are 1.5 to 3 times too high.
    Outliers,
    /// Student's t with 3 degrees of freedom.
    HeavyTails,
    /// 30% of the values are 1.8 times the rest, as with copies on a shared host.
    Bimodal,
}

impl Noise {
    fn series(self, random: &mut StdRng, nights: usize, level: impl Fn(usize) -> f64) -> Vec<f64> {
        let mut draw = || {
            let normal: f64 = StandardNormal.sample(random);
            let usual = 1.0 + 0.05 * normal;
            match self {
                Self::Outliers if random.random_bool(0.03) => usual * random.random_range(1.5..3.0),
                Self::Bimodal if random.random_bool(0.3) => usual * 1.8,
                Self::HeavyTails => (0.05 * StudentT::<f64>::new(3.0).unwrap().sample(random)).exp(),
                Self::Normal | Self::Outliers | Self::Bimodal => usual,
            }
        };
        (0..nights).map(|night| 1e-3 * level(night) * draw()).collect()
    }

    /// The share of series in which each planted shift is found within a night, and nothing else is.
    fn found(self, nights: usize, planted: &[(usize, f64)]) -> f64 {
        const SERIES: usize = 500;
        let mut random = StdRng::seed_from_u64(1);
        let level = |night| planted.iter().filter(|(at, _)| night >= *at).map(|(_, factor)| factor).product();
        let is_right = |_: &usize| {
            let found = change_points(&self.series(&mut random, nights, level), |_| false);
            found.len() == planted.len()
                && found.iter().zip(planted).all(|(point, (at, _))| point.at.abs_diff(*at) <= 1)
        };
        let share = (0..SERIES).filter(is_right).count() as f64 / SERIES as f64;
        println!("{self:?}, {nights} nights, shifts {planted:?}: {:.1}% found", 100.0 * share);
        share
    }

    /// Per 10,000 points.
    fn false_alarms(self, nights: usize) -> f64 {
        const POINTS: usize = 200_000;
        let mut random = StdRng::seed_from_u64(2);
        let found =
            (0..POINTS / nights).map(|_| change_points(&self.series(&mut random, nights, |_| 1.0), |_| false).len());
        let rate = 1e4 * found.sum::<usize>() as f64 / POINTS as f64;
        println!("{self:?}, {nights} nights: {rate:.2} false alarms in 10,000 points");
        rate
    }
}

#[test]
fn a_shift_of_20_percent_is_found_within_a_night() {
    for (nights, factor) in [(365, 1.2), (365, 0.8), (30, 1.2), (30, 0.8)] {
        assert!(Noise::Normal.found(nights, &[(nights / 2, factor)]) >= 0.97);
    }
}

#[test]
fn outliers_and_heavy_tails_seldom_hide_a_shift() {
    for factor in [1.2, 0.8] {
        assert!(Noise::Outliers.found(365, &[(180, factor)]) >= 0.88);
        assert!(Noise::HeavyTails.found(365, &[(180, factor)]) >= 0.88);
    }
}

#[test]
fn two_shifts_are_both_found() {
    assert!(Noise::Normal.found(365, &[(120, 1.2), (240, 1.2)]) >= 0.95);
    assert!(Noise::Normal.found(365, &[(120, 0.8), (134, 1.25)]) >= 0.95);
}

#[test]
fn a_shift_shows_from_its_third_night() {
    for (age, least) in [(3, 0.6), (4, 0.75), (5, 0.9), (7, 0.95)] {
        assert!(Noise::Normal.found(60, &[(60 - age, 1.2)]) >= least);
        assert!(Noise::Normal.found(60, &[(60 - age, 0.8)]) >= least);
    }
    assert!(Noise::Normal.found(60, &[(57, 0.5)]) >= 0.99);
    assert_eq!(Noise::Normal.found(60, &[(58, 0.5)]), 0.0);
}

#[test]
fn noise_raises_less_than_one_false_alarm_in_10_000_points() {
    for noise in [Noise::Normal, Noise::Outliers, Noise::HeavyTails, Noise::Bimodal] {
        for nights in [30, 365] {
            assert!(noise.false_alarms(nights) <= 1.0);
        }
    }
    assert!(Noise::Normal.false_alarms(8) <= 1.0 && Noise::Normal.false_alarms(15) <= 1.0);
}

#[test]
fn a_new_fact_dates_an_ambiguous_shift() {
    let mut series =
        Noise::Normal.series(&mut StdRng::seed_from_u64(4), 60, |night| if night < 30 { 1.0 } else { 1.3 });
    series[30] = 1.14e-3;
    for night in [30, 31] {
        assert_eq!(Vec::from_iter(change_points(&series, |at| at == night).iter().map(|point| point.at)), [night]);
    }
}

#[test]
fn a_constant_figure_has_a_noise_floor() {
    let shifted = |before: f64, after: f64| change_points(&[[before; 10], [after; 10]].concat(), |_| false);
    assert_eq!(shifted(100.0, 100.3), []);
    assert_eq!(shifted(100.0, 103.0), [ChangePoint { at: 10, start: 0, end: 20, levels: [100.0, 103.0] }]);
    assert_eq!(shifted(0.0, 4.0), [ChangePoint { at: 10, start: 0, end: 20, levels: [0.0, 4.0] }]);
    assert_eq!(shifted(0.0, 0.0), []);
}

#[test]
fn a_flapping_value_is_debounced_according_to_its_stability() {
    let found = |values: &str, stability| {
        Vec::from_iter(transitions(values.as_bytes(), |_| stability).iter().map(|pair| pair[1]))
    };
    assert_eq!(found("aaabaab", Stability::Exact), [3, 4, 6]);
    assert_eq!(found("aaabaababba", Stability::Intermittent), [3]);
    assert_eq!(found("aaabaaaaaaaaaab", Stability::Intermittent), [3, 4]);
    assert_eq!(found("baaaaaaaaaabab", Stability::Noisy), [0; 0]);
    assert_eq!(found("aaaaaaaaaababbbbbbbbbb", Stability::Noisy), [12]);
}
