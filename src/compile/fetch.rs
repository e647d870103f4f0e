//! `--fetch-nvrtc`: installs NVIDIA's wheels through pip into the user's cache.

use super::cache;
use super::find::{Compilers, Needs};
use crate::model::protocol::Request;
use crate::process::supervisor::{self, Scratch, Temporary};
use std::time::Duration;

/// For 100 MB over a slow line.
const TIME_LIMIT: Duration = Duration::from_secs(3600);
/// By CUDA version, the wheels of NVRTC, the runtime, CCCL and the `crt` folder. The last three supply headers.
const PINS: [(&str, [&str; 4]); 2] =
    [("12.9", ["12.9.86", "12.9.79", "12.9.27", "12.9.86"]), ("13.0", ["13.0.88", "13.0.96", "13.0.85", "13.0.88"])];
const PIP_COMMANDS: [&[&str]; 5] =
    [&["python3", "-m", "pip"], &["python", "-m", "pip"], &["py", "-m", "pip"], &["pip3"], &["pip"]];
const INSTALL: &[&str] = &[
    "install",
    "--quiet",
    "--no-input",
    "--no-deps",
    "--only-binary=:all:",
    "--no-compile",
    "--disable-pip-version-check",
];
const PIP_HINT: &str = if cfg!(windows) { "it comes with Python" } else { "on Debian, it is python3-pip" };

fn requirements(version: &str) -> Vec<String> {
    let suffix = match version.split('.').next() {
        Some(major @ ("11" | "12")) => format!("-cu{major}"),
        _ => String::new(),
    };
    // `mma.h` needs `crt`, which has a wheel of its own only since CUDA 13.
    let crt = if suffix.is_empty() { "crt" } else { "nvcc" };
    let parts = ["nvrtc", "runtime", "cccl", crt].map(|part| format!("nvidia-cuda-{part}{suffix}"));
    match PINS.iter().find(|(pinned, _)| *pinned == version) {
        Some((_, pins)) => parts.iter().zip(pins).map(|(part, pin)| format!("{part}=={pin}")).collect(),
        None => parts[..2].iter().map(|part| format!("{part}=={version}.*")).collect(),
    }
}

/// Installs a compiler that meets these needs, if there is one. `announce` gets its version first.
pub fn fetch(scratch: &Scratch, needs: Needs, announce: impl FnOnce(&str)) -> Result<(), String> {
    let Some(version) = needs.version_to_fetch() else { return Ok(()) };
    let folder = cache::folder().join("nvrtc");
    let target = folder.join(version);
    let is_installed = || Compilers::has_usable_below(scratch, &target);
    if is_installed() {
        return Ok(());
    }
    announce(version);
    let failed = |why: String| format!("cannot fetch NVRTC {version} into {}: {why}", folder.display());
    let words = PIP_COMMANDS.into_iter().find(|words| run(scratch, &[words, &["--version"]]).is_ok());
    let words = words.ok_or_else(|| failed(format!("pip is not installed ({PIP_HINT})")))?;
    // Renamed when complete, so that an interrupted download is never taken for a compiler.
    let staging = std::fs::create_dir_all(&folder).and_then(|()| Temporary::folder(&folder, ".tmp"));
    let staging = staging.map_err(|error| failed(error.to_string()))?;
    let (fresh, requirements) = (staging.path().join(version), requirements(version));
    let requirements: Vec<&str> = requirements.iter().map(String::as_str).collect();
    run(scratch, &[words, INSTALL, &["--target", &fresh.to_string_lossy()], &requirements])
        .map_err(|why| failed(format!("pip says:\n{why}")))?;
    // Another run may finish the same download at any moment.
    if target.exists() && !is_installed() {
        _ = supervisor::rename(&target, &staging.path().join("damaged"));
    }
    supervisor::rename(&fresh, &target)
        .or_else(|error| if is_installed() { Ok(()) } else { Err(failed(error.to_string())) })
}

/// In a worker, so that pip and its temporary files do not outlive this command.
fn run(scratch: &Scratch, parts: &[&[&str]]) -> Result<(), String> {
    let words = parts.concat().into_iter().map(String::from).collect();
    let request = Request::Program { words, tmp_dir: scratch.path().into() };
    supervisor::ask(scratch, &request, TIME_LIMIT).map_err(|why| why.to_string())
}
