//! Trials, refills, the lead-in and the open driver, against the stand-in driver.

use crate::support::{Printed, Sandbox};
use serde_json::json;

#[track_caller]
fn run(sandbox: &Sandbox, body: &str, symptom: &str, expected: &str) -> Printed {
    let case = format!("title: Passes\n{body}\nsymptom: ['{symptom}']\nexpected: {expected}\n");
    sandbox.write("case.yaml", case).run("run case.yaml --allow-run --out run")
}

/// A pass moves the first element to the second, and then overwrites the first.
const SHIFT: &str = "steps: [{ copy: data, to: data + 1, len: 1 }, { memset: data, to: 9, len: 1 }]";

#[test]
#[needs(Cc, Nvrtc)]
fn each_trial_starts_from_the_setup() {
    let body = format!(
        "trials: 50\nbuffers: {{ data: {{ type: u8, len: 2, fill: 1 }} }}\nsetup: [{{ memset: data, to: 4 }}]\n{SHIFT}"
    );
    run(&Sandbox::with_card(), &body, "main.data != [9, 4]", "absent").exits(0).says("0 of 50 trials");
}

#[test]
#[needs(Cc, Nvrtc)]
fn a_fault_in_one_trial_is_reproduced_with_its_incidence_in_every_format() {
    let sandbox = Sandbox::with_card().faults("cuMemsetD8Async 31 fail 1");
    let body = "trials: 50\nbuffers: { data: { type: u8, len: 2, fill: [1, 2] } }\nsteps: [{ memset: data, to: 9 }]";
    run(&sandbox, body, "main.error != none and main.data == [1, 2]", "reproduced").exits(0).says("1 of 50 trials");
    for format in ["markdown", "html", "junit"] {
        sandbox.run(&format!("show run --format {format}")).says("1 of 50 trials");
    }
    let incidence = sandbox.run("show run --format json").json()["cases"][0]["incidence"].take();
    assert_eq!([&incidence["shown"], &incidence["of"]], [&json!(1), &json!(50)]);
}

#[test]
#[needs(Cc, Nvrtc)]
fn a_refill_comes_before_each_pass() {
    let fills = |refill: bool| {
        let sandbox = Sandbox::with_card();
        let body = format!(
            "warmup: 0\nsamples: 4\nbuffers: {{ data: {{ type: u8, len: 2, fill: [1, 2], refill: {refill} }} }}\n{SHIFT}"
        );
        run(&sandbox, &body, "main.data == [9, 1]", "reproduced").exits(0);
        sandbox.take_calls()[1].matches("device1 <- host").count()
    };
    assert_eq!([false, true].map(fills), [1, 1 + 4]);
}

#[test]
#[needs(Cc, Nvrtc)]
fn passes_that_no_condition_reads_give_no_plain_absent() {
    let sandbox = Sandbox::with_card();
    let body = format!("samples: 200\nbuffers: {{ data: {{ type: u8, len: 2, fill: 1 }} }}\n{SHIFT}");
    run(&sandbox, &body, "main.data != [9, 1]", "absent").says("observed inconclusive").says("first of 200 passes");
    sandbox.run("check case.yaml").exits(0).says("write `trials: 200`");
}

#[test]
#[needs(Cc, Nvrtc)]
fn hold_false_leaves_out_the_lead_in() {
    let has_lead_in = |keys: &str| {
        let sandbox = Sandbox::with_card();
        let body =
            format!("buffers: {{ data: {{ type: u8, len: 2 }} }}\nsteps: [{{ memset: data, to: 0, as: k{keys} }}]");
        run(&sandbox, &body, "main.k.time < 1 s", "reproduced").exits(0);
        sandbox.take_calls()[1].lines().any(|call| call.starts_with("cuLaunchKernel") && call.contains("lead_in"))
    };
    assert_eq!(["", ", hold: false"].map(has_lead_in), [true, false]);
}

#[test]
#[needs(Cc, Nvrtc)]
fn another_worker_keeps_the_driver_open_unless_a_start_is_timed() {
    for (symptom, workers) in [("main.error == none", 2), ("main.driver_init < 100 s", 1)] {
        let sandbox = Sandbox::with_card().faults("cuCtxSynchronize 1 hang");
        let case = format!("title: Start\nsteps: [{{ sync: device }}]\nsymptom: [{symptom}]\nexpected: reproduced\n");
        let running =
            sandbox.write("case.yaml", case).start("run case.yaml").until(|| sandbox.path("hanging").exists());
        assert_eq!(sandbox.processes().iter().filter(|process| process.is_worker()).count(), workers, "{symptom}");
        drop(running);
        sandbox.assert_nothing_is_left();
    }
}
