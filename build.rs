//! Release builds embed the data folders. Other builds read them from disk, so that editing C
//! rebuilds no Rust.

fn main() {
    println!("cargo::rustc-check-cfg=cfg(embedded_data)");
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("PROFILE").as_deref() == Ok("release") {
        println!("cargo::rustc-cfg=embedded_data");
        for path in ["toolchains.yaml", "suite.yaml", "cases", "runners", "stencils"] {
            println!("cargo::rerun-if-changed={path}");
        }
    }
}
