//! Copies and patches the code of each call, as a copy-and-patch compiler would.

use std::ops::Range;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::placement::{CODE_PERIOD, Placement, Position};
use super::{Call, Subject};
use crate::generate::Rng;
use crate::guest::{BLOCK, Layout, Platform, Script};
use crate::kind::Fault;
use crate::link::{self, Binding, Copied, Image};

/// The cell that a tag points at is scratch space for the agent.
const TAG_BYTES: u64 = 16;
/// Trapping fill behind each copy, for code that runs off its end.
const GAP: u64 = 2 * BLOCK;

/// What each hole of each step is bound to, in order.
pub type Bindings = SmallVec<[u64; 8]>;

pub struct Copy {
    pub steps: Vec<Copied>,
    pub position: Position,
}

/// A stand-in for a continuation.
struct Landing<'a> {
    name: &'a str,
    entry: u64,
}

pub struct Patcher<'a> {
    platform: &'a Platform,
    pub image: Image,
    pub stage: u32,
    pub copies: Vec<Copy>,
    /// Copies that later calls with the same bindings can use.
    known: FxHashMap<(Bindings, Option<Position>), usize>,
    /// The same for code without holes, whose calls are too quick to afford a hash.
    plain: Option<usize>,
    landings: Vec<Landing<'a>>,
    /// The code that the guest does not have yet.
    unsent: Range<u64>,
    data_sent: usize,
    rng: Rng,
}

impl<'a> Patcher<'a> {
    /// Places what all copies share: routines, constants and a landing pad for each continuation.
    pub fn new(
        platform: &'a Platform,
        subjects: &[&'a Subject],
        stage: u32,
    ) -> Result<Self, Fault> {
        let Platform { kit, layout, agent, .. } = platform;
        let mut image = Image::new(kit.target.isa, layout.code.clone(), layout.data.clone());
        let start = layout.code.start + Placement::carry(stage);
        image.seek(start);
        for subject in subjects {
            image.link(&subject.unit)?;
        }
        let names = subjects.iter().flat_map(|subject| &subject.continuations).unique();
        let mut landings = vec![];
        for name in names {
            image.seek(image.end().max(start) + GAP);
            let bind = agent.bind_landing(tag(layout, landings.len()));
            let entry = image.copy(&[link::Piece { unit: &agent.landing, bind: &bind }])?[0].entry;
            landings.push(Landing { name, entry });
        }
        Ok(Self {
            platform,
            unsent: start..image.end().max(start),
            image,
            stage,
            copies: vec![],
            known: FxHashMap::default(),
            plain: None,
            landings,
            data_sent: 0,
            rng: Rng::new(stage.into()),
        })
    }

    /// The continuation that a tag stands for.
    #[inline]
    pub fn continuation(&self, tag: u64) -> Option<&'a str> {
        let index = tag.checked_sub(self.platform.layout.tags.start)? / TAG_BYTES;
        self.landings.get(index as usize).map(|landing| landing.name)
    }

    pub fn has_room(&self, call: &Call) -> bool {
        let size: u64 = call.steps.iter().map(|step| step.subject.unit.total_size() + GAP).sum();
        self.copies.is_empty() || self.image.remaining() >= size + 3 * CODE_PERIOD
    }

    /// An earlier copy of the session's only subject.
    #[inline]
    pub fn find(&self, key: &(Bindings, Option<Position>)) -> Option<usize> {
        match key {
            (bindings, None) if bindings.is_empty() => self.plain,
            _ => self.known.get(key).copied(),
        }
    }

    pub fn remember(&mut self, key: (Bindings, Option<Position>), copy: usize) {
        match key {
            (bindings, None) if bindings.is_empty() => self.plain = Some(copy),
            _ => drop(self.known.insert(key, copy)),
        }
    }

    /// Copies the steps end to end, and returns the index of the copy.
    pub fn copy(&mut self, call: &Call, bindings: &[u64]) -> Result<usize, Fault> {
        let position = self.seek(call);
        let Platform { layout, agent, .. } = self.platform;
        let last = call.last().subject;
        let falls_into = last.unit.final_jump().filter(|_| !position.keeps_jump);
        let falls_into = self.landings.iter().position(|landing| Some(landing.name) == falls_into);

        let mut rest = bindings;
        let binders = call.steps.iter().enumerate().map(|(index, step)| {
            let (symbol, landings) = (&step.subject.symbol, &self.landings);
            let values = rest.split_off(..symbol.holes.len()).expect("a binding for each hole");
            let next = match index + 1 == call.steps.len() {
                true => falls_into.map(|landing| landings[landing].name),
                false => Some(symbol.exits[0].name.as_str()),
            };
            move |name: &str| {
                if let Some(hole) = symbol.holes.iter().position(|hole| hole.name == name) {
                    Binding::Value(values[hole])
                } else if Some(name) == next {
                    Binding::Piece(index + 1)
                } else if let Some(landing) = landings.iter().find(|landing| landing.name == name) {
                    Binding::Code(landing.entry)
                } else {
                    Binding::Value(layout.nowhere())
                }
            }
        });
        let binders = binders.collect_vec();
        let mut steps = (call.steps.iter().zip(&binders))
            .map(|(step, bind)| link::Piece { unit: &step.subject.unit, bind })
            .collect_vec();
        let bind = falls_into.map(|landing| agent.bind_landing(tag(layout, landing)));
        steps.extend(bind.iter().map(|bind| link::Piece { unit: &agent.landing, bind }));

        let mut steps = self.image.copy(&steps)?;
        steps.truncate(call.steps.len());
        if self.unsent.is_empty() {
            self.unsent.start = steps[0].range.start;
        }
        self.unsent.end = self.image.end();
        self.copies.push(Copy { steps, position });
        Ok(self.copies.len() - 1)
    }

    /// Moves to the position that the call asks for, or else chooses one.
    fn seek(&mut self, call: &Call) -> Position {
        let mut free = self.image.end().max(self.unsent.end) + GAP;
        if self.unsent.is_empty() {
            // A store to a page makes QEMU forget all that it has translated there.
            free = free.next_multiple_of(self.platform.layout.page);
        }
        let alignment = call.steps[0].subject.unit.alignment();
        let position = call.placement.code.unwrap_or_else(|| {
            let odd_multiple = (2 * self.rng.below(8) as u64 + 1) * alignment;
            let offset = match (self.copies.is_empty(), self.stage % 4) {
                (true, 1) => CODE_PERIOD.wrapping_sub(alignment),
                (true, 3) => (CODE_PERIOD / 2).wrapping_sub(odd_multiple),
                _ => free.next_multiple_of(2 * alignment) + odd_multiple,
            };
            let keeps_jump = (self.copies.len() + self.stage as usize) % 3 == 2;
            Position { offset: (offset % CODE_PERIOD) as u16, keeps_jump }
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
        let end = (self.unsent.end + BLOCK).next_multiple_of(BLOCK).min(layout.code.end);
        script.load(start, &self.image.code_in(start..end));
        self.unsent = 0..0;
    }
}

/// The tag of the landing pad with this index.
fn tag(layout: &Layout, landing: usize) -> u64 {
    layout.tags.start + TAG_BYTES * landing as u64
}
