//! `history` and `compare` on trees of synthetic runs.

#[path = "../fixtures/synthetic_runs.rs"]
mod synthetic_runs;

use crate::support::{Sandbox, tools};
use serde_json::{Value, json};
use synthetic_runs::{SyntheticRun, real_run};

const FORMATS: [&str; 3] = ["text", "markdown", "html"];

/// One machine's nights under `runs/`, each changed by `change`.
fn nights(sandbox: &Sandbox, machine: u64, nights: impl Iterator<Item = u64>, change: impl Fn(u64, &mut SyntheticRun)) {
    let template = SyntheticRun::template();
    for night in nights {
        let mut run = template.on(machine, night);
        change(night, &mut run);
        run.write_whole(&sandbox.path(&format!("runs/{machine}/{night}")));
    }
}

fn history(sandbox: &Sandbox) -> Value {
    sandbox.run("history runs --format json").exits(0).json()
}

fn each(list: &Value, key: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[key].clone()).collect()
}

#[test]
fn a_step_is_dated_across_gaps_and_set_beside_the_new_driver() {
    let sandbox = Sandbox::bare();
    nights(&sandbox, 1, 0..60, |_, _| {});
    nights(&sandbox, 2, (0..60).filter(|night| night % 7 < 5 && !(24..31).contains(night)), |night, run| {
        if night >= 28 {
            run.scale("strided-access", "contiguous_rate", 0.7);
            run.header["machine"]["host.driver"] = json!("999.1");
        }
    });
    let news = &history(&sandbox)["news"];
    assert_eq!(
        (each(news, "machine"), each(news, "started")),
        (json!(["synthetic-02"]), json!(["2025-02-01T02:00:00Z"]))
    );
    assert_eq!(each(&news[0]["figures"], "figure"), json!(["contiguous_rate"]));
    assert_eq!(each(&news[0]["facts"], "fact"), json!(["host.driver"]));
    for format in FORMATS {
        let printed = sandbox.run(&format!("history runs --format {format}")).exits(0);
        printed.says("Last night showed no change").says("2025-02-01 02:00").says("999.1").says("× lower");
    }
}

#[test]
fn a_shift_of_the_host_is_undecided_until_the_morning_that_confirms_it() {
    let sandbox = Sandbox::bare();
    let halved =
        |night, run: &mut SyntheticRun| run.scale("jit-cache", "cache_off", if night < 20 { 1.0 } else { 0.5 });
    nights(&sandbox, 1, 0..22, halved);
    let found = history(&sandbox);
    assert_eq!(
        (&found["news"], each(&found["machines"][0]["undecided"], "figure")),
        (&json!([]), json!(["cache_off"]))
    );
    for format in FORMATS {
        let printed = sandbox.run(&format!("history runs --format {format}")).never_says("no change");
        printed.says("cannot be told from noise yet").says("cache").says("min-rounds 5");
    }
    nights(&sandbox, 1, 22..23, halved);
    let printed = sandbox.run("history runs --check").exits(0).says("a change on synthetic-01");
    let printed = printed.says("synthetic-01, 2025-01-21 02:00");
    printed.says("The run of 2025-01-23 02:00 confirmed it.").says("No fact of the machine changed.");
    nights(&sandbox, 1, 23..24, halved);
    sandbox.run("history runs").says("Last night showed no change").says("jit-cache: cache_off");
}

#[test]
fn released_runs_show_a_tenfold_an_alternating_and_a_drifting_slowdown() {
    type Factor = fn(u64) -> f64;
    let slowdowns: [(&str, Factor); 3] = [
        ("unconfirmed", |night| if night < 28 { 1.0 } else { 10.0 }),
        ("alternating", |night| if night >= 10 && night % 2 == 0 { 2.0 } else { 1.0 }),
        ("drifting", |night| 1.0 + night as f64 / 29.0),
    ];
    for (word, slowdown) in slowdowns {
        let sandbox = Sandbox::bare();
        nights(&sandbox, 1, 0..30, |night, run| run.scale("bank-conflicts", "padded_time", slowdown(night)));
        for format in FORMATS {
            let printed = sandbox.run(&format!("history runs --check --format {format}")).exits(1);
            printed.says(&format!("figure, {word}")).says("Worse last night").says("Last night showed a change");
        }
        // Without the evidence, nothing says that the figure is the card's.
        for night in 0..30 {
            std::fs::remove_file(sandbox.path(&format!("runs/1/{night}/evidence"))).unwrap();
        }
        sandbox.run("history runs --check").exits(1).says(&format!("figure, {word}"));
        assert_eq!(each(&history(&sandbox)["machines"][0]["regressions"], "case"), json!(["bank-conflicts"]));
    }
}

