//! Sees inside a call, through the QEMU plugin in plugin/: every access, the directions that its
//! branches take, and how many instructions it executes.
//!
//! | For each | There is |
//! |---|---|
//! | Run | A [`RuleFile`]: runners/instructions.yaml |
//! | Target | Its [`Rules`], which decode each section of code once |
//! | Emulator that `loads_plugins` | A [`Tracer`], whose [`arguments`](Tracer::arguments) load the plugin |
//! | Image | [`Tracer::unload`], and then [`Tracer::load`] whenever it has grown, if it is traced |
//! | Script | [`Tracer::begin_script`], [`Tracer::expect`] for each call, and [`Tracer::end_script`] |
//! | Call | A [`Trace`] |
//! | Symbol | A [`Coverage`], to which traces are added. It also knows the code's constants |
//!
//! QEMU 7.2 shows a plugin no registers. So the host tells it what each instruction does to the
//! stack pointer, and it corrects that value at each access that is based on it. Where the code
//! computes a new one, as for `alloca`, the whole stack counts as live until the next such access.

mod constants;
mod coverage;
mod decode;
mod new_code;
mod pattern;
mod reach;
mod record;
mod rules;
mod swapping;
// Only the plugin builds some of its values.
#[allow(dead_code)]
#[path = "../../plugin/table.rs"]
mod table;
#[cfg(test)]
mod tests;
mod tracer;

pub use constants::Constants;
pub use coverage::{Coverage, Description, Direction};
pub use pattern::{Entry, Instruction, Patterns};
pub use record::{Parting, Trace};
pub use rules::{RuleFile, Rules};
pub use swapping::Swap;
pub use table::{Detail, Reason, Refusal};
pub use tracer::{Hooks, Limits, Tracer};
