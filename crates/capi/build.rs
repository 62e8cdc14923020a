//! Gives the shared library its SONAME. That has no number, since a program keeps working with every later release.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") {
        // `rustc-cdylib-link-arg` would reach the plug-in too.
        println!("cargo::rustc-link-arg=-Wl,-soname,libmirfold_c.so");
    }
}
