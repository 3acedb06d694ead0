//! Tests of the TriCore back end.

mod damage;
mod encodings;
mod objects;
mod refusals;
mod samples;

use std::sync::LazyLock;

use crate::link::{Line, Linker, Object};
use crate::testing::{checkout, toolsets};
use crate::toolchain::Toolset;

static CLANG: LazyLock<Toolset> = LazyLock::new(|| toolsets(&["tricore"], &["clang"]).remove(0));

/// The IR that the back end would be given for `source`.
fn llvm_ir(source: &str, flags: &[&str]) -> String {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("source.c");
    std::fs::write(&path, source).unwrap();
    let mut command = CLANG.compiler.program.command();
    command.args(CLANG.compiler.target_flags()).args(CLANG.compiler.base_flags()).args(flags);
    command.arg("-I").arg(checkout("tests/suites/tricore/programs"));
    command.args(["-S", "-emit-llvm", "-o", "-"]).arg(path);
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Capstone's reading of a function of `object`, with each symbol that it mentions appended.
fn listing(object: Vec<u8>, function: &str) -> Vec<String> {
    let isa = crate::isa::named("tricore").unwrap();
    let object = Object::parse("test.o".into(), object, isa).unwrap();
    let linker = Linker::new(isa, vec![object.into()], vec![]).unwrap();
    let graph = linker.graph(&|name| !linker.defines(name));
    let text = |line: Line| line.marks.iter().fold(line.text, |all, mark| all + " " + &mark.symbol);
    let listing = graph.fragments[graph.functions[function]].listing();
    listing.into_iter().map(|(_, line, _)| text(line)).collect()
}
