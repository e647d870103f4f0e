//! Pages that need no script and no network.

mod content;
mod plot;
mod run;
mod scale;
mod shell;

pub use content::document;
pub use run::run;
pub use shell::{outcome, page, table};
