//! The kinds of conformance failure, which every stage may report.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What a failed trial did wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// A result outside its bound.
    Value,
    /// A read or write outside a buffer, or a changed input.
    Memory,
    /// A callee-saved register, the stack pointer, the caller's frame or the float control state.
    Abi,
    /// Any other fault.
    Trap,
    /// No end.
    Timeout,
    /// The stencil calls its continuation instead of jumping.
    TailCall,
    /// The stencil takes the wrong continuation, or none.
    Continuation,
    /// The code needs a symbol that is no hole and that nothing defines.
    UndefinedSymbol,
    /// An unknown or out-of-range relocation.
    Relocation,
    /// The compiler refused or crashed.
    Compile,
    /// The inputs took fewer directions of the code's branches than `--min-coverage` demands.
    Coverage,
    /// The path taken, or an address touched, depends on an operand that is `constant_time`.
    Timing,
}

impl Kind {
    /// Whether some failures of this kind show only to the tracer.
    pub fn may_need_tracer(self) -> bool {
        matches!(self, Self::Memory | Self::Abi | Self::Trap | Self::Coverage | Self::Timing)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// A conformance failure, as opposed to an error in the set-up.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct Fault {
    pub kind: Kind,
    pub message: String,
}

impl Fault {
    pub fn new(kind: Kind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }
}

/// A line of a message, such as the one that shows its input.
pub fn labelled(label: &str, text: &str) -> String {
    format!("  {label:<9} {}", text.trim_end().replace('\n', "\n            "))
}
