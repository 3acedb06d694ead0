//! The command line and the `cargo test` front, on good and bad input, through the programs.

#[path = "../common/mod.rs"]
mod common;

mod browser;
mod cache;
mod code;
mod commands;
mod coverage;
mod exhaustive;
mod harness;
mod library;
mod links;
mod machine;
mod native;
mod objects;
mod page;
mod plugin;
mod results;
mod selection;
mod support;
mod tricore;
mod tutorials;
mod twins;
mod yaml;
