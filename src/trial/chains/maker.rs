//! Draws random chains whose types fit.

use std::ops::Range;

use anyhow::Result;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::typing::{Registers, follow};
use super::{Chains, Member};
use crate::call::{Placement, Position};
use crate::generate::Rng;
use crate::input::Input;
use crate::trial::call::{Call, Step};

const LENGTHS: Range<usize> = 2..9;
/// Each prefix is translated anew, so long chains are rare: one in this many is not short.
const SHORT_CHAINS: usize = 8;
const SHORT: usize = 4;
/// Chains look for faults between stencils, which large arrays would only slow down.
const MAX_WORK: usize = 256;
const INPUTS_PER_STENCIL: u64 = 128;
/// All prefixes of a chain start at one position. With this distance most fit before the next chain's.
const SPACING: u64 = 320;

/// Holds a stock of inputs for each stencil.
pub struct Maker<'a> {
    seed: u64,
    stock: Vec<(&'a Member<'a>, Vec<Input>)>,
    /// For some registers, each stencil that can take them and what it passes on.
    successors: FxHashMap<Option<Registers>, Vec<(usize, Registers)>>,
}

impl<'a> Maker<'a> {
    pub fn new(seed: u64, members: &[&'a Member], first: u64) -> Result<Self> {
        let mut stock = vec![];
        for &member in members {
            let inputs = member.inputs.range(first..first + INPUTS_PER_STENCIL);
            let mut inputs = member.oracle.guarded(|| inputs.collect_vec())?;
            let least = inputs.iter().map(|input| input.work()).min().unwrap_or(0);
            inputs.retain(|input| input.work() <= MAX_WORK.max(least));
            stock.push((member, inputs));
        }
        Ok(Self { seed, stock, successors: Default::default() })
    }

    pub fn leave_out(&mut self, names: &[&String]) {
        self.stock.retain(|(member, _)| !names.contains(&&member.symbol.name));
        self.successors.clear();
    }

    pub fn chain(&mut self, number: u64) -> Call {
        let mut rng = Rng::new(Rng::new(self.seed ^ number.rotate_left(32)).bits());
        let longest = if rng.one_in(SHORT_CHAINS) { LENGTHS.end } else { SHORT + 1 };
        let (mut steps, mut registers) = (vec![], None);
        for _ in 0..LENGTHS.start + rng.below(longest - LENGTHS.start) {
            let choices = self.successors.entry(registers).or_insert_with_key(|registers| {
                let takes = |(index, (member, _)): (usize, &(&Member, _))| {
                    Some((index, follow(registers.as_ref(), &member.oracle.case, member.symbol)?))
                };
                self.stock.iter().enumerate().filter_map(takes).collect()
            });
            let Some((index, passed)) = choices.get(rng.below(choices.len())) else { break };
            let (member, inputs) = &self.stock[*index];
            let input = inputs[rng.below(inputs.len())].clone();
            steps.push(Step { symbol: member.symbol.name.clone(), input, other: None });
            registers = Some(passed.clone());
        }
        // Moving all the routines is dear, so one stage serves a whole stretch.
        let stage = (number / Chains::STRETCH) as u32;
        let code = Some(Position::new(number * SPACING + rng.below(32) as u64, rng.one_in(3)));
        Call {
            steps,
            placement: Placement { stage, code, ..Placement::of_input(self.seed, number) },
        }
    }
}
