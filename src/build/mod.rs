//! Builds the code under test for one target and toolchain, ready to be called.

mod code;
mod load;
mod rig;
mod unexported;

pub use code::Code;
pub use rig::Rig;
