//! What is on disk: runs and snapshots.

pub mod record;
pub mod snapshot;
