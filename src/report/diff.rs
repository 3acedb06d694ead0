//! The difference between two disassemblies of a symbol. Code that has only moved is the same.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use itertools::Itertools;
use similar::{Algorithm, DiffOp, DiffTag, capture_diff_slices_deadline, group_diff_ops};

use super::Line;

/// Unchanged lines around each change.
const CONTEXT: usize = 3;
/// After this, the rest of a huge diff is right, but not the shortest.
const PATIENCE: Duration = Duration::from_secs(1);

/// Lines that start with `-`, `+` or a space, and `…` for what is left out. Empty if there is no
/// difference.
pub fn diff(old: &[Line], new: &[Line]) -> String {
    // A run without the tracer, or an earlier version, does not say where jumps lead.
    let knows_jumps = [old, new].iter().all(|lines| lines.iter().any(|it| it.to.is_some()));
    let words = |line| words(line, knows_jumps);
    let first = align(&old.iter().map(words).collect_vec(), &new.iter().map(words).collect_vec());

    // A jump is the same if it leads to the same instruction, or to a changed one on both sides.
    let same = first.iter().filter(|op| op.tag() == DiffTag::Equal);
    let same = same.flat_map(|op| op.old_range().zip(op.new_range())).collect_vec();
    let keys = |lines: &[Line], side: fn(&(usize, usize)) -> usize| {
        let numbers: HashMap<u64, usize> =
            same.iter().map(|it| lines[side(it)].offset).zip(0..).collect();
        let target = |line: &Line| numbers.get(&line.to.filter(|_| knows_jumps)?).copied();
        lines.iter().map(target).collect_vec()
    };
    let before = old.iter().map(words).zip(keys(old, |it| it.0)).collect_vec();
    let after = new.iter().map(words).zip(keys(new, |it| it.1)).collect_vec();

    let hunks = group_diff_ops(align(&before, &after), CONTEXT).into_iter().map(|ops| {
        let lines = ops.into_iter().flat_map(|op| {
            let (removed, sign) = match op.tag() {
                DiffTag::Equal => (&[][..], ' '),
                _ => (&old[op.old_range()], '+'),
            };
            let removed = removed.iter().map(|line| shown('-', line));
            removed.chain(new[op.new_range()].iter().map(move |line| shown(sign, line)))
        });
        lines.collect::<String>()
    });
    hunks.collect_vec().join("…\n")
}

/// What an instruction says, but for an address that it jumps to.
fn words(line: &Line, knows_jumps: bool) -> (&str, Option<&str>) {
    // The operand that a relocation fills in shows as the instruction's own address.
    let is_own_address = |operand: &str| {
        let digits = operand.trim_start_matches('#').trim_start_matches("0x");
        u64::from_str_radix(digits, 16).is_ok_and(|it| it.wrapping_sub(line.offset) <= 8)
    };
    let text = match line.text.rsplit_once(' ') {
        Some((start, _)) if knows_jumps && line.to.is_some() => start,
        Some((start, operand)) if line.relocation.is_some() && is_own_address(operand) => start,
        _ => &line.text,
    };
    (text, line.relocation.as_deref())
}

fn align<T: std::hash::Hash + Ord>(old: &[T], new: &[T]) -> Vec<DiffOp> {
    capture_diff_slices_deadline(Algorithm::Myers, old, new, Some(Instant::now() + PATIENCE))
}

fn shown(sign: char, Line { offset, text, relocation, .. }: &Line) -> String {
    let relocation = relocation.as_ref().map_or(String::new(), |it| format!("  <- {it}"));
    format!("{sign} {offset:4x}  {text}{relocation}\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Instructions of four bytes. `b N` jumps to the one with that index, and `call` is patched.
    fn listing(start: u64, texts: &str) -> Vec<Line> {
        let line = |(text, index): (&str, u64)| {
            let offset = start + 4 * index;
            let to = text.strip_prefix("b ").map(|it| start + 4 * it.parse::<u64>().unwrap());
            let (text, relocation) = match text {
                "call" => (format!("call {:#x}", offset + 4), Some("R_CALL f".into())),
                _ => (to.map_or(text.into(), |to| format!("b #{to:#x}")), None),
            };
            Line { offset, text, to, relocation, hole: false }
        };
        texts.split("; ").zip(0..).map(line).collect()
    }

    fn changes(old: &str, new: &str) -> Vec<String> {
        let text = diff(&listing(0, old), &listing(0x100, new));
        let changed = text.lines().filter(|line| line.starts_with(['-', '+']));
        changed.map(|line| line.split_whitespace().join(" ")).collect()
    }

    #[test]
    fn only_what_does_something_else_is_a_change() {
        let old = "b 3; add #0x10; call; ret";
        assert_eq!(diff(&listing(0, old), &listing(0x100, old)), "");
        assert_eq!(changes(old, "b 4; nop; add #0x10; call; ret"), ["+ 104 nop"]);
        assert_eq!(changes(old, "b 2; add #0x10; call; ret"), ["- 0 b #0xc", "+ 100 b #0x108"]);
        assert_eq!(changes(old, "b 3; add #0x14; call; ret"), ["- 4 add #0x10", "+ 104 add #0x14"]);
    }
}
