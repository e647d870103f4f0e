//! What becomes of the traced program and its trace, with the real recorder and a stand-in libcupti.

use crate::support::{Printed, Running, Sandbox, tools};
use rustix::process::Signal;
use serde_json::{Value, json};
use std::os::unix::process::ExitStatusExt;

/// It has `./program`, of `tests/fixtures/traced`.
fn with_program() -> Sandbox {
    let sandbox = Sandbox::bare().env("GPU_REPRO_CUPTI", tools::shared_library("libcupti", &["-pthread"]));
    let source = tools::in_repository("tests/fixtures/traced/program.c");
    assert!(tools::succeeds("cc", &format!("{} -o {} -ldl", source.display(), sandbox.path("program").display())));
    sandbox
}

fn stored(sandbox: &Sandbox, folder: &str) -> Value {
    sandbox.run(&format!("diagnose {folder} --format json")).exits(0).json()
}

#[test]
fn a_program_without_cuda_keeps_its_input_output_and_exit_code() {
    let sandbox = Sandbox::bare();
    sandbox.write("input", "from the user\n");
    let mut command = sandbox.command("diagnose --out t -- sh -c 'cat; echo \"$0\" >&2; exit 42' '--an option'");
    let output = command.stdin(std::fs::File::open(sandbox.path("input")).unwrap()).output().unwrap();
    let printed = Printed::of("diagnose", output).exits(42).says("never started CUDA").says("no NVIDIA driver");
    assert_eq!(printed.stdout, "from the user\n");
    assert!(printed.stderr.starts_with("--an option\n"));
    assert!(sandbox.read("t/report.html").contains("never started CUDA"));
    sandbox.assert_nothing_is_left();
}

#[test]
#[needs(Cc)]
fn json_has_standard_output_to_itself_and_a_stored_trace_gives_the_same() {
    let sandbox = with_program();
    let printed = sandbox.run("diagnose --format json --out t -- ./program return").exits(0);
    assert!(printed.stderr.starts_with("launched\n"));
    assert_eq!(
        printed.json()["kernels"],
        json!([{ "name": "step", "symbol": "_Z4stepPf", "launches": 20, "seconds": 2e-5 }])
    );
    assert_eq!(printed.json(), stored(&sandbox, "t"));
    sandbox.run("diagnose --out t -- ./program return").exits(2).says("holds a trace already").never_says("launched");
}

#[test]
#[needs(Cc)]
fn no_ending_loses_the_trace_and_each_is_passed_on() {
    let sandbox = with_program();
    for (ending, code, signal) in
        [("crash", None, Some(11)), ("abort", None, Some(6)), ("quick-exit", Some(7), None), ("fork", Some(0), None)]
    {
        let status =
            sandbox.command(&format!("diagnose --out {ending} -- ./program {ending}")).output().unwrap().status;
        assert_eq!((status.code(), status.signal()), (code, signal), "{ending}");
        let report = stored(&sandbox, ending);
        assert_eq!((&report["processes"], &report["kernels"][0]["launches"]), (&json!(1), &json!(20)), "{report}");
        assert_eq!(report["notices"].to_string().contains("_exit"), ending == "quick-exit", "{report}");
    }
    sandbox.assert_nothing_is_left();
}

#[test]
#[needs(Cc)]
fn children_are_traced_and_one_that_stays_is_not_waited_for() {
    let sandbox = with_program();
    let script = "./program return 3 & ./program return 4; wait; (read line < fifo) > /dev/null 2>&1 &";
    assert!(tools::succeeds("mkfifo", &sandbox.path("fifo").to_string_lossy()));
    let report = sandbox.run(&format!("diagnose --format json -- sh -c '{script}'")).exits(0).json();
    sandbox.write("fifo", "\n");
    assert_eq!((&report["processes"], &report["kernels"][0]["launches"]), (&json!(2), &json!(7)));
}

#[test]
#[needs(Cc)]
fn signals_reach_the_program_and_the_report_follows() {
    let sandbox = with_program();
    for (signal, ending, ended) in [
        (Signal::INT, "never", "ended by SIGINT"),
        (Signal::TERM, "never", "ended by SIGTERM"),
        (Signal::TERM, "handled", "exited with 9"),
    ] {
        // The tests themselves may be a background job, which ignores SIGINT.
        let mut env = sandbox.other_command("env");
        env.args(["--default-signal=INT", env!("CARGO_BIN_EXE_gpu-repro"), "diagnose", "--", "./program", ending]);
        let running = Running::start(env).until_it_says("launched");
        let printed = running.signal(signal).end().says(ended).says("step 20");
        assert_eq!(printed.code, (ending == "handled").then_some(9));
    }
    sandbox.start("diagnose -- ./program never").until_it_says("launched").signal(Signal::KILL).end();
    sandbox.assert_nothing_is_left();
}

