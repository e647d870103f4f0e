//! A verdict stands beside another load only if that load cannot have caused it.

use super::*;
use crate::model::protocol::{Load, Stalls};

const QUIET: Load = Load { card: None, host: None, link: None };
const HALF: Option<Stalls> = Some(Stalls { share: 0.5, shortest: 0.4 * MS, longest: 2.5 * MS });
const BURSTS: Option<Stalls> = Some(Stalls { share: 0.1, shortest: 2.0 * MS, longest: 2.2 * MS });

const COPY: &str = "
kernel: null
buffers: { here: { type: u8, len: 1 MB, memory: pinned, fill: 1 }, there: { type: u8, len: 1 MB } }
steps: [{ copy: here, to: there, as: k }]";

/// Each round has these samples of `a.k`, in milliseconds, and those of `b.k` at 0.1.
fn beside(load: Load, text: &str, samples: &[f64]) -> Verdict {
    let rig = Rig::new(text);
    rig.run(|_| {
        let round = rig.round().times("a.k", &Vec::from_iter(samples.iter().map(|one| one * MS)));
        round.times("b.k", &[0.1 * MS; 3]).process("a", |process| process.absorb(Observation::Load(load)))
    })
}

#[test]
fn short_kernels_are_judged_on_a_busy_card_and_a_long_one_if_it_is_far_from_its_bound() {
    let on_busy_card = |time| beside(Load { card: HALF, ..QUIET }, "symptom: [a.k.time > 2 * b.k.time]", &[time; 3]);
    for (time, observed) in [(0.1, Absent), (0.35, Reproduced), (20.0, Reproduced)] {
        let verdict = on_busy_card(time);
        assert!(verdict.observed == observed && verdict.busy.as_ref().unwrap().contains("50%"), "{verdict:#?}");
    }
    assert_reason(&on_busy_card(2.6), Inconclusive, "the card was busy");
}

#[test]
fn bursts_explain_a_spike_of_their_length_and_no_longer_one() {
    let spike = |load, time| beside(load, "symptom: [max(a.k.time) > 3 * a.k.time]", &[0.4, time, 0.4]);
    let bursts = Load { card: BURSTS, ..QUIET };
    assert_reason(&spike(bursts, 2.6), Inconclusive, "in bursts of up to 2.20 ms");
    assert_eq!([spike(bursts, 50.0).observed, spike(QUIET, 2.6).observed], [Reproduced; 2]);
}

#[test]
fn a_busy_link_bears_on_copies_alone() {
    let (load, symptom) = (Load { link: Some(0.75), ..QUIET }, "symptom: [a.k.time > 1 ms]");
    assert_reason(&beside(load, &format!("{symptom}{COPY}"), &[4.0; 3]), Inconclusive, "the PCIe link was busy");
    assert_eq!(beside(load, &format!("{symptom}{COPY}"), &[0.2; 3]).observed, Absent);
    assert_eq!(beside(load, symptom, &[4.0; 3]).observed, Reproduced);
}

#[test]
fn a_busy_host_bears_on_the_hosts_times() {
    let load = Load { host: HALF, ..QUIET };
    assert_reason(&beside(load, "symptom: [a.k.wall > 1 ms]", &[4.0; 3]), Inconclusive, "the host was busy");
    assert_eq!(beside(load, "symptom: [a.k.wall > 1 ms]", &[0.2; 3]).observed, Absent);
    assert_eq!(beside(load, "symptom: [a.k.time > 1 ms]", &[4.0; 3]).observed, Reproduced);
}
