//! Another crate runs its own cases through `Suite`, and keeps its own snapshots.

use crate::runner::Need;
use crate::support::{Printed, Sandbox, tools};
use std::path::{Path, PathBuf};
use std::process::Command;

const FILES: [&str; 4] = ["Cargo.toml", "tests/gpu.rs", "cases/clear-fails.yaml", "kernels/clear.cu"];

/// Copies the crate into the sandbox, and gives its test's executable.
fn build(sandbox: &Sandbox) -> PathBuf {
    Need::Cargo.assert_declared();
    let read = |path: &str| std::fs::read_to_string(tools::in_repository(path)).unwrap();
    for file in FILES {
        let text = read(&format!("tests/fixtures/downstream/{file}"));
        sandbox.write(file, text.replace("\"../../..\"", &format!("{:?}", env!("CARGO_MANIFEST_DIR"))));
    }
    // With our versions, folder and profile, most dependencies are built already.
    sandbox.write("Cargo.lock", read("Cargo.lock"));
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .args(["test", "--offline", "--no-run", "--message-format=json", "--manifest-path"])
        .arg(sandbox.path("Cargo.toml"));
    cargo.arg("--target-dir").arg(Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap());
    let built = Printed::of("(cargo test)", cargo.env("CARGO_PROFILE_DEV_DEBUG", "false").output().unwrap()).exits(0);
    let messages = built.stdout.lines().filter_map(|line| serde_json::from_str::<serde_json::Value>(line).ok());
    messages.filter_map(|message| message["executable"].as_str().map(PathBuf::from)).next_back().unwrap()
}

fn test(sandbox: &Sandbox, executable: &Path) -> Printed {
    let output = sandbox.other_command(&executable.to_string_lossy()).env("GPU_REPRO_OUT", "run").output().unwrap();
    Printed::of("(the crate's test)", output)
}

#[test]
#[needs(Cc, Nvrtc, Cargo)]
fn a_crate_runs_its_own_cases_and_keeps_its_own_snapshots() {
    let (sandbox, driver) = (Sandbox::with_compiler(), tools::libcuda(&[]));
    let executable = build(&sandbox);
    test(&sandbox, &executable).exits(0).says("0 passed; 0 failed; 1 ignored").says("no GPU");
    assert!(!sandbox.path("snapshots").exists());

    let sandbox = sandbox.driver(&driver);
    test(&sandbox, &executable).exits(0).says("clear-fails ... ok").says("1 passed").never_says("debug-vs-release");
    let pattern = sandbox.path("snapshots/*/clear-fails.snap");
    let snapshot = glob::glob(&pattern.to_string_lossy()).unwrap().next().unwrap().unwrap();
    let kept = std::fs::read_to_string(&snapshot).unwrap();
    assert!(kept.contains("observed: absent"), "{kept}");

    let case = sandbox.read("cases/clear-fails.yaml");
    sandbox.write("cases/clear-fails.yaml", case.replace("!= none", "== cudaErrorIllegalAddress"));
    test(&sandbox, &executable).exits(1).says("snapshot: differs");
    assert_eq!(std::fs::read_to_string(&snapshot).unwrap(), kept);
}
