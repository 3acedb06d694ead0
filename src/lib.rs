//! Builds, patches and property-tests copy-and-patch stencils and routines on many ISAs.
//!
//! The `stencilcheck` program tests code against built-in references. This library is for code that
//! needs a reference of its own: a [`Harness`] runs a suite under `cargo test`, a *reference* states
//! in an [`Expect`] what each [`Input`] must give, and a *generator* shapes the random inputs.
//!
//! # Example
//!
//! The suite in `examples/mean` has one routine and one case:
//!
//! ```c
#![doc = include_str!("../examples/mean/mean.c")]
//! ```
//!
//! ```yaml
#![doc = include_str!("../examples/mean/cases/mean.yaml")]
//! ```
//!
//! A test with `harness = false` supplies the two functions that the case names. It builds the
//! routine for each target, and runs it under QEMU.
//!
//! ```
//! use stencilcheck::{Class, Expect, Harness, Input, Rng};
//!
//! /// The sum is exact in an `f32`, so only the division rounds.
//! fn mean(input: &Input, expect: &mut Expect) {
//!     let sum: f64 = input.array::<i16>("samples").iter().copied().map(f64::from).sum();
//!     expect.ulps("r", 0, sum / input.dim("n") as f64, 0.5);
//! }
//!
//! /// Starts each ordinary input with a run of zeros.
//! fn silences(input: &mut Input, class: Class, rng: &mut Rng) {
//!     if class == Class::Ordinary {
//!         let length = rng.below(input.len("samples"));
//!         input.array_mut::<i16>("samples")[..length].fill(0);
//!     }
//! }
//!
//! fn main() -> std::process::ExitCode {
//!     let harness = Harness::new().suite("examples/mean");
//!     harness.reference("mean", mean).generator("silences", silences).run()
//! }
//! ```
//!
//! `STENCILCHECK_INSTALL=1` fetches the compilers and emulators that the machine lacks.

#![warn(missing_docs)]

mod audit;
mod build;
mod call;
mod case;
mod cli;
mod engine;
mod environment;
mod exit;
mod generate;
mod guest;
mod harness;
mod input;
mod isa;
mod judge;
mod kind;
mod link;
mod names;
mod paths;
mod reference;
mod report;
mod rules;
#[doc(hidden)]
pub mod test_tools;
#[cfg(test)]
mod testing;
mod toolchain;
mod trace;
mod trial;
mod tricore;
mod yaml;

pub use case::{Class, Element, Type};
#[doc(hidden)]
pub use cli::command_line;
pub use generate::Rng;
pub use half::f16;
pub use harness::Harness;
pub use input::{Input, OperandKey, Output, Values};
pub use judge::{Allowed, Expect};
