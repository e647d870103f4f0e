//! The built-in rules and users' own, on recorded traces. The figures that a test changes are synthetic.

use super::programs::{PROBLEMS, assert_diagnoses, cases};
use super::traces::{self, changed_report};
use crate::support::{SYNC_CASE, Sandbox, tools};
use serde_json::{Value, json};

#[test]
fn each_recorded_program_gets_its_problem_first_and_sound_ones_get_none() {
    let sandbox = Sandbox::bare();
    assert_diagnoses(|name, _| traces::report(&sandbox, name));
}

#[test]
fn each_case_with_a_rule_has_a_program_that_trips_it() {
    let has_rule = |file: &std::path::PathBuf| std::fs::read_to_string(file).unwrap().contains("\ndetect:");
    let names = tools::built_in_cases().into_iter().filter(has_rule).map(|file| tools::name_of(&file));
    let untried = Vec::from_iter(names.filter(|name| PROBLEMS.iter().all(|problem| problem.case != name)));
    // No program can slow a link, so the tests below do.
    assert_eq!(untried, ["pcie-gen-detection"]);
}

#[test]
fn one_timer_in_hundreds_that_reads_nearly_zero_comes_first() {
    let mut readings = 0;
    let report = changed_report("bandwidth-mended", |kind, fields| {
        readings += u32::from(kind == "elapsed");
        if kind == "elapsed" && readings == 6 {
            fields[3] = 200.into();
        }
    });
    assert_eq!(cases(&report), ["headless-timer-zeros"]);
    let place = &report["findings"][0]["places"][0];
    assert_eq!((&place["count"], &place["evidence"]["timer.reading"]), (&json!(1), &json!(2e-7)));
}

/// The link of a Gen5 x16 card is made Gen3 or x4, and its copies four times as long.
fn on_slow_link(slot: Value, sampled: Value, copies_are_slow: bool) -> Value {
    changed_report("pageable-mended", |kind, fields| match kind {
        "trace" => fields["cards"][0].as_object_mut().unwrap().extend(slot.as_object().unwrap().clone()),
        "link" => fields.as_object_mut().unwrap().extend(sampled.as_object().unwrap().clone()),
        "copy" if copies_are_slow => fields[1] = (4 * fields[1].as_u64().unwrap()).into(),
        _ => {}
    })
}

#[test]
fn a_slow_slot_and_a_link_that_trained_low_come_first_and_are_told_apart() {
    let title = |report: Value| {
        assert_eq!(cases(&report), ["pcie-gen-detection"], "{report}");
        report["findings"][0]["title"].as_str().unwrap().to_string()
    };
    assert!(
        title(on_slow_link(json!({ "gpu.pcie_max_gen": 3 }), json!({ "generation": 3 }), true)).contains("slower slot")
    );
    assert!(
        title(on_slow_link(json!({}), json!({ "generation": 3 }), true)).contains("than the card and its slot allow")
    );
    assert!(title(on_slow_link(json!({ "gpu.pcie_slot_width": 16 }), json!({ "width": 4 }), true)).contains("allow"));
    // Where the slot is unknown, four lanes may be all that it has.
    assert!(title(on_slow_link(json!({}), json!({ "width": 4 }), true)).contains("slower slot"));
}

#[test]
fn a_link_is_not_blamed_where_its_reading_and_the_copies_disagree() {
    assert_eq!(cases(&on_slow_link(json!({}), json!({ "generation": 1 }), false)), [""; 0]);
    assert_eq!(cases(&on_slow_link(json!({}), json!({}), true)), [""; 0]);
}

#[test]
fn a_serial_kernel_comes_before_its_local_array_and_a_debug_build_explains_one() {
    let with = |debug: bool| {
        changed_report("one-thread", |kind, fields| {
            if kind == "code" && fields["symbol"].as_str().unwrap().contains("digest") {
                (fields["local_bytes"], fields["debug"]) = (320.into(), debug.into());
            }
        })
    };
    assert_eq!(cases(&with(false)), ["serial-sha256", "arrays-in-local-memory"]);
    assert_eq!(cases(&with(true)), ["debug-vs-release", "serial-sha256"]);
}

