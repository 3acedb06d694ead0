//! The emulated machine: its agent, its memory, its calling conventions and its process.

mod agent;
mod architecture;
mod arguments;
mod caller;
mod convention;
mod conventions;
mod layout;
mod machine;
mod memory;
mod platform;
mod poison;
mod process;
mod same_cpu;
mod script;
mod self_test;

pub use agent::Agent;
pub use architecture::RegisterSet;
pub use arguments::{Place, Signature};
pub use caller::{Caller, Cell, Cells, RowWord, Transfers};
pub use convention::{Convention, Widening};
pub use conventions::Conventions;
pub use layout::{BLOCK, Layout};
pub use machine::{Machine, Stop};
pub use memory::{Encoding, Memory};
pub use platform::Platform;
pub use poison::{PIECE, Poison};
pub use script::{RunRecord, Script};
