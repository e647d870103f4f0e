//! Workers and programs that flood, will not die, are killed by another, or leave a mess.

use super::{WAITS, assert_finished, finish, for_programs, run, script_case};
use crate::support::{SYNC_CASE, Sandbox, users};
use rustix::process::{Signal, kill_process};

const FLOOD_MIB: u64 = 256;

#[track_caller]
fn assert_no_process_holds_the_flood(sandbox: &Sandbox) {
    let peaks: Vec<u64> = sandbox.processes().iter().filter_map(|process| process.peak_memory_in_mib()).collect();
    assert!(peaks.len() >= 2 && peaks.iter().all(|peak| *peak < FLOOD_MIB / 2), "{peaks:?} MiB");
}

fn ending_case(ending: &str) -> String {
    format!(
        "title: Ends badly\nsteps: [{{ sync: device }}]\nsymptom: [main.ending == {ending}]\nexpected: reproduced\n"
    )
}

#[test]
#[needs(Cc, Nvrtc)]
fn a_workers_flood_is_dropped_as_it_comes() {
    let sandbox = Sandbox::with_card();
    let sandbox = sandbox.faults(&format!("cuCtxSetCurrent 1 flood {FLOOD_MIB};cuCtxSynchronize 1 hang"));
    let running = sandbox.write("cases/sync.yaml", SYNC_CASE).start("run").until(|| sandbox.path("hanging").exists());
    assert_no_process_holds_the_flood(&sandbox);
    running.signal(Signal::INT).end().exits(130);
    sandbox.assert_nothing_is_left();
}

#[test]
#[needs(Cc)]
fn a_programs_flood_is_dropped_as_it_comes() {
    let sandbox = for_programs();
    let flood = format!("yes | head -c {FLOOD_MIB}M");
    script_case(&sandbox, "floods", &format!("{flood}; {flood} >&2; {WAITS}"));
    let running = sandbox.start("run --out run").until(|| sandbox.path("started").exists());
    assert_no_process_holds_the_flood(&sandbox);
    sandbox.write("go", "");
    running.end().exits(0);
    assert!(sandbox.read("run/evidence/floods.json").len() < 8 << 20);
}

#[test]
#[needs(Cc, Nvrtc)]
fn output_that_was_cut_short_gives_no_verdict() {
    let sandbox = Sandbox::with_card();
    let sandbox = sandbox.faults("cuCtxSetCurrent 1+ flood 2");
    let case =
        "title: Prints\nsteps: [{ sync: device }]\nsymptom: ['matches(main.stdout, \"late\") > 0']\nexpected: absent";
    run(sandbox.write("case.yaml", case), "run case.yaml").exits(0).says("inconclusive").says("cut short, at 1 MiB");
}

#[test]
#[needs(Cc, Nvrtc, Ptrace)]
#[ignore = "it waits out the 20 s that a killed worker gets"]
fn a_worker_that_will_not_die_is_an_error_even_where_a_timeout_is_the_symptom() {
    let sandbox = Sandbox::with_card();
    let sandbox = sandbox.faults("cuCtxSynchronize 1 linger");
    sandbox.write("cases/stuck.yaml", ending_case("timeout") + "timeout: 10 s").write("cases/then.yaml", SYNC_CASE);
    let printed = sandbox.start("run --out run").end();
    std::fs::remove_file(sandbox.path("lingering")).unwrap();
    printed.exits(3).says("outlived a kill");
    sandbox.assert_nothing_is_left();
    assert_finished(&sandbox, "run", &["stuck: error", "then: reproduced"]);
}

#[test]
#[needs(Cc, Nvrtc)]
fn a_worker_that_another_kills_is_an_error_even_where_a_crash_is_the_symptom() {
    let sandbox = Sandbox::with_card();
    let sandbox = sandbox.faults("cuCtxSynchronize 1 hang");
    sandbox.write("case.yaml", ending_case("crashed"));
    let running = sandbox.start("run case.yaml").until(|| sandbox.path("hanging").exists());
    for worker in sandbox.processes().into_iter().filter(|process| process.is_worker()) {
        kill_process(worker.id, Signal::KILL).unwrap();
    }
    running.end().exits(3).says("observed error").says("the worker was ended from outside (signal: 9");
    sandbox.assert_nothing_is_left();
}

#[test]
#[needs(Cc)]
fn what_a_program_leaves_running_or_read_only_is_removed() {
    let sandbox = for_programs();
    script_case(&sandbox, "untidy", "sleep 600 >/dev/null 2>&1 & mkdir -p $tmp/a/b && chmod 500 $tmp/a");
    finish(&sandbox, sandbox.open_to_all().command_as(users::USERS[0], "run")).exits(0);
}
