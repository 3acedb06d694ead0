//! Copies and patches the code of each call, as a copy-and-patch compiler would.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::placement::{CODE_PERIOD, Placement, Position};
use super::{Plan, Run, unbound};
use crate::generate::Rng;
use crate::guest::{BLOCK, Caller, Memory, Platform, Script};
use crate::kind::Fault;
use crate::link::{Binding, Copied, Image, Piece};

/// Trapping fill behind each copy, for code that runs off its end.
const GAP: u64 = 2 * BLOCK;
/// QEMU's page on a Cortex-M. A small copy for a run stays within one, since each crossing is dear.
const LEAST_PAGE: u64 = 1024;
const SMALL_COPY: u64 = 192;

/// What each hole of each step is bound to, in order.
pub type Bindings = SmallVec<[u64; 8]>;

/// What tells copies apart: their bindings, position, caller and symbol.
type Key = (Bindings, Option<Position>, usize, usize);

#[inline]
fn key(run: &Run, bindings: Bindings) -> Key {
    (bindings, run.placement.code, run.rows.caller.id, std::ptr::from_ref(run.last().plan).addr())
}

pub struct Copy {
    pub steps: Vec<Copied>,
    pub position: Position,
}

pub struct Patcher<'a> {
    pub platform: &'a Platform,
    pub image: Image,
    pub stage: u32,
    /// What is added to the addresses of code, data and holes.
    pub view: u64,
    pub copies: Vec<Copy>,
    pub unbound: unbound::Addresses<'a>,
    /// Whether the tracer had the image when the guest was given it.
    pub is_traced: Option<bool>,
    /// Those whose landing pads are in the image.
    pub callers: Vec<Arc<Caller>>,
    /// The instructions at which a call of a run that swaps its buffers is over.
    pub swap_points: BTreeSet<u64>,
    /// Copies that later calls with the same bindings and caller can use.
    shared: FxHashMap<Key, usize>,
    /// The tag of each is its number, counted from 1.
    continuations: Vec<&'a str>,
    /// The landing pad that stands in for a continuation, by caller and tag.
    landings: FxHashMap<(usize, u64), u64>,
    /// The code that the guest has, and that which it does not have yet.
    sent: Vec<Range<u64>>,
    unsent: Range<u64>,
    data_sent: usize,
    rng: Rng,
}

