//! Gives each virtual register a home by colouring the interference graph, hottest first.
//!
//! A value may live in either bank or on the stack: `print` moves it through a scratch register
//! (d0 to d2, a2, a3) wherever an instruction needs it elsewhere, so one round is enough.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::machine::{Action, Block, Function, Instruction, Register};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Home {
    Register(Register),
    Slot(u32),
}

pub struct Allocation {
    /// By register, physical ones included.
    pub homes: Vec<Home>,
    pub slots: u32,
}

type Registers = BTreeSet<Register>;

/// The part of the lower context that is not scratch. A call preserves only the upper context.
fn lost_in_calls() -> impl Iterator<Item = Register> {
    (3..8).map(Register::d).chain((4..8).map(Register::a))
}

fn allocatable() -> impl Iterator<Item = Register> {
    lost_in_calls().chain((8..16).map(Register::d)).chain((12..16).map(Register::a))
}

#[derive(Clone, Default)]
struct Node {
    neighbours: Registers,
    /// Registers that it is copied to or from.
    partners: Vec<Register>,
    uses_as_data: u64,
    uses_as_address: u64,
    merged_into: Option<Register>,
}

struct Graph(Vec<Node>);

/// Also removes the instructions whose result is never read.
pub fn registers(function: &mut Function) -> Allocation {
    let order = function.order();
    let live_in = liveness(function, &order);
    let weights = loop_weights(function, &order);
    let mut graph = Graph(vec![Node::default(); Register::PHYSICAL + function.virtual_registers]);
    for &index in &order {
        let block = &mut function.blocks[index];
        let mut live = live_at_exit(block, &live_in);
        let mut kept = Vec::new();
        for instruction in block.instructions.drain(..).rev() {
            if is_needed(&instruction, &live) {
                graph.record(&instruction, &live, weights[index]);
                step_back(&instruction, &mut live);
                kept.push(instruction);
            }
        }
        block.instructions.extend(kept.into_iter().rev());
        block.tested().iter().for_each(|each| graph.0[each.0].uses_as_data += weights[index]);
    }
    graph.merge_copies();
    graph.colour()
}

/// Every load stays, so a volatile one needs no mark.
fn is_needed(instruction: &Instruction, live: &Registers) -> bool {
    matches!(instruction.action, Action::Load(_))
        || instruction.result.is_none_or(|result| live.contains(&result))
}

fn step_back(instruction: &Instruction, live: &mut Registers) {
    for written in written(instruction) {
        live.remove(&written);
    }
    live.extend(instruction.operands.iter().filter_map(|word| word.base_register()));
}

fn written(instruction: &Instruction) -> impl Iterator<Item = Register> {
    let calls = matches!(instruction.action, Action::Call);
    lost_in_calls().filter(move |_| calls).chain(instruction.result)
}

fn live_at_exit(block: &Block, live_in: &[Registers]) -> Registers {
    let onward = block.successors().into_iter().flat_map(|next| &live_in[next]);
    onward.copied().chain(block.tested()).collect()
}

fn liveness(function: &Function, order: &[usize]) -> Vec<Registers> {
    let mut live_in = vec![Registers::new(); function.blocks.len()];
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &index in order.iter().rev() {
            let block = &function.blocks[index];
            let mut live = live_at_exit(block, &live_in);
            for instruction in block.instructions.iter().rev() {
                if is_needed(instruction, &live) {
                    step_back(instruction, &mut live);
                }
            }
            changed |= live != live_in[index];
            live_in[index] = live;
        }
    }
    live_in
}

/// Guesses how often each block runs: a backward jump multiplies all that it spans.
fn loop_weights(function: &Function, order: &[usize]) -> Vec<u64> {
    const MAX_WEIGHT: u64 = 1 << 30;
    let mut weights = vec![1; function.blocks.len()];
    let mut positions = vec![usize::MAX; function.blocks.len()];
    for (position, &block) in order.iter().enumerate() {
        positions[block] = position;
        for next in function.blocks[block].successors() {
            for &inside in order.get(positions[next]..=position).unwrap_or_default() {
                weights[inside] = MAX_WEIGHT.min(weights[inside] * 4);
            }
        }
    }
    weights
}

