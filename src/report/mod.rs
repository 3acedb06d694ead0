//! What a run found, and everything that is made from it.

mod histogram;
mod run;
mod trial;

pub use histogram::Histogram;
pub use run::{Build, FORMAT, ObjectFile, Report, Settings, Shard, Tool};
pub use trial::{Code, Failure, Line, Status, Trial};
