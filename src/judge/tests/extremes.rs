//! `min`, `max` and `count`: one sample settles one direction, and the other takes a search.

use super::*;

/// Three samples a round of 1 ms, of which one in round `at` takes `odd` seconds.
fn with_one(rig: &Rig, odd: f64, at: usize) -> Verdict {
    rig.run(|number| rig.ratio(1.0).times("a.k", &[MS, if number == at { odd } else { MS }, MS]))
}

#[test]
fn one_sample_settles_one_direction() {
    let findings = [
        ("max(a.k.time) > 1.01 ms", 1.02 * MS),
        ("min(a.k.time) < 0.99 ms", 0.98 * MS),
        ("min(a.k.time) == 0 ms", 0.0),
        ("min(a.k.time) <= 0 ms", 0.0),
        ("max(a.k.rate) > 1e30 B/s", 0.0),
        ("count(a.k.time > 2 ms) > 0", 3.0 * MS),
        ("count(a.k.time > 2 ms) == 1", 3.0 * MS),
        ("min(a.k.time) < a.k.time / 10", 0.0),
        ("max(a.k.time) / min(a.k.time) > 1.5", 1.6 * MS),
    ];
    for (condition, odd) in findings {
        let rig = Rig::of_symptom(condition);
        let ends = |at| Some(with_one(&rig, odd, at)).map(|verdict| (verdict.observed, verdict.rounds));
        // The steady 1 ms is within a factor of two of these bounds, which lengthens the search.
        let is_near = ["1.01 ms", "0.99 ms", "> 1.5"].iter().any(|bound| condition.ends_with(bound));
        let search = if is_near { Search::DEFAULT.near } else { Search::DEFAULT.far };
        assert_eq!(ends(search - 1), Some((Reproduced, search)), "{condition}");
        assert_eq!(ends(ENDLESS), Some((Absent, search)), "{condition}");
        // A second such sample would make the count unequal again.
        let first = if condition.ends_with("== 1") { search } else { 1 };
        assert_eq!(ends(0), Some((Reproduced, first)), "{condition}");
    }
}

#[test]
fn the_other_direction_takes_all_rounds_and_says_how_much_was_searched() {
    let rig = Rig::new("rounds: 8\nsymptom: [min(a.k.time) < 1 us]");
    let verdict = rig.run(|_| rig.round().times("a.k", &[MS; 375]));
    assert_eq!((verdict.observed, symptom_detail(&verdict)), (Absent, "1 ms, none in 3,000 samples over 8 processes"));

    let verdict = with_one(&rig, 0.0, 7);
    assert_eq!((verdict.observed, incidence(&verdict)), (Reproduced, Some((1, 8))));
    assert!(!symptom_detail(&verdict).contains("none"));
}

#[test]
fn a_claim_about_every_sample_is_a_search_too() {
    let rig = Rig::of_symptom("max(a.k.time) < 1 s");
    let verdict = with_one(&rig, MS, 0);
    assert_eq!(verdict.observed, Reproduced);
    assert_eq!(symptom_detail(&verdict), "1 ms, no exception in 9 samples over 3 processes");
    assert_eq!(with_one(&rig, 2.0, 2).observed, Absent);
}

#[test]
fn a_count_adds_up_over_rounds() {
    let rig = Rig::new("rounds: 5\nsymptom: [count(a.k.time > 2 ms) >= 5]");
    assert_eq!(rig.ends(|_| rig.round().times("a.k", &[MS, 3.0 * MS])), (Reproduced, 5));
}

#[test]
fn opposing_extremes_follow_the_rounds_rule() {
    let rig = Rig::of_symptom("min(a.k.time) / min(b.k.time) > 2");
    assert_eq!(rig.ends(|_| rig.ratio(3.0)), (Reproduced, 6));
    assert_eq!(rig.ends(|_| rig.ratio(2.01)), (Inconclusive, 20));
}

#[test]
fn one_slow_process_does_not_make_the_others_samples_look_short() {
    let rig = Rig::new("rounds: 6\nsymptom: [min(a.k.time) < a.k.time / 10]");
    assert_eq!(rig.run(|number| rig.ratio(if number == 0 { 100.0 } else { 1.0 })).observed, Absent);
}

#[test]
fn a_note_does_not_wait_for_a_search() {
    let rig = Rig::new("symptom: [a.k.time > 1 s]\nnotes: [{ when: max(a.k.time) < 5 ms, say: Steady. }]");
    let verdict = with_one(&rig, MS, 0);
    assert_eq!((verdict.rounds, verdict.notes), (1, vec!["Steady.".into()]));
}
