//! `inspect`: a symbol's machine code on each target.

use std::fmt::Write;
use std::path::PathBuf;

use anstyle::{AnsiColor, Style};
use anyhow::{Result, ensure};
use itertools::Itertools;

use crate::build::Code;
use crate::case::Symbol;
use crate::engine::{Options, Schedule, Selection, disassembly};
use crate::exit::print;
use crate::link::Unit;
use crate::reference::Registry;
use crate::report;
use crate::toolchain::Target;
use crate::trace::RuleFile;

const BOLD: Style = Style::new().bold();
const HOLE: Style = AnsiColor::Magenta.on_default();
const RELOCATION: Style = AnsiColor::Cyan.on_default();

#[derive(clap::Args)]
pub struct Arguments {
    /// A stencil or routine that has a case
    symbol: String,
    /// A suite of your own [default: the built-in one]
    #[arg(long, value_name = "DIR")]
    suite: Option<PathBuf>,
    #[command(flatten)]
    code: Code,
    #[command(flatten)]
    selection: Selection,
}

impl Arguments {
    /// Returns whether the symbol links on every target.
    pub fn run(self, registry: &Registry) -> Result<bool> {
        let Self { symbol, suite, code, selection } = self;
        // As it is required, each target says why it lacks the symbol, such as a compile error.
        let require = vec![globset::escape(&symbol)];
        let options = Options {
            suite,
            require,
            code,
            selection,
            stops_after_build: true,
            ..Options::default()
        };
        let cases = options.load_suite()?.cases;
        let names = cases.iter().flat_map(|case| &case.symbols).map(|it| it.name.as_str());
        let likeness = |name: &&str| strsim::jaro_winkler(name, &symbol);
        let nearest = names.max_by(|a, b| likeness(a).total_cmp(&likeness(b))).unwrap_or_default();
        ensure!(
            nearest == symbol,
            "no case tests `{symbol}`; the nearest is `{nearest}`, and `stencilcheck list` names \
             them all"
        );
        let mut schedule = Schedule::new(options, registry)?;
        schedule.trials.retain(|trial| trial.name.ends_with(&format!("::{symbol}")));
        schedule.check()?;
        let symbols = schedule.symbols()?;
        let mut text = String::new();
        for (trial, _, linked) in &symbols {
            writeln!(text, "{BOLD}{}{BOLD:#}", trial.name)?;
            match &linked.unit {
                Ok(unit) => describe(&linked.symbol, unit, &mut text)?,
                Err(fault) => writeln!(text, "  [{}] {fault}", fault.kind)?,
            }
            text.push('\n');
        }
        let units = symbols.iter().filter_map(|(trial, target, linked)| {
            Some((&*trial.name, *target, &**linked.unit.as_ref().ok()?))
        });
        describe_differences(&units.collect_vec(), &mut text)?;
        print(&text)?;
        Ok(symbols.iter().all(|(.., linked)| linked.unit.is_ok()))
    }
}

/// Of each further toolchain from the first one on its target.
fn describe_differences(units: &[(&str, &Target, &Unit)], text: &mut String) -> Result<()> {
    for (index, &(name, target, unit)) in units.iter().enumerate() {
        let Some(&(first, _, old)) = units[..index].iter().find(|it| it.1.name == target.name)
        else {
            continue;
        };
        let rules = RuleFile::load()?.rules(target)?;
        let [old, new] = [old, unit].map(|unit| disassembly(unit, Some(&rules)));
        let lines = report::diff(&old, &new);
        let lines = if lines.is_empty() { "  the same instructions\n" } else { &lines };
        writeln!(text, "{BOLD}{first} → {name}{BOLD:#}\n{lines}")?;
    }
    Ok(())
}

fn describe(symbol: &Symbol, unit: &Unit, text: &mut String) -> std::fmt::Result {
    let (size, total, alignment) = (unit.size(), unit.total_size(), unit.alignment());
    writeln!(text, "  {size} bytes, {total} with all that it reaches, aligned to {alignment}")?;
    if symbol.is_stencil() {
        let jump = if unit.final_jump().is_some() { "can" } else { "cannot" };
        writeln!(text, "  holes: {}; the final jump {jump} be dropped", unit.holes().join(", "))?;
    }
    if unit.support_symbols().next().is_some() {
        writeln!(text, "  from libraries: {}", unit.support_symbols().join(", "))?;
    }
    let listing = unit.listing();
    let width = listing.iter().map(|line| 2 * line.bytes.len()).max().unwrap_or(0);
    for line in listing {
        let bytes = line.bytes.iter().map(|byte| format!("{byte:02x}")).join("");
        let mut marks = line.marks.iter().map(|mark| {
            let (style, what) = if mark.is_hole { (HOLE, "hole") } else { (RELOCATION, "link") };
            format!("{style}<- {what} {} ({}){style:#}", mark.symbol, mark.relocation)
        });
        let line =
            format!("  {:4x}  {bytes:width$}  {:36} {}", line.offset, line.text, marks.join(" "));
        writeln!(text, "{}", line.trim_end())?;
    }
    Ok(())
}
