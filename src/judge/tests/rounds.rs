//! How many rounds a condition on medians takes.

use super::*;

const SLOWDOWN: &str = "a.k.time / b.k.time > 2";

/// Each round clears the bound by the given factor; below 1 it is on the other side.
fn ends(factor: impl Fn(usize) -> f64) -> (Outcome, usize) {
    let rig = Rig::of_symptom(SLOWDOWN);
    rig.ends(|number| rig.ratio(2.0 * factor(number)))
}

#[test]
fn the_nearer_the_bound_the_more_rounds() {
    for (factor, rounds) in [(3.01, 1), (2.99, 3), (2.51, 3), (2.49, 6), (1.39, 6), (1.011, 6)] {
        assert_eq!(ends(|_| factor), (Reproduced, rounds), "{factor}");
        assert_eq!(ends(|_| 1.0 / factor), (Absent, rounds), "1 / {factor}");
    }
}

#[test]
fn twenty_rounds_are_the_end() {
    for factor in [1.009, 1.0, 1.0 / 1.009] {
        assert_eq!(ends(|_| factor), (Inconclusive, 20));
    }
    let rig = Rig::of_symptom(SLOWDOWN);
    let verdict = rig.run(|number| rig.ratio([2.1, 1.9, 2.0, 2.06, 1.96][number % 5]));
    assert_reason(&verdict, Inconclusive, "to call after 20 rounds");
    assert_eq!(verdict.conditions[0].holds, None);
    let verdict = rig.run(|number| rig.ratio([2.1, 1.9][number % 2]));
    assert_reason(&verdict, Inconclusive, "clearly held in 10 of 20 rounds");
}

#[test]
fn each_round_on_the_other_side_adds_three() {
    // Rounds that lie so close to the other side are no sign of an intermittent fault.
    let after = |opposing: usize, factor: f64| ends(|number| if number < opposing { 1.005 } else { 1.0 / factor });
    assert_eq!(after(1, 4.0), (Absent, 1 + 4));
    assert_eq!(after(2, 2.6), (Absent, 2 + 9));
    assert_eq!(after(1, 1.5), (Absent, 1 + 9));
    assert_eq!(after(5, 1.2), (Inconclusive, 20));
}

#[test]
fn a_small_margin_counts_only_where_the_rounds_agree_closely() {
    let spread = |by: f64| ends(|number| 1.05 + by * [-1.0, 0.0, 1.0][number % 3]);
    assert_eq!(spread(0.002), (Reproduced, 6));
    assert!(matches!(spread(0.03), (Reproduced, 9..20)));
    assert_eq!(spread(0.06), (Inconclusive, 20));
}

#[test]
fn a_near_round_on_the_same_side_counts_for_neither() {
    assert_eq!(ends(|number| if number == 0 { 1.01 } else { 1.5 }), (Reproduced, 1 + 6));
}

#[test]
fn a_late_outlier_does_not_flip_the_verdict() {
    assert_eq!(ends(|number| if number == 2 { 50.0 } else { 0.6 }), (Absent, 1 + 9));
}

#[test]
fn the_margin_does_not_depend_on_how_the_condition_is_spelled() {
    let spellings = [
        "a.k.time > 2 * b.k.time",
        "not a.k.time <= 2 * b.k.time",
        "b.k.rate / a.k.rate > 2",
        "a.k.time - 2 * b.k.time > 0 ms",
        "(a.k.time - b.k.time) / b.k.time > 1",
        "a.k.time / (b.k.time + b.k.wall) > 1",
        "max(a.k.time / b.k.time, a.k.wall / b.k.wall) > 2",
    ];
    for condition in spellings {
        let rig = Rig::of_symptom(condition);
        assert_eq!(rig.ends(|_| rig.ratio(3.0)), (Reproduced, 6), "{condition}");
    }
}

