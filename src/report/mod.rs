//! What a run found, and everything that is made from it.

mod compare;
mod coverage;
mod diff;
mod document;
mod enumerated;
mod files;
mod html;
mod junit;
mod lcov;
mod merge;
mod run;
mod stale;
mod structure;
mod summary;
#[cfg(test)]
mod tests;
mod trial;

pub use crate::judge::Histogram;
pub use compare::{Thresholds, compare};
pub use coverage::{Coverage, Direction};
pub use diff::diff;
pub use document::{Document, some_of, wrap};
pub use enumerated::Enumerated;
pub use merge::merge;
pub use run::{Build, FORMAT, ObjectFile, Report, Settings, Shard, Tool};
pub use stale::{
    COMPARISON_HTML, COMPARISON_MARKDOWN, folder_of_trial, remove_comparison, remove_report,
    remove_reports_of_trials,
};
pub use structure::{Flaw, Structure};
pub use trial::{COUNTED_INPUTS, CodeFacts, Failure, Line, Status, Trial};
