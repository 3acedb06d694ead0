//! Self-contained pages. Their scripts build the content from embedded JSON, as text nodes only.

use anyhow::Result;
use indexmap::IndexSet;
use minijinja::{Environment, Value, context};
use serde::Serialize;

use super::{
    Build, CodeFacts, Direction, Document, Enumerated, Histogram, Report, Status, Structure, Trial,
    diff,
};
use crate::kind::Kind;

const COMMON_SCRIPT: &str = concat!(
    include_str!("templates/common.js"),
    include_str!("templates/address.js"),
    include_str!("templates/dialog.js"),
    include_str!("templates/table.js"),
);

/// A symbol that is in both runs.
pub(super) struct Versions<'a> {
    pub old: &'a Trial,
    pub new: &'a Trial,
    /// Only where both runs counted them for the same inputs.
    pub instructions: Option<(f64, f64)>,
}

pub(super) fn comparison(document: &Document, symbols: &[Versions]) -> Result<String> {
    #[derive(Serialize)]
    struct Changed {
        name: String,
        only_read: bool,
        sizes: [u64; 2],
        instructions: Option<(f64, f64)>,
    }

    let changed = symbols.iter().filter_map(|&Versions { old, new, instructions }| {
        let (before, after) = old.code.as_ref().zip(new.code.as_ref())?;
        let is_listed = !before.disassembly.is_empty() && !after.disassembly.is_empty();
        let text =
            if is_listed { diff(&before.disassembly, &after.disassembly) } else { String::new() };
        let sizes = [before.size, after.size];
        let differs = !text.is_empty()
            || before.size != after.size
            || instructions.is_some_and(|(old, new)| old != new);
        differs.then(|| {
            (Changed { name: new.name(), only_read: new.only_read, sizes, instructions }, text)
        })
    });
    let (changed, diffs): (Vec<_>, Vec<_>) = changed.unzip();
    page("stencilcheck", include_str!("templates/comparison.js"), &(document, changed), &diffs)
}

pub(super) fn report(report: &Report) -> Result<String> {
    let (mut listings, mut causes) = (Listings::default(), IndexSet::new());
    let mut row = |trial| Row::new(trial, causes.insert_full(Trial::cause(trial)).0, &mut listings);
    let trials = report.trials.iter().map(&mut row).collect();
    let read = report.read.iter().map(row).collect();
    let data = Data {
        version: &report.stencilcheck,
        finished: report.finished,
        totals: report.totals(),
        builds: &report.builds,
        trials,
        read,
    };
    let script = concat!(
        include_str!("templates/plots.js"),
        include_str!("templates/trial.js"),
        include_str!("templates/report.js"),
    );
    page(&format!("stencilcheck: {}", report.tally()), script, &data, &listings)
}

/// The page parses `data` as it loads, and `deferred` only when a reader asks for it.
fn page(
    title: &str,
    script: &str,
    data: &impl Serialize,
    deferred: &impl Serialize,
) -> Result<String> {
    let values = context! {
        title,
        style => Value::from_safe_string(include_str!("templates/style.css").into()),
        script => Value::from_safe_string([COMMON_SCRIPT, script].concat()),
        data => embed(data)?,
        deferred => embed(deferred)?,
    };
    Ok(Environment::new().render_named_str(
        "page.html",
        include_str!("templates/page.html"),
        values,
    )?)
}

/// JSON without a `<` can neither end its script element nor open a comment in it.
fn embed(value: &impl Serialize) -> Result<Value> {
    Ok(Value::from_safe_string(serde_json::to_string(value)?.replace('<', "\\u003c")))
}

#[derive(Serialize)]
struct Data<'a> {
    version: &'a str,
    finished: Option<u64>,
    totals: Vec<String>,
    builds: &'a [Build],
    trials: Vec<Row<'a>>,
    read: Vec<Row<'a>>,
}