#[test]
fn a_step_time_is_compared_unless_the_machine_was_busy() {
    let (sandbox, template) = (Sandbox::bare(), SyntheticRun::template().with_steps());
    (0..12).for_each(|night| template.on(1, night).write(&sandbox.path(&format!("runs/{night}"))));
    sandbox.run("history runs --check").exits(0).never_says("rolled.mix.time");
    let mut last = template.on(1, 12);
    last.scale("arrays-in-local-memory", "rolled.mix.time", 3.0);
    last.write(&sandbox.path("runs/12"));
    sandbox.run("history runs --check --format html").exits(1).says("rolled.mix.time over time");
    assert_eq!(each(&history(&sandbox)["news"][0]["steps"], "figure"), json!(["rolled.mix.time"]));

    last.scale("arrays-in-local-memory", "slowdown", 3.0);
    last.case("arrays-in-local-memory")["timings"] = json!({ "steps": {}, "figures": {}, "busy": "another load" });
    last.write(&sandbox.path("runs/12"));
    sandbox
        .run("history runs --check")
        .exits(0)
        .says("another load")
        .never_says("no change")
        .never_says("memory: slowdown");
}

#[test]
fn a_card_is_missing_for_three_nights_unless_another_took_its_place() {
    let sandbox = Sandbox::bare();
    nights(&sandbox, 1, 0..2, |_, _| {});
    nights(&sandbox, 2, 0..2, |_, _| {});
    let replaced = |_, run: &mut SyntheticRun| run.header["profile"] = json!("synthetic-other");
    for (night, code) in [(2, 1), (3, 1), (4, 1), (5, 0)] {
        nights(&sandbox, 1, night..night + 1, replaced);
        let printed = sandbox.run("history runs --check").exits(code).says("No finished run last night on");
        assert_eq!(printed.stdout.contains("synthetic-02 is missing"), code == 1, "{printed}");
    }
}

#[test]
fn a_case_that_is_gone_or_begins_to_fail_is_red_once() {
    let sandbox = Sandbox::bare();
    let change = |night, run: &mut SyntheticRun| {
        run.cases().retain(|case| night < 2 || case["name"] != "sticky-error");
        run.case("fma-last-bits")["standing"] = json!(if night < 4 { "passed" } else { "failed" });
    };
    nights(&sandbox, 1, 0..2, change);
    for (night, says) in [(2, Some("did not run")), (3, None), (4, Some("fails as reproduced")), (5, None)] {
        nights(&sandbox, 1, night..night + 1, change);
        sandbox.run("history runs --check").exits(says.is_some().into()).says(says.unwrap_or("Last night"));
    }
}

#[test]
#[needs(Cc, Nvrtc)]
fn an_edit_that_makes_a_step_slower_is_named_and_fails_both_checks() {
    let sandbox = Sandbox::with_card();
    let case = "title: A copy\nparams: { size: 1 MiB }\nrounds: 5\n\
                buffers: { here: { type: u8, len: size, fill: 1 }, there: { type: u8, len: size } }\n\
                steps: [{ copy: here, to: there, as: move }]\n\
                symptom: [main.move.time < 1 s]\nexpected: reproduced\n";
    sandbox.write("cases/copy.yaml", case).run("run --out runs/0").exits(0);
    sandbox.run("run --out runs/1").exits(0);
    sandbox.run("history runs --check").exits(0);
    let sandbox = sandbox.env("LIBCUDA_FIXTURE_ELAPSED", "1050");
    sandbox.run("run --out runs/2 --set size=1075KiB").exits(0);
    for command in ["compare runs/1 runs/2", "history runs"] {
        sandbox.run(command).exits(0);
        let printed = sandbox.run(&format!("{command} --check")).exits(1).says("size=1075KiB");
        printed.says("main.move.time went from 1.00 ms to 1.05 ms");
    }
    sandbox.run("compare runs/2 runs/1 --check").exits(0).says("1.05× lower");
}

