//! The built-in cases, judged on the figures of the threads that they come from. What a thread does
//! not give, such as a control or a buffer, is synthetic.

use super::*;
use std::collections::BTreeMap;

/// In base units.
fn transcribed(set: &str, name: &str) -> Vec<f64> {
    let sets: BTreeMap<String, BTreeMap<String, Vec<String>>> =
        serde_yaml::from_str(include_str!("../../../tests/fixtures/threads/figures.yaml")).unwrap();
    let number = |text: &String| {
        let rig = Rig::new(&format!("figures: {{ figure: {text} }}\nsymptom: [true]"));
        expr::evaluate(&rig.case.figures["figure"], &rig.machine).unwrap().as_f64().unwrap()
    };
    sets[set][name].iter().map(number).collect()
}

/// A thread prints one figure for a process; here it stands for each sample.
fn steady(set: &str, name: &str) -> [f64; 10] {
    [transcribed(set, name)[0]; 10]
}

/// The sixth process reads `last`.
fn timer(healthy: &[f64], last: &[f64], control: f64) -> Verdict {
    let rig = Rig::built_in("headless-timer-zeros", &[]).fact("gpu.headless", true);
    rig.run(|number| {
        let usual = [healthy[number % healthy.len()]; 100];
        let round = rig.round().rates("same_stream.upload", if number == 5 { last } else { &usual });
        round.rates("other_stream.upload", &[control; 10]).filled(7.0)
    })
}

#[test]
fn the_impossible_rate_and_an_exact_zero_reproduce_the_timer_fault() {
    let healthy = transcribed("gtx_750_ti_gen2", "upload");
    for misread in [transcribed("gtx_750_ti_gen2", "misread_upload")[0], f64::INFINITY] {
        let once = [&[healthy[0]; 99][..], &[misread]].concat();
        for (last, count) in [(&once[..], "1"), (&[misread; 100], "100")] {
            let verdict = timer(&healthy, last, misread);
            assert_eq!((verdict.observed, incidence(&verdict)), (Reproduced, Some((1, 38))));
            assert_eq!(verdict.figures["impossible_readings"].display(), count);
        }
    }
}

#[test]
fn healthy_readings_are_no_timer_fault_however_they_swing() {
    for set in ["gtx_750_ti_gen2", "sound_timer"] {
        let healthy = [transcribed(set, "upload"), transcribed(set, "download")].concat();
        let verdict = timer(&healthy, &[healthy[0]; 100], f64::INFINITY);
        assert_eq!(verdict.observed, Absent);
        assert!(symptom_detail(&verdict).ends_with("none in 3,800 samples over 38 processes"));
        assert_reason(&timer(&healthy, &[healthy[0]; 100], healthy[0]), Error, "not valid");
    }
}

/// A Gen3 x16 card in an x16 slot of generation `slot`.
fn link(slot: u32, trained: Option<(u32, u32)>, upload: &str, download: &str) -> Verdict {
    let card = Rig::built_in("pcie-gen-detection", &[]).fact("gpu.pcie_card_gen", 3).fact("gpu.pcie_card_width", 16);
    let rig = card.fact("gpu.pcie_max_gen", slot).fact("gpu.pcie_max_width", 16).fact("gpu.pcie_slot_width", 16);
    copies(&rig, trained, upload, download)
}

fn copies(rig: &Rig, trained: Option<(u32, u32)>, upload: &str, download: &str) -> Verdict {
    let (upload, download) = (steady(upload, "upload"), steady(download, "download"));
    rig.run(|_| {
        let round = rig.round().rates("main.upload", &upload).rates("main.download", &download).ramps();
        trained.into_iter().fold(round, |round, (generation, width)| {
            round.live("main.upload", "pcie_gen", generation).live("main.upload", "pcie_width", width)
        })
    })
}

#[test]
fn copy_rates_name_the_slowest_link_that_can_carry_them() {
    for (set, generation) in [("gtx_465_gen2", 2), ("gtx_970_gen2", 2), ("gtx_750_ti_gen3", 3)] {
        let verdict = link(generation, Some((generation, 16)), set, set);
        assert_eq!(verdict.observed, Absent);
        for figure in ["upload_needs_at_least", "download_needs_at_least"] {
            assert_eq!(verdict.figures[figure].display(), format!("Gen{generation} x16 or its equal"));
        }
    }
}

#[test]
fn an_old_slot_is_said_but_is_no_fault() {
    let verdict = link(2, Some((2, 16)), "gtx_970_gen2", "gtx_970_gen2");
    assert_eq!((verdict.observed, verdict.notes.len()), (Absent, 1));
    assert!(verdict.notes[0].contains("older PCIe generation"));
}

