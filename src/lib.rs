//! Builds, patches and property-tests copy-and-patch stencils and routines on many ISAs.

mod build;
mod call;
pub mod case;
mod cli;
mod engine;
mod exit;
pub mod generate;
mod guest;
mod harness;
pub mod input;
pub mod isa;
pub mod judge;
pub mod kind;
pub mod link;
pub mod paths;
pub mod reference;
pub mod report;
pub mod rules;
pub mod toolchain;
mod trial;
pub mod tricore;
pub mod yaml;

pub use case::{Class, Element, Type};
pub use cli::command_line;
pub use generate::Rng;
pub use harness::Harness;
pub use input::{Input, OperandKey, Output, Values};
pub use judge::{Allowed, Expect, Format};
