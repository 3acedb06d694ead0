//! Drives any value tree to a small failing value, testing its candidates in batches.

use std::time::{Duration, Instant};

use proptest::strategy::ValueTree;

/// A batch starts this small, since what follows its first failure is wasted.
const FIRST_BATCH: usize = 32;
const MAX_BATCH: usize = 512;
const BATCH_BYTES: usize = 8 << 20;

/// When shrinking stops short of the smallest value.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// The most candidates that are tested in all.
    pub candidates: usize,
    /// The most candidates in one batch, which bounds the memory.
    pub batch: usize,
    /// No batch starts later than this.
    pub time: Duration,
}

impl Budget {
    /// The usual budget for a value that takes this many bytes.
    pub fn for_bytes(bytes: usize) -> Self {
        let batch = (BATCH_BYTES / bytes.max(1)).clamp(1, MAX_BATCH);
        Self { candidates: 50_000, batch, time: Duration::from_secs(10) }
    }
}

/// Shrinks the tree's current value, which fails. `first_failing` finds the first value of a batch
/// that fails too.
///
/// A tree offers one candidate at a time and wants the verdict first. So each batch assumes that
/// all its candidates pass, and the tree is set back to the first one that does not.
pub fn shrink<Tree: ValueTree + Clone>(
    mut tree: Tree,
    mut first_failing: impl FnMut(&[Tree::Value]) -> Option<usize>,
    budget: Budget,
) -> Tree::Value {
    let start = Instant::now();
    let mut smallest = tree.current();
    let mut has_candidate = tree.simplify();
    let mut left = budget.candidates;
    let mut batch = FIRST_BATCH;
    while has_candidate && left > 0 && start.elapsed() < budget.time {
        let mut trees = Vec::new();
        while has_candidate && trees.len() < batch.min(budget.batch.max(1)).min(left) {
            trees.push(tree.clone());
            has_candidate = tree.complicate();
        }
        let mut candidates: Vec<_> = trees.iter().map(Tree::current).collect();
        match first_failing(&candidates) {
            Some(index) => {
                smallest = candidates.swap_remove(index);
                tree = trees.swap_remove(index);
                has_candidate = tree.simplify();
                left -= index + 1;
                batch = FIRST_BATCH;
            }
            None => {
                left -= candidates.len();
                batch = (4 * batch).min(MAX_BATCH);
            }
        }
    }
    smallest
}
