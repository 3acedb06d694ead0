//! A callee must leave some registers and the control state as they were, and fill others in full.

use itertools::Itertools;

use crate::call::observe::Observation;
use crate::kind::{Fault, Kind};

pub fn are_preserved(observation: &Observation) -> Result<(), Fault> {
    let Observation { platform, memory, clean_state, run, encoded, .. } = observation;
    let Some(after) = observation.registers() else { return Ok(()) };
    let (garbage, _) = platform.poison.in_registers(encoded.placement.noise);
    let arguments = run.rows.saved_arguments.iter().flat_map(|(name, cells)| {
        let values = observation.rows().map(|row| cells.map(|cell| observation.cell(row, cell)));
        values.filter(|[old, new]| old != new).take(1).map(move |values| (name, values))
    });
    if after.starts_with(clean_state)
        && run.rows.saved_bytes.iter().all(|it| after[it.clone()] == garbage[it.clone()])
        && arguments.clone().next().is_none()
    {
        return Ok(());
    }
    let architecture = &run.last().plan.convention.architecture;
    let saved = architecture.members(run.rows.saved).map(|it| (it, &garbage[..]));
    let all = saved.chain(architecture.state.iter().map(|it| (it, *clean_state)));
    let all = all.map(|(it, before)| {
        (&it.name, [before, after].map(|record| memory.encoding.decode(&record[it.bytes.clone()])))
    });
    let mut changes =
        (arguments.chain(all).filter(|(_, [old, new])| old != new)).map(|(name, [old, new])| {
            format!("{} (from {old:#x} to {new:#x})", name.replace('_', " "))
        });
    Err(Fault::new(Kind::Abi, format!("does not preserve {}", changes.join(", "))))
}

/// Most ABIs keep a narrow int extended in its register, and compiled code relies on that.
pub fn are_extended(observation: &Observation) -> Result<(), Fault> {
    let step = observation.run.last();
    for (value, exit) in observation.given().filter(|(value, _)| value.requires_extension) {
        let (element, bits) = (value.element, 8 * value.cell.size);
        let is_undefined = value.argument.value().is_some_and(|it| step.undefined >> it & 1 == 1);
        if is_undefined || !observation.has_results() {
            continue;
        }
        let unextended = value.with_constants(
            observation.memory.encoding,
            #[inline(always)]
            |cell, encoding, of| {
                let is_wrong = |found: u64| {
                    (value.widening.apply(found & of.mask(), 0) ^ found) << (64 - bits) != 0
                };
                let mut found = observation.rows().map(|row| (row, cell.get(row, encoding)));
                found.find(|&(row, found)| is_wrong(found) && observation.took(row, exit))
            },
        );
        if let Some((_, found)) = unextended {
            let name = observation.show(step, &value.argument);
            let message = format!(
                "does not extend the {element} {name} to {bits} bits: its register holds {found:#x}"
            );
            return Err(Fault::new(Kind::Abi, message));
        }
    }
    Ok(())
}
