//! Errors, endings and obstacles: a finding where a condition reads them, and an `error` where none does.

use super::*;

#[test]
fn an_error_that_no_condition_reads_is_an_error() {
    let rig = Rig::new("figures: { seen: a.error }\nsymptom: [a.k.time > 3 * b.k.time]");
    let verdict = rig.run(|_| rig.ratio(20.0).failing("a.k", "INVALID_VALUE"));
    assert_reason(&verdict, Error, "in `a`, `launch scale` failed: cuCall gave CUDA_ERROR_INVALID_VALUE");
    assert_eq!(verdict.conditions[0].holds, None);

    let late = |number| if number == 2 { rig.ratio(5.0).failing("b", "ILLEGAL_ADDRESS") } else { rig.ratio(5.0) };
    assert_reason(&rig.run(late), Error, "in `b`, queued work failed with CUDA_ERROR_ILLEGAL_ADDRESS");
}

#[test]
fn reading_an_error_excuses_the_others_of_that_variant_only() {
    for condition in ["a.k.error == cudaErrorInvalidValue", "a.error == CUDA_ERROR_INVALID_VALUE"] {
        let rig = Rig::of_symptom(condition);
        let failed = || rig.round().failing("a.k", "INVALID_VALUE");
        assert_eq!(rig.ends(|_| failed().failing("a.wait", "ASSERT")), (Reproduced, 1));
        assert_eq!(rig.ends(|_| failed().failing("a", "ASSERT")), (Reproduced, 1));
        assert_eq!(rig.ends(|_| rig.round().failing("a.k", "ASSERT")), (Absent, 1));
        assert_eq!(rig.ends(|_| rig.round()), (Absent, 1));
        assert_reason(&rig.run(|_| failed().failing("b.k", "ASSERT")), Error, "in `b`");
    }
}

#[test]
fn a_fault_that_no_step_saw_does_not_read_as_none() {
    let rig = Rig::of_symptom("a.k.error == cudaErrorIllegalAddress");
    assert_reason(&rig.run(|_| rig.round().failing("a", "ILLEGAL_ADDRESS")), Error, "read the error of a `sync`");
}

#[test]
fn too_little_memory_is_a_skip_unless_the_case_asks_about_it() {
    let ends = |condition: &str| {
        let rig = Rig::new(&format!("steps: [{{ alloc: out, as: k }}]\nkernel: null\nsymptom: [{condition}]"));
        rig.run(|_| rig.round().failing("a.k", "OUT_OF_MEMORY"))
    };
    assert_reason(&ends("a.k.wall > 1 s"), Skipped, "too little memory");
    assert_eq!(ends("a.k.error == cudaErrorMemoryAllocation").observed, Reproduced);
}

#[test]
fn no_condition_can_read_an_obstacle() {
    let rig = Rig::of_symptom("a.ending != completed or a.error != none");
    assert_reason(&rig.run(|_| rig.round().obstacle("a", Obstacle::Unsuited("too small".into()))), Skipped, "small");
    let failed = |_| rig.round().ending("a", Ending::Crashed).obstacle("a", Obstacle::Failed("no driver".into()));
    assert_reason(&rig.run(failed), Error, "no driver");
}

#[test]
fn an_ending_that_no_condition_reads_is_an_error() {
    let rig = Rig::new("timeout: 2 s\nsymptom: [a.error == none, b.ending == completed]");
    assert_reason(&rig.run(|_| rig.round().ending("a", Ending::Timeout)), Error, "killed at its timeout of 2 s");
    let crash =
        |process: &mut Process| (process.status, process.stderr.text) = (Some("signal 11".into()), "oops\n".into());
    let verdict = rig.run(|_| rig.round().ending("a", Ending::Crashed).process("a", crash));
    assert_reason(&verdict, Error, "the worker crashed (signal 11)\noops");
}

#[test]
fn an_ending_that_is_read_is_a_finding_once_the_steps_have_begun() {
    let rig = Rig::of_symptom("a.ending == timeout");
    let hung = || rig.round().ending("a", Ending::Timeout);
    assert_eq!(rig.ends(|_| hung()), (Reproduced, 1));
    assert_eq!(rig.ends(|_| rig.round()), (Absent, 1));
    assert_reason(
        &rig.run(|_| hung().process("a", |process| process.prepared = false)),
        Error,
        "before its first step",
    );
}

#[test]
fn a_step_that_was_not_reached_has_no_error_to_read() {
    let rig = Rig::of_symptom("a.ending == timeout and a.wait.error == none");
    let hung = |_| rig.round().ending("a", Ending::Timeout).process("a", |process| process.steps.clear());
    assert_reason(&rig.run(hung), Inconclusive, "`wait` was not reached");
}

#[test]
fn a_program_may_fail_only_where_its_exit_code_is_read() {
    let ends = |condition: &str| {
        let rig = Rig::new(&format!("steps: [{{ run: [tool], as: k }}]\nkernel: null\nsymptom:\n  - {condition}"));
        rig.run(|_| rig.round().program("a.k", 0, "fine").program("a.k", 3, "broken"))
    };
    assert_eq!(ends("a.k.exit_code == 3").observed, Reproduced);
    assert_reason(&ends("matches(a.k.stdout, 'fine') > 0"), Error, "`run tool` exited with 3\nbroken");
}
