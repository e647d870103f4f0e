//! Numbers that a program prints at each of many starts.

use super::*;
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use std::cell::RefCell;

const STARTS: usize = 30;

/// `a` and `b` take the number of the start, counted through all rounds. The conditions read them as `x` and `y`.
fn judged(conditions: &str, a: impl Fn(usize) -> f64, b: impl Fn(usize) -> f64) -> Verdict {
    let rig = Rig::new(&format!(
        "steps: [{{ run: [tool], as: k }}]\nkernel: null\nsamples: {STARTS}\nexpected: absent\n{conditions}\n\
         figures:\n  x: number(a.k.stdout, '[0-9.]+')\n  y: number(b.k.stdout, '[0-9.]+')"
    ));
    rig.run_scheduled(0, 0.0, |round| {
        let starts = round * STARTS..(round + 1) * STARTS;
        rig.round().starts("a.k", starts.clone().map(&a)).starts("b.k", starts.map(&b))
    })
}

fn near(value: f64, start: usize) -> f64 {
    value * (1.0 + 0.001 * (start % 7) as f64)
}

#[test]
fn outliers_of_identical_variants_are_no_fault() {
    for seed in 0..20 {
        let random = RefCell::new(Xoshiro256PlusPlus::seed_from_u64(seed));
        let noisy = |_| {
            let mut random = random.borrow_mut();
            random.random_range(9.0..11.0) * if random.random_bool(0.03) { 3.0 } else { 1.0 }
        };
        assert_ne!(judged("symptom: [x / y > 1.5]", noisy, noisy).observed, Reproduced, "{seed}");
    }
}

#[test]
fn a_ratio_that_is_high_in_one_start_of_six_is_one() {
    let slow = |start| near(if start % 6 == 0 { 30.0 } else { 10.0 }, start);
    assert_eq!(judged("symptom: [x / y > 1.5]", slow, |start| near(10.0, start)).observed, Reproduced);
}

#[test]
fn one_start_far_beyond_a_fixed_bound_counts() {
    let once = |start| near(if start == 7 { 400.0 } else { 10.0 }, start);
    let verdict = judged("symptom: [x > 100]", once, |_| 0.0);
    assert_eq!((verdict.observed, incidence(&verdict)), (Reproduced, Some((1, 3 * STARTS))));
}

#[test]
fn a_number_that_otherwise_repeats_needs_no_margin() {
    for (usual, odd) in [(16.0, 8.0), (1000.0, 999.0)] {
        let printed = |start| if start % 6 == 5 { odd } else { usual };
        assert_eq!(judged(&format!("symptom: [x < {usual}]"), printed, |_| 0.0).observed, Reproduced);
        assert_eq!(judged(&format!("valid: [x >= {usual}]\nsymptom: [y == 1]"), printed, |_| 0.0).observed, Error);
    }
}

#[test]
fn a_comparison_within_an_equality_is_still_noisy() {
    let by_round = |start| [10.5, 9.6, 10.1, 9.9][start / STARTS % 4];
    for symptom in ["(x > 1.03 * y) == true", "if(x > 1.03 * y, 1, 0) == 1"] {
        assert_ne!(judged(&format!("symptom: ['{symptom}']"), by_round, |_| 10.0).observed, Reproduced, "{symptom}");
    }
}
