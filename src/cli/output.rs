//! Standard output.

use std::io::{ErrorKind, Write};

use anyhow::{Context, Result};

use crate::report::Document;

/// For a file or a pipe.
const DEFAULT_COLUMNS: usize = 100;

/// Drops colours where they are unwanted. A reader that stops early, like `head`, is no error.
pub fn print(text: &str) -> Result<()> {
    match anstream::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}

/// Fits a document to the terminal.
pub fn show(document: &Document) -> Result<()> {
    let mut size = libc::winsize { ws_row: 0, ws_col: 0, ws_xpixel: 0, ws_ypixel: 0 };
    // SAFETY: the request fills in a `winsize`, or fails and leaves it alone.
    unsafe { libc::ioctl(libc::STDOUT_FILENO, libc::TIOCGWINSZ, &mut size) };
    print(&document.terminal(if size.ws_col > 0 { size.ws_col.into() } else { DEFAULT_COLUMNS }))
}
