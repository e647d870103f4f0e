//! What nvcc is given for each variant. Variants that need the same code and flags share a build.

use super::names::{is_of_the_library, is_ptx};
use super::text::is_plain_word;
use super::{Refusal, Subject, SubjectVariant};
use crate::model::files::normalize;
use crate::model::protocol::Module;
use indexmap::IndexSet;

/// Chooses among the kernel files, or sets of definitions, where variants differ in them.
pub const UNIT_MACRO: &str = "REPRO_KERNEL";
/// Stands for the architecture of whichever card runs the program.
pub const NATIVE: &str = "-arch=native";
/// nvcc does without these options of NVRTC's.
const NEEDLESS: [&str; 5] = ["device-int128", "device-float128", "no-cache", "minimal", "pch"];
/// nvcc has nothing like these.
const NVRTC_ONLY: [&str; 4] =
    ["default-device", "device-as-default-execution-space", "builtin-", "instantiate-templates-in-pch"];

/// A kernel file with its `-D` and `-U` flags. Those become lines ahead of it: on nvcc's command line they would
/// also reach the host's headers, and the helpers, where a short name breaks them.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Unit<'a> {
    /// `None` for variants with no kernel.
    pub source: Option<&'a str>,
    pub is_ptx: bool,
    pub directives: Vec<String>,
}

pub struct Build {
    /// An index into `units`.
    pub unit: usize,
    pub program: String,
    pub flags: Vec<String>,
}

pub struct Builds<'a> {
    pub units: IndexSet<Unit<'a>>,
    /// One for each variant.
    pub of_variants: Vec<Build>,
}

impl<'a> Builds<'a> {
    pub fn of(subject: &Subject<'a>) -> Result<Self, Refusal> {
        let (mut units, mut of_variants) = (IndexSet::new(), Vec::new());
        for variant in &subject.variants {
            let (unit, flags) = unit_and_flags(subject, variant)
                .map_err(|why| Refusal(format!("in `{}`, {why}", variant.job.variant)))?;
            let unit = units.insert_full(unit).0;
            let same = of_variants.iter().find(|build: &&Build| build.unit == unit && build.flags == flags);
            let program = same.map_or(format!("repro-{}", variant.job.variant), |build| build.program.clone());
            of_variants.push(Build { unit, program, flags });
        }
        if of_variants.iter().all(|build| build.program == of_variants[0].program) {
            of_variants.iter_mut().for_each(|build| build.program = "repro-all".into());
        }
        for build in of_variants.iter_mut().filter(|_| units.len() > 1) {
            build.flags.push(format!("-D{UNIT_MACRO}={}", build.unit + 1));
        }
        Ok(Self { units, of_variants })
    }

    pub fn distinct(&self) -> impl Iterator<Item = &Build> {
        let mut seen = IndexSet::new();
        self.of_variants.iter().filter(move |build| seen.insert(&build.program))
    }

    /// Wraps code that only these units can compile.
    pub fn guarded(&self, units: impl IntoIterator<Item = usize>, code: &str) -> String {
        let tests: IndexSet<String> = units.into_iter().map(|unit| format!("{UNIT_MACRO} == {}", unit + 1)).collect();
        match tests.len() == self.units.len() {
            true => code.into(),
            false => format!("#if {}\n{code}\n#endif", Vec::from_iter(tests).join(" || ")),
        }
    }
}

fn unit_and_flags<'a>(subject: &Subject, variant: &SubjectVariant<'a>) -> Result<(Unit<'a>, Vec<String>), String> {
    // -O2 is for the host's code, which nvcc leaves unoptimised.
    let mut flags: Vec<String> = ["-O2", "-Xptxas=-v", NATIVE].map(String::from).into();
    let Some(module) = &variant.job.module else { return Ok((Unit::default(), flags)) };
    let mut unit = Unit { source: Some(&module.source), is_ptx: is_ptx(variant.job), directives: Vec::new() };
    if unit.is_ptx {
        return Ok((unit, flags));
    }
    if variant.names_architecture {
        flags[2] = format!("-gencode=arch={},code={}", module.arch.replace("sm_", "compute_"), module.arch);
    }
    let folder = |folder| format!("-Ifiles/{}", normalize(&format!("{}{folder}", subject.files.case_folder())));
    for flag in module.flags.iter().cloned().chain(variant.include_folders.iter().map(folder)) {
        let bare = flag.trim_start_matches('-');
        match directive(&flag) {
            Some(line) if !line.contains(char::is_control) && !line.trim_end().ends_with('\\') => {
                unit.directives.push(line)
            }
            _ if NEEDLESS.contains(&bare) => {}
            _ if NVRTC_ONLY.iter().any(|start| bare.starts_with(start)) => {
                return Err(format!("nvcc has no flag like `{flag}`"));
            }
            None if is_plain_word(&flag) => flags.push(flag),
            _ => return Err(format!("the flag `{flag}` holds characters that cannot safely be given to nvcc")),
        }
    }
    check_kernel_names(module)?;
    let names =
        subject.variants.iter().filter_map(|one| one.job.module.as_ref()).filter(|one| one.source == module.source);
    let names: IndexSet<&String> = names.flat_map(|one| one.kernels.keys().chain(one.symbols.keys())).collect();
    let clashing = names.into_iter().filter(|name| is_of_the_library(name));
    unit.directives.extend(clashing.map(|name| format!("#define {name} {name}_  // the C library has this name")));
    Ok((unit, flags))
}

fn directive(flag: &str) -> Option<String> {
    if let Some(name) = flag.strip_prefix("-U").or(flag.strip_prefix("--undefine-macro=")) {
        return Some(format!("#undef {name}"));
    }
    let definition = flag.strip_prefix("-D")?;
    let (name, value) = definition.split_once('=').unwrap_or((definition, "1"));
    Some(format!("#define {name} {value}"))
}

/// A kernel's name is written into the host's code, so it must be no more than a name.
fn check_kernel_names(module: &Module) -> Result<(), String> {
    let is_name = |name: &&String| name.chars().all(|c| c.is_ascii_alphanumeric() || "_:<>, *+-()".contains(c));
    let odd = module.kernels.keys().find(|name| !is_name(name));
    odd.map_or(Ok(()), |name| {
        Err(format!("the step `launch {name}` names its kernel in a way that cannot be mirrored"))
    })
}
