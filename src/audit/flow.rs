//! Follows the address of a symbol through registers and stack slots, to the calls and jumps that use it.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::Auditor;
use super::body::Statement;
use super::instructions::Way;
use super::registers::Cell;
use crate::link::{Link, Referent};

/// What holds the address when an instruction starts.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Holder<'a> {
    /// The instruction itself, or a literal that it loads.
    Relocation,
    Register(Cell),
    Slot(&'a str),
}

impl Auditor {
    /// The calls and jumps of a fragment that may lead to what these relocations refer to.
    pub(super) fn transfers_to(
        &self,
        index: usize,
        is_wanted: &dyn Fn(&Link) -> bool,
    ) -> Vec<&Statement> {
        let statements = &self.body(index).statements;
        let sources =
            statements.iter().positions(|statement| self.mentions(index, statement, is_wanted));
        let mut pending = sources.map(|at| (at, Holder::Relocation)).collect_vec();
        let (mut seen, mut found) = (FxHashSet::from_iter(pending.clone()), vec![]);
        while let Some((at, holder)) = pending.pop() {
            let statement = &statements[at];
            let effect = statement.effect(&self.instructions);
            let (is_read, is_lost) = match holder {
                Holder::Relocation => (true, true),
                Holder::Register(cell) => {
                    let is_result = statement.transfer.is == Way::Call
                        && self.instructions.result.contains(&cell);
                    (effect.reads.contains(&cell), is_result || effect.writes.contains(&cell))
                }
                Holder::Slot(slot) => {
                    let is_stored = effect.slot.as_deref() == Some(slot);
                    let is_named = format!("{},", statement.text()).contains(&format!(" {slot},"));
                    (is_named && !is_stored, is_stored)
                }
            };
            let mut holders = if is_lost { vec![] } else { vec![holder] };
            if is_read && statement.transfer.is == Way::Nothing {
                holders.extend(effect.writes.iter().copied().map(Holder::Register));
                holders.extend(effect.slot.as_deref().map(Holder::Slot));
            } else if is_read && (holder == Holder::Relocation || statement.transfer.indirect) {
                found.push(at);
                if statement.transfer.is != Way::Call && !statement.is_conditional {
                    continue;
                }
            }
            let next = self.successors(index, at).into_iter().cartesian_product(holders);
            pending.extend(next.filter(|&state| seen.insert(state)));
        }
        found.into_iter().sorted().dedup().map(|at| &statements[at]).collect()
    }

    fn mentions(
        &self,
        index: usize,
        statement: &Statement,
        is_wanted: &dyn Fn(&Link) -> bool,
    ) -> bool {
        let fragment = &self.graph.fragments[index];
        let links = statement.links(fragment);
        let literals = links.iter().filter_map(|link| match link.referent {
            Referent::Fragment { index, offset, .. } => {
                Some((&self.graph.fragments[index], offset))
            }
            _ => None,
        });
        let literals = literals.chain(statement.address.map(|offset| (fragment, offset)));
        let is_branch = statement.transfer.is != Way::Nothing && !statement.transfer.indirect;
        let loaded = literals.filter(|_| !is_branch);
        let loaded = loaded.flat_map(|(home, at)| home.links_in(at..at.saturating_add(1)));
        links.iter().chain(loaded).any(is_wanted)
    }

    /// The instructions that may run after this one.
    fn successors(&self, index: usize, at: usize) -> Vec<usize> {
        let (fragment, body) = (&self.graph.fragments[index], self.body(index));
        let delay = usize::from(self.instructions.rules.has_delay_slot());
        let transfer_after = |at: usize| Some(&body.statements[at.checked_sub(delay)?]);
        let falls = |at: usize| {
            transfer_after(at).is_none_or(|statement| {
                statement.is_conditional
                    || matches!(statement.transfer.is, Way::Nothing | Way::Call)
            })
        };
        let mut next =
            Vec::from_iter((falls(at) && at + 1 < body.statements.len()).then_some(at + 1));
        let target =
            |statement: &Statement| body.statement_at(statement.destination(fragment, index)?);
        match transfer_after(at).filter(|statement| statement.transfer.is == Way::Jump) {
            Some(statement) if !statement.transfer.indirect => next.extend(target(statement)),
            // Only a jump table can lead to what nothing else leads to.
            Some(_) => {
                let named: FxHashSet<_> = body.statements.iter().filter_map(target).collect();
                let starts = (1..body.statements.len()).filter(|&it| !falls(it - 1));
                next.extend(starts.filter(|it| !named.contains(it)));
            }
            None => {}
        }
        next
    }
}
