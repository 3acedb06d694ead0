//! Says why a call crashed or never ended.

use super::{borders, continuation};
use crate::call::observe::{Observation, SeenBuffer};
use crate::guest::Stop;
use crate::kind::{Fault, Kind};

/// How far behind its last instruction code that runs on meets the trapping fill.
const RUN_OFF: u64 = 8;

pub fn refused_access(observation: &Observation) -> Result<(), Fault> {
    stopped(observation).filter(|fault| fault.kind == Kind::Memory).map_or(Ok(()), Err)
}

pub fn crash(observation: &Observation) -> Result<(), Fault> {
    stopped(observation).filter(|fault| fault.kind != Kind::Memory).map_or(Ok(()), Err)
}

/// The emulated CPU has executed it all the same.
pub fn lacking_instruction(observation: &Observation) -> Result<(), Fault> {
    let target = &observation.platform.toolset.target;
    let (Some(pc), Some(subset)) = (observation.lacked, &target.subset) else { return Ok(()) };
    let place = observation.describe(pc).unwrap_or(format!("{pc:#x}"));
    Err(Fault::new(Kind::Trap, format!("an instruction that {subset} lacks, at {place}")))
}

#[inline]
fn stopped(observation: &Observation) -> Option<Fault> {
    observation.stop.map(|stop| explain(observation, stop))
}

#[cold]
fn explain(observation: &Observation, stop: &Stop) -> Fault {
    let &Stop::Trap { cause, detail, pc, address } = stop else {
        return match stop {
            Stop::Hang { .. } => Fault::new(
                Kind::Timeout,
                format!("{stop}; if the code is only slow, raise --timeout"),
            ),
            _ => Fault::new(Kind::Trap, stop.to_string()),
        };
    };
    let mut traps = observation.platform.convention.architecture.traps.iter();
    let trap = traps.find(|it| it.cause == cause && it.detail.is_none_or(|it| it == detail));
    let means = trap.map_or("unknown trap", |trap| &trap.means);
    let address = trap.is_some_and(|trap| trap.has_address).then_some(address);
    if let Some(fault) = observation.patcher.unbound.reached(pc, None) {
        return fault;
    }
    let stray =
        address.filter(|&address| address != pc).and_then(|it| stray_access(observation, it));
    let Fault { kind, message } = match (observation.describe(pc), stray) {
        (Some(place), Some(Fault { kind, message })) => {
            Fault::new(kind, format!("{message}, at {place}"))
        }
        (Some(place), None) => Fault::new(Kind::Trap, format!("{means}, at {place}")),
        // A board that cannot stack its exception loses the place.
        (None, Some(fault)) => fault,
        (None, None) => run_off(observation, pc).unwrap_or_else(|| {
            Fault::new(Kind::Trap, format!("{means}, at {pc:#x}, which is outside the code"))
        }),
    };
    let mut lines = vec![message];
    lines.extend(address.map(|address| format!("  address   {address:#x}")));
    lines.push(format!("  cause     {means}; code {cause}, detail {detail}"));
    Fault::new(kind, lines.join("\n"))
}

/// Code that ends in neither a jump nor a return.
fn run_off(observation: &Observation, pc: u64) -> Option<Fault> {
    let end = observation.patcher.copies[observation.encoded.copy].steps.last()?.range.end;
    let plan = observation.run.last().plan;
    let (exits, returns) = (continuation::expected(plan), plan.return_exit.is_some());
    (end..end + RUN_OFF).contains(&pc).then(|| match exits.is_empty() || returns {
        true => Fault::new(Kind::Trap, "runs off its end without returning"),
        false => Fault::new(
            Kind::Continuation,
            format!("runs off its end without reaching its continuation {exits}"),
        ),
    })
}

/// An access that a guard refused. Any other bad address is an ordinary trap.
fn stray_access(observation: &Observation, address: u64) -> Option<Fault> {
    let layout = &observation.platform.layout;
    if let Some(fault) = observation.patcher.unbound.reached(address, Some("reads or writes")) {
        return Some(fault);
    }
    if layout.code.contains(&layout.near(address)) {
        return Some(borders::read_only(&observation.patcher.image, address));
    }
    let address = layout.near(address);
    let guard = layout.guards.iter().find(|guard| guard.contains(&address))?;
    // s390x reports only the page.
    let is_rounded = address == guard.end - layout.page;
    for seen @ SeenBuffer { placed, .. } in observation.buffers() {
        let start = placed.near - placed.front;
        let end = start + placed.total();
        if end == guard.start || start == guard.end {
            let address = if is_rounded && start == guard.end { start - 1 } else { address };
            let offset = address as i64 - placed.near as i64;
            return Some(borders::outside(observation, "reads or writes", seen, offset));
        }
    }
    Some(match guard.end == layout.stack.start {
        true => {
            let size = (layout.stack.end - layout.stack.start) >> 10;
            Fault::new(Kind::Trap, format!("overflows its stack of {size} KiB"))
        }
        false => Fault::new(Kind::Memory, "reads or writes memory that is in none of its buffers"),
    })
}
