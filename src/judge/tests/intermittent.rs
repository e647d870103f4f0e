//! Faults that show in some processes only, and the rounds that a run adds to be sure.

use super::*;

const SLOW: &str = "symptom: [a.k.time > 5 ms]";

/// The rounds with these numbers take 20 ms, and the others 1 ms.
fn slow_in(rig: &Rig, slow: &[usize]) -> Verdict {
    rig.run_scheduled(0, 0.0, |number| rig.ratio(if slow.contains(&number) { 20.0 } else { 1.0 }))
}

fn summary(verdict: Verdict) -> (Outcome, Option<(usize, usize)>) {
    (verdict.observed, incidence(&verdict))
}

#[test]
fn clear_rounds_on_both_sides_reproduce_and_both_values_are_shown() {
    let verdict = slow_in(&Rig::new(&format!("rounds: 38\n{SLOW}")), &[3, 11, 30]);
    assert_eq!(symptom_detail(&verdict), "20 ms, in 3 of 38 rounds; otherwise 1 ms");
    assert_eq!(summary(verdict), (Reproduced, Some((3, 38))));
}

#[test]
fn one_stray_round_widens_the_search_and_is_no_fault() {
    let rig = Rig::new(&format!("rounds: 10\n{SLOW}"));
    assert_eq!(summary(slow_in(&rig, &[])), (Absent, Some((0, 10))));
    assert!(matches!(summary(slow_in(&rig, &[4])), (Absent, Some((1, 39..)))));
    assert_eq!(summary(slow_in(&rig, &[4, 25])), (Reproduced, Some((2, 26))));
}

#[test]
fn outliers_of_the_control_count_against_those_of_the_trigger() {
    let rig = Rig::new("rounds: 20\nsymptom: [a.k.time > 1.2 * b.k.time]");
    let verdict = rig.run(|number| rig.ratio([1.0, 4.0, 1.0, 0.25, 1.0][number % 5]));
    assert_ne!(verdict.observed, Reproduced);
}

#[test]
fn an_unexpected_symptom_must_outlast_more_rounds() {
    let rig = Rig::new(&format!("expected: absent\n{SLOW}"));
    assert_eq!(slow_in(&rig, &[0]).observed, Absent);
    assert_eq!(summary(slow_in(&rig, &[0, 1, 2])), (Reproduced, Some((3, 3))));
}

#[test]
fn an_expected_fault_is_searched_for_while_time_allows() {
    let rig = Rig::new(&format!("expected: reproduced\n{SLOW}"));
    assert_eq!(summary(slow_in(&rig, &[7, 9])), (Reproduced, Some((2, 10))));
    assert_eq!(summary(slow_in(&rig, &[])), (Absent, Some((0, 38))));
    assert_eq!(summary(rig.run_scheduled(0, 60.0, |_| rig.ratio(1.0))), (Absent, Some((0, 4))));
}

#[test]
fn one_slow_sample_that_never_recurs_fails_no_run() {
    let rig = Rig::new("expected: absent\nsymptom: [max(a.k.time) > 3 * a.k.time]");
    let spiking = |rounds: &[usize]| {
        let spike = |number| if rounds.contains(&number) { 20.0 * MS } else { MS };
        rig.run_scheduled(0, 0.0, |number| rig.ratio(1.0).times("a.k", &[MS, spike(number), MS]))
    };
    assert_reason(&spiking(&[0]), Inconclusive, "did not recur in 37 others");
    assert_eq!(spiking(&[0, 9]).observed, Reproduced);
}

#[test]
fn a_caller_gets_its_rounds_where_readings_vary() {
    let (timed, exact) = (Rig::new(SLOW), Rig::of_symptom("a.out[0] == 1"));
    assert_eq!(timed.run_scheduled(5, 0.0, |_| timed.ratio(1.0)).rounds, 5);
    assert_eq!(exact.run_scheduled(5, 0.0, |_| exact.round().filled(1.0)).rounds, 1);
}