#[test]
fn the_phases_add_up_to_the_run_and_the_findings_fall_in_cost() {
    let sandbox = Sandbox::bare();
    for name in ["train", "pipeline", "child", "parameters", "interrupt"] {
        let report = traces::report(&sandbox, name);
        let sum: f64 = report["time"].as_object().unwrap().values().map(|time| time.as_f64().unwrap()).sum();
        assert!((sum - report["seconds"].as_f64().unwrap()).abs() < 1e-6, "{report}");
        let costs = report["findings"].as_array().unwrap().iter().map(|finding| -finding["seconds"].as_f64().unwrap());
        assert!(costs.is_sorted(), "{report}");
    }
}

#[test]
fn a_cut_trace_of_a_long_run_is_judged_by_the_part_that_it_has() {
    let sandbox = Sandbox::bare();
    let text = regex::regex!(r#""duration":\d+,"limit""#)
        .replace(&traces::text("one-thread"), r#""duration":3600000000000,"limit""#)
        .into_owned();
    sandbox.write("cut.gz", traces::compressed(&(text + "\"cut\"\n")));
    sandbox.run("diagnose cut.gz").exits(0).says("1. A long kernel").says("was cut").never_says("CPU profiler");
}

#[test]
fn a_reset_at_the_end_counts_with_the_start_up_and_a_pause_after_cuinit_does_not() {
    let reset = traces::call("start-up", "cudaDeviceReset", 255_000_000, 1000, 0);
    assert_eq!(cases(&traces::extended_report("start-up", &reset)), ["startup-overhead"]);
    let paused = changed_report("start-up", |kind, fields| match kind {
        "trace" => (fields["duration"], fields["probe_time"]) = (6_000_000_000u64.into(), 300_000_000.into()),
        "context" => *fields = (fields.as_u64().unwrap() + 5_000_000_000).into(),
        "call" | "kernel" | "copy" | "memset" => fields[0] = (fields[0].as_u64().unwrap() + 5_000_000_000).into(),
        _ => {}
    });
    assert!(cases(&paused).is_empty() && paused["time"]["idle"].as_f64() > Some(5.0), "{paused}");
}

#[test]
fn an_error_that_is_handled_neither_hides_a_later_one_nor_is_a_finding() {
    let with = |name, function, correlation, status| {
        traces::extended_report(name, &traces::call(name, function, 0, correlation, status))
    };
    let report = with("empty-grid", "cudaMalloc", 0, 2);
    assert_eq!(
        (cases(&report), &report["errors"][0]["name"]),
        (vec!["empty-grid"], &json!("cudaErrorMemoryAllocation"))
    );
    // A query that finds no code counts only where no kernel ran after it.
    assert_eq!(cases(&with("stencil", "cudaFuncGetAttributes", 0, 209)), [""; 0]);
    assert_eq!(cases(&with("stencil", "cudaFuncGetAttributes", 1_000_000, 209)), ["wrong-architecture"]);
    let helper = String::from_iter(traces::text("hidden").lines().skip(1).map(|line| format!("{line}\n")));
    assert_eq!(cases(&traces::extended_report("stencil", &helper)), [""; 0]);
    assert_eq!(cases(&traces::report(&Sandbox::bare(), "future")), ["ptx-newer-than-driver"]);
}

#[test]
fn host_memory_is_found_on_two_streams_too_and_a_librarys_stack_is_not_blamed() {
    let alternating = changed_report("host-table", |kind, fields| {
        if kind == "kernel" {
            fields[4] = (fields[2].as_u64().unwrap() % 2).into();
        }
    });
    assert_eq!(cases(&alternating), ["slow-random-reads"]);
    let renamed = changed_report("local-array", |kind, fields| match kind {
        "config" if fields[0].to_string().contains("rotate") => fields[0] = "ncclDevKernel".into(),
        "code" if fields["local_bytes"] != 0 => fields["symbol"] = "ncclDevKernel".into(),
        _ => {}
    });
    assert_eq!(cases(&renamed), [""; 0]);
}

fn with_rule(detect: &str) -> String {
    format!("{SYNC_CASE}fix: Fuse them.\nparams: {{ most: 10 }}\ndetect: {detect}\n")
}

#[test]
fn a_users_case_brings_its_own_diagnosis_or_replaces_a_built_in_one() {
    let (sandbox, trace) = (Sandbox::bare(), traces::path("spills").display().to_string());
    let rule = with_rule(r#"{ when: 'kernel.name == "polish" and kernel.launches > most', cost: kernel.time }"#);
    sandbox.write("mine.yaml", &rule);
    let report = sandbox.run(&format!("diagnose '{trace}' --rules mine.yaml --format json")).exits(0).json();
    let mine = report["findings"].as_array().unwrap().iter().find(|one| one["case"] == "mine").unwrap();
    assert_eq!([&mine["where"], &mine["title"], &mine["fix"]], ["polish", "A sync succeeds", "Fuse them."]);

    sandbox.write("cases/local-memory-spills.yaml", &rule);
    let report = traces::report(&sandbox, "spills");
    assert_eq!((cases(&report), &report["findings"][0]["where"]), (vec!["local-memory-spills"], &json!("polish")));
}

#[test]
fn a_mistake_in_a_rule_is_shown_in_place_before_the_program_runs() {
    let sandbox = Sandbox::bare();
    for (detect, message) in [
        ("{ when: kernel.block > most, cost: 1 s }", "did you mean `kernel.blocks`"),
        ("{ when: kernel.blocks > most, cost: kernel.blocks }", "`cost` must be a time"),
        ("{ when: kernel.blocks + most, cost: 1 s }", "`when` must be true or false"),
        ("{ when: kernel.blocks > most, cost: copy.time }", "this reads `kernel` and `copy`"),
        ("{ when: kernel.blocks > most }", "`cost`"),
    ] {
        sandbox.write("cases/mine.yaml", with_rule(detect));
        sandbox.run("diagnose -- echo started").exits(2).says(message).says("cases/mine.yaml:7").never_says("started");
        sandbox.run("check").exits(2).says(message);
    }
}

/// Times of 0 say only that CUPTI could not collect them.
#[test]
fn a_fault_is_not_pinned_on_an_earlier_launch_whose_times_were_lost() {
    let culprit = |text: &str| {
        let sandbox = Sandbox::bare();
        let report = sandbox.write("t.gz", traces::compressed(text)).run("diagnose t.gz --format json").json();
        assert_eq!(report["errors"][0]["launch"], report["findings"][0]["where"]);
        report["errors"][0]["launch"].as_str().unwrap().to_string()
    };
    let recorded = traces::text("fault");
    assert_eq!(culprit(&recorded), "gather<<<1, 32>>> or polish<<<16384, 256>>>");
    assert_eq!(culprit(&traces::text("lost-times")), "polish<<<16384, 256>>> or checked<<<1, 1>>>");
    let alone = regex::regex!(r#"\{"unfinished":\[0,0,\d+,0,7,0,false\]\}\n"#).replace_all(&recorded, "");
    assert_eq!(culprit(&alone), "gather<<<1, 32>>>");

    let first_free = recorded.matches(r#"{"config""#).count();
    let other = |at: usize| {
        let (config, number) = (format!(r#"["other",[{},1,1],[1,1,1],0,0,16]"#, at + 1), first_free + at);
        format!("{{\"config\":{config}}}\n{{\"unfinished\":[0,0,41,0,8,{number},false]}}\n")
    };
    assert!(culprit(&(recorded + &String::from_iter((0..9).map(other)))).ends_with("other<<<6, 1>>> or 3 more"));
}
