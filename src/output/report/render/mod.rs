//! One renderer of a `Document` for each output format.

pub mod html;
pub mod markdown;
pub mod plain;
