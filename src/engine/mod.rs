//! Turns options into a list of trials, and runs them. Both fronts are thin layers over it.

mod configuration;
mod coverage;
mod execution;
mod failure;
mod options;
mod reading;
mod record;
mod replay;
mod schedule;
mod shard;
mod twins;

pub use execution::Observer;
pub use options::{Options, Selection, announce_seed, jobs};
pub use replay::{Replay, ReplayOptions};
pub use schedule::Schedule;
pub use shard::Slice;
