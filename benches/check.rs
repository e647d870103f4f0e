//! What `check` costs: on input past each limit, and on many cases. `cargo bench --bench check`.
//! It needs NVRTC, and GNU time for the peak memory.

use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::Instant;

const MOST_SECONDS: f64 = 1.0;
const MOST_MEGABYTES: f64 = 200.0;
/// Ten times the cases may cost this many times as much.
const MOST_GROWTH: f64 = 13.0;
const VALID: &str = "title: t\nsteps: [sync: device]\nsymptom: [true]\nexpected: any\n";

struct Cost {
    seconds: f64,
    /// Of all its processes. Other work on the machine moves this far less than `seconds`.
    processor_seconds: f64,
    megabytes: f64,
    code: Option<i32>,
    errors: String,
}

/// `cache` is where compiled kernels are kept.
fn check(target: &Path, cache: &Path) -> Cost {
    let fetched = dirs::cache_dir().unwrap_or_default().join("gpu-repro/nvrtc/12.9");
    let mut time = Command::new("time");
    time.args(["-f", "%U %S %M", env!("CARGO_BIN_EXE_gpu-repro"), "check", "--require-compiler", "--arch=sm_75"])
        .arg(target);
    time.env("GPU_REPRO_CACHE", cache).envs(fetched.exists().then_some(("GPU_REPRO_NVRTC", &fetched)));
    let started = Instant::now();
    let output = time.output().expect("GNU time is installed");
    let (seconds, errors) = (started.elapsed().as_secs_f64(), String::from_utf8_lossy(&output.stderr).into_owned());
    let used: Vec<f64> = errors.lines().last().unwrap_or_default().split(' ').flat_map(str::parse).collect();
    let [user, system, kibibytes] = used[..] else { panic!("expected GNU time's figures last:\n{errors}") };
    let megabytes = kibibytes * 1024.0 / 1e6;
    Cost { seconds, processor_seconds: user + system, megabytes, code: output.status.code(), errors }
}

fn lines(key: &str, count: usize, line: impl Fn(usize) -> String) -> String {
    format!("{key}:\n") + &(0..count).map(|at| format!("  v{at}: {}\n", line(at))).collect::<String>()
}

/// Each value is made from the one before.
fn chain(key: &str, first: &str, next: &str) -> String {
    lines(key, 60, |at| match at {
        0 => first.into(),
        _ => next.replace("PREV", &format!("v{}", at - 1)).replace("OWN", &format!("v{at}")),
    })
}

/// The limit, what goes past it, and words of the refusal.
fn past_the_limits() -> Vec<(&'static str, String, &'static str)> {
    let nested = |open: &str, close: &str, depth| format!("{}1{}", open.repeat(depth), close.repeat(depth));
    let indexed = "{ repeat: 9999999, index: i, steps: [{ repeat: 9999999, index: j, steps: [sync: device] }] }";
    let sum = |terms| "1+".repeat(terms) + "1";
    vec![
        ("size of the case", "#".repeat(300 << 20), "limit of 1 MiB"),
        ("size of a file", "files: large.bin".into(), "limit of 32 MiB"),
        ("size of all files", "files: medium".into(), "32 MiB in all"),
        ("number of files", "files: many".into(), "at most 1000 files"),
        ("values", format!("tags: [{}]", "a,".repeat(500_000)), "over 100000 values"),
        ("nesting, in brackets", format!("tags: {}", nested("[", "]", 90_000)), "64 deep"),
        ("nesting, in blocks", format!("tags:\n  {}x", "- ".repeat(500_000)), "64 deep"),
        ("aliases", chain("x-wide", "&v0 1", "&OWN [*PREV, *PREV]"), "aliases written out"),
        ("depth of an expression", format!("samples: {}", nested("(", ")", 8_000)), "100 deep"),
        ("length of an expression", format!("samples: {}", sum(50_000)), "at most 16384 bytes"),
        ("text from params", chain("params", "ab", "$PREV$PREV"), "at most 65536 bytes"),
        ("figures written out", chain("figures", "1", "PREV + PREV"), "5000 parts"),
        ("steps written out", format!("setup: {indexed}"), "20000 steps"),
        ("variants", lines("variants", 40_000, |_| "{}".into()), "at most 64 variants"),
        ("params", lines("params", 40_000, |_| "1".into()), "at most 500 params"),
        ("buffers", lines("buffers", 12_000, |_| "{ type: u8, len: 1 }".into()), "at most 1000 buffers"),
        ("figures", lines("figures", 40_000, |_| "1".into()), "at most 200 figures"),
        (
            "variants times params",
            lines("variants", 64, |_| "{}".into()) + &lines("params", 500, |_| sum(90)),
            "too large",
        ),
    ]
}

