//! Borders must keep their poison, and inputs and constants their values.

use std::borrow::Cow;

use crate::call::buffer::{garbage, pointees};
use crate::call::bytes::are_equal;
use crate::call::observe::{Observation, SeenBuffer};
use crate::case::{Role, Type};
use crate::input::show;
use crate::kind::{Fault, Kind};
use crate::link::Image;

/// A run that stopped has copied no buffer back.
#[inline]
fn buffers<'a>(observation: &Observation<'a>) -> impl Iterator<Item = SeenBuffer<'a>> {
    observation.buffers().take_while(|_| observation.stop.is_none())
}

pub fn of_buffers(observation: &Observation) -> Result<(), Fault> {
    let Observation { platform, memory, run, encoded, .. } = observation;
    for (index, seen @ SeenBuffer { placed, .. }) in buffers(observation).enumerate() {
        let piece = platform.poison.piece(encoded.placement.noise, index);
        let ([front_poison, back_poison], garbage) = (placed.poison(piece), garbage(piece));
        for [front, back] in placed.borders(run.calls()) {
            let readable = memory.bytes(back - placed.read_after, placed.read_after as usize);
            let mut readable = readable.iter().enumerate();
            let front = memory.bytes(front, front_poison.len());
            let back = memory.bytes(back, back_poison.len());
            let offset = if let Some(at) =
                readable.position(|(at, &now)| now != garbage[at % garbage.len()])
            {
                placed.bytes as i64 + at as i64
            } else if !are_equal(back, back_poison) {
                (placed.bytes + placed.read_after) as i64
                    + first_difference(back, back_poison) as i64
            } else if !are_equal(front, front_poison) {
                let last = front.iter().zip(front_poison).rposition(|(now, was)| now != was);
                last.unwrap_or(0) as i64 - placed.front as i64
            } else {
                continue;
            };
            return Err(outside(observation, "writes", seen, offset));
        }
    }
    Ok(())
}

pub fn inputs(observation: &Observation) -> Result<(), Fault> {
    let (memory, encoding) = (observation.memory, observation.memory.encoding);
    for SeenBuffer { buffer, placed, step, all } in buffers(observation) {
        if buffer.role != Role::In || buffer.output.is_some() {
            continue;
        }
        let stretches = placed.stretches(observation.run.calls());
        let mut stretches = stretches.map(|(at, bytes)| (memory.bytes(at, bytes.len()), bytes));
        let change = if buffer.element == Type::Pointer {
            let is_intact = stretches.enumerate().all(|(call, (table, _))| {
                let entries = table.chunks_exact(encoding.word).map(|it| encoding.decode(it));
                entries.zip(pointees(buffer, step, all, call)).all(|(found, to)| found == to)
            });
            (!is_intact).then(|| "a pointer in it differs".into())
        } else {
            let (size, mut column) =
                (buffer.element.size(), Cow::from(step.input.bytes(buffer.operand)));
            if !encoding.is_native() {
                encoding.convert(column.to_mut(), size);
            }
            let column = &*column;
            let changed = stretches.find(
                #[inline(always)]
                |(found, bytes)| !are_equal(found, &column[bytes.clone()]),
            );
            changed.map(|(found, bytes)| {
                let at = first_difference(found, &column[bytes.clone()]) / size;
                let [old, new] = [&column[bytes], found].map(|all| {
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
    let mut message = format!("{access} {side} of {name} (index {index}, length {length})");
    if placed.read_after > 0 && offset >= 0 {
        message += &format!(", where `read_after` lets it only read {} bytes", placed.read_after);
    }
    Fault::new(Kind::Memory, message)
}

#[cold]
fn first_difference(left: &[u8], right: &[u8]) -> usize {
    left.iter().zip(right).take_while(|(left, right)| left == right).count()
}
