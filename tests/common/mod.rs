//! Runs the `stencilcheck` program as a user would, in a folder of its own.

// Each test binary uses a part of this.
#![allow(dead_code)]

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

/// The targets that tests of the engine run on. The others are variants with tests of their own.
pub const MAIN_TARGETS: &str = "arm64,armv6,armv7,armv7thumb,armv7mthumb,armv7mthumb_fpv5,\
    armv81mthumb,riscv32,riscv64,tricore,x86,x86_64,sparc64,mips,s390x";

/// A path in the checkout.
pub fn checkout(path: &str) -> String {
    format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))
}

/// A temporary working directory.
pub struct Folder(tempfile::TempDir);

/// What a command did.
pub struct Outcome {
    pub code: Option<i32>,
    /// Standard output, then standard error.
    pub text: String,
}

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, contents).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// `line` holds the arguments, quoted as for a shell.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_stencilcheck"));
        command.args(shlex::split(line).unwrap()).current_dir(self.0.path());
        command
    }

    pub fn run(&self, line: &str) -> Outcome {
        Outcome::of(&mut self.command(line))
    }

    /// The report that `--out` wrote to this folder.
    pub fn report(&self, out: &str) -> Value {
        self.read(&format!("{out}/report.json")).parse().unwrap()
    }

    pub fn trials(&self, out: &str) -> Vec<Value> {
        self.report(out)["trials"].as_array().unwrap().clone()
    }
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into();
        Self { code: output.status.code(), text }
    }

    #[track_caller]
    pub fn exits(&self, code: i32) -> &Self {
        assert_eq!(self.code, Some(code), "{}", self.text);
        self
    }

    #[track_caller]
    pub fn says(&self, words: &str) -> &Self {
        assert!(self.text.contains(words), "`{words}` is not in:\n{}", self.text);
        self
    }
}
