//! Makes and narrows cases.

pub mod scaffold;
