//! Where a row holds each value of a call, and the caller that moves them to and from registers.

use std::ops::Range;
use std::sync::Arc;

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::Plan;
use crate::case::{Argument, Type};
use crate::guest::{
    Caller, Cell, Cells, Encoding, PIECE, Place, Platform, RegisterSet, Transfers, Widening,
};

pub struct RowPlan {
    pub(super) caller: Arc<Caller>,
    /// Whether the plugin swaps each call's elements into the buffers.
    pub(super) swaps: bool,
    pub(super) arguments: Vec<Value>,
    pub(super) result: Option<Value>,
    /// What each exit passes on.
    pub(super) exits: Vec<Vec<Value>>,
    /// The registers that must end a run as they began it, and their bytes in a record of all.
    pub(super) saved: RegisterSet,
    pub(super) saved_bytes: Vec<Range<usize>>,
    /// Those that carry an argument and must be preserved too: their cells before and after.
    pub(super) saved_arguments: Vec<(String, [Cell; 2])>,
}

/// An argument or a result in its cell.
pub(super) struct Value {
    pub argument: Argument,
    pub element: Type,
    pub cell: Cell,
    pub widening: Widening,
    /// Whether the code, where it gives this value, must widen it as a caller would.
    pub requires_extension: bool,
}

impl Value {
    /// Calls `work` with the cell, the encoding and an integer type as wide as the element. With
    /// those as constants, the loops over rows are several times quicker for the commonest ones.
    #[inline(always)]
    pub fn with_constants<T>(
        &self,
        encoding: Encoding,
        work: impl FnOnce(Cell, Encoding, Type) -> T,
    ) -> T {
        let plain = |size| Cell { size, high_half: None, ..self.cell };
        let is_plain = encoding.is_native() && self.cell.high_half.is_none();
        match (is_plain, self.cell.size, self.element.size()) {
            // A pointer has no size of its own.
            (true, 4, 4 | 0) => work(plain(4), Encoding::HOST, Type::U32),
            (true, 8, 4) => work(plain(8), Encoding::HOST, Type::U32),
            (true, 8, 8 | 0) => work(plain(8), Encoding::HOST, Type::U64),
            _ => work(self.cell, encoding, self.element),
        }
    }
}

impl RowPlan {
    /// For one symbol or a chain. All argument registers are moved, so one caller serves most.
    pub fn for_one_call(platform: &Platform, steps: &[&Plan]) -> Result<Self> {
        Self::new(platform, steps, true, false)
    }

    /// Moves no more than it must.
    pub(super) fn for_many_calls(platform: &Platform, plan: &Plan, swaps: bool) -> Result<Self> {
        Self::new(platform, &[plan], false, swaps)
    }

    fn new(platform: &Platform, steps: &[&Plan], is_alone: bool, swaps: bool) -> Result<Self> {
        let (first, last) = (steps[0], steps[steps.len() - 1]);
        let (convention, architecture) = (&first.convention, &first.convention.architecture);
        let registers = |places: &[Place]| {
            let bytes = places.iter().filter(|it| !it.on_stack).map(Place::bytes);
            bytes.fold(0, |set, bytes| set | architecture.covering(&bytes))
        };
        let also = if is_alone { convention.argument_registers } else { 0 };
        let saved = convention.saved(steps.iter().fold(0, |all, it| all | it.unit.elf_flags()));
        // Between calls the agent keeps only what C must, so any other is checked call by call.
        let arguments = registers(&first.arguments) | also | saved & !platform.convention.saved(0);
        let is_stencil = last.symbol.is_stencil();
        let places = steps.iter().flat_map(|it| it.exits.iter().flatten().chain(&it.arguments));
        let slots = places.filter_map(|place| place.slot(architecture.word));
        let slots = slots.reduce(|all, it| all.start.min(it.start)..all.end.max(it.end));
        let returned = last.return_exit.map_or(last.result.as_slice(), |exit| &last.exits[exit]);
        let exits = last.symbol.exits.iter().zip(&last.exits);
        let passed = exits.clone().filter(|(exit, _)| !exit.is_return()).map(|(_, places)| places);
        let caller = platform.caller(&Transfers {
            arguments,
            results: registers(returned) | saved & arguments,
            passed: passed.fold(0, |all, places| all | registers(places) | also),
            saved: saved & !arguments,
            passes_slots: is_stencil && slots.is_some(),
            slots: slots.unwrap_or_default(),
            is_hooked: is_alone,
            swaps,
        })?;
        // A row starts as one piece of garbage.
        ensure!(
            caller.row_bytes <= PIECE,
            "{} has too many arguments; pass some of them in a struct",
            first.symbol.name
        );

        let value = |plan: &Plan, cells: &Cells, argument: Argument, place: &Place| {
            let element = argument.element(&plan.case.operands);
            Value {
                cell: cells.cell(place),
                widening: convention.widening(element),
                requires_extension: convention.requires_extension(element, place),
                argument,
                element,
            }
        };
        let exits = exits.map(|(exit, places)| {
            let all = exit.passes.iter().cloned().zip(places);
            let cells = if exit.is_return() { &caller.results } else { &caller.passed };
            all.map(|(argument, place)| value(last, cells, argument, place)).collect()
        });
        let saved_bytes = architecture.members(saved & !arguments).map(|it| it.bytes.clone());
        Ok(Self {
            arguments: (first.symbol.arguments.iter().cloned().zip(&first.arguments))
                .map(|(argument, place)| value(first, &caller.arguments, argument, place))
                .collect(),
            result: (last.symbol.returns.zip(last.result))
                .map(|(it, place)| value(last, &caller.results, Argument::Value(it), &place)),
            exits: exits.collect(),
            saved: saved & !arguments,
            saved_bytes: saved_bytes
                .coalesce(|a, b| if a.end == b.start { Ok(a.start..b.end) } else { Err((a, b)) })
                .collect(),
            saved_arguments: (architecture.members(saved & arguments))
                .map(|it| (it.name.clone(), Place::of_register(&it.bytes)))
                .map(|(name, it)| (name, [caller.arguments.cell(&it), caller.results.cell(&it)]))
                .collect(),
            swaps,
            caller,
        })
    }
}
