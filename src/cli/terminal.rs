//! Fits output to the terminal.

use anyhow::Result;

use crate::exit::print;
use crate::report::Document;

/// For a file or a pipe.
const DEFAULT_COLUMNS: usize = 100;

pub fn show(document: &Document) -> Result<()> {
    print(&document.terminal(columns().unwrap_or(DEFAULT_COLUMNS)))
}

/// Its width, if standard output is one.
pub fn columns() -> Option<usize> {
    let size = rustix::termios::tcgetwinsize(std::io::stdout()).ok()?;
    (size.ws_col > 0).then_some(size.ws_col.into())
}
