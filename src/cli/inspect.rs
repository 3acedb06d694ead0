//! `inspect`: a symbol's machine code on each target.

use std::fmt::Write;
use std::path::PathBuf;

use anstyle::{AnsiColor, Style};
use anyhow::Result;
use itertools::Itertools;

use crate::audit::Reading;
use crate::build::Code;
use crate::engine::{Options, Schedule, Selection};
use crate::exit::print;
use crate::kind::Kind;
use crate::reference::Registry;
use crate::report::{self, Structure};

const BOLD: Style = Style::new().bold();
const HOLE: Style = AnsiColor::Magenta.on_default();
const RELOCATION: Style = AnsiColor::Cyan.on_default();

#[derive(clap::Args)]
pub struct Arguments {
    /// A stencil or any other function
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
    /// Returns whether every target has the symbol, and all that it needs.
    pub fn run(self, registry: &Registry) -> Result<bool> {
        let Self { symbol, suite, code, selection } = self;
        let options = Options { suite, code, selection, ..Options::default() }.for_audit();
        let schedule = Schedule::built(options, registry)?;
        let readings = schedule.inspect(&symbol)?;
        let mut text = String::new();
        for (name, _, reading) in &readings {
            writeln!(text, "{BOLD}{name}{BOLD:#}")?;
            match reading {
                Ok(reading) => describe(reading, &mut text)?,
                Err(fault) => writeln!(text, "  [{}] {fault}", fault.kind)?,
            }
            text.push('\n');
        }
        let codes = readings.iter().filter_map(|(name, target, reading)| {
            Some((&**name, *target, &reading.as_ref().ok()?.code))
        });
        let codes = codes.collect_vec();
        describe_differences(&codes, &mut text)?;
        print(&text)?;
        let mut faults = codes.iter().flat_map(|(.., code)| code.faults());
        Ok(codes.len() == readings.len() && faults.all(|it| it.kind != Kind::UndefinedSymbol))
    }
}

/// Of each further toolchain from the first one on its target.
fn describe_differences(
    codes: &[(&str, &str, &report::CodeFacts)],
    text: &mut String,
) -> Result<()> {
    for (index, &(name, target, new)) in codes.iter().enumerate() {
        let Some(&(first, _, old)) = codes[..index].iter().find(|it| it.1 == target) else {
            continue;
        };
        let lines = report::diff(&old.disassembly, &new.disassembly);
        let lines = if lines.is_empty() { "  the same instructions\n" } else { &lines };
        writeln!(text, "{BOLD}{first} → {name}{BOLD:#}\n{lines}")?;
    }
    Ok(())
}

fn describe_structure(structure: &Structure, text: &mut String) -> std::fmt::Result {
    let Structure { sections, conditional_branches, indirect_jumps, landing_pads, .. } = structure;
    if !structure.imports.is_empty() {
        writeln!(text, "  imports: {}", structure.imports.join(", "))?;
    }
    writeln!(
        text,
        "  sections: {}; conditional branches: {conditional_branches}; indirect jumps: \
         {indirect_jumps}; landing pads: {landing_pads}; frame pointer: {}",
        sections.join(", "),
        if structure.sets_frame_pointer { "yes" } else { "no" }
    )?;
    structure.faults.iter().try_for_each(|it| writeln!(text, "  [{}] {}", it.kind, it.message))
}

fn describe(Reading { code, listing, alignment }: &Reading, text: &mut String) -> std::fmt::Result {
    let report::CodeFacts { size, total_size: total, structure, .. } = code;
    writeln!(text, "  {size} bytes, {total} with all that it reaches, aligned to {alignment}")?;
    if let Some(is_droppable) = code.final_jump_droppable {
        let holes = structure.iter().flat_map(|it| &it.holes).join(", ");
        let jump = if is_droppable { "can" } else { "cannot" };
        writeln!(text, "  holes: {holes}; the final jump {jump} be dropped")?;
    }
    if !code.support_symbols.is_empty() {
        writeln!(text, "  from libraries: {}", code.support_symbols.join(", "))?;
    }
    structure.iter().try_for_each(|structure| describe_structure(structure, text))?;
    let width = listing.iter().map(|line| 2 * line.bytes.len()).max().unwrap_or(0);
    for line in *listing {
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
