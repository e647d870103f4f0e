//! `compare --check` and `history --check` on simulated nights. With `--nocapture`, each test prints its rates.

mod machine;

use super::compare::{StoredCase, figures};
use super::history::{ChangeSet, LastNight, Pattern, changes, timeline};
use crate::store::record::Resource;
use machine::{Machine, Night, Slowdown, UNCHANGED};

/// A kernel of about a millisecond, and one of 0.2 ms.
const KERNEL: &str = "unsuffixed.relax.time";
const SHORT_KERNEL: &str = "large.read.time";

fn slower(step: &'static str, factor: f64) -> impl Fn(&str, Resource) -> f64 {
    move |name, _| if name == step { factor } else { 1.0 }
}

fn all_slower(resource: Resource, factor: f64) -> impl Fn(&str, Resource) -> f64 {
    move |_, own| if own == resource { factor } else { 1.0 }
}

/// The names of what fails `compare --check`, and of all that is listed.
fn compare(nights: [&Night; 2]) -> [Vec<String>; 2] {
    let [first, second] = nights.map(Night::stored_cases);
    let pairs: Vec<[&StoredCase; 2]> = first.iter().zip(&second).map(Into::into).collect();
    let mut listed = figures::compare(&pairs, |_, _| false);
    listed.retain(|one| one.finding != figures::Finding::Same);
    let names = |only_worse: bool| listed.iter().filter(move |one| one.change.worse || !only_worse);
    [true, false].map(|only_worse| names(only_worse).map(|one| one.change.figure.clone()).collect())
}

fn history(nights: &[Night]) -> (Vec<ChangeSet>, LastNight) {
    let mut timeline = timeline::Timeline::default();
    nights.iter().enumerate().for_each(|(index, night)| timeline.add(night.run(index), night.summaries()));
    timeline.finish();
    changes::detect("synthetic", &timeline)
}

fn is_red(nights: &[Night]) -> bool {
    !history(nights).1.regressions.is_empty()
}

fn is_red_for(step: &str, nights: &[Night]) -> bool {
    history(nights).1.regressions.iter().any(|one| one.says.starts_with(step))
}

/// Each night has `KERNEL` slower by `factor` of its index.
fn nights(machine: &mut Machine, count: usize, factor: impl Fn(usize) -> f64) -> Vec<Night> {
    (0..count).map(|night| machine.night(&slower(KERNEL, factor(night)))).collect()
}

fn share(what: &str, outcomes: &[bool]) -> f64 {
    let count = outcomes.iter().filter(|outcome| **outcome).count();
    println!("{what}: {count} of {}", outcomes.len());
    count as f64 / outcomes.len() as f64
}

/// Ten unchanged nights of five processes on each of `machines`, and then one with a slower kernel.
fn ten_nights_and_a_slower_one(machines: u64) {
    let [mut red_nights, mut red_pairs, mut slow_copies]: [Vec<bool>; 3] = Default::default();
    let mut found: [[Vec<bool>; 2]; 2] = Default::default();
    for seed in 0..machines {
        let mut machine = Machine::shared(seed, 5);
        let mut nights = nights(&mut machine, 10, |_| 1.0);
        red_nights.extend((2..=10).map(|count| is_red(&nights[..count])));
        for [first, second] in nights.array_windows() {
            // A spell that covers most cases makes the second run's copies slower indeed, and two runs cannot tell more.
            let [worse, _] = compare([first, second]);
            slow_copies.push(worse.iter().any(|name| second.resource(name) == Resource::Link));
            red_pairs.push(worse.iter().any(|name| second.resource(name) != Resource::Link));
        }
        for (step, [by_history, by_compare]) in [KERNEL, SHORT_KERNEL].into_iter().zip(&mut found) {
            nights.push(machine.night(&slower(step, 1.05)));
            by_history.push(is_red_for(step, &nights));
            by_compare.push(compare([&nights[9], &nights[10]])[0].contains(&step.into()));
            nights.pop();
        }
    }
    share("unchanged pairs with slower copies", &slow_copies);
    let alarms = [share("unchanged nights that are red", &red_nights), share("otherwise red pairs", &red_pairs)];
    let [found, _] = [0, 1].map(|at| {
        let step = [KERNEL, SHORT_KERNEL][at];
        [share(&format!("{step} +5%, history"), &found[at][0]), share(&format!("{step} +5%, compare"), &found[at][1])]
    });
    assert!(alarms.iter().all(|share| *share <= 0.01) && found.iter().all(|share| *share >= 0.95));
}

#[test]
fn unchanged_nights_are_green_and_five_percent_is_red_at_once() {
    ten_nights_and_a_slower_one(5);
}

#[test]
#[ignore = "a slow sweep"]
fn rates_over_many_machines() {
    ten_nights_and_a_slower_one(200);
    for processes in [5, 1] {
        let mut red = Vec::new();
        for seed in 0..20 {
            let nights = nights(&mut Machine::shared(seed, processes), 60, |_| 1.0);
            red.extend((11..=60).map(|count| is_red(&nights[..count])));
        }
        assert!(share(&format!("unchanged nights 11 to 60 that are red, {processes} processes"), &red) <= 0.02);
    }
}

#[test]
fn slower_copies_fail_where_most_cases_agree_and_are_listed_where_one_has_them() {
    let mut machine = Machine::quiet(1, 5);
    let before = machine.night(&UNCHANGED);
    let [worse, _] = compare([&before, &machine.night(&all_slower(Resource::Link, 1.9))]);
    assert!(worse.contains(&"main.download.time".into()), "{worse:?}");
    let [worse, listed] = compare([&before, &machine.night(&slower("pinned.upload.time", 1.9))]);
    assert!(worse.is_empty() && listed.contains(&"pinned.upload.time".into()), "{worse:?} {listed:?}");
}

