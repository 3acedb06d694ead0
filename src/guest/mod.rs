//! The emulated machine: its agent, its memory, its calling convention and its process.

mod affinity;
mod agent;
mod convention;
mod frame;
mod layout;
mod machine;
mod memory;
mod platform;
mod process;
mod script;

pub use agent::Agent;
pub use convention::{Convention, Conventions, Place};
pub use frame::{Frame, Register, Word};
pub use layout::{BLOCK, Layout};
pub use machine::{Baseline, Machine, Stop};
pub use memory::{Format, Memory};
pub use platform::Platform;
pub use script::Script;
