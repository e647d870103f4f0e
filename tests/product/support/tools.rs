//! The outside tools that tests need, and the libraries that they build with them.

use super::Printed;
use sha2::{Digest, Sha256};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

pub fn in_repository(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

/// Says why the test is skipped, or fails it under CI.
#[track_caller]
pub fn missing<T>(what: &str) -> Option<T> {
    assert!(std::env::var_os("CI").is_none_or(|value| value.is_empty()), "CI needs {what}");
    skip(what);
    None
}

/// For a right that no installation can give, so that CI may lack it too.
pub fn skip(what: &str) {
    // `eprintln!` would be captured, and a skip would pass in silence.
    _ = writeln!(std::io::stderr(), "skipped {}: it needs {what}", std::thread::current().name().unwrap_or("a test"));
}

pub fn cargo(arguments: &str) -> Printed {
    let mut command = Command::new(env!("CARGO"));
    Printed::of(arguments, command.args(arguments.split(' ')).current_dir(in_repository("")).output().unwrap())
}

/// Builds one of this package's test targets, and gives its path.
pub fn test_executable(target: &str) -> String {
    let built = cargo(&format!("test --offline --no-run --message-format json --test {target}")).exits(0).stdout;
    let mut messages = built.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
    messages.find(|message| message["target"]["name"] == target).unwrap()["executable"].as_str().unwrap().into()
}

/// The folder of the pinned wheels, in the user's cache. Another version would move what tests compare.
pub fn nvrtc() -> Option<PathBuf> {
    let chosen = std::env::var_os("GPU_REPRO_CACHE").filter(|path| !path.is_empty()).map(PathBuf::from);
    let cache = chosen.or_else(|| Some(dirs::cache_dir()?.join("gpu-repro")));
    let folder = cache.and_then(|cache| cache.join("nvrtc/12.9").canonicalize().ok());
    folder.or_else(|| missing("NVRTC 12.9, which `gpu-repro check --fetch-nvrtc --arch sm_50` installs"))
}

pub fn libcuda(flags: &[&str]) -> Option<PathBuf> {
    shared_library("libcuda", flags)
}

/// Builds `tests/fixtures/NAME/*.c`, once for each content and set of flags.
pub fn shared_library(name: &str, flags: &[&str]) -> Option<PathBuf> {
    let folder = std::fs::read_dir(in_repository("tests/fixtures").join(name)).unwrap();
    let mut files: Vec<PathBuf> = folder.map(|entry| entry.unwrap().path()).collect();
    files.sort();
    let mut hasher = Sha256::new_with_prefix(flags.join(" "));
    files.iter().for_each(|file| hasher.update(std::fs::read(file).unwrap()));
    let library =
        Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}-{}.so", hex::encode(&hasher.finalize()[..8])));

    // A file, since nextest gives each test a process of its own.
    let lock = std::fs::File::create(library.with_extension("lock")).unwrap();
    lock.lock().unwrap();
    if !library.exists() {
        let (mut cc, unfinished) = (Command::new("cc"), library.with_extension("part"));
        cc.args(["-shared", "-fPIC", "-Wl,-Bsymbolic", "-o"]).arg(&unfinished).args(flags);
        cc.args(files.iter().filter(|file| file.extension().is_some_and(|ending| ending == "c")));
        let Ok(output) = cc.output() else { return missing("a C compiler, as `cc`") };
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        std::fs::rename(unfinished, &library).unwrap();
    }
    Some(library)
}
