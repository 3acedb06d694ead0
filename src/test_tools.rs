//! No part of the API: how this package's own tests get real tools, installed as a run's are.
//! A missing tool panics, so that it fails the test.

use std::path::Path;
use std::process::Command;

use crate::environment::{INSTALL, is_on};
pub use crate::harness::Libtest;
use crate::toolchain::{Catalog, Tools, Toolset};
pub use crate::yaml::parse as parse_yaml;

/// The object that a target's default compiler makes, with its base flags and then `flags`.
pub fn compile(target: &str, source: &Path, flags: &[&str]) -> Vec<u8> {
    let compiler = toolsets(&[target], &[]).remove(0).compiler;
    let flags = compiler.flags(None, &strings(flags));
    compiler.compile(source, &flags).unwrap().unwrap()
}

/// A command for any other program, which this Debian package holds.
pub fn program(name: &str, package: &str) -> Command {
    tools().program(name, package).unwrap().command()
}

/// A command for the emulator that a target runs on.
pub fn emulator(target: &str) -> Command {
    toolsets(&[target], &[]).remove(0).emulator.command()
}

pub(crate) fn toolsets(targets: &[&str], toolchains: &[&str]) -> Vec<Toolset> {
    let pairs = Catalog::load(&[]).unwrap().select(&strings(targets), &strings(toolchains));
    let toolsets = tools().provide(&pairs.unwrap()).unwrap();
    toolsets
        .into_iter()
        .map(|toolset| toolset.unwrap_or_else(|missing| panic!("{missing}")))
        .collect()
}

pub(crate) fn strings(words: &[&str]) -> Vec<String> {
    words.iter().map(|&word| word.into()).collect()
}

pub(crate) fn tools() -> Tools {
    Tools::new(std::env::var(INSTALL).is_ok_and(|value| is_on(&value)))
}
