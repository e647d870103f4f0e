//! The release's cases, checked and run today.
//! `src/store/record/tests/release.rs` holds the snapshots of real cards, whose verdicts no stand-in driver gives.

use super::json::assert_same_fields;
use super::{files_under, in_release, read_json, with_copy_of};
use crate::support::Sandbox;
use serde_json::json;

#[test]
#[needs(Nvrtc)]
fn each_still_passes_check() {
    let sandbox = with_copy_of(Sandbox::with_compiler(), &["cases", "kernels", "examples", "tests"]);
    // Marks the project's root, inside which a case's files must lie.
    sandbox.write("Cargo.toml", "");
    for (folder, count) in [("cases", 30), ("examples", 3), ("tests/gpu", 18)] {
        let checked = sandbox.run(&format!("check {folder} --require-compiler")).exits(0);
        checked.says(&format!("{count} cases checked"));
    }
}

/// Runs the stand-in's cases into `today`, as `tests/fixtures/record-release.sh` did for the run of this name.
fn run_again(name: &str, options: &str) -> Sandbox {
    let sandbox = with_copy_of(Sandbox::with_card(), &["stand-in/."]);
    sandbox.run(&format!("run --allow-run --label stand-in --out today {options}")).exits(3);
    let (released, today) = (in_release("stand-in/runs").join(name), sandbox.path("today"));
    let files = files_under(&released);
    assert_eq!(files.len(), 12);
    for file in files {
        let mut old = read_json(&released.join(&file));
        // Which facts of the host are known depends on the host.
        if let Some(facts) = old.get_mut("machine").and_then(|machine| machine.as_object_mut()) {
            facts.retain(|fact, _| !fact.starts_with("host."));
        }
        assert_same_fields(&file, &old, &read_json(&today.join(&file)));
    }
    let compared = sandbox.run(&format!("compare runs/{name} today --format json")).exits(0).json();
    assert_eq!([&compared["verdicts"], &compared["caveats"]], [&json!([]); 2], "{compared:#}");
    sandbox
}

#[test]
#[needs(Cc, Nvrtc)]
fn a_run_today_has_every_released_field_and_matches_the_released_snapshots() {
    let run = run_again("2-plain", "--snapshots snapshots").run("show today --format json").exits(0).json();
    let states = run["cases"].as_array().unwrap().iter().map(|case| case["snapshot"].as_str().unwrap());
    assert_eq!(Vec::from_iter(states), ["matches", "none", "matches", "none", "none"]);
}

#[test]
#[needs(Cc, Nvrtc)]
fn the_released_forms_of_set_mean_the_same_and_are_stored_the_same() {
    let sandbox =
        run_again("3-set", "--set copy.number=3 --set 'size=2 KiB' --set copy.expected=absent --set rounds=2");
    let [released, today] =
        ["runs/3-set", "today"].map(|run| read_json(&sandbox.path(&format!("{run}/cases/copy.json"))));
    for field in ["overrides", "expected", "observed", "rounds", "figures"] {
        super::json::assert_same_values(field, &released[field], &today[field]);
    }
}