impl<'a> Patcher<'a> {
    /// Places what all copies share: routines and constants.
    pub fn new(platform: &'a Platform, plans: &[&'a Plan], stage: u32) -> Result<Self, Fault> {
        let Platform { toolset, layout, .. } = platform;
        let view = if plans.iter().all(|plan| plan.may_lie_far) { layout.far } else { 0 };
        let [code, data] = [&layout.code, &layout.data].map(|it| it.start + view..it.end + view);
        let start =
            code.start + if Placement::straddles(stage) { Placement::carry(stage) } else { 0 };
        let mut image = Image::new(toolset.target.isa, code, data);
        image.seek(start);
        plans.iter().try_for_each(|plan| image.link(&plan.unit))?;
        let continuations = plans.iter().flat_map(|plan| &plan.continuations).unique();
        // Even without shared code it is not empty, so that the first copy starts here.
        let mut unsent = start..image.end().max(start + 1);
        Ok(Self {
            unbound: unbound::Addresses::new(plans, layout, view, &mut unsent.end),
            unsent,
            continuations: continuations.map(String::as_str).collect(),
            copies: vec![],
            is_traced: None,
            callers: vec![],
            swap_points: BTreeSet::new(),
            shared: FxHashMap::default(),
            landings: FxHashMap::default(),
            sent: vec![],
            data_sent: 0,
            rng: Rng::new(stage.into()),
            platform,
            image,
            stage,
            view,
        })
    }

    /// The continuation that a tag stands for.
    #[inline]
    pub fn continuation(&self, tag: u64) -> Option<&'a str> {
        self.continuations.get(tag.checked_sub(1)? as usize).copied()
    }

    /// For one run, or for all those of a sequence.
    pub fn has_room(&self, runs: &[Run]) -> bool {
        let needed = |run: &Run| {
            let units = run
                .steps()
                .iter()
                .map(|step| &*step.plan.unit)
                .chain([&run.rows.caller.final_landing]);
            let size: u64 = units.map(|unit| unit.total_size() + 16 * unit.alignment() + GAP).sum();
            2 * size + 4 * CODE_PERIOD
        };
        // Without holes, one copy serves all calls.
        let copied = runs.iter().filter(|run| {
            run.turn
                .is_none_or(|it| it.number <= Some(0) || !run.last().plan.symbol.holes.is_empty())
        });
        self.copies.is_empty() || self.image.remaining() >= copied.map(needed).sum()
    }

    #[inline]
    pub fn has_copy(&self, run: &Run, bindings: Bindings) -> bool {
        self.shared.contains_key(&key(run, bindings))
    }

    /// An earlier copy of the session's only symbol or of its setup, or else a new one.
    #[inline]
    pub fn shared_copy(&mut self, run: &Run, bindings: Bindings) -> Result<usize, Fault> {
        let key = key(run, bindings);
        if let Some(&copy) = self.shared.get(&key) {
            return Ok(copy);
        }
        let copy = self.copy(run, &key.0)?;
        self.shared.insert(key, copy);
        Ok(copy)
    }

    /// Copies the steps end to end, and returns the index of the copy.
    pub fn copy(&mut self, run: &Run, bindings: &[u64]) -> Result<usize, Fault> {
        let (layout, caller) = (&self.platform.layout, &run.rows.caller);
        let names = run.steps().iter().flat_map(|step| &step.plan.continuations);
        let landings: Vec<_> = names.map(|it| Ok((it, self.landing(caller, it)?))).try_collect()?;
        let position = self.seek(run);
        // The calls of a run are quicker with a pad of their own, even if they must jump to it.
        let Plan { unit, continuations, .. } = run.last().plan;
        let first = continuations.first().filter(|_| run.calls() > 1).map(String::as_str);
        let own_pad = unit.final_jump().or(first).filter(|_| !position.keeps_jump);
        let own_pad = own_pad.and_then(|name| Some((name, self.tag(name)?)));

        let (mut rest, unbound) = (bindings, self.unbound.clone());
        let binders = run.steps().iter().enumerate().map(|(index, step)| {
            let (symbol, landings, unbound) = (&step.plan.symbol, &landings, &unbound);
            let values = rest.split_off(..symbol.holes.len()).expect("a binding for each hole");
            let next = match index + 1 == run.steps().len() {
                true => own_pad.map(|(name, _)| name),
                false => Some(symbol.exits[0].name.as_str()),
            };
            move |name: &str| {
                if let Some(hole) = symbol.holes.iter().position(|hole| hole.name == name) {
                    Binding::Value(values[hole])
                } else if Some(name) == next {
                    Binding::Piece(index + 1)
                } else if let Some(&(_, entry)) = landings.iter().find(|(it, _)| *it == name) {
                    Binding::Code(entry)
                } else {
                    Binding::Value(unbound.address(name))
                }
            }
        });
        let binders = binders.collect_vec();
        let mut pieces = (run.steps().iter().zip(&binders))
            .map(|(step, bind)| Piece { unit: &step.plan.unit, bind })
            .collect_vec();
        let bind = own_pad.map(|(_, tag)| {
            Caller::bind_final_landing(layout, tag, self.landings[&(caller.id, tag)])
        });
        pieces.extend(bind.iter().map(|bind| Piece { unit: &caller.final_landing, bind }));

        let mut steps = self.place(&pieces)?;
        let pad = steps.drain(run.steps().len()..).next().map(|pad| pad.entry);
        if run.rows.swaps {
            self.swap_points.extend(pad.into_iter().chain([caller.returned]));
        }
        self.copies.push(Copy { steps, position });
        Ok(self.copies.len() - 1)
    }

    fn tag(&self, name: &str) -> Option<u64> {
        self.continuations.iter().position(|it| *it == name).map(|index| index as u64 + 1)
    }

    /// The entry of the landing pad to which a copy jumps, as opposed to falling into one.
    fn landing(&mut self, caller: &Arc<Caller>, name: &str) -> Result<u64, Fault> {
        let tag = self.tag(name).expect("a continuation of the session's symbols");
        if let Some(&entry) = self.landings.get(&(caller.id, tag)) {
            return Ok(entry);
        }
        self.image.seek(self.first_free());
        let bind = Caller::bind_landing(&self.platform.layout, tag);
        let entry = self.place(&[Piece { unit: &caller.landing, bind: &bind }])?[0].entry;
        if !self.callers.iter().any(|known| known.id == caller.id) {
            self.callers.push(caller.clone());
        }
        self.landings.insert((caller.id, tag), entry);
        Ok(entry)
    }

    fn place(&mut self, pieces: &[Piece]) -> Result<Vec<Copied>, Fault> {
        let copied = self.image.copy(pieces)?;
        if self.unsent.is_empty() {
            self.unsent.start = copied[0].range.start;
        }
        self.unsent.end = self.image.end();
        Ok(copied)
    }

    fn first_free(&self) -> u64 {
        let free = self.image.end().max(self.unsent.end) + GAP;
        // A store to a page makes QEMU forget all that it has translated there.
        if self.unsent.is_empty() { free.next_multiple_of(self.platform.layout.page) } else { free }
    }

    /// Moves to the position that the run asks for, or else chooses one.
    fn seek(&mut self, run: &Run) -> Position {
        let (free, alignment) = (self.first_free(), run.steps()[0].plan.unit.alignment());
        let position = run.placement.code.unwrap_or_else(|| {
            let odd_multiple = (2 * self.rng.below(8) as u64 + 1) * alignment;
            let offset = match (
                self.copies.is_empty() && Placement::straddles(self.stage),
                self.stage % 4,
            ) {
                (true, 1) => CODE_PERIOD.wrapping_sub(alignment),
                (true, 3) => (CODE_PERIOD / 2).wrapping_sub(odd_multiple),
                _ if free % LEAST_PAGE > LEAST_PAGE - SMALL_COPY && run.calls() > 1 => {
                    free.next_multiple_of(LEAST_PAGE) + odd_multiple
                }
                _ => free.next_multiple_of(2 * alignment) + odd_multiple,
            };
            let turn = self.copies.len() + self.stage as usize;
            let keeps_jump = turn % 3 == 2 && Placement::straddles(self.stage);
            Position::new(offset, keeps_jump)
        });
        self.image.seek(free + u64::from(position.offset).wrapping_sub(free) % CODE_PERIOD);
        position
    }

    /// Adds to the script what brings the guest's code and data up to date.
    pub fn send(&mut self, script: &mut Script) {
        let data = &self.image.data()[self.data_sent..];
        script.memory.write(self.platform.layout.data.start + self.data_sent as u64, data);
        self.data_sent += data.len();
        if self.unsent.is_empty() {
            return;
        }
        let layout = &self.platform.layout;
        let start = self.unsent.start / BLOCK * BLOCK;
        let end =
            (self.unsent.end + BLOCK).next_multiple_of(BLOCK).min(layout.code.end + self.view);
        script.load(start, &self.image.code_in(start..end));
        self.sent.push(start..self.image.end());
        self.unsent = 0..0;
    }

    pub fn has_unsent_code(&self) -> bool {
        !self.unsent.is_empty()
    }

    /// Has all the code sent again, so that QEMU translates it anew. The data stays as it is.
    pub fn resend(&mut self) {
        let start = self.sent.drain(..).next().map_or(self.unsent.start, |first| first.start);
        self.unsent = start..self.image.end().max(self.unsent.end);
    }

    /// The stretches of code that the guest has and could overwrite, with their addresses.
    pub fn unprotected_code(&self) -> impl Iterator<Item = (u64, &[u8])> {
        let layout = &self.platform.layout;
        let offset = |address: u64| (address - self.view - layout.code.start) as usize;
        let stretches = self.sent.iter().filter(|_| !layout.protects_code);
        stretches.map(move |it| (it.start, &self.image.code()[offset(it.start)..offset(it.end)]))
    }

    /// Undoes stray writes to the code and to the borders of its variables.
    pub fn mend(&self, memory: &mut Memory) {
        let layout = &self.platform.layout;
        self.unprotected_code()
            .for_each(|(address, code)| memory.write(layout.near(address), code));
        for border in self.image.data_borders() {
            let [start, end] = [border.start, border.end].map(|it| layout.near(it));
            let offsets = (start - layout.data.start) as usize..(end - layout.data.start) as usize;
            memory.write(start, &self.image.data()[offsets]);
        }
    }
}