#[test]
fn a_window_is_not_stepped_over() {
    let rig = Rig::of_symptom("abs(a.k.time / b.k.time - 1) < 0.15");
    assert_eq!(rig.ends(|_| rig.ratio(1.0)), (Reproduced, 6));
    assert_eq!(rig.ends(|_| rig.ratio(1.7)), (Absent, 6));
}

#[test]
fn a_round_is_its_median() {
    let rig = Rig::of_symptom(SLOWDOWN);
    assert_eq!(rig.ends(|_| rig.ratio(1.0).times("a.k", &[0.5 * MS, 900.0 * MS, 0.5 * MS])), (Absent, 1));
}

#[test]
fn one_sample_a_process_never_ends_after_one_round() {
    let rig = Rig::of_symptom(SLOWDOWN);
    let once = |time| rig.ratio(1.0).times("a.k", &[time * MS]);
    assert_eq!(rig.ends(|_| once(100.0)), (Reproduced, 2));
    assert_eq!(rig.ends(|_| once(0.01)), (Absent, 2));
    assert_eq!(rig.ends(|number| once(if number == 0 { 100.0 } else { 0.01 })), (Absent, 1 + 5));

    let rig = Rig::of_symptom("a.driver_init > 1 s");
    assert_eq!(rig.ends(|_| rig.round().process("a", |process| process.driver_init = Some(9.0))), (Reproduced, 2));
    let rig = Rig::of_symptom("a.k.gpu.sm_clock < 1 GHz");
    assert_eq!(rig.ends(|_| rig.round().live("a.k", "sm_clock", 2e8)), (Reproduced, 2));
}

#[test]
fn a_timer_that_reads_zero_in_one_process_is_no_slowdown() {
    let rig = Rig::of_symptom(SLOWDOWN);
    let zero_until = |end| rig.ends(|number| rig.ratio(0.9).times("b.k", &[if number < end { 0.0 } else { MS }; 3]));
    assert_eq!(zero_until(1), (Absent, 1 + 9));
    assert_eq!(zero_until(ENDLESS), (Reproduced, 3));
}

#[test]
fn the_authors_rounds_are_the_fewest() {
    let rig = Rig::new(&format!("rounds: 4\nsymptom: [{SLOWDOWN}]"));
    assert_eq!(rig.ends(|_| rig.ratio(100.0)), (Reproduced, 4));
    assert_eq!(rig.ends(|_| rig.ratio(3.0)), (Reproduced, 6));
    let rig = Rig::new(&format!("rounds: 22\nsymptom: [{SLOWDOWN}]"));
    assert_eq!(rig.ends(|_| rig.ratio(2.0)), (Inconclusive, 22));
}

#[test]
fn a_float_that_a_program_prints_is_noisy_unless_it_repeats() {
    let rig =
        Rig::new("steps: [{ run: [tool], as: k }]\nkernel: null\nsymptom:\n  - number(a.k.stdout, '[0-9.]+') > 2");
    let printing = |value: f64| rig.round().program("a.k", 0, &format!("{value:.3} ms"));
    assert_eq!(rig.ends(|_| printing(7.0)), (Reproduced, 1));
    assert_eq!(rig.ends(|_| printing(2.01)), (Reproduced, 6));
    assert_eq!(rig.ends(|number| printing(3.0 + 0.01 * number as f64)), (Reproduced, 6));
    assert_eq!(rig.ends(|number| printing([2.01, 1.99][number % 2])), (Inconclusive, 20));
}

#[test]
fn a_figure_is_the_median_of_its_rounds() {
    let rig = Rig::new("rounds: 3\nfigures: { slowdown: a.k.time / b.k.time }\nsymptom: [slowdown > 2]");
    let figure = &rig.run(|number| rig.ratio([64.0, 8.0, 16.0][number])).figures["slowdown"];
    assert_eq!((figure.display(), &figure.rounds[..]), ("16".into(), &[64.0, 8.0, 16.0].map(Number::Float)[..]));
}
