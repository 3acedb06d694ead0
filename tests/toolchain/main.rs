//! Tests of the catalog, of finding and installing tools, and of the build cache.

mod cache;
mod catalog;
#[path = "../common/mod.rs"]
mod common;
mod compilers;
mod install;
mod sandbox;

fn strings(words: &[&str]) -> Vec<String> {
    words.iter().map(|&word| word.into()).collect()
}

#[track_caller]
fn assert_mentions(message: impl std::fmt::Display, parts: &[&str]) {
    let message = format!("{message:#}");
    for part in parts {
        assert!(message.contains(part), "`{part}` is not in: {message}");
    }
}
