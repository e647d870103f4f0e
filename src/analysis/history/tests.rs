//! The step finder on seeded synthetic series. With `--nocapture`, each test prints the rates that it met.

use super::steps::{Step, steps};
use super::turns::{Steadiness, turns};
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
    TwoLevels,
}

impl Noise {
    fn series(self, random: &mut StdRng, nights: usize, level: impl Fn(usize) -> f64) -> Vec<f64> {
        let mut draw = || {
            let normal: f64 = StandardNormal.sample(random);
            let usual = 1.0 + 0.05 * normal;
            match self {
                Self::Outliers if random.random_bool(0.03) => usual * random.random_range(1.5..3.0),
                Self::TwoLevels if random.random_bool(0.3) => usual * 1.8,
                Self::HeavyTails => (0.05 * StudentT::<f64>::new(3.0).unwrap().sample(random)).exp(),
                _ => usual,
            }
        };
        (0..nights).map(|night| 1e-3 * level(night) * draw()).collect()
    }

    /// The share of series in which each step is found within a night, and nothing else is.
    fn found(self, nights: usize, planted: &[(usize, f64)]) -> f64 {
        const SERIES: usize = 500;
        let mut random = StdRng::seed_from_u64(1);
        let level = |night| planted.iter().filter(|(at, _)| night >= *at).map(|(_, factor)| factor).product();
        let is_right = |_: &usize| {
            let found = steps(&self.series(&mut random, nights, level), |_| false);
            found.len() == planted.len() && found.iter().zip(planted).all(|(step, (at, _))| step.at.abs_diff(*at) <= 1)
        };
        let share = (0..SERIES).filter(is_right).count() as f64 / SERIES as f64;
        println!("{self:?}, {nights} nights, steps {planted:?}: {:.1}% found", 100.0 * share);
        share
    }

    /// Of each 10,000 points.
    fn false_steps(self, nights: usize) -> f64 {
        const POINTS: usize = 200_000;
        let mut random = StdRng::seed_from_u64(2);
        let found = (0..POINTS / nights).map(|_| steps(&self.series(&mut random, nights, |_| 1.0), |_| false).len());
        let rate = 1e4 * found.sum::<usize>() as f64 / POINTS as f64;
        println!("{self:?}, {nights} nights: {rate:.2} false steps in 10,000 points");
        rate
    }
}

#[test]
fn a_step_of_a_fifth_is_found_within_a_night() {
    for (nights, factor) in [(365, 1.2), (365, 0.8), (30, 1.2), (30, 0.8)] {
        assert!(Noise::Normal.found(nights, &[(nights / 2, factor)]) >= 0.97);
    }
}

#[test]
fn outliers_and_heavy_tails_seldom_hide_a_step() {
    for factor in [1.2, 0.8] {
        assert!(Noise::Outliers.found(365, &[(180, factor)]) >= 0.88);
        assert!(Noise::HeavyTails.found(365, &[(180, factor)]) >= 0.88);
    }
}

#[test]
fn two_steps_are_both_found() {
    assert!(Noise::Normal.found(365, &[(120, 1.2), (240, 1.2)]) >= 0.95);
    assert!(Noise::Normal.found(365, &[(120, 0.8), (134, 1.25)]) >= 0.95);
}

#[test]
fn a_step_shows_from_its_third_night() {
    for (age, least) in [(3, 0.6), (4, 0.75), (5, 0.9), (7, 0.95)] {
        assert!(Noise::Normal.found(60, &[(60 - age, 1.2)]) >= least);
        assert!(Noise::Normal.found(60, &[(60 - age, 0.8)]) >= least);
    }
    assert!(Noise::Normal.found(60, &[(57, 0.5)]) >= 0.99);
    assert_eq!(Noise::Normal.found(60, &[(58, 0.5)]), 0.0);
}

#[test]
fn noise_raises_less_than_one_false_step_in_10_000_points() {
    for noise in [Noise::Normal, Noise::Outliers, Noise::HeavyTails, Noise::TwoLevels] {
        for nights in [30, 365] {
            assert!(noise.false_steps(nights) <= 1.0);
        }
    }
    assert!(Noise::Normal.false_steps(8) <= 1.0 && Noise::Normal.false_steps(15) <= 1.0);
}

#[test]
fn a_jump_on_the_night_of_a_new_fact_shows_at_once_as_unconfirmed() {
    let series = Noise::Normal.series(&mut StdRng::seed_from_u64(3), 40, |night| if night == 39 { 0.5 } else { 1.0 });
    assert_eq!(steps(&series, |at| at == 38), []);
    assert!(matches!(steps(&series, |at| at == 39)[..], [Step { at: 39, is_confirmed: false, .. }]));
}

#[test]
fn a_new_fact_settles_a_doubtful_night() {
    let mut series =
        Noise::Normal.series(&mut StdRng::seed_from_u64(4), 60, |night| if night < 30 { 1.0 } else { 1.3 });
    series[30] = 1.14e-3;
    for night in [30, 31] {
        assert_eq!(Vec::from_iter(steps(&series, |at| at == night).iter().map(|step| step.at)), [night]);
    }
}

#[test]
fn a_steady_figure_steps_by_percents_but_not_by_less() {
    let stepped = |before: f64, after: f64| steps(&[[before; 10], [after; 10]].concat(), |_| false);
    assert_eq!(stepped(100.0, 103.0), []);
    assert_eq!(stepped(100.0, 108.0), [Step { at: 10, levels: [100.0, 108.0], is_confirmed: true }]);
    assert_eq!(stepped(0.0, 4.0), [Step { at: 10, levels: [0.0, 4.0], is_confirmed: true }]);
    assert_eq!(stepped(0.0, 0.0), []);
}

#[test]
fn a_value_that_comes_and_goes_is_news_only_as_far_as_it_is_steady() {
    let turned =
        |values: &str, steadiness| Vec::from_iter(turns(values.as_bytes(), |_| steadiness).iter().map(|turn| turn[1]));
    assert_eq!(turned("aaabaab", Steadiness::Exact), [3, 4, 6]);
    assert_eq!(turned("aaabaababba", Steadiness::Either), [3]);
    assert_eq!(turned("aaabaaaaaaaaaab", Steadiness::Either), [3, 4]);
    assert_eq!(turned("baaaaaaaaaabab", Steadiness::Noisy), [0; 0]);
    assert_eq!(turned("aaaaaaaaaababbbbbbbbbb", Steadiness::Noisy), [12]);
}
