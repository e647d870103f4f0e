//! What people read. Nothing here measures.

pub mod bundle;
pub mod export;
pub mod report;
