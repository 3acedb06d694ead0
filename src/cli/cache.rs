//! `cache`: shows the size of the cache, and clears it.

use std::fmt::Write;

use anyhow::{Context, Result};
use indicatif::HumanBytes;
use itertools::Itertools;

use crate::exit::print;
use crate::paths::shelves::{Item, SHELVES};
use crate::paths::{self, shelves};

#[derive(clap::Subcommand)]
pub enum Action {
    /// Remove all that no running process uses
    Clear {
        /// Keep the installed compilers and emulators
        #[arg(long)]
        keep_tools: bool,
    },
}

pub fn run(action: Option<Action>) -> Result<()> {
    let (cache, mut text) = (paths::cache_location()?, String::new());
    writeln!(text, "Cache: {}", cache.display())?;
    match action {
        None => {
            let sizes = SHELVES.each_ref().map(|shelf| total(&shelf.items(&cache)));
            let rows = SHELVES.iter().map(|shelf| (shelf.name, shelf.holds)).zip(sizes);
            for ((name, holds), bytes) in rows.chain([(("total", ""), sizes.iter().sum())]) {
                let row = format!("  {name:<10}{:>11}  {holds}", HumanBytes(bytes).to_string());
                writeln!(text, "{}", row.trim_end())?;
            }
            writeln!(text, "All but the tools is kept under {}.", HumanBytes(shelves::limit()?))?;
        }
        Some(Action::Clear { keep_tools }) => {
            let chosen = SHELVES.iter().filter(|shelf| !(keep_tools && shelf.is_tools()));
            let items = chosen.flat_map(|shelf| shelf.items(&cache)).collect_vec();
            let freed = (!items.is_empty()).then(|| shelves::remove(&cache, &items, u64::MAX));
            let freed =
                freed.transpose().with_context(|| format!("cannot clear {}", cache.display()))?;
            let freed = freed.unwrap_or(0);
            writeln!(text, "Removed {}.", HumanBytes(freed))?;
            if freed < total(&items) {
                let kept = HumanBytes(total(&items) - freed);
                writeln!(text, "Kept {kept}, which a running process may use.")?;
            }
        }
    }
    print(&text)
}

fn total(items: &[Item]) -> u64 {
    items.iter().map(|item| item.bytes).sum()
}
