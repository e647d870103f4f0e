//! Markdown, for a forum, an issue or a job's summary.

mod syntax;

pub use syntax::{block, code, table, text};
