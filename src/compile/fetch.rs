//! `--fetch-nvrtc`: installs NVIDIA's wheels through pip into the user's cache.

use super::{Needs, cache};
use crate::value::order_versions;
use std::process::{Command, Stdio};

/// It covers sm_50 to sm_121, and runs on every CUDA 12 and 13 driver.
const USUAL: &str = "12.9";
/// By CUDA version, the wheels of NVRTC, the runtime, CCCL and the `crt` folder. The last three supply headers.
const PINS: [(&str, [&str; 4]); 2] =
    [("12.9", ["12.9.86", "12.9.79", "12.9.27", "12.9.86"]), ("13.0", ["13.0.88", "13.0.96", "13.0.85", "13.0.88"])];
const PIPS: [&[&str]; 5] =
    [&["python3", "-m", "pip"], &["python", "-m", "pip"], &["py", "-m", "pip"], &["pip3"], &["pip"]];

/// `None` for a card that is older than every wheel.
pub(super) fn version_for<'a>(needs: Needs<'a>) -> Option<&'a str> {
    match (needs.version, needs.architecture, needs.driver) {
        (Some("12"), ..) => Some(USUAL),
        (Some("13"), ..) | (None, Some(88 | 110), _) => Some("13.0"),
        (Some(named), ..) => Some(named),
        (None, Some(..50), _) => None,
        (None, _, Some(driver)) if needs.ptx && order_versions(driver, USUAL).is_lt() => Some(driver),
        (None, Some(122..), driver) => driver,
        _ => Some(USUAL),
    }
}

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
pub fn fetch(needs: Needs, announce: impl FnOnce(&str)) -> Result<(), String> {
    let Some(version) = version_for(needs) else { return Ok(()) };
    let folder = cache::folder().join("nvrtc");
    let target = folder.join(version);
    if target.exists() {
        return Ok(());
    }
    announce(version);
    let failed = |why: String| format!("cannot fetch NVRTC {version} into {}: {why}", folder.display());
    let pip = |words: &[&str]| {
        let mut command = Command::new(words[0]);
        command.args(&words[1..]).stdin(Stdio::null());
        command
    };
    let works = |words: &&[&str]| pip(words).arg("--version").output().is_ok_and(|output| output.status.success());
    let words = PIPS
        .into_iter()
        .find(works)
        .ok_or_else(|| failed("pip is not installed (on Debian, it is python3-pip)".into()))?;
    // Renamed when whole, so that an interrupted download is never taken for a compiler.
    let staging = std::fs::create_dir_all(&folder).and_then(|()| tempfile::tempdir_in(&folder));
    let staging = staging.map_err(|error| failed(error.to_string()))?;
    let mut install = pip(words);
    install.args([
        "install",
        "--quiet",
        "--no-deps",
        "--only-binary=:all:",
        "--no-compile",
        "--disable-pip-version-check",
    ]);
    let output = install.arg("--target").arg(staging.path().join(version)).args(requirements(version)).output();
    let output = output.map_err(|error| failed(error.to_string()))?;
    if !output.status.success() {
        return Err(failed(format!("pip says:\n{}", crate::protocol::Output::capture(&output.stderr[..]).tail())));
    }
    match std::fs::rename(staging.path().join(version), &target) {
        // Another run may have finished the same download first.
        Err(error) if !target.exists() => Err(failed(error.to_string())),
        _ => Ok(()),
    }
}
