//! Builds the QEMU plugin, which the program carries. Release builds also embed the data folders.
//! Other builds read them from disk, so that editing C rebuilds no Rust.

use std::env;
use std::process::Command;

fn main() {
    println!("cargo::rustc-check-cfg=cfg(embedded_data)");
    println!("cargo::rerun-if-changed=build.rs");
    if env::var("PROFILE").as_deref() == Ok("release") {
        println!("cargo::rustc-cfg=embedded_data");
        for path in ["toolchains.yaml", "suite.yaml", "cases", "runners", "stencils"] {
            println!("cargo::rerun-if-changed={path}");
        }
    }
    build_plugin();
}

/// Cargo cannot yet make one crate's shared library an input of another.
fn build_plugin() {
    println!("cargo::rerun-if-changed=plugin");
    let variable = |name| env::var(name).expect("cargo sets it");
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.args(["plugin/lib.rs", "--crate-name=plugin", "--crate-type=cdylib", "--edition=2024"]);
    rustc.args(["-Copt-level=3", "-Ccodegen-units=1", "-Clto", "-Cpanic=abort", "-Cstrip=symbols"]);
    // A target that links statically by default, as musl does, would make no shared library.
    rustc.arg("-Ctarget-feature=-crt-static");
    rustc.args(["--target", &variable("TARGET"), "--out-dir", &variable("OUT_DIR")]);
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    assert!(rustc.status().expect("cannot start rustc").success(), "cannot build the plugin");
}