#[test]
fn a_link_below_card_and_slot_is_the_symptom() {
    for (trained, rounds) in
        [(Some((2, 16)), 1), (Some((3, 8)), 1), (Some((3, 16)), Search::DEFAULT.near), (None, Search::DEFAULT.near)]
    {
        let verdict = link(3, trained, "gtx_970_gen2", "gtx_970_gen2");
        assert_eq!((verdict.observed, verdict.rounds), (Reproduced, rounds), "{trained:?}");
    }
}

#[test]
fn fewer_lanes_are_no_fault_until_the_slot_is_known_to_have_more() {
    let judged = |edits: &[&str]| {
        let rig = Rig::built_in("pcie-gen-detection", edits).fact("gpu.pcie_max_gen", 3).fact("gpu.pcie_max_width", 16);
        copies(&rig, Some((3, 8)), "gtx_970_gen2", "gtx_970_gen2")
    };
    let unknown = judged(&[]);
    assert!(unknown.observed == Inconclusive && unknown.notes.concat().contains("slot_lanes=8"), "{unknown:#?}");
    assert_eq!([judged(&["slot_lanes=8"]).observed, judged(&["slot_lanes=16"]).observed], [Absent, Reproduced]);
}

#[test]
fn one_fast_direction_proves_the_link() {
    let verdict = link(3, None, "gtx_970_gen2", "gtx_750_ti_gen3");
    assert_eq!(verdict.observed, Absent);
    assert!(verdict.notes.iter().any(|note| note.contains("in one direction only")), "{:?}", verdict.notes);
}

#[test]
fn the_debug_build_reproduces_and_the_fixed_one_does_not() {
    let rig = Rig::built_in("debug-vs-release", &["side=32"]);
    let release = steady("titan_z", "release");
    let judged =
        |debug: [f64; 10]| rig.run(|_| rig.round().times("debug.blur", &debug).times("release.blur", &release).ramps());
    let verdict = judged(steady("titan_z", "debug"));
    assert_eq!((verdict.observed, verdict.rounds, &*verdict.figures["slowdown"].display()), (Reproduced, 1, "41.7"));
    assert_eq!(judged(release).observed, Absent);
}

#[test]
fn pageable_uploads_reproduce() {
    let rig = Rig::built_in("pageable-vs-pinned", &[]);
    let (pageable, pinned) = (steady("gtx_750_ti_gen3", "pageable_upload"), steady("gtx_750_ti_gen3", "upload"));
    let verdict = rig.run(|_| rig.round().rates("pageable.upload", &pageable).rates("pinned.upload", &pinned).ramps());
    assert_eq!((verdict.observed, &*verdict.figures["slowdown"].display()), (Reproduced, "3.04"));
}

#[test]
fn swings_between_processes_reproduce_and_steady_copies_do_not() {
    let rig = Rig::built_in("pcie-bandwidth-swings", &[]);
    let judged = |set| {
        let [upload, download] = ["upload", "download"].map(|name| transcribed(set, name));
        let round = |at: usize| rig.round().rates("main.upload", &[upload[at]]).rates("main.download", &[download[at]]);
        rig.run(|number| round(number % 2).filled(7.0))
    };
    let verdict = judged("gtx_750_ti_gen2");
    assert_eq!((verdict.observed, verdict.rounds, incidence(&verdict)), (Reproduced, 6, None));
    assert_eq!(judged("sound_timer").observed, Absent);
}

#[test]
fn the_slow_hosts_random_reads_reproduce_and_the_fast_hosts_do_not() {
    let rig = Rig::built_in("slow-random-reads", &["threads=256"]);
    let (slow, fast) = (steady("random_reads", "slow"), steady("random_reads", "fast"));
    let judged = |large: &[f64], control: &[f64]| {
        let round = || rig.round().times("past_l2.read", &fast).times("large.read", large);
        rig.run(|_| round().times("on_host.read", control).ramps()).observed
    };
    assert_eq!(judged(&slow, &slow), Reproduced);
    assert_eq!(judged(&fast, &slow), Absent);
    assert_eq!(judged(&fast, &fast), Error);
}

#[test]
fn a_saturated_bus_is_the_symptom_even_where_reads_are_only_half_as_fast() {
    let rig = Rig::built_in("slow-random-reads", &["threads=256"]);
    let judged = |traffic: f64| {
        rig.run(|_| {
            let round = rig.round().rates("past_l2.read", &[3e12; 3]).rates("large.read", &[1.5e12; 3]).ramps();
            let round = round.live("past_l2.read", "pcie_rx", 5e7).live("large.read", "pcie_rx", traffic);
            round.rates("on_host.read", &[4e10; 3]).live("on_host.read", "pcie_rx", 6e10)
        })
    };
    assert_eq!([judged(55e9).observed, judged(5e7).observed], [Reproduced, Absent]);
}