impl Graph {
    fn record(&mut self, instruction: &Instruction, live: &Registers, weight: u64) {
        let Instruction { action, result, operands } = instruction;
        let copied = operands.first().and_then(|from| from.register());
        let copied = copied.filter(|_| matches!(action, Action::Copy));
        for written in written(instruction) {
            for &other in live.iter().filter(|&&other| other != written && Some(other) != copied) {
                self.0[written.0].neighbours.insert(other);
                self.0[other.0].neighbours.insert(written);
            }
        }
        if let Some((to, from)) = result.zip(copied) {
            self.0[to.0].partners.push(from);
            self.0[from.0].partners.push(to);
            return;
        }
        let mut count = |register: Register, as_address| match as_address {
            true => self.0[register.0].uses_as_address += weight,
            false => self.0[register.0].uses_as_data += weight,
        };
        let addresses = matches!(action, Action::Index { .. } | Action::Load(_) | Action::Store(_));
        for (position, word) in operands.iter().enumerate() {
            if let Some(register) = word.base_register() {
                count(register, word.offset != 0 || addresses && position == 0);
            }
        }
        if let Some(result) = result {
            count(*result, matches!(action, Action::Index { .. }));
        }
    }

    fn representative(&self, mut register: Register) -> Register {
        while let Some(next) = self.0[register.0].merged_into {
            register = next;
        }
        register
    }

    fn hottest_first(&self) -> Vec<Register> {
        let mut all: Vec<_> = (Register::PHYSICAL..self.0.len()).map(Register).collect();
        all.sort_by_key(|each| {
            Reverse(self.0[each.0].uses_as_data + self.0[each.0].uses_as_address)
        });
        all
    }

    /// Makes one register of the two ends of a copy, where they never hold different live values.
    fn merge_copies(&mut self) {
        for register in self.hottest_first() {
            for partner in self.0[register.0].partners.clone() {
                let (kept, gone) = (self.representative(register), self.representative(partner));
                if gone == kept
                    || gone.0 < Register::PHYSICAL
                    || self.0[kept.0].neighbours.contains(&gone)
                {
                    continue;
                }
                let merged = Node { merged_into: Some(kept), ..Node::default() };
                let old = std::mem::replace(&mut self.0[gone.0], merged);
                for neighbour in &old.neighbours {
                    self.0[neighbour.0].neighbours.remove(&gone);
                    self.0[neighbour.0].neighbours.insert(kept);
                }
                let node = &mut self.0[kept.0];
                node.neighbours.extend(old.neighbours);
                node.partners.extend(old.partners);
                node.uses_as_data += old.uses_as_data;
                node.uses_as_address += old.uses_as_address;
            }
        }
    }

    fn colour(&self) -> Allocation {
        let physical =
            |index| (index < Register::PHYSICAL).then_some(Home::Register(Register(index)));
        let mut homes: Vec<_> = (0..self.0.len()).map(physical).collect();
        let mut slots = 0;
        for register in self.hottest_first() {
            let node = &self.0[register.0];
            let taken: BTreeSet<_> =
                node.neighbours.iter().filter_map(|other| homes[other.0]).collect();
            let wants_address = node.uses_as_address > node.uses_as_data;
            let free = allocatable().filter(|&each| !taken.contains(&Home::Register(each)));
            let best = free.min_by_key(|each| {
                (each.holds_addresses() != wants_address, !node.partners.contains(each))
            });
            homes[register.0] = Some(best.map(Home::Register).unwrap_or_else(|| {
                let slot =
                    (0..slots).find(|&slot| !taken.contains(&Home::Slot(slot))).unwrap_or(slots);
                slots = slots.max(slot + 1);
                Home::Slot(slot)
            }));
        }
        let home = |index| homes[self.representative(Register(index)).0];
        Allocation { homes: (0..homes.len()).filter_map(home).collect(), slots }
    }
}
