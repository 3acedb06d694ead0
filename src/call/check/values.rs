//! Operands that a stencil only passes on must arrive intact.

use crate::call::PlannedStep;
use crate::call::buffer::{PlacedBuffer, Pointer};
use crate::call::observe::Observation;
use crate::case::{Argument, Type};
use crate::input::show;
use crate::kind::{Fault, Kind};

pub fn are_passed_on(observation: &Observation) -> Result<(), Fault> {
    if observation.run.rows.exits.is_empty() || !observation.has_results() {
        return Ok(());
    }
    let (step, placed) = observation.steps().last().expect("a run has a step");
    for (value, exit) in observation.given() {
        let element = value.element;
        let mut found = (observation.rows().enumerate())
            .filter(|(_, row)| observation.took(row, exit))
            .map(|(call, row)| (call, observation.cell(row, value.cell)));
        let difference = match value.argument {
            Argument::Address(..) | Argument::Null => {
                let pointer = Pointer::of(&value.argument, step, placed);
                let wrong = found.find(|&(call, found)| pointer.in_call(call) != found);
                wrong.map(|(call, found)| {
                    [pointer.in_call(call), found].map(|it| show_address(it, step, placed, call))
                })
            }
            Argument::Literal(literal) => found
                .map(|(_, found)| [literal as u64, found].map(|bits| bits & element.mask()))
                .find(|[expected, found]| expected != found)
                .map(|both| both.map(|bits| show_bits(element, bits))),
            Argument::Value(it) if step.plan.case.operands[it].role.is_output() => None,
            Argument::Value(it) if step.undefined >> it & 1 == 1 => None,
            Argument::Value(operand) => value.with_constants(
                observation.memory.encoding,
                #[inline(always)]
                |cell, encoding, bits| {
                    let column = step.input.bytes(operand).chunks_exact(bits.size());
                    for (row, given) in observation.rows().zip(column) {
                        let (given, found) =
                            (bits.read(given), cell.get(row, encoding) & bits.mask());
                        if given != found
                            && observation.took(row, exit)
                            && !are_nans(element, given, found)
                        {
                            return Some([given, found].map(|bits| show_bits(element, bits)));
                        }
                    }
                    None
                },
            ),
        };
        if let Some([expected, found]) = difference {
            let name = observation.show(step, &value.argument);
            let exit = &step.plan.symbol.exits[exit.unwrap_or(0)];
            let place = if exit.is_return() { "the caller" } else { &exit.name };
            let message = format!(
                "{name} does not reach {place} intact\n  expected  {expected}\n  result    {found}"
            );
            return Err(Fault::new(Kind::Value, message));
        }
    }
    Ok(())
}

/// With the element that it points at, if any.
#[cold]
fn show_address(address: u64, step: PlannedStep, placed: &[PlacedBuffer], call: usize) -> String {
    let element = step.plan.buffers.iter().zip(placed).find_map(|(buffer, own)| {
        let offset =
            address.checked_sub(Pointer::to(buffer.operand, step, placed).in_call(call))?;
        let name = &step.plan.case.operands[buffer.operand].name;
        (buffer.structure.is_none()
            && offset <= own.bytes
            && offset.is_multiple_of(buffer.element_bytes))
        .then(|| format!("&{name}[{}]", offset / buffer.element_bytes))
    });
    element.unwrap_or(format!("the address {address:#x}"))
}

/// Moving a NaN through an x87 register may change its bits.
#[cold]
fn are_nans(element: Type, left: u64, right: u64) -> bool {
    element.number(left).is_nan() && element.number(right).is_nan()
}

fn show_bits(element: Type, bits: u64) -> String {
    let mut bytes = vec![0; element.size()];
    element.write(&mut bytes, bits);
    show(element, &bytes)
}
