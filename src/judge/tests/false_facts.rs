//! Spellings under which noise could pass for a fact, and the values that a verdict shows.

use super::*;

/// Two identical variants, each of whose processes is off by a few percent.
const RATIOS: [f64; 7] = [1.04, 0.95, 1.02, 0.97, 1.06, 0.96, 0.99];

fn of_identical_variants(text: &str) -> Outcome {
    let rig = Rig::new(text);
    rig.run(|number| rig.ratio(1.0).times("a.k", &[RATIOS[number % RATIOS.len()] * MS; 10])).observed
}

#[test]
fn a_difference_must_keep_its_sign() {
    for difference in [
        "abs(a.k.time - b.k.time) > 1 us",
        "(a.k.time / b.k.time - 1) ^ 2 > 1e-6",
        "max(a.k.time, b.k.time) - min(a.k.time, b.k.time) > 1 us",
        "max(a.k.time / b.k.time, b.k.time / a.k.time) > 1.001",
        "not abs(a.k.time - b.k.time) <= 1 us",
    ] {
        let text = format!("symptom:\n  - {difference}");
        assert_eq!(of_identical_variants(&text), Inconclusive, "{difference}");
        let rig = Rig::new(&text);
        assert_eq!([0.9, 1.1].map(|ratio| rig.run(|_| rig.ratio(ratio)).observed), [Reproduced; 2], "{difference}");
    }
}

#[test]
fn a_count_against_another_reading_needs_a_margin() {
    let text = "figures: { usual: b.k.time }\nsymptom: [count(a.k.time > usual) >= 9]";
    assert_eq!(of_identical_variants(text), Inconclusive);
    let rig = Rig::new(text);
    let steady = |ratio: f64| rig.run(|_| rig.ratio(1.0).times("a.k", &[ratio * MS; 10])).observed;
    assert_eq!([steady(1.1), steady(0.9)], [Reproduced, Absent]);
}

#[test]
fn printed_whole_numbers_are_as_noisy_as_any() {
    let symptom = "number(a.k.stdout, '[0-9]+') / number(b.k.stdout, '[0-9]+') > 1.03";
    let rig = Rig::new(&format!("steps: [{{ run: [tool], as: k }}]\nkernel: null\nsymptom:\n  - {symptom}"));
    let printed = |number: usize| format!("{:.0}", 1000.0 * RATIOS[number % RATIOS.len()]);
    let verdict = rig.run(|number| rig.round().program("a.k", 0, &printed(number)).program("b.k", 0, "1000"));
    assert_eq!(verdict.observed, Inconclusive);
}

#[test]
fn the_value_beside_a_condition_is_that_of_its_figure() {
    let rig = Rig::new("rounds: 3\nfigures: { slowdown: a.k.time / b.k.time }\nsymptom: [slowdown > 2]");
    let verdict = rig.run(|number| rig.ratio([64.0, 8.0, 16.0][number]));
    assert_eq!(symptom_detail(&verdict), "16 (a.k.time 16 ms, b.k.time 1 ms), in 3 rounds");
}

#[test]
fn one_pass_of_many_is_never_a_plain_absent() {
    let untimed = Rig::new("samples: 500\nsymptom: ['a.out[0] != 1']");
    assert_reason(&untimed.run(|_| untimed.round().filled(1.0)), Inconclusive, "write `trials: 500`");
    assert_eq!(untimed.run(|_| untimed.round().filled(2.0)).observed, Reproduced);

    let timed = Rig::new("samples: 500\nsymptom: ['a.out[0] != 1 or a.k.time > 1 s']");
    let verdict = timed.run(|_| timed.ratio(1.0).filled(1.0));
    assert!(verdict.observed == Absent && verdict.notes[0].contains("only the first of 500 passes"), "{verdict:#?}");
}
