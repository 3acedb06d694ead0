//! The patcher: reads ELF objects, finds what a symbol reaches, copies it and fills its holes.
//!
//! [`Object`]s and [`Library`]s go into a [`Linker`], which resolves one symbol to a [`Unit`].
//! An [`Image`] places copies of units at addresses.

mod borders;
mod constructors;
mod elf;
mod executable;
mod final_jump;
mod fingerprint;
mod graph;
mod image;
mod library;
mod lines;
mod linker;
mod listing;
mod objdump;
mod object;
mod padding;
mod patch;
mod region;
mod sections;
mod shared;
mod symbols;
#[cfg(test)]
mod tests;
mod unit;

use std::sync::atomic::{AtomicU64, Ordering};

pub use self::object::{Access, Object};
pub use graph::{Fragment, Graph, Link, Referent};
pub use image::{Binding, Copied, Image, Piece};
pub use library::Library;
pub use lines::SourceLine;
pub use linker::Linker;
pub use listing::{Line, NOT_DECODED, by_capstone};
pub use sections::{Function, ObjectSection, Reached, SectionId};
pub use shared::HostLibrary;
pub use symbols::PlacedSymbol;
pub use unit::{Unit, is_empty_message};

/// Tells objects, linkers and units apart without comparing their contents.
fn unique_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}
