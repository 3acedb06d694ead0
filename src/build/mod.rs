//! Builds the code under test for one target and toolchain. It needs no emulator.

mod built;
mod code;
mod commands;
mod debug;
mod load;
mod unexported;

pub use built::{BuiltCode, LinkedSymbol};
pub use code::Code;
