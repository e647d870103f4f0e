//! The programs of `tests/programs/diagnose`, and what must be said of each, on a card or from its recorded trace.

use serde_json::Value;

pub struct Problem {
    /// Of its trace. Its twin's is `NAME-mended`.
    pub name: &'static str,
    /// For `env`, in the folder of the built programs.
    pub command: &'static str,
    /// By default the same with the argument `mended`.
    mended: Option<&'static str>,
    /// Of the first finding, with a part of its `where`.
    pub case: &'static str,
    place: &'static str,
}

const fn problem(name: &'static str, command: &'static str, case: &'static str, place: &'static str) -> Problem {
    Problem { name, command, mended: None, case, place }
}

#[rustfmt::skip]
pub const PROBLEMS: &[Problem] = &[
    problem("debug", "./debug blur", "debug-vs-release", "box_blur").mended_as("./kernels blur"),
    problem("spills", "./kernels spills", "local-memory-spills", "mix<1024>"),
    problem("local-array", "./kernels local-array", "arrays-in-local-memory", "rotate<true>"),
    problem("one-thread", "./kernels one-thread", "serial-sha256", "digest"),
    problem("few-blocks", "./kernels few-blocks", "too-few-blocks", "scale"),
    problem("tiny-blocks", "./kernels tiny-blocks", "tiny-blocks", "scale"),
    problem("host-table", "./kernels host-table", "slow-random-reads", "look_up"),
    problem("pageable", "./host pageable", "pageable-vs-pinned", "64 MiB from pageable"),
    problem("small-copies", "./host small-copies", "small-copies", "256 B"),
    problem("parameters", "./host parameters", "small-copies", "1 KiB"),
    problem("start-up", "./host start-up", "startup-overhead", "program"),
    problem("launches", "./host launches", "launch-overhead", "tick"),
    problem("allocations", "./host allocations", "pool-release", "cudaMalloc, the last of 16 MiB"),
    problem("pool", "./host pool", "pool-release", "cudaMallocAsync"),
    problem("bandwidth", "./host bandwidth", "headless-timer-zeros", "a copy of 32 MiB"),
    problem("blocking", "CUDA_LAUNCH_BLOCKING=1 ./host batches", "launch-blocking", "host").mended_as("./host batches"),
    problem("connections", "CUDA_DEVICE_MAX_CONNECTIONS=1 ./host streams", "inherited-variables", "host").mended_as("./host streams"),
    problem("eager", "CUDA_MODULE_LOADING=EAGER ./host batches", "inherited-variables", "host").mended_as("CUDA_MODULE_LOADING=LAZY ./host batches"),
    problem("jit", "CUDA_CACHE_DISABLE=1 ./jit", "jit-cache", "jit").mended_as("CUDA_CACHE_PATH=cache ./jit"),
    problem("forced-jit", "CUDA_FORCE_PTX_JIT=1 CUDA_CACHE_PATH=forced ./both", "jit-cache", "both").mended_as("./both"),
    problem("fault", "./errors fault", "sticky-error", "gather<<<1, 32>>>"),
    problem("fault-in-thread", "./errors fault-in-thread", "sticky-error", "gather<<<1, 32>>>"),
    problem("assert", "./errors assert", "sticky-error", "checked<<<1, 1>>>"),
    problem("empty-grid", "./errors empty-grid", "empty-grid", "gather<<<0, 32>>>"),
    problem("large-block", "./errors large-block", "too-many-resources", "gather<<<1, 2048>>>"),
    problem("many-registers", "./errors many-registers", "too-many-resources", "greedy<<<1, 1024>>>"),
    problem("large-shared", "./errors large-shared", "shared-memory-opt-in", "tiled<<<1, 32, 57344>>>"),
    problem("cooperative", "./errors cooperative", "cooperative-too-large", "gather<<<1048576, 32>>>"),
    problem("registered", "./errors registered", "registered-twice", "cudaHostRegister"),
    problem("early-timer", "./errors early-timer", "elapsed-not-ready", "cudaEventElapsedTime"),
    problem("captured-wait", "./errors captured-wait", "sync-in-capture", "cudaStreamSynchronize"),
    problem("foreign", "./foreign", "wrong-architecture", "cudaLaunchKernel").mended_as("./both"),
    problem("future", "python3 future.py", "ptx-newer-than-driver", "cuModuleLoadData"),
    problem("hidden", "CUDA_VISIBLE_DEVICES=99 ./both", "card-hidden-by-variable", "cuInit").mended_as("./both"),
];

/// Names and commands of programs that get no finding.
pub const HEALTHY: &[(&str, &str)] = &[
    ("stencil", "./healthy stencil"),
    ("pipeline", "./healthy pipeline"),
    ("ensemble", "./healthy ensemble"),
    ("train", "python3 train.py"),
    ("spectra", "python3 spectra.py"),
];

/// Each way in which `endings` ends, the ending in JSON, and the launches that its trace must have.
pub const ENDINGS: &[(&str, &str, u64)] = &[
    ("crash", r#"{"signal":11}"#, 20),
    ("abort", r#"{"signal":6}"#, 20),
    ("kill", r#"{"signal":9}"#, 20),
    ("interrupt", r#"{"signal":2}"#, 21),
    ("quick-exit", r#"{"exit_code":7}"#, 20),
    ("reset", r#"{"exit_code":0}"#, 20),
    ("fork", r#"{"exit_code":0}"#, 20),
    ("child", r#"{"exit_code":0}"#, 40),
];

pub fn cases(report: &Value) -> Vec<&str> {
    report["findings"].as_array().unwrap().iter().map(|finding| finding["case"].as_str().unwrap()).collect()
}

impl Problem {
    const fn mended_as(self, command: &'static str) -> Self {
        Self { mended: Some(command), ..self }
    }

    pub fn mended_command(&self) -> String {
        self.mended.map_or(format!("{} mended", self.command), Into::into)
    }
}

/// Takes what gives the JSON report for a trace's name and its command. All that is wrong is reported at once.
pub fn assert_diagnoses(report_of: impl Fn(&str, &str) -> Value) {
    let mut wrong = Vec::new();
    let mut expect = |holds: bool, name: &str, report: &Value| {
        let parts = ["ending", "notices", "errors", "findings"].map(|part| report[part].to_string());
        wrong.extend((!holds).then(|| format!("{name}: {}", parts.join(" "))));
    };
    for problem in PROBLEMS {
        let (report, twin) = (report_of(problem.name, problem.command), format!("{}-mended", problem.name));
        let first = &report["findings"][0];
        expect(
            first["case"] == problem.case && first["where"].as_str().unwrap().contains(problem.place),
            problem.name,
            &report,
        );
        let report = report_of(&twin, &problem.mended_command());
        expect(cases(&report).is_empty() && report["errors"][0].is_null() && report["processes"] == 1, &twin, &report);
    }
    for (name, command) in HEALTHY {
        let report = report_of(name, command);
        let has_run = report["ending"]["exit_code"] == 0 && report["kernels"][0].is_object();
        expect(has_run && cases(&report).is_empty() && report["errors"][0].is_null(), name, &report);
    }
    for (name, ending, launches) in ENDINGS {
        let report = report_of(name, &format!("./endings {name}"));
        let ending: Value = ending.parse().unwrap();
        expect(report["ending"] == ending && report["kernels"][0]["launches"] == *launches, name, &report);
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}
