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

const NO_PLUGINS: &str = "this emulator cannot load plugins; --emulator chooses another";
const NO_TRACER: &str = "the tracer needs an emulator; the CPU itself traps on what it refuses";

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
        let emulator = toolset.as_ref().ok().map(|it| &it.emulator);
        let is_traced = emulator.map_or(Ok(true), |it| it.loads_plugins())?;
        let why_not = if emulator.is_some_and(|it| it.is_native) { NO_TRACER } else { NO_PLUGINS };
        describe_checks(&pair.target, is_traced, why_not, &mut text)?;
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
    Ok(match emulator.is_native {
        true => {
            writeln!(text, "  emulator  none: it runs on this machine's {}", emulator.version()?)
        }
        false => describe("emulator", emulator.version()?, &emulator.path),
    }?)
}

fn describe_checks(
    target: &Target,
    is_traced: bool,
    why_not: &str,
    text: &mut String,
) -> std::fmt::Result {
    let (has, lacks): (Vec<&Check>, Vec<_>) =
        Check::ALL.iter().partition(|it| it.covers(target, is_traced));
    writeln!(text, "  checks    {}", has.iter().map(|check| check.name).join(", "))?;
    let (untraced, unguarded): (Vec<&Check>, Vec<_>) =
        lacks.into_iter().partition(|it| it.covers(target, true));
    let stray_read = match is_traced {
        true => "only the tracer sees a stray read that leaves the result alone",
        false => "a stray read shows only if it changes the result",
    };
    for (checks, why) in [(unguarded, stray_read), (untraced, why_not)] {
        if !checks.is_empty() {
            writeln!(text, "  lacks     {}: {why}", checks.iter().map(|it| it.name).join(", "))?;
        }
    }
    if target.flushes_subnormals {
        writeln!(text, "  floats    subnormals may be flushed to zero")?;
    }
    Ok(())
}
