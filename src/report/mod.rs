//! What a run found, and everything that is made from it.

mod compare;
mod document;
mod files;
mod histogram;
mod html;
mod junit;
mod merge;
mod run;
mod summary;
mod trial;

pub use compare::{Comparison, Finding, Thresholds, Topic, compare};
pub use document::{Document, some_of, wrap};
pub use histogram::Histogram;
pub use merge::{Part, join, merge};
pub use run::{Build, FORMAT, ObjectFile, Report, Settings, Shard, Tool};
pub use trial::{Code, Failure, Line, Status, Trial};
