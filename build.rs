//! The built-in cases and kernels are embedded, so adding one must rebuild the crate.

fn main() {
    println!("cargo::rerun-if-changed=cases");
    println!("cargo::rerun-if-changed=kernels");
}
