//! Turns a GPU bug report into a case that runs on a real card.

mod case;
mod diagnostic;
mod expr;
mod files;
mod machine;
mod protocol;
mod unit;
mod value;
