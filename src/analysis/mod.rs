//! What differs among stored runs.

pub mod compare;
pub mod history;
