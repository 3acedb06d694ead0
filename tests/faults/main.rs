//! Proves the detection: broken code must fail, with the right kind and a message that helps.

#[path = "../common/mod.rs"]
mod common;

mod catalogue;
mod chains;
mod inputs;
mod isas;
mod replay;
mod run;
mod shrinking;
