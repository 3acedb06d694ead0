//! A document for a terminal.

use anstyle::{AnsiColor, Style};
use itertools::Itertools;

use super::{Abridged, Block, Cell, Status, abridge, printable};

pub(super) fn render(blocks: &[Block], columns: usize) -> String {
    let mut lines = vec![];
    for (index, block) in blocks.iter().enumerate() {
        let follows_paragraph = matches!(blocks[..index].last(), Some(Block::Paragraph { .. }));
        let is_text = matches!(block, Block::Paragraph { .. } | Block::Verdict { .. });
        if index > 0 && !(follows_paragraph && is_text) {
            lines.push(String::new());
        }
        match block {
            Block::Verdict { text, status } => lines.push(paint(style(Some(*status)).bold(), text)),
            Block::Paragraph { text } => lines.extend(wrap("", "  ", &printable(text), columns)),
            Block::Section { title, status, items } => {
                lines.push(paint(style(*status).bold(), title));
                lines.extend(list(abridge(items, *status), columns));
            }
            Block::Table { header, rows } => lines.extend(table(header, rows, columns)),
        }
    }
    lines.join("\n") + "\n"
}

fn style(status: Option<Status>) -> Style {
    let colour = status.map(|status| match status {
        Status::Pass => AnsiColor::Green,
        Status::Skip => AnsiColor::Cyan,
        Status::Xfail => AnsiColor::Yellow,
        Status::Fail => AnsiColor::Red,
    });
    Style::new().fg_color(colour.map(Into::into))
}

fn paint(style: Style, text: &str) -> String {
    format!("{style}{text}{style:#}")
}

/// Breaks a line at spaces.
pub fn wrap(first_indent: &str, indent: &str, text: &str, columns: usize) -> Vec<String> {
    let mut words = text.split(' ');
    let mut lines = vec![format!("{first_indent}{}", words.next().unwrap_or_default())];
    for word in words {
        match lines.last_mut() {
            Some(line) if width(line) + 1 + width(word) <= columns => line.extend([" ", word]),
            _ => lines.push(format!("{indent}{word}")),
        }
    }
    lines
}

fn width(text: &str) -> usize {
    text.chars().count()
}

fn list(items: Vec<Abridged>, columns: usize) -> Vec<String> {
    let mut lines = vec![];
    for item in items {
        let colon = if item.names.is_empty() { "" } else { ": " };
        let text = format!("{}{colon}{}{}", item.text, item.names.join(", "), item.more_names);
        lines.extend(wrap("  ", "      ", &text, columns));
        lines.extend(item.detail.iter().flat_map(|line| wrap("    | ", "    |   ", line, columns)));
    }
    lines
}

/// Columns that do not fit continue in another band below, which repeats the first column.
fn table(header: &[Cell], rows: &[Vec<Cell>], columns: usize) -> Vec<String> {
    let rows = || std::iter::once(header).chain(rows.iter().map(Vec::as_slice));
    let widest = |column: usize| rows().map(|row| width(&printable(&row[column].text))).max();
    let widths = (0..header.len()).filter_map(widest).collect_vec();
    let mut bands: Vec<Vec<usize>> = vec![];
    for column in 1..header.len() {
        let used = |band: &[usize]| band.iter().map(|&column| widths[column] + 1).sum::<usize>();
        match bands.last_mut() {
            Some(band) if used(band) + widths[column] <= columns => band.push(column),
            _ => bands.push(vec![0, column]),
        }
    }
    let cell = |row: &[Cell], column: usize| {
        let (text, width) = (printable(&row[column].text), widths[column]);
        let padded = if column == 0 { format!("{text:width$}") } else { format!("{text:>width$}") };
        paint(style(row[column].status), &padded)
    };
    let line = |row, band: &[usize]| band.iter().map(|&column| cell(row, column)).join(" ");
    let bands = bands.iter().map(|band| rows().map(|row| line(row, band)).join("\n"));
    Itertools::intersperse(bands, String::new()).collect()
}