#[test]
fn signals_that_were_ignored_stay_so() {
    let sandbox = Sandbox::bare();
    let ignored = |prefix: &str| {
        let script = format!("trap '' HUP INT CHLD; {prefix} grep SigIgn /proc/self/status");
        sandbox.other_command("bash").args(["-c", &script, env!("CARGO_BIN_EXE_gpu-repro")]).output().unwrap().stdout
    };
    assert_eq!(String::from_utf8(ignored("\"$0\" diagnose --")), String::from_utf8(ignored("")));
}

#[test]
#[needs(Cc)]
fn a_trace_past_its_limit_is_cut_and_says_so() {
    let sandbox = with_program();
    sandbox.run("diagnose --limit 1 --out t -- ./program return 50000").exits(0).says("launched").says("cut at 1 MiB");
    let launches = stored(&sandbox, "t")["kernels"][0]["launches"].as_u64().unwrap();
    assert!((5000..20_000).contains(&launches), "{launches}");
}

#[test]
#[needs(Cc)]
fn neither_a_limit_on_files_nor_a_lost_folder_or_report_changes_the_programs_ending() {
    let sandbox = with_program();
    let shell = |script: &str| {
        let output = sandbox.other_command("bash").args(["-c", script, env!("CARGO_BIN_EXE_gpu-repro")]).output();
        Printed::of(script, output.unwrap())
    };
    shell("ulimit -f 2048; \"$0\" diagnose -- ./program return 50000").exits(0).says("cut at 1 MiB");
    shell("\"$0\" diagnose --out a/b -- sh -c './program return; rm -r a'").exits(0);
    shell("\"$0\" diagnose --out full --format json -- ./program quick-exit > /dev/full").exits(7).says("cannot write");
    assert_eq!(stored(&sandbox, "a/b")["kernels"], stored(&sandbox, "full")["kernels"]);
}

#[test]
#[needs(Cc)]
fn any_kernel_name_survives_the_recorder() {
    let (sandbox, name) = (with_program(), "a \"b\" \\ \n é");
    let output = sandbox.command("diagnose --format json -- ./program return 1").arg(name).output().unwrap();
    assert_eq!(Printed::of("diagnose", output).json()["kernels"][0]["symbol"], name);
}

#[test]
#[needs(Cc)]
fn a_cupti_that_refuses_is_named_and_the_program_runs_on() {
    let sandbox = with_program().env("LIBCUPTI_FIXTURE_REFUSES", "1");
    let printed = sandbox.run("diagnose -- ./program return 0").exits(0).says("launched");
    printed.says("CUPTI refuses to record kernels: CUPTI_ERROR_INSUFFICIENT_PRIVILEGES").never_says("No known problem");
}

#[test]
fn what_would_spoil_the_trace_is_said_before_the_program_runs() {
    let sandbox = Sandbox::bare();
    sandbox.write("file", "");
    sandbox
        .run("diagnose --out file/t -- echo started")
        .exits(3)
        .says("cannot store the trace in file/t")
        .never_says("started");
    sandbox.run("diagnose --cupti nowhere -- echo started").exits(2).says("no libcupti").never_says("started");
    sandbox.run("diagnose --out t -- ./missing").exits(2).says("cannot start `./missing`");
    assert!(!sandbox.path("t").exists());
    sandbox.env("CUDA_INJECTION64_PATH", "other.so").run("diagnose -- echo started").exits(2).says("unset it");
}

#[test]
#[needs(Cc, Nvcc)]
fn a_loaded_module_tells_a_debug_build_spills_and_local_arrays_apart() {
    let (sandbox, source) = (with_program(), tools::in_repository("tests/programs/diagnose/kernels.cu"));
    for (cubin, flag) in [("release", "-lineinfo"), ("debug", "-G")] {
        let arguments = format!("-cubin -arch=sm_80 {flag} {} -o {}", source.display(), sandbox.path(cubin).display());
        assert!(tools::succeeds(tools::nvcc(), &arguments));
    }
    for (cubin, kernel, found) in [
        ("release", "_Z3mixILi1024EEvPfi", Some("local-memory-spills")),
        ("release", "_Z3mixILi128EEvPfi", None),
        ("release", "_Z6rotateILb1EEvPfii", Some("arrays-in-local-memory")),
        ("debug", "_Z6rotateILb1EEvPfii", Some("debug-vs-release")),
    ] {
        let report = sandbox.run(&format!("diagnose --format json -- ./program return 20000 {kernel} {cubin}")).json();
        let findings = ["findings", "minor"].into_iter().flat_map(|list| report[list].as_array().unwrap());
        let cases = findings.filter_map(|finding| finding["case"].as_str()).filter(|case| *case != "launch-overhead");
        assert_eq!(Vec::from_iter(cases), Vec::from_iter(found), "{kernel}");
    }
}
