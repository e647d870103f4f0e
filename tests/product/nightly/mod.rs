//! The commands of the nightly's workflows, as they are written there, on the libcuda fixture.

mod actions;

use crate::junit;
use crate::support::{SYNC_CASE, Sandbox};
use actions::{Actions, Job, workflow};
use serde_json::{Value, json};

const GREEN: &[i32] = &[];
/// On a card with this fault, the case `fault` is `reproduced`.
const FAULT: &str = "cuCtxSynchronize 1 fail 999";

/// A repository with one case, which a healthy card passes.
fn set_up() -> (Actions, Sandbox) {
    let sandbox = Sandbox::with_card();
    sandbox.write("cases/fault.yaml", SYNC_CASE.replace("== none", "!= none").replace("reproduced", "absent"));
    (Actions::new(), sandbox)
}

fn night(actions: &mut Actions, sandbox: &Sandbox, runner: Value) -> Job {
    sandbox.take_calls();
    actions.play(sandbox, "nightly", "gpu", &runner)
}

fn usual_night(actions: &mut Actions, sandbox: &Sandbox) -> Job {
    night(actions, sandbox, json!({ "label": "rack-7" }))
}

/// With the number of runs that it gathered.
fn history(actions: &mut Actions, sandbox: &Sandbox) -> (Job, usize) {
    let job = actions.play(sandbox, "history", "history", &Value::Null);
    (job, glob::glob(sandbox.path("nights/**/complete.json").to_str().unwrap()).unwrap().count())
}

fn files_in_last_artifact(actions: &Actions, sandbox: &Sandbox) -> String {
    let listed = sandbox.other_command("unzip").arg("-Z1").arg(actions.archive(actions.artifacts.len() - 1)).output();
    String::from_utf8(listed.unwrap().stdout).unwrap()
}

#[test]
fn no_forks_code_reaches_a_gpu_runner() {
    let triggers = |name| workflow(name)["on"].as_object().unwrap().keys().cloned().collect::<Vec<_>>();
    assert_eq!(triggers("nightly"), ["schedule", "workflow_dispatch"]);
    assert!(!workflow("ci").to_string().contains("self-hosted"));
}

#[test]
#[needs(Cc, Nvrtc, Jq, Zip)]
fn a_healthy_night_is_green_and_hands_over_new_snapshots() {
    let (mut actions, sandbox) = set_up();
    let sandbox = sandbox.env("LIBCUDA_FIXTURE_CARDS", "2");
    let job = night(&mut actions, &sandbox, json!({ "label": "rack-7", "profile": "x8-slot" })).fails_with(GREEN);
    assert!(!job.log.contains("::error"), "{}", job.log);
    let (summary, files) = (sandbox.read("summary.md"), files_in_last_artifact(&actions, &sandbox));
    assert!(summary.contains("Test Fixture A") && summary.contains("Test Fixture B"), "{summary}");
    for file in ["night/run/device-1/complete.json", "night/junit.xml", "snapshots/x8-slot/fault.snap"] {
        assert!(files.contains(file), "{files}");
    }
}

#[test]
#[needs(Cc, Nvrtc, Jq, Zip)]
fn a_timed_case_gets_five_rounds_and_is_held_against_its_snapshot() {
    let (mut actions, sandbox) = set_up();
    let timed = format!("{SYNC_CASE}figures: {{ took: main.wait.wall }}");
    sandbox.write("cases/timed.yaml", timed).run("run --snapshots snapshots").exits(0);
    usual_night(&mut actions, &sandbox).fails_with(GREEN);
    let case = &sandbox.run("show night/run --format json").json()["cases"][1];
    assert_eq!((&case["rounds"], &case["snapshot"]), (&json!(5), &json!("matches")));
}

#[test]
#[needs(Cc, Nvrtc, Jq, Zip)]
fn a_vanished_card_turns_the_history_red_which_is_still_published_and_carried() {
    let (mut actions, sandbox) = set_up();
    let sandbox = sandbox.env("LIBCUDA_FIXTURE_CARDS", "2");
    usual_night(&mut actions, &sandbox).fails_with(GREEN);
    history(&mut actions, &sandbox).0.fails_with(GREEN);
    // A run's start is stored in whole seconds.
    std::thread::sleep(std::time::Duration::from_secs(1));
    let sandbox = sandbox.env("LIBCUDA_FIXTURE_CARDS", "1");
    usual_night(&mut actions, &sandbox).fails_with(GREEN);
    let uploads = actions.artifacts.len();
    let (job, runs) = history(&mut actions, &sandbox);
    job.fails_with(&[1]).says("test-fixture-b is missing");
    assert_eq!((runs, actions.artifacts.len() - uploads), (3, 2));
    assert!(sandbox.read("history.html").contains("is missing") && sandbox.read("summary.md").contains("is missing"));
}

