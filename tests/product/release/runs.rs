//! The release's runs, read today: two of real cards, and three of the stand-in driver or of no GPU.

use super::json::assert_same_values;
use super::{in_release, read_json, with_copy_of};
use crate::support::Sandbox;
use serde_json::Value;

const H100: &str = "snapshots/runs/nvidia-h100-80gb-hbm3";
const H200: &str = "snapshots/runs/nvidia-h200";
const NO_GPU: &str = "stand-in/runs/1-no-gpu";
const PLAIN: &str = "stand-in/runs/2-plain";
const WITH_SET: &str = "stand-in/runs/3-set";

fn with_runs() -> Sandbox {
    with_copy_of(Sandbox::bare(), &["snapshots", "stand-in"])
}

/// Gives what the released binary printed.
#[track_caller]
fn assert_prints_as_released(sandbox: &Sandbox, command: &str, file: &str) -> Value {
    let released = read_json(&in_release(&format!("printed/{file}.json")));
    assert_same_values(command, &released, &sandbox.run(&format!("{command} --format json")).exits(0).json());
    released
}

/// That field of each item, of which there must be some.
fn each<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    let texts: Vec<_> = list.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap()).collect();
    assert!(!texts.is_empty());
    texts
}

#[track_caller]
fn assert_each_format_names(sandbox: &Sandbox, command: &str, formats: &[&str], names: &[&str]) {
    for format in formats {
        let printed = sandbox.run(&format!("{command} --format {format}")).exits(0);
        let text = printed.stdout.replace('\\', "");
        assert!(printed.stderr.is_empty(), "{printed}");
        names.iter().for_each(|name| assert!(text.contains(name), "expected `{name}` from {printed}"));
    }
}

#[test]
fn each_is_shown_in_every_format() {
    let sandbox = with_runs();
    for run in [H100, H200, NO_GPU, PLAIN, WITH_SET] {
        let (command, name) = (format!("show {run}"), run.rsplit('/').next().unwrap());
        let released = assert_prints_as_released(&sandbox, &command, &format!("show-{name}"));
        let cases = each(&released["cases"], "name");
        assert_each_format_names(&sandbox, &command, &["text", "markdown", "html", "junit"], &cases);
        let annotations = sandbox.run(&format!("{command} --format github")).exits(0).stdout;
        let errors = each(&released["cases"], "observed").iter().filter(|observed| **observed == "error").count();
        assert_eq!(annotations.matches("::error ").count(), errors, "{annotations}");
    }
    sandbox.run(&format!("show {WITH_SET}")).says("gpu-repro run error --set rounds=2");
}

/// The release took noise from constants. These runs have too few processes to measure it, so each figure that the
/// release found beyond noise is now either that or undecided, with the same values.
#[test]
fn they_compare_as_they_did_but_for_noise() {
    let sandbox = with_runs();
    for (runs, file) in [([H100, H200], "compare-cards"), ([PLAIN, WITH_SET], "compare-stand-in")] {
        let command = format!("compare {}", runs.join(" "));
        let released = read_json(&in_release(&format!("printed/{file}.json")));
        let mut today = sandbox.run(&format!("{command} --format json")).exits(0).json();
        let listed = ["figures", "undecided"].map(|list| today[list].as_array().unwrap().clone()).concat();
        let is_figure = |one: &&Value| !one["figure"].as_str().unwrap().contains('.');
        let count = |listed: usize, all: &Value| listed + all["figures_within_noise"].as_u64().unwrap() as usize;
        let differed = released["figures"].as_array().unwrap();
        assert_eq!(count(listed.iter().filter(is_figure).count(), &today), count(differed.len(), &released));
        let todays = |old: &Value| {
            let found = listed.iter().find(|new| new["case"] == old["case"] && new["figure"] == old["figure"]);
            let mut new = found.unwrap_or_else(|| panic!("{old} is not listed")).clone();
            *new.get_mut("noise").unwrap() = old["noise"].clone();
            new
        };
        today["figures"] = differed.iter().map(todays).collect();
        today["figures_within_noise"] = released["figures_within_noise"].clone();
        assert_same_values(&command, &released, &today);
        let figures = each(&released["figures"], "figure");
        assert_each_format_names(&sandbox, &command, &["text", "markdown", "html"], &figures);
    }
}

#[test]
fn they_give_the_same_history() {
    let sandbox = with_runs();
    for (folder, file) in [("snapshots/runs", "history-cards"), ("stand-in/runs", "history-stand-in")] {
        let command = format!("history {folder}");
        let released = assert_prints_as_released(&sandbox, &command, file);
        let machines = each(&released["machines"], "name");
        assert_each_format_names(&sandbox, &command, &["text", "markdown", "html"], &machines);
    }
}

/// A bundle's run is read and written again, so this also holds the fields that only a real card's run has.
#[test]
fn each_case_is_bundled_with_every_stored_field() {
    let sandbox = with_runs();
    for run in [H100, WITH_SET] {
        for case in read_json(&sandbox.path(run).join("run.json"))["planned"].as_array().unwrap() {
            let case = case.as_str().unwrap();
            sandbox.run(&format!("bundle {case} {run} --out b.zip")).exits(0);
            let mut zip = zip::ZipArchive::new(std::fs::File::open(sandbox.path("b.zip")).unwrap()).unwrap();
            for file in ["cases", "evidence"].map(|part| format!("{part}/{case}.json")) {
                let bundled = serde_json::from_reader(zip.by_name(&format!("{case}/runs/1/{file}")).unwrap()).unwrap();
                assert_same_values(&file, &read_json(&sandbox.path(run).join(&file)), &bundled);
            }
            let has_jobs = read_json(&sandbox.path(&format!("{run}/evidence/{case}.json")))["jobs"][0].is_object();
            let has_program = zip.by_name(&format!("{case}/repro/repro.cu")).is_ok();
            assert!(has_program || !has_jobs || run != H100, "{case} is bundled with no repro.cu");
        }
    }
}
