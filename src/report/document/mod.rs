//! A short text that is written once, and shown on a terminal, as Markdown or as HTML.

mod markdown;
mod terminal;

use indexmap::IndexMap;
use itertools::Itertools;
use serde::Serialize;

pub use terminal::wrap;

use super::Status;

/// The terminal and Markdown show this much of a list; HTML shows all of it.
const SHOWN_FAILURES: usize = 20;
const SHOWN_ITEMS: usize = 6;
const SHOWN_NAMES: usize = 3;
const SHOWN_SYMBOLS: usize = 5;
const SHOWN_DETAILS: usize = 2;
const SHOWN_DETAIL_LINES: usize = 12;
const SHOWN_CHARACTERS: usize = 300;

/// The summary of a run, or a comparison of two.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Document {
    blocks: Vec<Block>,
}

/// A [`Status`] in a block is its colour.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "block", rename_all = "lowercase")]
pub(super) enum Block {
    Verdict { text: String, status: Status },
    Paragraph { text: String },
    Section { title: String, status: Option<Status>, items: Vec<Item> },
    Table { header: Vec<Cell>, rows: Vec<Vec<Cell>> },
}

/// A statement, and the trials or targets of which it holds.
#[derive(Clone, Debug, Default, Serialize)]
pub(super) struct Item {
    pub text: String,
    pub names: Vec<String>,
    /// Preformatted lines about the first of the names.
    pub detail: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct Cell {
    pub text: String,
    pub status: Option<Status>,
}

impl Document {
    /// With colours, which `anstream` removes where they are unwanted.
    pub fn terminal(&self, columns: usize) -> String {
        terminal::render(&self.blocks, columns)
    }

    /// Short enough for a pull-request comment.
    pub fn markdown(&self) -> String {
        markdown::render(&self.blocks)
    }

    pub(super) fn push(&mut self, block: Block) {
        self.blocks.push(block);
    }

    pub(super) fn paragraph(&mut self, text: String) {
        self.push(Block::Paragraph { text });
    }

    /// Adds a section unless it is empty. Items that come with the same key become one.
    pub(super) fn section(
        &mut self,
        title: impl Into<String>,
        status: Option<Status>,
        keyed: impl IntoIterator<Item = (String, Item)>,
    ) {
        let items = group(keyed);
        if !items.is_empty() {
            self.push(Block::Section { title: title.into(), status, items });
        }
    }

    /// Adds one paragraph for each text, with all its names: for facts that are never cut short.
    pub(super) fn facts(&mut self, keyed: impl IntoIterator<Item = (String, Item)>) {
        for Item { text, names, .. } in group(keyed) {
            self.paragraph(format!("{text}: {}", names.join(", ")));
        }
    }
}

fn group(keyed: impl IntoIterator<Item = (String, Item)>) -> Vec<Item> {
    let mut groups: IndexMap<String, Item> = IndexMap::new();
    for (key, mut item) in keyed {
        groups.entry(key).and_modify(|group| group.names.append(&mut item.names)).or_insert(item);
    }
    groups.into_values().collect()
}

impl Item {
    /// An item that is grouped with those of the same text.
    pub fn keyed(text: String, name: String) -> (String, Self) {
        (text.clone(), Self { text, names: vec![name], detail: None })
    }
}

/// The part of a list that a short text has room for, each string as one printable line.
fn abridge(items: &[Item], status: Option<Status>) -> Vec<Abridged> {
    let room = if status == Some(Status::Fail) { SHOWN_FAILURES } else { SHOWN_ITEMS };
    let abridged = items.iter().take(room).enumerate().map(|(index, item)| {
        let mut lines = item.detail.iter().flat_map(|detail| detail.lines()).map(printable);
        let shown = if index < SHOWN_DETAILS { SHOWN_DETAIL_LINES } else { 1 };
        let mut detail: Vec<String> = lines.by_ref().take(shown).collect();
        detail.extend(lines.next().filter(|_| shown > 1).map(|_| "…".into()));
        Abridged {
            text: printable(&item.text),
            names: item.names.iter().take(SHOWN_NAMES).map(|name| printable(name)).collect(),
            more_names: more(item.names.len(), SHOWN_NAMES)
                .map_or(String::new(), |m| format!(" {m}")),
            detail,
        }
    });
    let rest = more(items.len(), room).map(|text| Abridged { text, ..Abridged::default() });
    abridged.chain(rest).collect()
}

#[derive(Default)]
struct Abridged {
    text: String,
    names: Vec<String>,
    more_names: String,
    detail: Vec<String>,
}

pub(super) fn more(total: usize, shown: usize) -> Option<String> {
    (total > shown).then(|| format!("and {} more", total - shown))
}

/// One line of limited length, without the control characters that would steer a terminal.
fn printable(text: &str) -> String {
    let mut characters = text.chars().map(|c| if c.is_control() { ' ' } else { c });
    let mut line: String = characters.by_ref().take(SHOWN_CHARACTERS).collect();
    line.extend(characters.next().map(|_| '…'));
    line
}

/// "a, b and 7 more".
pub fn some_of(names: &[impl AsRef<str>]) -> String {
    let shown = names.iter().take(SHOWN_SYMBOLS).map(AsRef::as_ref).join(", ");
    [shown].into_iter().chain(more(names.len(), SHOWN_SYMBOLS)).join(" ")
}

/// "1 trial", "2 trials".
pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
