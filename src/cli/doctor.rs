//! `doctor`: the tools that were found, and the checks that each target gets.

use std::fmt::Write;

use anyhow::Result;
use itertools::Itertools;

use super::print;
use crate::call::Check;
use crate::engine::Selection;
use crate::paths;
use crate::toolchain::{Missing, Tools};

pub fn run(selection: &Selection) -> Result<()> {
    let pairs = selection.pairs(&selection.catalog()?)?;
    let kits = Tools::new(selection.install).provide(&pairs)?;
    let mut text = String::new();
    for (pair, kit) in pairs.iter().zip(&kits) {
        writeln!(text, "{}::{}  ({})", pair.target.name, pair.toolchain.name, pair.description())?;
        if let Ok(kit) = kit {
            let (compiler, emulator) = (&kit.compiler, &kit.emulator);
            writeln!(
                text,
                "  compiler  {}\n{:12}{}",
                compiler.version()?,
                "",
                compiler.program.path.display()
            )?;
            writeln!(
                text,
                "  emulator  {}\n{:12}{}",
                emulator.version()?,
                "",
                emulator.path.display()
            )?;
        } else {
            writeln!(text, "  missing   its compiler or its emulator; see the error at the end")?;
        }
        let (has, lacks): (Vec<&Check>, Vec<_>) =
            Check::ALL.iter().partition(|it| it.covers(&pair.target));
        writeln!(text, "  checks    {}", has.iter().map(|check| check.name).join(", "))?;
        for check in lacks {
            writeln!(
                text,
                "  lacks     {}: a stray read shows only if it changes the result",
                check.name
            )?;
        }
        if pair.target.flushes_subnormals {
            writeln!(text, "  floats    subnormals may be flushed to zero")?;
        }
    }
    writeln!(text, "\nWhat each check finds")?;
    for check in Check::ALL {
        writeln!(text, "  {:<10}{}", check.name, check.finds)?;
    }
    writeln!(text, "\nCache: {}", paths::cache()?.display())?;
    print(&text)?;
    Missing::join(kits.iter().filter_map(|kit| kit.as_ref().err()))
        .map_or(Ok(()), |it| Err(it.into()))
}
