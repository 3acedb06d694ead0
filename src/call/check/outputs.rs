//! Reads what a call gave, and checks that operands which it only passes on arrive intact.

use super::{Evidence, abi};
use crate::call::buffer::address_of;
use crate::call::subject::passed;
use crate::case::{Argument, Type};
use crate::guest::Place;
use crate::input::{Output, show};
use crate::kind::{Fault, Kind};

/// Only the last step's results in registers can be seen; those of the others stay zero.
#[inline]
pub fn read(evidence: &Evidence, exit: Option<usize>, outputs: &mut [Output]) -> Result<(), Fault> {
    let mut spans = evidence.spans;
    for ((step, own), output) in evidence.steps().zip(outputs.iter_mut()) {
        output.reset(step.input);
        spans = own;
        for (span, buffer) in spans.iter().zip(&step.subject.buffers) {
            if let Some(operand) = buffer.output {
                let bytes = output.bytes_mut(operand);
                bytes.copy_from_slice(evidence.memory.bytes(span.staged, bytes.len()));
            }
        }
    }

    let (step, output) = (evidence.last(), &mut outputs[evidence.steps.len() - 1]);
    let (subject, symbol) = (step.subject, &step.subject.symbol);
    let value = |place: &Place| evidence.laid.value(evidence.memory, place);
    if let (Some(operand), Some(place)) = (symbol.returns, &subject.result) {
        let found = value(place);
        abi::extension(evidence, operand, place, found)?;
        output.set_bits(operand, 0, found);
    }
    let Some(exit) = exit else { return Ok(()) };
    if let Some(operand) = symbol.branch {
        output.set_bits(operand, 0, exit as u64);
    }
    for (&operand, place) in symbol.exits[exit].passes.iter().zip(&subject.exits[exit]) {
        let (element, found) = (step.input.element(operand), value(place));
        let (expected, found) = match passed(&subject.case, operand) {
            Argument::Address(_) => match address_of(operand, step, spans) {
                address if address == found => continue,
                address => (format!("the address {address:#x}"), format!("{found:#x}")),
            },
            Argument::Value(_) if subject.case.operands[operand].role.is_output() => {
                abi::extension(evidence, operand, place, found)?;
                output.set_bits(operand, 0, found);
                continue;
            }
            Argument::Value(_) => {
                let (given, bits) = (step.input.bits(operand, 0), found & element.mask());
                if step.undefined >> operand & 1 == 1 {
                    continue;
                } else if is_same(element, given, bits) {
                    abi::extension(evidence, operand, place, found)?;
                    continue;
                }
                (show_bits(element, given), show_bits(element, bits))
            }
        };
        let (name, exit) = (evidence.name(step, operand), &symbol.exits[exit].name);
        let message = format!(
            "{name} does not reach {exit} intact\n  expected  {expected}\n  result    {found}"
        );
        return Err(Fault::new(Kind::Value, message));
    }
    Ok(())
}

/// Moving a NaN through an x87 register may change its bits.
#[inline]
fn is_same(element: Type, left: u64, right: u64) -> bool {
    left == right || element.number(left).is_nan() && element.number(right).is_nan()
}

fn show_bits(element: Type, bits: u64) -> String {
    let mut bytes = vec![0; element.size()];
    element.write(&mut bytes, bits);
    show(element, &bytes)
}
