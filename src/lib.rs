//! Turns a GPU bug report into a case that runs on a real card and records expected against observed.
//!
//! The library's whole public face is [`Suite`], which runs a folder of cases under `cargo test`.

mod analysis;
mod case;
mod cli;
mod compile;
mod engine;
mod harness;
mod investigate;
mod judge;
mod model;
mod output;
mod process;
mod session;
mod store;

/// The `gpu-repro` binary's entry point; not part of the API.
#[doc(hidden)]
pub use cli::main as command_line;
pub use harness::Suite;
