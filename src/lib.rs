//! Turns a GPU bug report into a case that runs on a real card and records expected against observed.
//!
//! The library's whole public face is [`Suite`], which runs a folder of cases under `cargo test`.

mod bundle;
mod case;
mod cli;
mod compare;
mod compile;
mod diagnostic;
mod expr;
mod files;
mod harness;
mod history;
mod judge;
mod machine;
mod plan;
mod protocol;
mod record;
mod report;
mod runner;
mod scaffold;
mod schema;
mod snapshot;
mod standalone;
mod supervisor;
mod unit;
mod value;
mod worker;

/// The `gpu-repro` binary's entry point; not part of the API.
#[doc(hidden)]
pub use cli::main as command_line;
pub use harness::Suite;
