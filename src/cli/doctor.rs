//! `doctor`: the tools that were found, and the checks that each target gets.

use std::fmt::Write;
use std::path::Path;

use anyhow::Result;
use itertools::Itertools;

use crate::call::Check;
use crate::engine::Selection;
use crate::exit::print;
use crate::paths;
use crate::toolchain::{Missing, Target, Toolset};

pub fn run(selection: &Selection) -> Result<()> {
    let pairs = selection.pairs(&selection.catalog()?)?;
    let toolsets = selection.toolsets(&pairs)?;
    let mut text = String::new();
    for (pair, toolset) in pairs.iter().zip(&toolsets) {
        writeln!(text, "{}::{}  ({})", pair.target.name, pair.toolchain.name, pair.description())?;
        match toolset {
            Ok(toolset) => describe_tools(toolset, &mut text)?,
            Err(_) => writeln!(
                text,
                "  missing   its compiler or its emulator; see the error at the end"
            )?,
        }
        describe_checks(&pair.target, &mut text)?;
    }
    writeln!(text, "\nWhat each check finds")?;
    for check in Check::ALL {
        writeln!(text, "  {:<10}{}", check.name, check.finds)?;
    }
    writeln!(text, "\nCache: {}", paths::cache()?.display())?;
    print(&text)?;
    Missing::among(&toolsets).map_or(Ok(()), |missing| Err(missing.into()))
}

fn describe_tools(Toolset { compiler, emulator, .. }: &Toolset, text: &mut String) -> Result<()> {
    let mut describe = |role, version, path: &Path| {
        writeln!(text, "  {role}  {version}\n{:12}{}", "", path.display())
    };
    describe("compiler", compiler.version()?, &compiler.program.path)?;
    Ok(describe("emulator", emulator.version()?, &emulator.path)?)
}

fn describe_checks(target: &Target, text: &mut String) -> std::fmt::Result {
    let (has, lacks): (Vec<&Check>, Vec<_>) =
        Check::ALL.iter().partition(|it| it.covers(target, true));
    writeln!(text, "  checks    {}", has.iter().map(|check| check.name).join(", "))?;
    for Check { name, .. } in lacks {
        writeln!(text, "  lacks     {name}: a stray read shows only if it changes the result")?;
    }
    if target.flushes_subnormals {
        writeln!(text, "  floats    subnormals may be flushed to zero")?;
    }
    Ok(())
}