#[test]
#[needs(Cc, Nvrtc, Jq, Zip)]
fn a_fault_is_red_until_it_is_known_and_red_again_when_it_goes() {
    let (mut actions, sandbox) = set_up();
    usual_night(&mut actions, &sandbox).fails_with(GREEN);
    let (snapshot, sandbox) = (sandbox.read("snapshots/test-fixture-a/fault.snap"), sandbox.faults(FAULT));
    usual_night(&mut actions, &sandbox).fails_with(&[1]).says("::error file=cases/fault.yaml,line=3,");
    let files = files_in_last_artifact(&actions, &sandbox);
    assert!(files.lines().any(|file| file.starts_with("night/bundles/") && file.ends_with("fault.zip")), "{files}");

    let known = json!({ "label": "rack-7", "set": "fault.expected=reproduced" });
    night(&mut actions, &sandbox, known.clone()).fails_with(GREEN);
    let sandbox = sandbox.faults("");
    night(&mut actions, &sandbox, known).fails_with(&[1]).says("::expected reproduced, observed absent");
    assert_eq!(sandbox.read("snapshots/test-fixture-a/fault.snap"), snapshot);
}

#[test]
#[needs(Cc, Nvrtc, Junitparser, Jq, Zip)]
fn a_broken_driver_is_red_in_every_output() {
    let (mut actions, sandbox) = set_up();
    let sandbox = sandbox.faults("cuInit 1+ fail 803");
    usual_night(&mut actions, &sandbox).fails_with(&[3]).says("::error title=rack-7%2C no GPU::");
    assert!(sandbox.read("summary.md").contains("MISMATCH"));
    let suites = junit::parsed(&sandbox, "night/junit.xml");
    assert_eq!(suites[0]["cases"]["the run"]["result"]["kind"], "Error");
}

#[test]
#[needs(Cc, Nvrtc, Junitparser, Jq, Zip)]
fn a_case_with_a_snapshot_and_no_verdict_is_red_also_as_a_known_fault() {
    let (mut actions, sandbox) = set_up();
    sandbox.write("cases/needy.yaml", format!("{SYNC_CASE}requires: [gpu.memory > 4 GiB]"));
    usual_night(&mut actions, &sandbox).fails_with(GREEN);
    let sandbox = sandbox.env("LIBCUDA_FIXTURE_MEMORY", (2u64 << 30).to_string());
    for set in ["", "needy.expected=absent"] {
        let job = night(&mut actions, &sandbox, json!({ "label": "rack-7", "set": set })).fails_with(&[3]);
        job.says("::error file=cases/needy.yaml,").says("it has a snapshot");
    }
    let suites = junit::parsed(&sandbox, "night/junit.xml");
    assert_eq!(suites[0]["counts"], json!([2, 0, 1, 0]));
}

#[test]
#[needs(Cc, Nvrtc, Jq, Zip)]
fn a_run_that_wrote_nothing_fails_one_step_and_no_history_follows() {
    let (mut actions, sandbox) = set_up();
    let job = night(&mut actions, &sandbox, json!({ "label": "rack-7", "set": "falt.expected=reproduced" }));
    job.fails_with(&[2]).says("did you mean `fault`");
    history(&mut actions, &sandbox).0.fails_with(GREEN);
    assert!(actions.artifacts.is_empty());
}

#[test]
#[needs(Cc, Nvrtc, Jq, Zip)]
fn the_history_outlives_its_artifacts_and_takes_each_run_once() {
    let (mut actions, sandbox) = set_up();
    let gathered = |actions: &mut Actions| {
        let (job, count) = history(actions, &sandbox);
        job.fails_with(GREEN);
        count
    };
    usual_night(&mut actions, &sandbox);
    assert_eq!([gathered(&mut actions), gathered(&mut actions)], [1, 1]);

    actions.artifacts[0]["expired"] = true.into();
    std::fs::remove_file(actions.archive(0)).unwrap();
    for (label, field, value) in [
        ("stranger", "head_repository_id", json!(2)),
        ("experiment", "head_branch", json!("other")),
        ("latecomer", "head_branch", json!("main")),
    ] {
        night(&mut actions, &sandbox, json!({ "label": label }));
        actions.artifacts.last_mut().unwrap()["workflow_run"][field] = value;
    }
    let late = actions.archive(actions.artifacts.len() - 1);
    std::fs::rename(&late, sandbox.path("held-back")).unwrap();
    assert_eq!(gathered(&mut actions), 1);
    std::fs::rename(sandbox.path("held-back"), late).unwrap();
    assert_eq!(gathered(&mut actions), 2);
    for page in [sandbox.read("history.html"), sandbox.read("summary.md")] {
        assert!(page.contains("rack") && page.contains("latecomer") && !page.contains("stranger"), "{page}");
    }
}

#[test]
#[needs(Cc, Nvrtc, Jq, Zip)]
fn a_history_that_cannot_be_fetched_is_not_replaced() {
    let (mut actions, sandbox) = set_up();
    usual_night(&mut actions, &sandbox);
    history(&mut actions, &sandbox).0.fails_with(GREEN);
    std::fs::remove_file(actions.archive(1)).unwrap();
    let count = actions.artifacts.len();
    history(&mut actions, &sandbox).0.fails_with(&[1]);
    assert_eq!(actions.artifacts.len(), count);
}
