//! The logic of the two built-in cases that no committed run has exercised.

use super::*;

fn is_admitted(rig: &Rig) -> bool {
    rig.case.requires.iter().all(|condition| expr::evaluate(&condition.expr, &rig.machine) == Ok(true.into()))
}

fn numa(nodes: u32) -> Rig {
    Rig::built_in("numa-affinity", &[]).fact("host.numa_nodes", nodes).fact("gpu.has_pcie_link", true)
}

#[test]
fn numa_affinity_needs_two_nodes_and_the_cards_own() {
    assert!(is_admitted(&numa(2).fact("gpu.numa_node", 0)));
    assert!(!is_admitted(&numa(1).fact("gpu.numa_node", 0)));
    assert!(!is_admitted(&numa(2)));

    // A batch job may be kept off the far node.
    let rig = numa(2);
    let verdict = rig.run(|_| rig.round().obstacle("far", Obstacle::Unsuited("cannot run on NUMA node 1".into())));
    assert_reason(&verdict, Skipped, "in `far`, cannot run on NUMA node 1");
}

#[test]
fn a_far_node_that_is_slower_either_way_is_the_symptom() {
    let rig = numa(2);
    let slower_by = |upload: f64, download: f64| {
        let near = || rig.round().times("near.upload", &[MS; 3]).times("near.download", &[MS; 3]).filled(7.0);
        rig.ends(|_| near().times("far.upload", &[upload * MS; 3]).times("far.download", &[download * MS; 3]))
    };
    assert_eq!(slower_by(1.8, 1.0), (Reproduced, 6));
    assert_eq!(slower_by(1.0, 1.8), (Reproduced, 6));
    assert_eq!(slower_by(1.0, 1.0), (Absent, 6));
    assert_eq!(slower_by(0.55, 0.55), (Absent, 6));
    assert_eq!(slower_by(1.21, 1.21), (Inconclusive, 20));
}

#[test]
fn managed_first_touch_is_opt_in_and_needs_managed_memory() {
    let with_support =
        |supported: bool| Rig::built_in("managed-first-touch", &[]).fact("gpu.managed_memory", supported);
    assert!(with_support(true).case.is_opt_in() && is_admitted(&with_support(true)));
    assert!(!is_admitted(&with_support(false)));
}

#[test]
fn a_slow_first_touch_is_the_symptom_once_a_second_process_agrees() {
    let rig = Rig::built_in("managed-first-touch", &["n=256"]).fact("gpu.pages_on_demand", false);
    let judged = |first: f64, data: f64| {
        let round = || rig.round().times("managed.second", &[MS]).times("on_card.first", &[MS]);
        rig.run(|_| round().times("managed.first", &[first * MS]).filled(data))
    };
    let verdict = judged(40.0, 4.0);
    assert_eq!((verdict.observed, verdict.rounds), (Reproduced, 2));
    assert!(verdict.notes[0].contains("does not move managed pages"));
    assert_eq!(judged(1.1, 4.0).observed, Absent);
    assert_reason(&judged(40.0, 2.0), Error, "`managed.data == 4` is false");
}
