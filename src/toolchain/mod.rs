//! The first stage: which targets and toolchains exist, where their programs are, and compiling.
//!
//! A [`Catalog`] reads toolchains.yaml and selects [`Pair`]s without starting a process. [`Tools`]
//! finds or installs their programs and hands out a [`Toolset`] for each.

mod apt;
mod catalog;
mod compiler;
mod deadline;
mod file;
mod headers;
mod identity;
mod inputs;
mod install;
mod language;
mod loader;
mod native;
mod plugins;
mod program;
mod recipe;
mod store;
mod target;
#[cfg(test)]
mod tests;
mod tools;

pub use catalog::{Catalog, Pair};
pub use compiler::Compiler;
pub use file::overlay;
pub use language::Language;
pub use native::NATIVE;
pub use program::Program;
pub use recipe::Unsupported;
pub use target::Target;
pub use tools::{Missing, Tools, Toolset};
