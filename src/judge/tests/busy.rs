//! Rounds in which something else took the card.

use super::*;

const SLOWDOWN: &str = "
figures: { slowdown: a.k.time / b.k.time }
symptom: [slowdown > 3]";

/// The first round is spoilt by `spoil`; all later ones are quiet, and show no slowdown.
fn after<'a>(rig: &'a Rig, spoil: impl Fn(RoundBuilder<'a>) -> RoundBuilder<'a>) -> Verdict {
    rig.run(|number| if number == 0 { spoil(rig.ratio(20.0)) } else { rig.ratio(0.5) })
}

#[test]
fn a_busy_round_is_discarded() {
    let rig = Rig::new(SLOWDOWN);
    let verdict = after(&rig, |round| round.contention("b", 0.5));
    assert_eq!((verdict.observed, verdict.rounds, verdict.discarded), (Absent, 1, 1));
    assert_eq!(verdict.figures["slowdown"].rounds, [Number::Float(0.5)]);
}

#[test]
fn a_desktops_share_is_not_busy() {
    let rig = Rig::new(SLOWDOWN);
    assert_eq!(after(&rig, |round| round.contention("b", 0.05)).observed, Reproduced);
}

#[test]
fn a_card_that_stays_busy_is_inconclusive() {
    let rig = Rig::new(SLOWDOWN);
    let verdict = rig.run(|number| rig.ratio(5.0).contention("a", if number < 2 { 0.0 } else { 0.5 }));
    assert_reason(&verdict, Inconclusive, "the card was busy: something else took 50% of it");
    assert_eq!((verdict.rounds, verdict.discarded, verdict.conditions[0].holds), (2, MAX_DISCARDED_IN_A_ROW, None));

    let verdict = rig.run(|number| rig.ratio(3.0).contention("a", if number % 3 == 0 { 0.0 } else { 0.5 }));
    assert_reason(&verdict, Inconclusive, "busy");
    assert_eq!(verdict.discarded, MAX_DISCARDED);
}

#[test]
fn busy_rounds_are_no_part_of_a_search() {
    let rig = Rig::new("rounds: 25\nsymptom: [max(a.k.time) > 2 ms]");
    let verdict =
        rig.run(|number| [rig.ratio(1.0), rig.ratio(9.0).contention("a", 0.5)].into_iter().nth(number % 2).unwrap());
    assert_eq!((verdict.observed, verdict.rounds, verdict.discarded), (Absent, 25, 24));
}

#[test]
fn exact_results_stand_on_a_busy_card_but_live_facts_do_not() {
    let rig = Rig::of_symptom("a.out[0] == 1");
    assert_eq!(rig.ends(|_| rig.round().filled(1.0).contention("a", 0.5)), (Reproduced, 1));
    let rig = Rig::of_symptom("a.k.gpu.throttled");
    assert_eq!(rig.ends(|_| rig.round().live("a.k", "throttled", true).contention("a", 0.5)), (Inconclusive, 0));
}

#[test]
fn a_card_that_refuses_the_process_is_inconclusive() {
    let rig = Rig::of_symptom("a.out[0] == 1");
    let refused =
        |_| rig.round().failing("a.k", "DEVICE_UNAVAILABLE").obstacle("a", Obstacle::Busy("exclusive".into()));
    assert_reason(&rig.run(refused), Inconclusive, "exclusive");
}

#[test]
fn a_failure_that_the_other_load_explains_is_discarded_with_its_round() {
    let rig = Rig::new(SLOWDOWN);
    let failures: [fn(RoundBuilder) -> RoundBuilder; 4] = [
        |round| round.ending("a", Ending::Timeout),
        |round| round.failing("a.k", "OUT_OF_MEMORY"),
        |round| round.failing("a", "LAUNCH_TIMEOUT"),
        |round| round.program("a.k", 1, "out of memory"),
    ];
    for fail in failures {
        assert_eq!(after(&rig, |round| fail(round).contention("a", 0.5)).observed, Absent);
        assert_eq!(rig.ends(|_| fail(rig.ratio(1.0)).contention("a", 0.5)), (Inconclusive, 0));
        assert_eq!(after(&rig, fail).observed, Error);
    }
}

#[test]
fn a_timeout_on_a_busy_card_is_no_hang() {
    let rig = Rig::of_symptom("a.ending == timeout");
    assert_eq!(rig.ends(|_| rig.round().ending("a", Ending::Timeout).contention("a", 0.5)), (Inconclusive, 0));
}

#[test]
fn a_busy_card_does_not_hide_a_fault() {
    let rig = Rig::new(SLOWDOWN);
    assert_reason(&after(&rig, |round| round.failing("a", "ILLEGAL_ADDRESS").contention("a", 0.5)), Error, "ILLEGAL");
    assert_reason(&after(&rig, |round| round.ending("a", Ending::Crashed).contention("a", 0.5)), Error, "crashed");
}
