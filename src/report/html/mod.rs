//! Pages that need no script and no network.

mod shell;

pub use shell::{outcome, page, table};
