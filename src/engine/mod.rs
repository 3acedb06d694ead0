//! Turns options into a list of trials, and runs them. Both fronts are thin layers over it.

mod configuration;
mod coverage;
mod execution;
mod failure;
mod options;
mod record;
mod replay;
mod schedule;
mod shard;
mod twins;

pub use execution::Observer;
pub use options::{Options, Selection, announce_seed};
pub use record::disassembly;
pub use replay::{Replay, ReplayOptions};
pub use schedule::Schedule;
