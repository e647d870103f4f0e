//! Which NVRTC the tests use. The product is asked, so its search is not repeated here.

use super::{Printed, Sandbox};
use crate::runner::Need;
use std::path::PathBuf;
use std::process::Command;
use std::sync::OnceLock;

const CASE: &str = "\
title: Compiles
kernel: kernel.cu
steps: [{ launch: work }]
symptom: [main.error == none]
expected: any
";

pub struct Nvrtc {
    pub library: PathBuf,
    /// Such as `12.9`.
    pub version: String,
}

/// The one that `gpu-repro` chooses in the user's environment, with no card.
#[track_caller]
pub fn found() -> &'static Nvrtc {
    Need::Nvrtc.assert_declared();
    find().unwrap()
}

/// The folder of the wheels that `--fetch-nvrtc` installs.
#[track_caller]
pub fn pinned() -> PathBuf {
    Need::PinnedNvrtc.assert_declared();
    find_pinned().unwrap()
}

pub fn find_pinned() -> Option<PathBuf> {
    fetched_folder()?.join("12.9").canonicalize().ok()
}

fn fetched_folder() -> Option<PathBuf> {
    let chosen = std::env::var_os("GPU_REPRO_CACHE").filter(|path| !path.is_empty()).map(PathBuf::from);
    chosen.or_else(|| Some(dirs::cache_dir()?.join("gpu-repro")))?.join("nvrtc").canonicalize().ok()
}

pub fn find() -> Option<&'static Nvrtc> {
    static FOUND: OnceLock<Option<Nvrtc>> = OnceLock::new();
    FOUND.get_or_init(ask_the_product).as_ref()
}

/// The product prints no library's path, so glibc's loader is told to log what a compilation loads.
fn ask_the_product() -> Option<Nvrtc> {
    let sandbox = Sandbox::bare();
    sandbox.write("kernel.cu", "__global__ void work() {}").write("case.yaml", CASE);
    std::fs::create_dir(sandbox.path("cache")).unwrap();
    if let Some(fetched) = fetched_folder() {
        std::os::unix::fs::symlink(fetched, sandbox.path("cache/nvrtc")).unwrap();
    }
    // This also caches each library's version, so that `check` loads only the one that it compiles with.
    let machine = as_the_user(&sandbox, "machine --format json").output().unwrap();
    let version = Printed::of("machine", machine).exits(0).json()["compiler.version"].as_str()?.into();

    let mut check = as_the_user(&sandbox, "check case.yaml --require-compiler");
    check.env("LD_DEBUG", "libs").env("LD_DEBUG_OUTPUT", sandbox.path("loader"));
    Printed::of("check", check.output().unwrap()).exits(0);
    let logs = sandbox.path("").read_dir().unwrap().flatten().flat_map(|entry| std::fs::read_to_string(entry.path()));
    let log: String = logs.collect();
    let loaded = regex::Regex::new(r"calling init: (.*/libnvrtc\.so[.\d]*)\n").unwrap().captures(&log);
    Some(Nvrtc { library: loaded.expect("the loader logged no NVRTC")[1].into(), version })
}

/// With the user's variables, but no driver, the sandbox's cache, and no option but `GPU_REPRO_NVRTC`.
fn as_the_user(sandbox: &Sandbox, arguments: &str) -> Command {
    let mut command = sandbox.command(arguments);
    command.envs(std::env::vars_os().filter(|(name, _)| !name.to_string_lossy().starts_with("GPU_REPRO_")));
    if let Some(Ok(path)) = std::env::var_os("GPU_REPRO_NVRTC").map(std::path::absolute) {
        command.env("GPU_REPRO_NVRTC", path);
    }
    let mut libraries = sandbox.path("../lib:").into_os_string();
    libraries.push(std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default());
    command.env("LD_LIBRARY_PATH", libraries).env("GPU_REPRO_CACHE", sandbox.path("cache"));
    command
}

/// NVRTC's wheel alone has none of them.
pub fn has_headers() -> bool {
    static HAS_HEADERS: OnceLock<bool> = OnceLock::new();
    let source = "#if !__has_include(<cuda_fp16.h>) || !__has_include(<cuda/std/limits>) || !__has_include(<crt/mma.h>)\n\
                  #error no headers\n#endif\n__global__ void work() {}";
    let compiles = |nvrtc: &Nvrtc| {
        let sandbox = Sandbox::bare().env("GPU_REPRO_NVRTC", &nvrtc.library);
        sandbox.write("kernel.cu", source).write("case.yaml", CASE).run("check case.yaml").code == Some(0)
    };
    *HAS_HEADERS.get_or_init(|| find().is_some_and(compiles))
}

/// One in a place such as `/usr/local/cuda`, which no sandbox can hide.
pub fn is_system_wide() -> bool {
    !Sandbox::bare().run("machine --format json").exits(0).json()["compiler.version"].is_null()
}
