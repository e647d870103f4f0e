//! Each built-in case as a trial.

fn main() -> std::process::ExitCode {
    gpu_repro::Suite::new("cases").snapshots("snapshots").run()
}