#[test]
fn faster_is_listed_and_is_not_worse() {
    let nights = nights(&mut Machine::quiet(2, 5), 8, |night| if night < 7 { 1.0 } else { 0.5 });
    let [worse, listed] = compare([&nights[6], &nights[7]]);
    assert!(worse.is_empty() && listed.contains(&KERNEL.into()));
    let (changes, last_night) = history(&nights);
    assert!(last_night.regressions.is_empty() && changes[0].steps[0].figure == KERNEL, "{changes:#?}");
}

#[test]
fn ten_times_slower_is_reported_on_any_resource_and_any_night() {
    let steps = [KERNEL, "pinned.upload.time", "uncached.first_use.wall"];
    for (step, processes, earlier) in steps.into_iter().flat_map(|step| [(step, 1, 1), (step, 1, 12), (step, 5, 4)]) {
        let mut machine = Machine::quiet(3, processes);
        let mut nights = nights(&mut machine, earlier, |_| 1.0);
        for is_first in [true, false] {
            nights.push(machine.night(&slower(step, 10.0)));
            assert!(compare([&nights[0], &nights[nights.len() - 1]])[1].contains(&step.into()));
            let is_listed = history(&nights).1.undecided.iter().any(|one| one.figure == step);
            let may_wait = earlier == 1 || (is_first && processes == 1 && step.ends_with("wall"));
            assert!(is_red_for(step, &nights) || (is_listed && may_wait), "{step}, {processes}, {earlier}");
        }
    }
}

#[test]
fn one_process_twice_as_slow_is_undecided_until_the_past_or_a_second_night_tells() {
    let doubled =
        |earlier, count| nights(&mut Machine::quiet(4, 1), count, |night| if night < earlier { 1.0 } else { 2.0 });
    let (_, second_night) = history(&doubled(1, 2));
    assert!(second_night.regressions.is_empty() && second_night.undecided.iter().any(|one| one.figure == KERNEL));
    assert_eq!(
        [(6, 7), (6, 8), (12, 13)].map(|(earlier, count)| is_red(&doubled(earlier, count))),
        [false, true, true]
    );
}

#[test]
fn a_slowdown_is_red_until_it_is_confirmed_and_one_bad_night_does_not_hide_the_next() {
    let lasting = nights(&mut Machine::quiet(5, 5), 15, |night| if night < 10 { 1.0 } else { 1.05 });
    assert_eq!(
        [10, 11, 12, 13, 14, 15].map(|count| is_red(&lasting[..count])),
        [false, true, true, true, false, false]
    );
    let factor = |night| [(5, 3.0), (11, 1.05)].iter().find(|(at, _)| *at == night).map_or(1.0, |(_, factor)| *factor);
    let twice = nights(&mut Machine::quiet(5, 5), 12, factor);
    assert_eq!([6, 7, 12].map(|count| is_red(&twice[..count])), [true, false, true]);
}

fn ongoing(nights: &[Night]) -> Option<Pattern> {
    let (changes, last_night) = history(nights);
    let change = changes.last()?.steps.iter().find(|change| change.figure == KERNEL)?;
    last_night.regressions.iter().any(|one| one.says.starts_with(KERNEL)).then_some(change.pattern)
}

#[test]
fn alternate_nights_at_twice_the_time_are_red_on_either_night() {
    for (processes, steady, count) in [(1, 0, 12), (1, 20, 31), (5, 20, 26), (5, 20, 27)] {
        let factor = |night| if night >= steady && night % 2 == 0 { 2.0 } else { 1.0 };
        let found = ongoing(&nights(&mut Machine::quiet(6, processes), count, factor));
        assert_eq!(found, Some(Pattern::Alternation), "{processes}, {steady}, {count}");
    }
    let faster = |night| if night >= 20 && night % 2 == 0 { 0.5 } else { 1.0 };
    assert!(!is_red(&nights(&mut Machine::quiet(6, 5), 30, faster)));
}

#[test]
fn a_drift_is_red_while_it_lasts() {
    for (processes, steady, length) in [(1, 0, 10), (1, 20, 30), (5, 5, 100)] {
        let factor = |night: usize| 1.0 + night.saturating_sub(steady).min(length) as f64 / length as f64;
        let nights = nights(&mut Machine::quiet(7, processes), steady + length * 3 / 2, factor);
        assert_eq!(ongoing(&nights[..steady + length]), Some(Pattern::Drift), "{processes}, {steady}, {length}");
        assert!(!is_red(&nights), "{processes}, {steady}, {length}");
    }
}

#[test]
fn copies_that_slow_down_step_by_step_are_red_on_the_way() {
    for length in [5, 7, 10, 14] {
        let (mut machine, factor) =
            (Machine::quiet(9, 5), |night: usize| night.saturating_sub(9) as f64 / length as f64);
        let night = |night| machine.night(&all_slower(Resource::Link, 2f64.powf(factor(night))));
        let nights = Vec::from_iter((0..10 + length).map(night));
        assert!((11..=nights.len()).any(|count| is_red(&nights[..count])), "{length}");
    }
}

#[test]
fn a_time_that_grew_by_its_queueing_is_the_hosts() {
    let mut machine = Machine::quiet(8, 5);
    let slowdown: &Slowdown = &slower(SHORT_KERNEL, 1.1);
    let mut nights = [machine.night(&UNCHANGED), machine.night(slowdown)];
    assert!(is_red(&nights) && !compare(nights.each_ref())[0].is_empty());
    nights[1].step(SHORT_KERNEL).queueing = Some(40e-6);
    assert!(!is_red(&nights) && compare(nights.each_ref())[0].is_empty());
}
