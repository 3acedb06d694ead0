//! A document as GitHub's Markdown.

use itertools::Itertools;

use super::{Abridged, Block, Cell, Status, abridge, printable};

/// GitHub refuses a comment of more than 65,536 characters.
const MAX_BYTES: usize = 60_000;

pub(super) fn render(blocks: &[Block]) -> String {
    // Wherever the verdict is on a terminal, a page starts with it.
    let blocks = blocks.iter().sorted_by_key(|block| !matches!(block, Block::Verdict { .. }));
    let mut page = String::new();
    for block in blocks {
        let mut text = match block {
            Block::Verdict { text, status } => format!("## {} {}", icon(*status), escape(text)),
            Block::Paragraph { text } => escape(text),
            Block::Section { title, status, items } => {
                format!("### {}\n\n{}", escape(title), list(abridge(items, *status)))
            }
            Block::Table { header, rows } => table(header, rows),
        };
        if page.len() + text.len() > MAX_BYTES {
            text = "*A part is left out for its length; the HTML page has it.*".into();
        }
        page.extend([&text, "\n\n"]);
    }
    page.pop();
    page
}

fn icon(status: Status) -> char {
    match status {
        Status::Pass => '✅',
        Status::Skip => '⚪',
        Status::Xfail => '🟡',
        Status::Fail => '❌',
    }
}

fn list(items: Vec<Abridged>) -> String {
    let mut lines = vec![];
    for item in items {
        let colon = if item.names.is_empty() { "" } else { ": " };
        let names = item.names.iter().map(|name| code(name)).join(", ");
        lines.push(format!("- {}{colon}{names}{}", escape(&item.text), item.more_names));
        if !item.detail.is_empty() {
            let fence = backticks_beyond(&item.detail.join(" "), 3);
            let block = [&fence].into_iter().chain(&item.detail).chain([&fence]);
            lines.extend(block.map(|line| format!("  {line}")));
        }
    }
    lines.join("\n")
}

fn table(header: &[Cell], rows: &[Vec<Cell>]) -> String {
    let cell = |cell: &Cell| match cell.status {
        Some(Status::Pass) => icon(Status::Pass).into(),
        Some(status) => format!("{} {}", icon(status), escape(&cell.text)),
        None => escape(&cell.text),
    };
    let line = |row: &[Cell]| format!("| {} |", row.iter().map(cell).join(" | "));
    let rule = format!("|---|{}", ":-:|".repeat(header.len() - 1));
    [line(header), rule].into_iter().chain(rows.iter().map(|row| line(row))).join("\n")
}

fn code(text: &str) -> String {
    let quote = backticks_beyond(text, 1);
    let space = if quote.len() > 1 { " " } else { "" };
    format!("{quote}{space}{text}{space}{quote}")
}

/// A run of backticks longer than any in the text.
fn backticks_beyond(text: &str, least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

/// Keeps text as text: no markup, and no mention of a person or a pull request.
fn escape(text: &str) -> String {
    let characters = printable(text).trim().chars().collect_vec();
    let is_word = |index: usize| characters.get(index).is_some_and(|c| c.is_alphanumeric());
    let mut escaped = String::new();
    for (index, &c) in characters.iter().enumerate() {
        let starts_list =
            characters[..index].iter().all(char::is_ascii_digit) && !is_word(index + 1);
        match c {
            '_' if is_word(index.wrapping_sub(1)) && is_word(index + 1) => escaped.push(c),
            '@' | '#' => escaped.extend(["\\", c.encode_utf8(&mut [0; 4]), "&#8288;"]),
            '<' => escaped.push_str("&lt;"),
            '\\' | '`' | '*' | '_' | '[' | ']' | '>' | '&' | '|' | '~' | '$' => {
                escaped.extend(['\\', c])
            }
            '-' | '+' | '.' | ')' if starts_list => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
    }
    escaped
}
