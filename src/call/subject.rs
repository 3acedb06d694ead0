//! A symbol under test on one platform: its code, and where its operands go.

use std::sync::Arc;

use anyhow::{Context, Result};
use itertools::Itertools;

use crate::case::{Argument, Case, Role, Symbol, Type};
use crate::guest::{Convention, Place};
use crate::link::Unit;

pub struct Subject {
    pub case: Arc<Case>,
    pub symbol: Symbol,
    pub unit: Unit,
    /// The continuations that its code mentions, right or wrong.
    pub(super) continuations: Vec<String>,
    pub(super) buffers: Vec<Buffer>,
    /// For each operand, the buffer that holds it.
    pub(super) buffer_of: Vec<Option<usize>>,
    pub(super) arguments: Vec<Place>,
    pub(super) result: Option<Place>,
    /// The size of a result that is a float, or else zero.
    pub(super) float_result: u64,
    /// For each exit, the places of what it passes on.
    pub(super) exits: Vec<Vec<Place>>,
    /// How many bytes above the stack pointer are its own, and whether operands lie there.
    pub(super) stack_bytes: u64,
    pub(super) has_stack_operands: bool,
    /// How far below the ABI's position the stack pointer is at its entry.
    pub(super) stack_offset: u64,
}

/// An operand that lies in memory.
pub(super) struct Buffer {
    pub operand: usize,
    pub element: Type,
    pub role: Role,
    /// The output that is read from it: itself, or one that is computed in place.
    pub output: Option<usize>,
}

impl Subject {
    pub fn new(
        case: &Arc<Case>,
        symbol: &Symbol,
        unit: Unit,
        convention: &Convention,
        is_continuation: &dyn Fn(&str) -> bool,
        stack_offset: u64,
    ) -> Result<Self> {
        let operands = &case.operands;
        let in_memory = |&operand: &usize| {
            operands[operand].in_place_of.is_none() && symbol.has_address_of(operand, operands)
        };
        let buffer = |operand: usize| Buffer {
            operand,
            element: operands[operand].element,
            role: operands[operand].role,
            output: (operands[operand].role.is_output().then_some(operand))
                .or(operands.iter().position(|output| output.in_place_of == Some(operand))),
        };
        let buffers = (0..operands.len()).filter(in_memory).map(buffer).collect_vec();
        let buffer_of = |operand| {
            buffers.iter().position(|it| it.operand == operand || it.output == Some(operand))
        };

        let locate = |arguments: &[Argument]| {
            let types = arguments.iter().map(|argument| match *argument {
                Argument::Value(operand) => operands[operand].element,
                Argument::Address(_) => Type::Pointer,
            });
            convention
                .arguments(&types.collect_vec())
                .with_context(|| format!("in {}", symbol.name))
        };
        let arguments = locate(&symbol.arguments)?;
        let exits: Vec<_> = (symbol.exits.iter())
            .map(|exit| locate(&exit.passes.iter().map(|&it| passed(case, it)).collect_vec()))
            .try_collect()?;
        let signatures = || exits.iter().chain([&arguments]);
        let returned = symbol.returns.map(|operand| operands[operand].element);
        let result = returned.map(|element| convention.result(element));

        Ok(Self {
            continuations: (unit.holes().filter(|name| is_continuation(name)))
                .map(Into::into)
                .collect(),
            buffer_of: (0..operands.len()).map(buffer_of).collect(),
            stack_bytes: signatures().map(|it| it.stack_bytes).max().unwrap_or(0),
            has_stack_operands: signatures()
                .flat_map(|it| &it.places)
                .any(|place| place.on_stack || place.high_half.is_some()),
            stack_offset: if symbol.is_stencil() { stack_offset } else { 0 },
            result: result.transpose()?,
            float_result: returned.filter(|it| it.is_float()).map_or(0, |it| it.size() as u64),
            exits: exits.iter().map(|signature| signature.places.clone()).collect(),
            arguments: arguments.places.clone(),
            case: case.clone(),
            symbol: symbol.clone(),
            buffers,
            unit,
        })
    }
}

/// A continuation takes scalars by value and arrays by address.
pub(super) fn passed(case: &Case, operand: usize) -> Argument {
    match case.operands[operand].is_scalar() {
        true => Argument::Value(operand),
        false => Argument::Address(operand),
    }
}
