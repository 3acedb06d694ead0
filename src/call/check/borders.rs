//! Borders must keep their poison, and inputs and constants their values.

use std::ops::Range;

use itertools::Itertools;
use smallvec::SmallVec;

use crate::call::buffer::fill_with_garbage;
use crate::call::observe::{Observation, SeenBuffer};
use crate::call::structure::Structure;
use crate::case::Role;
use crate::input::show;
use crate::kind::{Fault, Kind};
use crate::link::Image;

/// A run that stopped has copied no buffer back.
#[inline]
fn buffers<'a>(observation: &Observation<'a>) -> impl Iterator<Item = SeenBuffer<'a>> {
    observation.buffers().take_while(|_| observation.stop.is_none())
}

pub fn of_buffers(observation: &Observation) -> Result<(), Fault> {
    let Observation { platform, memory, run, .. } = observation;
    for (index, seen @ SeenBuffer { placed, .. }) in buffers(observation).enumerate() {
        let piece = platform.poison.piece(placed.noise, index);
        let mut written = None;
        placed.each_surrounding(run.calls(), piece, |all, poison| {
            let Some([was, now]) = all.first_changed(memory, poison) else { return };
            let start = all.address.wrapping_sub(placed.staged) as i64;
            let changes = was.iter().zip(now).positions(|(was, now)| was != now);
            written = written.or(changes.map(|at| start + at as i64).min_by_key(|it| it.abs()));
        });
        if let Some(offset) = written {
            return Err(outside(observation, "writes", seen, offset));
        }
    }
    Ok(())
}

pub fn inputs(observation: &Observation) -> Result<(), Fault> {
    let (memory, encoding) = (observation.memory, observation.memory.encoding);
    for (index, seen @ SeenBuffer { buffer, placed, step, .. }) in buffers(observation).enumerate()
    {
        if buffer.role != Role::In || buffer.output.is_some() {
            continue;
        }
        let change = if let Some(structure) = &buffer.structure {
            changed_field(observation, seen, structure, index)
        } else {
            let (size, given) = (buffer.element.size(), placed.given(buffer, step.input, encoding));
            let changed = placed.elements(observation.run.calls()).first_changed(memory, &given);
            changed.map(|[given, found]| {
                let at = first_difference(found, given) / size;
                let [old, new] = [given, found].map(|all| {
                    let mut element = all[at * size..][..size].to_vec();
                    encoding.convert(&mut element, size);
                    show(buffer.element, &element)
                });
                format!("element {} was {old} and is {new}", at % step.input.len(buffer.operand))
            })
        };
        if let Some(change) = change {
            let name = observation.name(step, buffer.operand);
            return Err(Fault::new(Kind::Memory, format!("changes its input {name}: {change}")));
        }
    }
    Ok(())
}

/// The first byte of a struct that differs, and must not. `index` counts the run's buffers.
fn changed_field(
    Observation { platform, memory, run, .. }: &Observation,
    SeenBuffer { placed, step, all, .. }: SeenBuffer,
    structure: &Structure,
    index: usize,
) -> Option<String> {
    let mut given = SmallVec::<[u8; 128]>::from_elem(0, structure.size);
    fill_with_garbage(&mut given, platform.poison.piece(placed.noise, index));
    let offset = (0..run.calls()).find_map(|call| {
        structure.fill(&mut given, step, all, call, memory.encoding);
        let found = memory.bytes(placed.of_call(call), structure.size);
        let differs = |bytes: &Range<usize>| found[bytes.clone()] != given[bytes.clone()];
        let mut kept = structure.fields.iter().filter(|it| it.must_stay);
        let bytes = match structure.is_writable {
            true => kept.find(|field| differs(&field.bytes))?.bytes.clone(),
            false => Some(0..structure.size).filter(differs)?,
        };
        Some(bytes.start + first_difference(&found[bytes.clone()], &given[bytes]))
    })?;
    Some(format!("it writes to {}", structure.describe(offset, &step.plan.case.operands)))
}

pub fn of_variables(
    Observation { platform, patcher, memory, .. }: &Observation,
) -> Result<(), Fault> {
    let found = memory.bytes(platform.layout.data.start, patcher.image.data().len());
    let Some(place) = patcher.image.data_overrun(found) else { return Ok(()) };
    Err(Fault::new(Kind::Memory, format!("writes {place}")))
}

/// Where the machine cannot refuse the write.
pub fn constants(Observation { platform, patcher, memory, .. }: &Observation) -> Result<(), Fault> {
    for (address, code) in patcher.unprotected_code() {
        let found = memory.bytes(platform.layout.near(address), code.len());
        if found != code {
            let address = address + first_difference(found, code) as u64;
            let unbound = patcher.unbound.reached(address, Some("writes"));
            return Err(unbound.unwrap_or_else(|| read_only(&patcher.image, address)));
        }
    }
    Ok(())
}

/// A write among the code.
#[cold]
pub fn read_only(image: &Image, address: u64) -> Fault {
    let what = if image.is_constant(address) { "its constant" } else { "its code at" };
    let message = match image.locate(address) {
        Some(place) => format!("writes to {what} {place}, which is read-only"),
        None => "writes among its code and constants, which are read-only".into(),
    };
    Fault::new(Kind::Memory, message)
}

/// An access at `offset` bytes from the start of a buffer.
#[cold]
pub fn outside(
    observation: &Observation,
    access: &str,
    SeenBuffer { buffer, placed, step, .. }: SeenBuffer,
    offset: i64,
) -> Fault {
    let size = buffer.element_bytes as i64;
    let (index, length) = (offset.div_euclid(size), placed.bytes as i64 / size);
    let side = if offset < 0 { "before the start" } else { "past the end" };
    let name = observation.name(step, buffer.operand);
    let unit = if buffer.structure.is_some() { "byte" } else { "index" };
    let mut message = format!("{access} {side} of {name} ({unit} {index}, length {length})");
    if placed.read_after > 0 && offset >= 0 {
        message += &format!(", where `read_after` lets it only read {} bytes", placed.read_after);
    }
    Fault::new(Kind::Memory, message)
}

#[cold]
fn first_difference(left: &[u8], right: &[u8]) -> usize {
    left.iter().zip(right).take_while(|(left, right)| left == right).count()
}
