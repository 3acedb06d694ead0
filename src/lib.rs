//! Builds, patches and property-tests copy-and-patch stencils and routines on many ISAs.

pub mod case;
pub mod generate;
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
pub mod tricore;
pub mod yaml;
