//! Finds the NVRTC libraries on this machine, and chooses among them.

use super::cache;
use crate::protocol::{CompilerInfo, Request};
use crate::supervisor::{self, Scratch};
use crate::value::order_versions;
use indexmap::IndexSet;
use regex::Regex;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

const TIME_LIMIT: Duration = Duration::from_secs(60);
/// Where the library lies below a toolkit, a conda environment or a folder of Python packages.
const BELOW_A_ROOT: &[&str] = &[
    "",
    "lib64",
    "lib",
    "lib/*-linux-gnu",
    "targets/*/lib",
    "bin",
    "bin/x64",
    "Library/bin",
    "Library/bin/x64",
    "nvidia/*/lib",
    "nvidia/*/bin",
    "nvidia/*/bin/*",
    "lib/python3*/*-packages/nvidia/*/lib",
    "Lib/site-packages/nvidia/*/bin",
    "Lib/site-packages/nvidia/*/bin/*",
];
/// Where CUDA's headers lie, seen from the library's folder.
const INCLUDES: &[&str] = &[
    "../include",
    "../../include",
    "../include/cccl",
    "../../include/cccl",
    "../targets/*/include",
    "../targets/*/include/cccl",
    "../../cuda_runtime/include",
    "../../cuda_cccl/include",
    "../../cuda_nvcc/include",
];

static LIBRARY_NAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^(libnvrtc\.so(\.\d+)*|nvrtc64_\d+_\d+\.dll)$").expect("the pattern is fixed"));

#[derive(Clone, Debug)]
pub struct Compiler {
    pub library: PathBuf,
    pub version: String,
    pub architectures: Vec<u32>,
    pub includes: Vec<PathBuf>,
    /// Changes when the library's file does.
    pub(super) identity: String,
}

/// What a compiler must be able to do.
#[derive(Clone, Copy, Debug, Default)]
pub struct Needs<'a> {
    pub architecture: Option<u32>,
    /// The newest CUDA version that the driver supports.
    pub driver: Option<&'a str>,
    /// A driver takes machine code from any compiler of its major version, but no newer PTX.
    pub ptx: bool,
    /// The author's choice, which the driver then gets to refuse.
    pub version: Option<&'a str>,
}

#[derive(Default)]
pub struct Compilers {
    found: Vec<Compiler>,
    unusable: Vec<String>,
}

impl Compilers {
    /// With `preferred`, that one comes first, and the only others are those that were fetched.
    pub fn discover(scratch: &Scratch, preferred: Option<&Path>) -> Result<Self, String> {
        let mut compilers = Self::default();
        if let Some(path) = preferred {
            compilers.add(scratch, if path.is_file() { vec![path.into()] } else { libraries_below(path) });
            if compilers.found.is_empty() {
                let why = compilers.unusable.pop().unwrap_or("there is no NVRTC library there".into());
                return Err(format!("cannot use --nvrtc {}: {why}", path.display()));
            }
        } else {
            compilers.add(scratch, usual_roots().iter().flat_map(|root| libraries_below(root)).collect());
        }
        compilers.add_fetched(scratch);
        Ok(compilers)
    }

    pub fn add_fetched(&mut self, scratch: &Scratch) {
        let fetched = matching(&cache::folder(), "nvrtc/[0-9]*");
        self.add(scratch, fetched.iter().rev().flat_map(|root| libraries_below(root)).collect());
    }

    fn add(&mut self, scratch: &Scratch, libraries: Vec<PathBuf>) {
        for library in libraries.iter().filter_map(|path| path.canonicalize().ok()).collect::<IndexSet<_>>() {
            if self.found.iter().all(|known| known.library != library) {
                match inspect(scratch, library) {
                    Ok(compiler) => self.found.push(compiler),
                    Err(why) => self.unusable.push(why),
                }
            }
        }
    }

    /// The first that was found and suits. The error says what is lacking.
    pub fn choose(&self, needs: Needs) -> Result<&Compiler, String> {
        if let Some(compiler) = self.found.iter().find(|compiler| compiler.suits(needs)) {
            return Ok(compiler);
        }
        let version = needs.version.map_or(String::new(), |version| format!(" {version}"));
        let target = needs.architecture.map_or(String::new(), |number| format!(" for sm_{number}"));
        let driver = match (needs.driver, needs.ptx) {
            (Some(cuda), true) => format!(" whose PTX a CUDA {cuda} driver takes"),
            (Some(cuda), false) if !self.found.is_empty() => format!(" and a CUDA {cuda} driver"),
            _ => String::new(),
        };
        let versions: IndexSet<&str> = self.found.iter().map(|compiler| compiler.version.as_str()).collect();
        let seen = match (Vec::from_iter(versions), self.unusable.first()) {
            (versions, _) if !versions.is_empty() => format!(" (found {})", versions.join(", ")),
            (_, Some(why)) => format!(" ({why})"),
            _ => String::new(),
        };
        let advice = if super::fetch::version_for(needs).is_some() {
            "; `gpu-repro run --fetch-nvrtc` installs one"
        } else {
            ""
        };
        Err(format!("no compiler: there is no NVRTC{version}{target}{driver}{seen}{advice}"))
    }
}

impl Compiler {
    fn suits(&self, needs: Needs) -> bool {
        let major = |version: &str| version.split('.').next().and_then(|major| major.parse::<u32>().ok());
        let is_wanted = match (needs.version, needs.driver) {
            (Some(named), _) => format!("{}.", self.version).starts_with(&format!("{named}.")),
            (None, Some(driver)) if needs.ptx => order_versions(&self.version, driver).is_le(),
            (None, Some(driver)) => major(&self.version) <= major(driver),
            (None, None) => true,
        };
        let is_modern = needs.version.is_some() || major(&self.version) >= Some(12);
        is_wanted && is_modern && needs.architecture.is_none_or(|number| self.architectures.contains(&number))
    }
}