/// What the page shows of a trial.
#[derive(Serialize)]
struct Row<'a> {
    target: &'a str,
    toolchain: &'a str,
    symbol: &'a str,
    family: &'a str,
    status: Status,
    only_read: bool,
    reason: Option<&'a str>,
    failure: Option<FailureRow<'a>>,
    inputs: u64,
    exhaustive: bool,
    enumerated: Option<&'a Enumerated>,
    judged: u64,
    unjudged: u64,
    /// Absent where the trial did not run to its end.
    error: Option<f32>,
    errors: Histogram,
    stack: Option<u64>,
    instructions: Option<f64>,
    branches: Option<Branches>,
    seconds: f32,
    #[serde(flatten)]
    code: Option<CodeRow<'a>>,
}

#[derive(Serialize)]
struct FailureRow<'a> {
    kind: Kind,
    /// The same number for all failures of one fault.
    cause: usize,
    message: &'a str,
    replay: Option<&'a str>,
    /// The page puts the path of its own copy of the saved input between these.
    command: Option<[&'a str; 2]>,
}

#[derive(Serialize)]
struct Branches {
    reached: u64,
    total: u64,
    /// An index into [`Listings::unreached`].
    unreached: usize,
}

#[derive(Serialize)]
struct CodeRow<'a> {
    size: u64,
    total: u64,
    droppable: Option<bool>,
    relocations: &'a [String],
    support: &'a [String],
    structure: Option<&'a Structure>,
    listing: usize,
}

impl<'a> Row<'a> {
    fn new(trial: &'a Trial, cause: usize, listings: &mut Listings<'a>) -> Self {
        Self {
            target: &trial.target,
            toolchain: &trial.toolchain,
            symbol: &trial.symbol,
            family: &trial.family,
            status: trial.status,
            only_read: trial.only_read,
            reason: trial.reason.as_deref(),
            failure: trial.failure.as_ref().map(|failure| {
                let (story, command) = failure.split_replay().unzip();
                let (kind, replay) = (failure.kind, failure.replay.as_deref());
                FailureRow {
                    kind,
                    cause,
                    message: story.unwrap_or(&failure.message),
                    replay,
                    command,
                }
            }),
            inputs: trial.inputs,
            exhaustive: trial.exhaustive,
            enumerated: trial.enumerated.as_ref(),
            judged: trial.judged,
            unjudged: trial.unjudged,
            error: (trial.conformed() && !trial.only_read).then_some(trial.worst_error),
            errors: trial.errors,
            stack: trial.peak_stack,
            instructions: trial.instructions,
            branches: trial.coverage.as_ref().map(|coverage| Branches {
                reached: coverage.reached,
                total: coverage.total,
                unreached: listings.unreached.insert_full(&coverage.unreached).0,
            }),
            seconds: trial.seconds,
            code: trial.code.as_ref().map(|code| CodeRow {
                size: code.size,
                total: code.total_size,
                droppable: code.final_jump_droppable,
                relocations: &code.relocation_types,
                support: &code.support_symbols,
                structure: code.structure.as_ref(),
                listing: listings.add(code),
            }),
        }
    }
}

/// Disassembly, with each distinct instruction and each distinct listing stored once.
#[derive(Default, Serialize)]
struct Listings<'a> {
    instructions: IndexSet<Instruction<'a>>,
    listings: IndexSet<Listing>,
    unreached: IndexSet<&'a [Direction]>,
}

#[derive(PartialEq, Eq, Hash, Serialize)]
struct Instruction<'a> {
    text: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    relocation: Option<&'a str>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    hole: bool,
}

#[derive(PartialEq, Eq, Hash, Serialize)]
struct Listing {
    offsets: Vec<u64>,
    instructions: Vec<usize>,
}

impl<'a> Listings<'a> {
    fn add(&mut self, code: &'a CodeFacts) -> usize {
        let lines = code.disassembly.iter().map(|line| {
            let instruction = Instruction {
                text: &line.text,
                relocation: line.relocation.as_deref(),
                hole: line.hole,
            };
            (line.offset, self.instructions.insert_full(instruction).0)
        });
        let (offsets, instructions) = lines.unzip();
        self.listings.insert_full(Listing { offsets, instructions }).0
    }
}