fn write_files(folder: &Path) -> std::io::Result<()> {
    let sized = |path: &str, bytes| std::fs::File::create(folder.join(path))?.set_len(bytes);
    sized("large.bin", 4 << 30)?;
    for (name, count, bytes) in [("medium", 100, 31 << 20), ("many", 5_000, 1)] {
        std::fs::create_dir(folder.join(name))?;
        (0..count).try_for_each(|at| sized(&format!("{name}/{at}.bin"), bytes))?;
    }
    Ok(())
}

fn refuses_quickly(folder: &Path) -> std::io::Result<bool> {
    write_files(folder)?;
    let mut is_met = true;
    for (limit, text, words) in past_the_limits() {
        let case = folder.join("case.yaml");
        std::fs::write(&case, format!("{VALID}{text}"))?;
        let Cost { seconds, megabytes, code, errors, .. } = check(&case, &folder.join("cache"));
        assert!(code == Some(2) && errors.contains(words), "{limit}: expected `{words}`:\n{errors:.2000}");
        let is_within = seconds <= MOST_SECONDS && megabytes <= MOST_MEGABYTES;
        println!("{limit:26} {seconds:5.2} s {megabytes:4.0} MB{}", if is_within { "" } else { "  MISSED" });
        is_met &= is_within;
    }
    Ok(is_met)
}

/// Processor seconds with nothing compiled yet, and with all of it cached. No two cases share their code.
fn cost_of_cases(folder: &Path, count: usize) -> std::io::Result<[f64; 2]> {
    let folder = folder.join(count.to_string());
    std::fs::create_dir(&folder)?;
    std::fs::write(folder.join("k.cu"), "__global__ void k(float* out) { out[threadIdx.x] = VALUE; }")?;
    for at in 0..count {
        let kernel = format!("kernel: k.cu\nflags: -DVALUE={at}\nbuffers: {{ out: {{ type: f32, len: 1 }} }}\n");
        std::fs::write(
            folder.join(format!("{at}.yaml")),
            kernel + &VALID.replace("sync: device", "{ launch: k, args: [out] }"),
        )?;
    }
    let seconds = |cost: Cost| if cost.code == Some(0) { cost.processor_seconds } else { panic!("{}", cost.errors) };
    Ok([(); 2].map(|()| seconds(check(&folder, &folder.join("cache")))))
}

fn main() -> std::io::Result<ExitCode> {
    // `cargo test --all-targets` starts benchmarks too, without this flag.
    if !std::env::args().any(|argument| argument == "--bench") {
        return Ok(ExitCode::SUCCESS);
    }
    let folder = tempfile::tempdir()?;
    let mut is_met = refuses_quickly(folder.path())?;
    let (few, many) = (cost_of_cases(folder.path(), 30)?, cost_of_cases(folder.path(), 300)?);
    for (cache, (few, many)) in ["empty", "full"].into_iter().zip(few.into_iter().zip(many)) {
        println!(
            "{cache:5} cache: 30 cases {few:.2} s, 300 cases {many:.2} s of processor time, {:.1} times as much",
            many / few
        );
        is_met &= many / few <= MOST_GROWTH;
    }
    Ok(if is_met { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
