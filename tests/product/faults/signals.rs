//! Ctrl-C, SIGTERM and SIGKILL, of the command and of a `cargo test` executable.

use super::{WAITS, assert_finished, for_programs, in_parallel, script_case, stored};
use crate::support::{Printed, Running, Sandbox, tools, users};
use rustix::process::{Signal, kill_process};
use std::process::Command;

/// Were an interrupted round judged, this would be `absent` or an `error`.
const CASE: &str = "\
title: The worker completes
steps: [{ sync: device }]
rounds: 2
symptom: [main.ending == completed]
expected: reproduced
";
const NAMES: [&str; 3] = ["a", "b", "c"];

/// One of the two entry points, and a signal for it.
struct Way {
    suite: Option<String>,
    signal: Signal,
}

impl Way {
    fn each_signal(suite: Option<String>) -> [Self; 3] {
        [Signal::INT, Signal::TERM, Signal::KILL].map(|signal| Self { suite: suite.clone(), signal })
    }

    fn start(&self, sandbox: &Sandbox) -> Running {
        let mut command = self.suite.as_ref().map_or(sandbox.command("run"), |suite| sandbox.other_command(suite));
        command.env("GPU_REPRO_OUT", "run");
        Running::start(command)
    }

    #[track_caller]
    fn interrupt(&self, running: Running) -> Printed {
        self.assert_interrupted(running.signal(self.signal).end())
    }

    #[track_caller]
    fn assert_interrupted(&self, printed: Printed) -> Printed {
        let printed = printed.never_says("FAILED").never_says("ERROR");
        if self.signal == Signal::KILL { printed } else { printed.exits(130).says("interrupted") }
    }
}

fn with_cases(faults: &str) -> Sandbox {
    let sandbox = Sandbox::with_card().faults(faults);
    NAMES.iter().for_each(|name| _ = sandbox.write(&format!("cases/{name}.yaml"), CASE));
    sandbox
}

fn with_hanging_compiler() -> Sandbox {
    let sandbox = Sandbox::bare().env("GPU_REPRO_NVRTC", tools::shared_library("libnvrtc", &["-DMAJOR=12", "-DHANGS"]));
    let case =
        "title: Compiles\nkernel: work.cu\nsteps: [{ launch: work }]\nsymptom: [main.error == none]\nexpected: any";
    sandbox.write("cases/work.cu", "__global__ void work() {}").write("cases/work.yaml", case);
    sandbox
}

fn with_hanging_pip() -> Sandbox {
    let sandbox = Sandbox::bare().env("GPU_REPRO_FETCH_NVRTC", "1").env("PATH", "bin");
    let pip = "#!/bin/sh\nPATH=/usr/bin:/bin\n[ \"$3\" = install ] || exit 0\nmktemp; touch hanging; sleep 600";
    let case = "title: Fetches\nkernel: work.cu\nnvrtc: '12.99'\nsteps: [{ launch: work }]\n\
                symptom: [main.error == none]\nexpected: any";
    sandbox
        .write("cases/work.cu", "__global__ void work() {}")
        .write("cases/work.yaml", case)
        .write("bin/python3", pip);
    users::set_mode(sandbox.path("bin/python3"), 0o755);
    sandbox
}

fn while_probing_fetching_or_compiling_no_run_is_begun(ways: &[Way]) {
    for prepare in [|| with_cases("cuInit 1 hang"), with_hanging_pip, with_hanging_compiler] {
        for way in ways {
            let sandbox = prepare();
            way.interrupt(way.start(&sandbox).until(|| sandbox.path("hanging").exists()));
            sandbox.assert_nothing_is_left();
            assert!(!sandbox.path("run").exists());
        }
    }
}

fn mid_round_the_finished_cases_are_kept_and_the_round_is_not_judged(ways: &[Way]) {
    for way in ways {
        // In the second round of the second case.
        let sandbox = with_cases("cuCtxSetCurrent 4 hang");
        let printed = way.interrupt(way.start(&sandbox).until(|| sandbox.path("hanging").exists()));
        if way.signal != Signal::KILL {
            printed.says("1 of 3 planned cases have a result").says("The run is in run");
        }
        sandbox.assert_nothing_is_left();
        assert_eq!(stored(&sandbox, "run"), (vec!["a: reproduced".into()], false));
        sandbox.run("show run").says("This run is unfinished");
    }
}

fn a_cases_programs_and_their_children_end_too(ways: &[Way]) {
    for way in ways {
        let sandbox = for_programs();
        script_case(&sandbox, "script", &format!("trap '' INT TERM HUP; sleep 600 & {WAITS}"));
        way.interrupt(way.start(&sandbox).until(|| sandbox.path("started").exists()));
        sandbox.assert_nothing_is_left();
    }
}

fn while_waiting_for_the_card_its_holder_is_left_alone(ways: &[Way]) {
    for way in ways {
        let sandbox = for_programs();
        script_case(&sandbox, "waits", WAITS);
        let holder = sandbox.start("run --out holder").until(|| sandbox.path("started").exists());
        way.interrupt(way.start(&sandbox).until_it_says("waiting for the card"));
        let holder = holder.until(|| !sandbox.path("run/.lock").exists());
        assert!(sandbox.card_lock().exists());
        sandbox.write("go", "");
        holder.end().exits(0);
        sandbox.assert_nothing_is_left();
        assert_eq!(stored(&sandbox, "run"), (Vec::new(), false));
    }
}

