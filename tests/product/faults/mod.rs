//! What can go wrong around a run. `docs/faults.md` has the table that these tests hold the product to.

mod card;
mod disk;
mod sharing;
mod signals;
mod sweep;
mod workers;

use crate::support::{Printed, Running, Sandbox, tools};
use std::process::Command;

/// A sandbox with the fixture's card and no need of a compiler, for cases that only start programs.
fn for_programs() -> Sandbox {
    Sandbox::bare().driver(&tools::libcuda(&[])).env("GPU_REPRO_ALLOW_RUN", "1")
}

/// It is `reproduced` if the script ends well. `$WORK` is the folder where commands run.
fn script_case(sandbox: &Sandbox, name: &str, script: &str) {
    let script = serde_json::to_string(&script.replace("$WORK", sandbox.path("").to_str().unwrap())).unwrap();
    let case = format!(
        "title: A script\nsteps: [{{ run: [sh, -c, {script}], as: script }}]\n\
         symptom: [main.script.exit_code == 0]\nexpected: reproduced\n"
    );
    sandbox.write(&format!("cases/{name}.yaml"), case);
}

/// Makes the file `started`, and keeps the card until there is a file `go`.
const WAITS: &str = "touch $WORK/started; until [ -e $WORK/go ]; do sleep 0.05; done";

#[track_caller]
fn finish(sandbox: &Sandbox, command: Command) -> Printed {
    let printed = Running::start(command).end();
    sandbox.assert_nothing_is_left();
    printed
}

#[track_caller]
fn run(sandbox: &Sandbox, arguments: &str) -> Printed {
    finish(sandbox, sandbox.command(arguments))
}

/// Each case of a stored run, as `name: outcome`, and whether the run is finished. No file of it may be damaged.
#[track_caller]
fn stored(sandbox: &Sandbox, folder: &str) -> (Vec<String>, bool) {
    let run = sandbox.start(&format!("show {folder}/run.json --format json")).end().exits(0).json();
    let describe = |case: &serde_json::Value| format!("{}: {}", case["name"], case["observed"]).replace('"', "");
    (run["cases"].as_array().unwrap().iter().map(describe).collect(), !run["seconds"].is_null())
}

#[track_caller]
fn assert_finished(sandbox: &Sandbox, folder: &str, cases: &[&str]) {
    assert_eq!(stored(sandbox, folder), (cases.iter().map(ToString::to_string).collect(), true));
}

/// Shares the items among threads, for checks that mostly wait.
fn in_parallel<T: Sync>(threads: usize, items: &[T], check: impl Fn(&T) + Sync) {
    std::thread::scope(|scope| {
        for first in 0..threads {
            let check = &check;
            scope.spawn(move || items.iter().skip(first).step_by(threads).for_each(check));
        }
    });
}
