//! What the tests of several modules share.

use std::path::{Path, PathBuf};

use proptest::test_runner::{Config, RngSeed};

pub(crate) use crate::test_tools::{strings, tools, toolsets};

/// A property test that tries the same inputs in every run, and writes no file.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

#[track_caller]
pub fn assert_mentions(message: impl std::fmt::Display, parts: &[&str]) {
    let message = format!("{message:#}");
    for part in parts {
        assert!(message.contains(part), "`{part}` is not in: {message}");
    }
}

pub fn checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A file in a folder named after its text, so that the build cache knows it in the next run.
pub fn source(name: &str, text: &str) -> PathBuf {
    let sources = std::env::current_exe().unwrap().with_file_name("test-sources");
    let path = sources.join(blake3::hash(text.as_bytes()).to_string()).join(name);
    if !path.exists() {
        crate::paths::write_atomically(&path, text.as_bytes()).unwrap();
    }
    path
}