/// Nothing is held still here, so the signal lands inside writes, between rounds and between cases too.
fn at_any_moment_what_was_reported_is_stored_and_nothing_else_is_judged(ways: &[Way]) {
    let whole = with_cases("");
    whole.run("run").exits(0);
    let by_calls = (1..whole.calls_so_far()).step_by(23).map(Ok);
    let by_files =
        ["run", "run/run.json", "run/evidence", "run/evidence/b.json", "run/cases/b.json", "run/cases/c.json"];
    let moments: Vec<Result<usize, &str>> = by_calls.chain(by_files.map(Err)).collect();
    in_parallel(2, ways, |way| {
        for moment in &moments {
            let sandbox = with_cases("");
            let has_come = || moment.map_or_else(|file| sandbox.path(file).exists(), |at| sandbox.calls_so_far() >= at);
            let printed = way.start(&sandbox).until(has_come).signal(way.signal).end();
            let printed =
                if printed.code == Some(0) { printed.says("3 passed") } else { way.assert_interrupted(printed) };
            sandbox.assert_nothing_is_left();
            let has_begun = sandbox.path("run/run.json").exists();
            let (cases, is_finished) = if has_begun { stored(&sandbox, "run") } else { Default::default() };
            let reported =
                printed.stdout.lines().filter(|line| line.starts_with("ok ") || line.ends_with(" ok")).count();
            assert_eq!(cases, NAMES.map(|name| format!("{name}: reproduced"))[..cases.len()], "{printed}");
            assert!(
                cases.len() >= reported && (!is_finished || cases.len() == NAMES.len()),
                "{cases:?} after {printed}"
            );
            assert!(is_finished || printed.code != Some(0), "{printed}");
        }
    });
}

/// Makes two tests of each check: one signals the command, and one a `cargo test` executable.
macro_rules! for_both_entry_points {
    ($($(#[ignore = $reason:literal])? $check:ident needs $($need:ident),+;)*) => {$(
        mod $check {
            use super::*;

            #[test]
            #[needs($($need),+)]
            $(#[ignore = $reason])?
            fn command() {
                $check(&Way::each_signal(None));
            }

            #[test]
            #[needs($($need),+, Cargo)]
            fn suite() {
                $check(&Way::each_signal(Some(tools::test_executable("cases"))));
            }
        }
    )*};
}

for_both_entry_points! {
    while_probing_fetching_or_compiling_no_run_is_begun needs Cc, Nvrtc;
    mid_round_the_finished_cases_are_kept_and_the_round_is_not_judged needs Cc, Nvrtc;
    a_cases_programs_and_their_children_end_too needs Cc;
    while_waiting_for_the_card_its_holder_is_left_alone needs Cc;
    #[ignore = "it sweeps the moments of a run"]
    at_any_moment_what_was_reported_is_stored_and_nothing_else_is_judged needs Cc, Nvrtc;
}

#[test]
#[needs(Cc, Nvrtc)]
fn a_scheduler_that_signals_the_worker_first_causes_no_verdict() {
    let sandbox = with_cases("cuCtxSynchronize 1 hang");
    let running = sandbox.start("run --out run").until(|| sandbox.path("hanging").exists());
    let started = sandbox.processes().into_iter().filter(|process| process.arguments.contains("--gpu-repro-"));
    started.for_each(|process| kill_process(process.id, Signal::TERM).unwrap());
    let running = running.until(|| !sandbox.processes().iter().any(|process| process.is_worker()));
    running.signal(Signal::TERM).end().exits(130);
    sandbox.assert_nothing_is_left();
    assert_eq!(stored(&sandbox, "run"), (Vec::new(), false));
}

#[test]
#[needs(Cc)]
fn a_hangup_ends_a_run_unless_it_is_under_nohup() {
    let start = |sandbox: &Sandbox, mut starter: Command| {
        script_case(sandbox, "waits", WAITS);
        starter.args([env!("CARGO_BIN_EXE_gpu-repro"), "run", "--out", "run"]);
        Running::start(starter).until(|| sandbox.path("started").exists()).signal(Signal::HUP)
    };
    let (plain, sheltered) = (for_programs(), for_programs());
    // The tests themselves may be under nohup.
    let mut env = plain.other_command("env");
    env.arg("--default-signal=HUP");
    start(&plain, env).end().exits(130);
    plain.assert_nothing_is_left();

    let running = start(&sheltered, sheltered.other_command("nohup"));
    sheltered.write("go", "");
    running.end().exits(0);
    assert_finished(&sheltered, "run", &["waits: reproduced"]);
}

#[test]
#[needs(Cc, Nvrtc)]
fn an_interrupt_ends_a_reduction_of_buffers_and_its_round_is_not_judged() {
    // A thousand powers of each of 67 million elements take far longer than a test waits.
    let sum = |term: &str, count| format!("({})", vec![term; count].join(" + "));
    let case = format!(
        "title: A long reduction\nbuffers: {{ a: {{ type: u8, len: 64 MiB, memory: pageable, fill: 3 }} }}\n\
         steps: [{{ sync: device }}]\nsymptom: ['{} > 0']\nexpected: reproduced\n",
        sum(&sum("main.a ^ 0.3", 40), 25)
    );
    for signal in [Signal::INT, Signal::TERM] {
        let (sandbox, way) = (Sandbox::with_card(), Way { suite: None, signal });
        sandbox.write("cases/long.yaml", &case);
        let is_reducing = || {
            let open = |id| glob::glob(&format!("/proc/{id}/fd/*")).unwrap().flatten().flat_map(std::fs::read_link);
            let parents = sandbox.processes().into_iter().filter(|process| !process.is_worker());
            parents.flat_map(|process| open(process.id)).any(|file| file.ends_with("buffers/0/0"))
        };
        way.interrupt(way.start(&sandbox).until(is_reducing)).says("0 of 1 planned case");
        sandbox.assert_nothing_is_left();
        assert_eq!(stored(&sandbox, "run"), (Vec::new(), false));
    }
}
