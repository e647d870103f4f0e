//! Finds NVRTC, and turns a kernel's source into code, signatures and resource use.

mod cache;
mod fetch;
mod find;
pub mod flags;
pub mod headers;
mod log;
mod ptx;
mod search_paths;
mod signature;

pub use fetch::fetch;
pub use find::{Compiler, Compilers, Needs};
pub use log::{errors, refuses_flag, undefined_name};
pub use ptx::entries as ptx_entries;

use crate::model::protocol::{CompileRequest, Compiled, KernelInfo, Parameter, Request};
use crate::model::value::order_versions;
use crate::process::supervisor::{self, Scratch, WorkerError};
use cache::Cache;
use indexmap::IndexMap;
use std::time::Duration;

const TIME_LIMIT: Duration = Duration::from_secs(600);

/// One file of kernels, and what is wanted from it.
#[derive(Clone, Default)]
pub struct TranslationUnit<'a> {
    pub file_name: &'a str,
    pub source: &'a str,
    /// The case's own headers: the name as included, and the text.
    pub headers: Vec<(String, String)>,
    pub flags: &'a [String],
    pub arch: &'a str,
    pub kernels: Vec<&'a str>,
    pub symbols: Vec<&'a str>,
}

pub struct Built {
    pub image: Vec<u8>,
    pub kernels: IndexMap<String, KernelInfo>,
    pub symbols: IndexMap<String, String>,
    pub log: String,
}

/// Compiles in worker processes: NVRTC can crash, keeps much memory, and may initialise CUDA.
pub struct Builder<'a> {
    scratch: &'a Scratch,
    cache: Cache,
}

impl<'a> Builder<'a> {
    pub fn new(scratch: &'a Scratch) -> Self {
        Self { scratch, cache: Cache::default() }
    }

    /// `WorkerError::Refused` holds the compiler's log.
    pub fn build(&self, compiler: &Compiler, unit: &TranslationUnit) -> Result<Built, WorkerError> {
        let names = unit.kernels.iter().chain(&unit.symbols).map(|name| format!("&{name}")).collect();
        let mut request = request(compiler, unit, unit.arch, unit.source.into(), names);
        request.options.extend((!request.ptx).then(|| "--ptxas-options=-v".into()));
        let Compiled { image, lowered, log } = self.compile(compiler, request)?;
        let signatures = self.signatures(compiler, unit)?;
        let kernels = unit.kernels.iter().zip(&lowered).zip(signatures).map(|((name, symbol), parameters)| {
            (
                name.to_string(),
                KernelInfo { symbol: symbol.clone(), parameters, resources: log::resources(&log, symbol) },
            )
        });
        let symbols =
            unit.symbols.iter().map(|name| name.to_string()).zip(lowered[unit.kernels.len()..].iter().cloned());
        Ok(Built { image, kernels: kernels.collect(), symbols: symbols.collect(), log })
    }

    /// A separate compilation, so that the code that runs contains none of `signature.h`.
    fn signatures(&self, compiler: &Compiler, unit: &TranslationUnit) -> Result<Vec<Vec<Parameter>>, WorkerError> {
        if unit.kernels.is_empty() {
            return Ok(Vec::new());
        }
        let mut failure = WorkerError::Failed("the compiler's account of the kernels' parameters is unreadable".into());
        for source in signature::sources(unit.source) {
            let names = unit.kernels.iter().map(|kernel| signature::name_expression(kernel)).collect();
            let mut request = request(compiler, unit, &unit.arch.replace("sm_", "compute_"), source, names);
            request.options.retain(|option| !flags::is_irrelevant_to_types(option));
            match self
                .compile(compiler, request)
                .map(|output| output.lowered.iter().map(|name| signature::decode(name)).collect())
            {
                Ok(Some(signatures)) => return Ok(signatures),
                Ok(None) => {}
                Err(refused @ WorkerError::Refused(_)) => failure = refused,
                Err(failed) => return Err(failed),
            }
        }
        Err(failure)
    }

    fn compile(&self, compiler: &Compiler, request: CompileRequest) -> Result<Compiled, WorkerError> {
        // Headers from a folder outside the case are not part of the key, and may have changed.
        let own_includes = compiler.includes.len();
        let is_persistent = request.options.iter().filter(|option| option.starts_with("-I")).count() == own_includes;
        let key = cache::key(&(&compiler.identity, &request));
        self.cache
            .get_or_make(&key, is_persistent, || supervisor::ask(self.scratch, &Request::Compile(request), TIME_LIMIT))
    }
}

fn request(
    compiler: &Compiler,
    unit: &TranslationUnit,
    arch: &str,
    source: String,
    names: Vec<String>,
) -> CompileRequest {
    let mut options = vec![format!("--gpu-architecture={arch}")];
    // NVRTC's own cache would initialise CUDA, and a hit in it drops the report on registers.
    if order_versions(&compiler.version, "12.9").is_ge() {
        options.push("--no-cache".into());
    }
    options.extend(unit.flags.iter().cloned());
    options.extend(compiler.includes.iter().map(|folder| format!("-I{}", folder.display())));
    let supplied = headers::supplied().filter(|(name, _)| unit.headers.iter().all(|(own, _)| own != name));
    CompileRequest {
        library: compiler.library.clone(),
        file_name: unit.file_name.into(),
        source,
        headers: supplied.chain(unit.headers.iter().cloned()).collect(),
        options,
        names,
        ptx: arch.starts_with("compute_"),
    }
}
