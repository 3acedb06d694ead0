//! Refuses YAML that would take too long to load, or that would load as less than it says.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, ensure};

use super::events::{Event, Events, What};

/// The parser's time grows with the square of the depth.
const MAX_DEPTH: usize = 64;
/// The size of all that aliases stand for. A node's size is 1, plus that of its text or content.
const MAX_REPEATED: u64 = 1 << 20;

/// A list or a map whose end is still to come.
#[derive(Default)]
struct Open {
    anchor: Option<Vec<u8>>,
    size: u64,
    children: usize,
    /// `None` for a list.
    keys: Option<HashSet<Vec<u8>>>,
}

pub fn check(text: &str) -> Result<()> {
    let mut open: Vec<Open> = vec![];
    let (mut sizes, mut repeated) = (HashMap::new(), 0);
    for Event { what, anchor, line } in Events::new(text) {
        let (size, anchor) = match what {
            What::Start { is_map } => {
                ensure!(
                    open.len() < MAX_DEPTH,
                    "line {line} is nested past the limit of {MAX_DEPTH} levels"
                );
                // An alias within its own anchor has no end.
                sizes.extend(anchor.clone().map(|anchor| (anchor, MAX_REPEATED + 1)));
                open.push(Open { anchor, keys: is_map.then(HashSet::new), ..Open::default() });
                continue;
            }
            What::End => open.pop().map_or((0, None), |closed| (closed.size + 1, closed.anchor)),
            What::Alias(name) => {
                let size = sizes.get(&name).copied().unwrap_or(0);
                repeated += size;
                ensure!(
                    repeated <= MAX_REPEATED,
                    "by line {line}, its aliases repeat more than the limit of {} MiB",
                    MAX_REPEATED >> 20
                );
                (size, None)
            }
            What::Scalar { text, is_bare } => {
                ensure!(
                    !is_bare,
                    "line {line} has no value; put quotes around text that starts with & or !"
                );
                let at_key = open.last_mut().filter(|parent| parent.children % 2 == 0);
                ensure!(
                    at_key.and_then(|it| it.keys.as_mut()).is_none_or(|it| it.insert(text.clone())),
                    "duplicate key {:?} at line {line}; keep one",
                    String::from_utf8_lossy(&text)
                );
                (text.len() as u64 + 1, anchor)
            }
        };
        sizes.extend(anchor.map(|anchor| (anchor, size)));
        if let Some(parent) = open.last_mut() {
            parent.size += size;
            parent.children += 1;
        }
    }
    Ok(())
}
