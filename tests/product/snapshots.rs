//! The life of a case's snapshot.

use crate::support::{SYNC_CASE, Sandbox};
use std::os::unix::fs::MetadataExt;

const RUN: &str = "run --snapshots snapshots";
const SNAPSHOT: &str = "snapshots/test-fixture-a/sync.snap";
const PENDING: &str = "snapshots/test-fixture-a/sync.snap.new";
/// The case's own sync fails, which makes it `absent`.
const ABSENT: &str = "cuCtxSynchronize 1+ fail 999";
const ERROR: &str = "cuCtxSynchronize 1+ abort";
const INCONCLUSIVE: &str = "cuDevicePrimaryCtxRetain 1+ fail 46";

/// After a first run of this case.
fn with_snapshot(case: &str) -> Sandbox {
    let sandbox = Sandbox::with_card();
    sandbox.write("cases/sync.yaml", case).run(RUN).exits(0).says("wrote its snapshot");
    sandbox.take_calls();
    sandbox
}

/// Changes with any write, also one of the same text.
fn stamp(sandbox: &Sandbox) -> impl PartialEq + std::fmt::Debug + use<> {
    let file = sandbox.path(SNAPSHOT).metadata().unwrap();
    (file.ino(), file.modified().unwrap(), sandbox.read(SNAPSHOT), sandbox.path(PENDING).exists())
}

#[test]
#[needs(Cc, Nvrtc)]
fn a_first_run_writes_it_and_a_second_touches_no_file() {
    let sandbox = with_snapshot(SYNC_CASE);
    let stored = insta::Snapshot::from_file(&sandbox.path(SNAPSHOT)).unwrap();
    let body = "expected: reproduced\nobserved: reproduced\nsymptom:\n  - main.wait.error == none";
    assert_eq!(stored.as_text().unwrap().to_string(), body);

    let before = stamp(&sandbox);
    let sandbox = sandbox.env("LIBCUDA_FIXTURE_VERSION", "13010");
    for flags in ["--require-gpu", "--accept"] {
        sandbox.run(&format!("{RUN} {flags}")).exits(0).never_says("wrote its snapshot");
        assert_eq!(stamp(&sandbox), before);
    }
}

#[test]
#[needs(Cc, Nvrtc)]
fn a_loosened_condition_fails_until_it_is_accepted() {
    let sandbox = with_snapshot(SYNC_CASE);
    let (stored, loosened) = (sandbox.read(SNAPSHOT), SYNC_CASE.replace("== none", "!= cudaErrorUnknown"));
    let printed = sandbox.write("cases/sync.yaml", &loosened).run(RUN).exits(1).says("--accept");
    printed.says("- - main.wait.error == none").says("+ - main.wait.error != cudaErrorUnknown");
    assert_eq!(sandbox.read(SNAPSHOT), stored);

    let pending = sandbox.read(PENDING);
    sandbox.run(&format!("{RUN} --accept")).exits(0);
    assert_eq!((sandbox.read(SNAPSHOT), sandbox.path(PENDING).exists()), (pending, false));
    assert_eq!(sandbox.read("cases/sync.yaml"), loosened);
    sandbox.run(RUN).exits(0);
}

#[test]
#[needs(Cc, Nvrtc)]
fn accepting_a_changed_verdict_does_not_make_it_expected() {
    let sandbox = with_snapshot(SYNC_CASE);
    let sandbox = sandbox.faults(ABSENT);
    sandbox.run(RUN).exits(1).says("+ observed: absent");
    sandbox.take_calls();
    sandbox.run(&format!("{RUN} --accept")).exits(1).says("expected reproduced, observed absent");
    assert_eq!(sandbox.read("cases/sync.yaml"), SYNC_CASE);
}

#[test]
#[needs(Cc, Nvrtc)]
fn an_error_or_an_inconclusive_run_is_never_accepted() {
    for (fault, observed, code) in [(ERROR, "observed error", 3), (INCONCLUSIVE, "observed inconclusive", 0)] {
        let sandbox = with_snapshot(SYNC_CASE);
        let (before, sandbox) = (stamp(&sandbox), sandbox.faults(fault));
        sandbox.run(&format!("{RUN} --accept")).exits(code).says(observed);
        assert_eq!(stamp(&sandbox), before);
        sandbox.run("run --snapshots fresh --accept").exits(code);
        assert!(!sandbox.path("fresh").exists());
    }
}

#[test]
#[needs(Cc, Nvrtc)]
fn a_case_that_expects_any_may_change_its_outcome() {
    let sandbox = with_snapshot(&SYNC_CASE.replace("expected: reproduced", "expected: any"));
    let (before, sandbox) = (stamp(&sandbox), sandbox.faults(ABSENT));
    sandbox.run(RUN).exits(0).says("expected any, observed absent");
    assert_eq!(stamp(&sandbox), before);
}

#[test]
#[needs(Cc, Nvrtc)]
fn require_gpu_wants_a_verdict_from_each_case_that_has_a_snapshot() {
    for (expected, code) in [("expected: reproduced", 3), ("expected: any", 0)] {
        let case = SYNC_CASE.replace("expected: reproduced", expected);
        let sandbox = with_snapshot(&case);
        sandbox.write("cases/other.yaml", SYNC_CASE).write("cases/sync.yaml", case + "requires: [gpu.sm > 200]");
        sandbox.run(RUN).exits(0).says("1 passed, 1 skipped");
        sandbox.run(&format!("{RUN} --require-gpu")).exits(code);
    }
}

#[test]
#[needs(Cc, Nvrtc)]
fn an_overridden_expectation_leaves_it_alone() {
    let sandbox = with_snapshot(SYNC_CASE);
    let before = stamp(&sandbox);
    sandbox.run(&format!("{RUN} --accept --set expected=any")).exits(0);
    assert_eq!(stamp(&sandbox), before);
}

#[test]
#[needs(Cc, Nvrtc)]
fn a_profile_has_snapshots_of_its_own() {
    let sandbox = with_snapshot(SYNC_CASE);
    let before = stamp(&sandbox);
    sandbox.write("cases/sync.yaml", SYNC_CASE.replace("wait", "pause"));
    sandbox.run(&format!("{RUN} --profile rack-7")).exits(0);
    assert!(sandbox.read("snapshots/rack-7/sync.snap").contains("main.pause.error"));
    assert_eq!(stamp(&sandbox), before);
}

#[test]
#[needs(Cc, Nvrtc)]
fn a_damaged_one_fails_until_it_is_written_anew() {
    for damage in ["", "---\nsource: [\n", "<<<<<<< HEAD\n"] {
        let sandbox = with_snapshot(SYNC_CASE);
        let printed = sandbox.write(SNAPSHOT, damage).run(RUN).says("sync.snap").says("--accept");
        assert!(matches!(printed.code, Some(1 | 3)), "{printed}");
        sandbox.run(&format!("{RUN} --accept")).exits(0);
        sandbox.run(RUN).exits(0);
    }
}
