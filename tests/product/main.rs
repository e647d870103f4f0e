//! The product as a user meets it: the built `gpu-repro`, in a temporary folder, with no real GPU.
#![cfg(target_os = "linux")]

mod driver;
mod support;