#[test]
fn last_nights_verdict_and_exact_figure_show_at_once_and_first() {
    let sandbox = Sandbox::bare();
    nights(&sandbox, 1, 0..3, |night, run| run.header["machine"]["host.cores"] = json!(1 + night.min(1)));
    nights(&sandbox, 2, 0..4, |night, run| {
        if night == 3 {
            run.case("bank-conflicts")["observed"] = json!("absent");
            run.case("bank-conflicts")["standing"] = json!("failed");
            run.case("pcie-gen-detection")["figures"]["trained_link"]["value"] = json!("Gen1 x4");
        }
        // This word follows a measured rate.
        run.case("pcie-gen-detection")["figures"]["upload_needs_at_least"]["value"] = json!(format!("Gen{night}"));
    });
    let news = &history(&sandbox)["news"];
    assert_eq!(each(news, "machine"), json!(["synthetic-02", "synthetic-01"]));
    assert_eq!(each(&news[0]["verdicts"], "observed"), json!([["reproduced", "absent"]]));
    assert_eq!(each(&news[0]["figures"], "figure"), json!(["trained_link"]));
    let printed = sandbox
        .run("history runs --check")
        .exits(1)
        .says("a change on synthetic-02, and synthetic-01 is missing")
        .says("absent!");
    printed.says("Cases fail on: synthetic-02.").says("No finished run last night on: synthetic-01.");
}

#[test]
#[needs(Cc, Nvrtc)]
fn a_brief_tells_an_edit_and_a_word_that_follows_a_timing() {
    let sandbox = Sandbox::with_card();
    let case = "title: A copy\nparams: { limit: 0.1 ms }\n\
                buffers: { here: { type: u8, len: 1 MiB, memory: pinned, fill: 1 }, there: { type: u8, len: 1 MiB } }\n\
                steps: [{ copy: here, to: there, as: upload }]\n\
                figures: { is_slow: main.upload.time > limit, is_strict: limit < 1 ms }\n\
                symptom: [main.upload.error == none]\nexpected: reproduced\n";
    for (night, (comment, arguments)) in [("", ""), ("# edited\n", "--set limit=1s"), ("", "")].iter().enumerate() {
        sandbox.write("cases/copy.yaml", format!("{case}{comment}"));
        sandbox.run(&format!("run --out runs/{night} {arguments}")).exits(0);
        for part in ["cases", "evidence"] {
            std::fs::remove_dir_all(sandbox.path(&format!("runs/{night}/{part}"))).unwrap();
        }
    }
    let news = &history(&sandbox)["news"];
    assert_eq!([0, 1].map(|item| each(&news[item]["figures"], "figure")), [json!(["is_strict"]), json!(["is_strict"])]);
    let printed = sandbox.run("history runs").says("copy itself changed: the case's text differs");
    printed.says("--set differs: none against limit=1s");
}

#[test]
#[needs(Nvrtc)]
fn compare_names_the_architectures_of_runs_with_no_gpu() {
    let sandbox = Sandbox::with_compiler();
    for arch in ["sm_75", "sm_90"] {
        sandbox.run(&format!("run arrays-in-local-memory --arch {arch} --out {arch}")).exits(0);
    }
    let facts = &sandbox.run("compare sm_75 sm_90 --format json").exits(0).json()["facts"];
    assert_eq!(facts, &json!([{ "fact": "built for", "values": ["sm_75", "sm_90"] }]));
    sandbox.run("compare sm_75 sm_75").says("No fact of the machines differs");
}

