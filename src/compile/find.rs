//! Finds the NVRTC libraries on this machine, and chooses among them.

use super::cache;
use super::search_paths::{default_roots, glob_below, includes_of, libraries_below};
use crate::model::protocol::{CompilerInfo, Request};
use crate::model::value::order_versions;
use crate::process::supervisor::{self, Scratch};
use indexmap::IndexSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

const TIME_LIMIT: Duration = Duration::from_secs(60);
/// It covers sm_50 to sm_121, and runs on every CUDA 12 and 13 driver.
const DEFAULT_VERSION: &str = "12.9";

#[derive(Clone, Debug)]
pub struct Compiler {
    pub library: PathBuf,
    pub version: String,
    pub architectures: Vec<u32>,
    pub includes: Vec<PathBuf>,
    /// A cache key: the library's path, size and modification time.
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
    /// The version that the case names. It is used even if the driver will refuse its output.
    pub version: Option<&'a str>,
}

impl<'a> Needs<'a> {
    /// `None` for a card that is older than every wheel.
    pub(super) fn version_to_fetch(self) -> Option<&'a str> {
        match (self.version, self.architecture, self.driver) {
            (Some("12"), ..) => Some(DEFAULT_VERSION),
            (Some("13"), ..) | (None, Some(88 | 110), _) => Some("13.0"),
            (Some(named), ..) => Some(named),
            (None, Some(..50), _) => None,
            (None, _, Some(driver)) if self.ptx && order_versions(driver, DEFAULT_VERSION).is_lt() => Some(driver),
            (None, Some(122..), driver) => driver,
            _ => Some(DEFAULT_VERSION),
        }
    }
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
            compilers.add(scratch, default_roots().iter().flat_map(|root| libraries_below(root)).collect());
        }
        compilers.add_fetched(scratch);
        Ok(compilers)
    }

    pub fn add_fetched(&mut self, scratch: &Scratch) {
        let fetched = glob_below(&cache::folder(), "nvrtc/[0-9]*");
        self.add(scratch, fetched.iter().rev().flat_map(|root| libraries_below(root)).collect());
    }

    /// Whether an NVRTC below `root` loads.
    pub(super) fn has_usable_below(scratch: &Scratch, root: &Path) -> bool {
        let mut compilers = Self::default();
        compilers.add(scratch, libraries_below(root));
        !compilers.found.is_empty()
    }

    fn add(&mut self, scratch: &Scratch, libraries: Vec<PathBuf>) {
        for library in libraries.iter().filter_map(|path| dunce::canonicalize(path).ok()).collect::<IndexSet<_>>() {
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
        let advice = needs.version_to_fetch().map_or("", |_| "; `gpu-repro run --fetch-nvrtc` installs one");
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
    let ask = || supervisor::ask(scratch, &Request::InspectCompiler(library.clone()), TIME_LIMIT);
    let CompilerInfo { version, architectures } = cache::load_or_make(&identity, ask).map_err(|why| why.to_string())?;
    Ok(Compiler { includes: includes_of(&library), library, version, architectures, identity })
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
}
