//! What reading a function shows, beside its size and its relocation types.

use serde::{Deserialize, Serialize};

use crate::kind::Kind;

/// The lists cover all that the function reaches; the rest is of its own instructions.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Structure {
    /// The name of its own.
    pub section: String,
    /// By kind: `.text` stands for `.text.add` too.
    pub sections: Vec<String>,
    /// The symbols that no code defines, and that are no holes.
    pub imports: Vec<String>,
    /// With the continuations.
    pub holes: Vec<String>,
    /// Such as `endbr64` or `bti`, where an indirect jump may arrive.
    pub starts_with_landing_pad: bool,
    pub landing_pads: u64,
    pub sets_frame_pointer: bool,
    pub conditional_branches: u64,
    /// Returns are none.
    pub indirect_jumps: u64,
    /// Instructions of which nothing is known.
    pub not_decoded: u64,
    /// What `audit` fails it for.
    pub faults: Vec<Flaw>,
}

/// A fault that shows without running the code.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Flaw {
    pub kind: Kind,
    /// The symbol, relocation type, section or register. It stays the same when the code moves.
    pub subject: String,
    pub message: String,
    /// It breaks `supported` or `reserved_registers`, to which a run holds its trials too.
    #[serde(skip)]
    pub is_demanded: bool,
}