#[test]
fn a_word_that_comes_and_goes_in_briefs_that_do_not_tell_its_kind_is_news_once() {
    let (sandbox, template) = (Sandbox::bare(), SyntheticRun::template());
    for night in 0..5 {
        let mut run = template.on(1, night);
        run.case("pcie-gen-detection")["figures"]["upload_needs_at_least"]["value"] =
            json!(format!("Gen{}", night % 2));
        run.case("pcie-gen-detection")["makeup"] = Value::Null;
        run.write(&sandbox.path(&format!("runs/{night}")));
    }
    assert_eq!(each(&history(&sandbox)["news"], "started"), json!(["2025-01-02T02:00:00Z"]));
}

#[test]
fn a_night_without_a_gpu_is_one_line_of_its_own_machine() {
    let sandbox = Sandbox::bare();
    nights(&sandbox, 1, 0..3, |night, run| {
        if night == 1 {
            run.header["no_gpu"] = json!("the driver did not start");
            (run.header["profile"], run.header["device"], run.header["machine"]) =
                (Value::Null, Value::Null, json!({}));
            run.cases().iter_mut().for_each(|case| case["observed"] = json!("skipped"));
        }
    });
    let history = history(&sandbox);
    assert_eq!(each(&history["machines"], "runs"), json!([3]));
    assert_eq!(each(&history["news"], "gpu"), json!(["back", { "lost": "the driver did not start" }]));
    assert_eq!(
        [each(&history["news"], "verdicts"), each(&history["news"], "facts")],
        [json!([[], []]), json!([[], []])]
    );
    sandbox.run("history runs --check").exits(0);
    std::fs::remove_dir_all(sandbox.path("runs/1/2")).unwrap();
    sandbox
        .run("history runs --check")
        .exits(1)
        .says("synthetic-01 is missing")
        .says("no GPU: the driver did not start");
}

#[test]
fn any_tree_is_read_and_each_run_once() {
    let (sandbox, template) = (Sandbox::bare(), SyntheticRun::template());
    let write = |folder: &str, night, key: &str, value: Value| {
        let mut run = template.on(1, night);
        run.header[key] = value;
        run.write(&sandbox.path(&format!("runs/{folder}")));
    };
    write("out", 1, "device", json!(0));
    write("copy of/out", 1, "device", json!(0));
    write("out/earlier/1", 0, "device", json!(0));
    write("out/earlier/2", 0, "started", json!("2025-01-01T03:00:00Z"));
    write("out/device-1", 1, "device", json!(1));
    write("cases/other", 1, "profile", json!("synthetic-other"));
    write("cases/unlabelled", 1, "label", Value::Null);
    std::os::unix::fs::symlink("..", sandbox.path("runs/out/loop")).unwrap();
    std::os::unix::fs::symlink("nowhere", sandbox.path("runs/dangling")).unwrap();
    let history = history(&sandbox);
    let names = json!([
        "synthetic-card",
        "synthetic-01, synthetic-card, device 0",
        "synthetic-01, synthetic-card, device 1",
        "synthetic-01, synthetic-other",
    ]);
    assert_eq!((each(&history["machines"], "name"), each(&history["machines"], "runs")), (names, json!([1, 3, 1, 1])));
    assert_eq!((&history["news"], &history["passed_over"]), (&json!([]), &json!([])));
}

#[test]
fn nextests_run_for_each_case_makes_one_night() {
    let (sandbox, template) = (Sandbox::bare(), SyntheticRun::template());
    for (night, observed) in [(1, "reproduced"), (2, "absent")] {
        // They cross midnight.
        for (case, started) in
            [("bank-conflicts", format!("0{night}T23:59")), ("jit-cache", format!("0{}T00:01", night + 1))]
        {
            let mut run = template.on(1, night);
            (run.header["planned"], run.header["started"]) = (json!([case]), json!(format!("2025-01-{started}:00Z")));
            run.cases().retain(|one| one["name"] == case);
            run.case(case)["observed"] = json!(observed);
            run.write(&sandbox.path(&format!("runs/{night}/{case}")));
        }
    }
    let history = history(&sandbox);
    assert_eq!(each(&history["news"], "started"), json!(["2025-01-02T23:59:00Z"]));
    assert_eq!(each(&history["news"][0]["verdicts"], "case"), json!(["bank-conflicts", "jit-cache"]));
    assert_eq!(history["machines"][0]["cases"]["bank-conflicts"]["is_current"], true);
}

