//! Runs at the same time, on one card and in one folder.

use super::{WAITS, assert_finished, finish, for_programs, run, script_case, stored};
use crate::support::users::{USERS, set_mode};
use crate::support::{Running, Sandbox};
use rustix::process::Signal;

/// The first has the card and the folder `run`, and the second is waiting for the card.
fn two_at_once(users: [u32; 2]) -> (Sandbox, Running, Running) {
    let sandbox = for_programs();
    script_case(&sandbox, "first", WAITS);
    script_case(&sandbox, "second", "true");
    std::fs::create_dir(sandbox.path("run")).unwrap();
    let start = |user, case| Running::start(sandbox.command_as(user, &format!("run {case} --out run")));
    sandbox.open_to_all();
    let first = start(users[0], "first").until(|| sandbox.path("started").exists());
    let second = start(users[1], "second").until_it_says("waiting for the card");
    assert!(sandbox.card_lock().exists());
    (sandbox, first, second)
}

fn take_turns(users: [u32; 2]) {
    let (sandbox, first, second) = two_at_once(users);
    assert_eq!(stored(&sandbox, "run/run-2"), (Vec::new(), false));
    sandbox.write("go", "");
    first.end().exits(0).says("The run is in run");
    second.end().exits(0).says("The run is in run/run-2");
    sandbox.assert_nothing_is_left();
    assert_finished(&sandbox, "run", &["first: reproduced"]);
    assert_finished(&sandbox, "run/run-2", &["second: reproduced"]);
}

#[test]
#[needs(Cc)]
fn two_runs_take_turns_on_a_card_and_share_a_folder() {
    take_turns([USERS[0]; 2]);
}

#[test]
#[needs(Cc, Root)]
fn so_do_two_users() {
    take_turns(USERS);
}

#[test]
#[needs(Cc)]
fn a_killed_run_frees_the_card() {
    let (sandbox, first, second) = two_at_once([USERS[0]; 2]);
    first.signal(Signal::KILL).end();
    second.end().exits(0);
    sandbox.assert_nothing_is_left();
}

#[test]
#[needs(Cc)]
fn a_lock_that_another_user_left_does_no_harm() {
    let sandbox = for_programs();
    script_case(&sandbox, "script", "true");
    std::fs::write(sandbox.card_lock(), "").unwrap();
    set_mode(sandbox.card_lock(), 0o444);
    let printed = Running::start(sandbox.open_to_all().command_as(USERS[0], "run")).end();
    _ = std::fs::remove_file(sandbox.card_lock());
    printed.exits(0).says("observed reproduced");
}

#[test]
#[needs(Cc)]
fn an_earlier_run_that_cannot_be_moved_stays_whole() {
    let sandbox = for_programs();
    script_case(&sandbox, "script", "true");
    run(&sandbox, "run --out run").exits(0);
    // As another user's would be.
    set_mode(sandbox.open_to_all().path("run/evidence"), 0o555);
    finish(&sandbox, sandbox.command_as(USERS[0], "run --out run")).exits(0).says("The run is in run/run-2");
    for folder in ["run", "run/run-2"] {
        assert_finished(&sandbox, folder, &["script: reproduced"]);
    }
    assert!(!sandbox.path("run/earlier").exists());
    set_mode(sandbox.path("run/evidence"), 0o755);
}

#[test]
#[needs(Cc)]
fn many_runs_at_once_never_overlap_on_the_card_and_all_are_kept() {
    const RUNS: usize = 6;
    let sandbox = for_programs();
    for name in ["a", "b"] {
        script_case(&sandbox, name, "mkdir $WORK/alone && sleep 0.05 && rmdir $WORK/alone");
    }
    for running in [(); RUNS].map(|()| sandbox.start("run --out run --snapshots snapshots")) {
        running.end().exits(0);
    }
    sandbox.assert_nothing_is_left();
    let headers: Vec<_> = glob::glob(sandbox.path("run/**/run.json").to_str().unwrap()).unwrap().flatten().collect();
    assert_eq!(headers.len(), RUNS, "{headers:#?}");
    for header in headers {
        assert_finished(&sandbox, header.parent().unwrap().to_str().unwrap(), &["a: reproduced", "b: reproduced"]);
    }
}
