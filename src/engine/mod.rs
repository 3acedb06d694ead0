//! Turns options into a list of trials, and runs them. Both fronts are thin layers over it.

mod column;
mod failure;
mod options;
mod plan;
mod record;
mod replay;
mod run;
mod shard;

pub use options::{Options, Selection, announce_seed};
pub use plan::Plan;
pub use replay::{Replay, ReplayOptions};
pub use run::Observer;