#[test]
fn a_damaged_or_unfinished_run_is_named_and_passed_over() {
    let sandbox = Sandbox::bare();
    nights(&sandbox, 1, 0..6, |night, run| match night {
        3 => run.header["started"] = json!("yesterday"),
        4 => run.header["format"] = json!(99),
        _ => {}
    });
    sandbox.write("runs/1/0/complete.json", "{\"seconds\": 1");
    std::fs::remove_file(sandbox.path("runs/1/1/complete.json")).unwrap();
    std::fs::remove_file(sandbox.path("runs/1/2/run.json")).unwrap();
    let printed = sandbox.run("history runs").exits(0).says("1 run of 1 machine").says("5 runs passed over");
    let printed = printed.says("runs/1/0/complete.json is cut short").says("runs/1/1 did not finish");
    printed.says("runs/1/2 is not a run").says("runs/1/3 started at `yesterday`").says("runs/1/4 has format 99");
    sandbox.run("history runs/1/1 --format html").exits(0).says("No run could be read");
    sandbox.run("history runs/1/1 --check").exits(3);
    sandbox.run("history nowhere").exits(2).says("there is no folder at nowhere");
    sandbox.write("empty/notes.txt", "").run("history empty").exits(2).says("there is no run under empty");
}

#[test]
fn a_newest_run_that_did_not_finish_fails_the_check_until_another_does() {
    let sandbox = Sandbox::bare();
    nights(&sandbox, 1, 0..3, |_, _| {});
    std::fs::remove_file(sandbox.path("runs/1/2/complete.json")).unwrap();
    sandbox.run("history runs --check").exits(1).says("no finished run since 2025-01-02");
    nights(&sandbox, 1, 3..4, |_, _| {});
    sandbox.run("history runs --check").exits(0);
}

#[test]
fn a_runs_words_stay_words_in_every_format() {
    let sandbox = Sandbox::bare();
    nights(&sandbox, 1, 0..2, |night, run| {
        run.header["label"] = json!("<script>|[a](b)\u{1b}[2J");
        run.header["machine"]["gpu.name"] = json!(format!("<script>{night}"));
    });
    for command in ["history runs", "compare runs/1/0 runs/1/1"] {
        sandbox.run(command).exits(0).says("<script>1").never_says("\u{1b}");
        sandbox.run(&format!("{command} --format html")).says("&lt;script&gt;1").never_says("<script");
        sandbox.run(&format!("{command} --format markdown")).says("\\<script>1").never_says("[a](b)");
    }
}

#[test]
fn compare_names_what_it_cannot_read() {
    let sandbox = Sandbox::bare();
    std::os::unix::fs::symlink(real_run(), sandbox.path("real")).unwrap();
    sandbox.run("compare real real --check").exits(0).says("No verdict changed, and no figure of");
    assert_eq!(sandbox.run("compare real real --format json").json()["figures"], json!([]));
    sandbox.run("compare real nowhere").exits(2).says("there is no run at nowhere");
    SyntheticRun::template().write(&sandbox.path("hollow"));
    sandbox
        .run("compare real hollow --check")
        .exits(3)
        .says("bank-conflicts.json is missing")
        .says("no figure in common");
}

/// The summaries of eleven runs of `cargo bench --bench gpu -- nights` on an H100. In the last, `double-literals` does
/// 5% more work.
#[test]
fn ten_real_nights_are_green_and_five_percent_more_work_is_red_at_once() {
    let (sandbox, recorded) = (Sandbox::bare(), tools::in_repository("tests/fixtures/nights"));
    std::fs::create_dir(sandbox.path("runs")).unwrap();
    for night in (1..=11).map(|night| format!("{night:02}")) {
        std::os::unix::fs::symlink(recorded.join(&night), sandbox.path("runs").join(&night)).unwrap();
        sandbox.run("history runs --check").exits((night == "11").into());
    }
    assert_eq!(each(&history(&sandbox)["machines"][0]["regressions"], "case"), json!(vec!["double-literals"; 4]));
}
