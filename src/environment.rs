//! The rules that all STENCILCHECK_* variables follow.

use std::ffi::OsString;

pub const INSTALL: &str = "STENCILCHECK_INSTALL";

/// An empty variable counts as unset.
pub fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

/// Whether this value turns a switch on.
pub fn is_on(value: &str) -> bool {
    !["", "0", "n", "no", "f", "false", "off"].iter().any(|off| value.eq_ignore_ascii_case(off))
}
