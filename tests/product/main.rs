//! The product as a user meets it: the built `gpu-repro`, in a temporary folder, with no real GPU.
#![cfg(target_os = "linux")]

mod architecture;
mod calls;
mod catalogue;
mod commands;
mod compilers;
mod devices;
mod downstream;
mod driver;
mod export;
mod faults;
mod harness;
mod history;
mod junit;
mod kernels;
mod new;
mod nightly;
mod no_gpu;
mod reference;
mod reports;
mod snapshots;
mod support;
mod tutorial;
