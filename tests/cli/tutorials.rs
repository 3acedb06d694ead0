//! Follows each tutorial of the manual, with the files and commands on its page.
//!
//! A block of C or YAML is a file, which a comment on its first line names. In a `console` block,
//! `$` starts a command, and the lines below it must appear in its output; `…` stands for any text.

use std::path::Path;
use std::process::Command;

use crate::common::{Folder, Outcome};

#[test]
fn a_set_of_stencils() {
    follow(include_str!("../../docs/tutorial-stencils.md"));
}

#[test]
fn a_kernel_library() {
    follow(include_str!("../../docs/tutorial-kernels.md"));
}

#[test]
fn a_compiler_upgrade() {
    follow(include_str!("../../docs/tutorial-upgrade.md"));
}

fn follow(page: &str) {
    let folder = Folder::new();
    for block in page.split("```").skip(1).step_by(2) {
        match block.split_once('\n').unwrap() {
            ("c" | "yaml", text) => {
                folder.write(text.split_whitespace().nth(1).unwrap(), text);
            }
            ("console", text) => {
                format!("\n{text}").split("\n$ ").skip(1).for_each(|step| take(&folder, step));
            }
            (language, _) => panic!("no test runs a `{language}` block"),
        }
    }
}

/// Runs a command, and holds it to the output that is shown below it.
fn take(folder: &Folder, step: &str) {
    let (line, shown) = step.split_once('\n').unwrap_or((step, ""));
    let programs = Path::new(env!("CARGO_BIN_EXE_stencilcheck")).parent().unwrap();
    let path = format!("{}:{}", programs.display(), std::env::var("PATH").unwrap());
    let mut shell = Command::new("sh");
    let outcome =
        Outcome::of(shell.args(["-c", line]).env("PATH", path).current_dir(folder.path("")));
    outcome.exits((shown.contains("FAIL") || shown.contains("Not safe")).into());

    let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let output = words(&outcome.text);
    let mut rest = output.as_str();
    for part in shown.split(['\n', '…']).map(words) {
        let found = rest.split_once(&part);
        rest = found.unwrap_or_else(|| panic!("`{line}` lacks `{part}`:\n{}", outcome.text)).1;
    }
}