fn inspect(scratch: &Scratch, library: PathBuf) -> Result<Compiler, String> {
    let file = library.metadata().map_err(|error| error.to_string())?;
    let identity = cache::key(&(library.to_string_lossy(), file.len(), file.modified().ok()));
    let info: CompilerInfo = match cache::load(&identity) {
        Some(info) => info,
        None => {
            let info = supervisor::ask(scratch, &Request::InspectCompiler(library.clone()), TIME_LIMIT);
            info.inspect(|info| _ = cache::store(&identity, info)).map_err(|why| why.to_string())?
        }
    };
    let folder = library.parent().unwrap_or(&library);
    let holds_cuda =
        |folder: &PathBuf| ["cuda_fp16.h", "cuda/std", "crt"].iter().any(|name| folder.join(name).exists());
    let includes = INCLUDES.iter().flat_map(|pattern| matching(folder, pattern)).filter(holds_cuda);
    let includes: IndexSet<PathBuf> = includes.filter_map(|folder| dunce::canonicalize(folder).ok()).collect();
    let CompilerInfo { version, architectures } = info;
    Ok(Compiler { library, version, architectures, includes: includes.into_iter().collect(), identity })
}

fn matching(root: &Path, pattern: &str) -> Vec<PathBuf> {
    let pattern = format!("{}/{pattern}", glob::Pattern::escape(&dunce::simplified(root).to_string_lossy()));
    glob::glob(&pattern).into_iter().flatten().flatten().collect()
}

fn libraries_below(root: &Path) -> Vec<PathBuf> {
    let is_library = |path: &PathBuf| LIBRARY_NAME.is_match(&path.file_name().unwrap_or_default().to_string_lossy());
    let files =
        BELOW_A_ROOT.iter().flat_map(|folder| matching(root, format!("{folder}/*nvrtc*").trim_start_matches('/')));
    files.filter(is_library).filter(|path| !path.parent().is_some_and(|folder| folder.ends_with("stubs"))).collect()
}

/// What the user chose comes before what is merely installed.
fn usual_roots() -> IndexSet<PathBuf> {
    let paths = |name| std::env::split_paths(&std::env::var_os(name).unwrap_or_default()).collect::<Vec<_>>();
    let chosen = ["CUDA_HOME", "CUDA_PATH", "CUDA_ROOT", "CONDA_PREFIX", "VIRTUAL_ENV"].into_iter().flat_map(paths);
    let with_program = |program: &str| {
        let file = format!("{program}{}", std::env::consts::EXE_SUFFIX);
        let folder = paths("PATH").into_iter().find(|folder| folder.join(&file).is_file());
        folder.into_iter().flat_map(|folder| [folder.join(".."), folder])
    };
    let searched = ["LD_LIBRARY_PATH", "PYTHONPATH"].into_iter().flat_map(paths);
    let toolkits = matching(Path::new("/usr/local"), "cuda-*").into_iter().rev();
    let installed = ["/usr/local/cuda", "/opt/cuda"].into_iter().map(PathBuf::from).chain(toolkits);
    let of_python = ["python3", "python"]
        .into_iter()
        .flat_map(with_program)
        .chain(dirs::home_dir().map(|home| home.join(".local")));
    let roots = chosen.chain(with_program("nvcc")).chain(searched).chain(installed).chain(of_python);
    let roots = roots.chain(["/usr/local", "/usr"].map(PathBuf::from));
    roots.filter(|root| root.is_absolute()).filter_map(|root| root.canonicalize().ok()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(needs: Needs) -> Result<String, String> {
        let compiler = |version: &str, architectures: &[u32]| Compiler {
            library: PathBuf::new(),
            version: version.into(),
            architectures: architectures.into(),
            includes: Vec::new(),
            identity: String::new(),
        };
        let found = vec![compiler("13.0", &[75, 90]), compiler("12.9", &[50, 75, 90])];
        Compilers { found, unusable: Vec::new() }.choose(needs).map(|compiler| compiler.version.clone())
    }

    #[test]
    fn the_compiler_suits_both_card_and_driver() {
        let needs =
            |architecture, driver| Needs { architecture: Some(architecture), driver: Some(driver), ..Needs::default() };
        assert_eq!(chosen(needs(90, "13.0")).unwrap(), "13.0");
        assert_eq!(chosen(needs(50, "13.0")).unwrap(), "12.9");
        assert_eq!(chosen(needs(90, "12.2")).unwrap(), "12.9");
        assert_eq!(chosen(Needs { version: Some("12"), ..needs(90, "13.0") }).unwrap(), "12.9");
        assert!(chosen(Needs { ptx: true, ..needs(90, "12.2") }).unwrap_err().contains("--fetch-nvrtc"));
        assert!(!chosen(needs(35, "12.2")).unwrap_err().contains("--fetch-nvrtc"));
    }

    #[test]
    fn wheels_and_conda_are_searched_but_not_stubs_or_alternates() {
        let root = tempfile::tempdir().unwrap();
        let wanted = ["lib/libnvrtc.so.13", "lib/python3.12/site-packages/nvidia/cuda_nvrtc/lib/libnvrtc.so.12"];
        for file in
            wanted.iter().chain(&["lib/libnvrtc.alt.so.13", "lib/libnvrtc-builtins.so.13.0", "lib/stubs/libnvrtc.so"])
        {
            let path = root.path().join(file);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, "").unwrap();
        }
        assert_eq!(libraries_below(root.path()), wanted.map(|file| root.path().join(file)));
        assert!(libraries_below(&root.path().join("lib/stubs")).is_empty());
    }
}
