//! Child processes, and all that calls into C.

pub mod supervisor;
pub mod worker;
