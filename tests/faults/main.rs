//! Proves the detection: broken code must fail, with the right kind and a message that helps.

#[path = "../common/mod.rs"]
mod common;

mod catalogue;
mod chains;
mod chips;
mod entry;
mod inputs;
mod isas;
mod long_runs;
mod new_code;
mod references;
mod replay;
mod run;
mod runtime;
mod search;
mod shrinking;
mod timing;
