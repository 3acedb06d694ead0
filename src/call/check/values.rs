//! Operands that a stencil only passes on must arrive intact.

use crate::call::buffer::address_of;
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
        let (operand, element) = (value.argument.operand(), value.element);
        let difference = match value.argument {
            Argument::Address(_) => observation.rows().enumerate().find_map(|(call, row)| {
                let (address, found) =
                    (address_of(operand, step, placed, call), observation.cell(row, value.cell));
                (address != found && observation.took(row, exit))
                    .then(|| [format!("the address {address:#x}"), format!("{found:#x}")])
            }),
            Argument::Value(_) if step.plan.case.operands[operand].role.is_output() => None,
            Argument::Value(_) if step.undefined >> operand & 1 == 1 => None,
            Argument::Value(_) => value.with_constants(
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
            let name = observation.name(step, operand);
            let exit = &step.plan.symbol.exits[exit.unwrap_or(0)].name;
            let message = format!(
                "{name} does not reach {exit} intact\n  expected  {expected}\n  result    {found}"
            );
            return Err(Fault::new(Kind::Value, message));
        }
    }
    Ok(())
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
