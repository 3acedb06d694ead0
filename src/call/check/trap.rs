//! Says why a call crashed or never ended.

use super::Evidence;
use crate::guest::Stop;
use crate::kind::{Fault, Kind};

pub fn explain(evidence: &Evidence, stop: &Stop) -> Fault {
    let &Stop::Trap { cause, detail, pc, address } = stop else {
        let kind = if matches!(stop, Stop::Hang { .. }) { Kind::Timeout } else { Kind::Trap };
        return Fault::new(kind, stop.to_string());
    };
    let mut traps = evidence.platform.convention.traps.iter();
    let trap = traps.find(|it| it.cause == cause && it.detail.is_none_or(|it| it == detail));
    let means = trap.map_or("unknown trap", |trap| &trap.means);
    let address = trap.is_some_and(|trap| trap.has_address).then_some(address);
    let image = &evidence.patcher.image;
    let place = image.locate(pc).unwrap_or_else(|| format!("{pc:#x}, outside the code"));

    let stray = address.filter(|&address| address != pc).and_then(|it| stray_access(evidence, it));
    let Fault { kind, message } = stray.unwrap_or_else(|| Fault::new(Kind::Trap, means));
    let mut lines = vec![format!("{message}, at {place}")];
    lines.extend(image.instruction_at(pc).map(|text| format!("  instruction  {text}")));
    lines.extend(address.map(|address| format!("  address      {address:#x}")));
    lines.push(format!("  cause        {means}; code {cause}, detail {detail}"));
    Fault::new(kind, lines.join("\n"))
}

/// An access that a guard refused. Any other bad address is an ordinary trap.
fn stray_access(evidence: &Evidence, address: u64) -> Option<Fault> {
    let layout = &evidence.platform.layout;
    let guard = layout.guards.iter().find(|guard| guard.contains(&address))?;
    for (step, spans) in evidence.steps() {
        for (span, buffer) in spans.iter().zip(&step.subject.buffers) {
            let (name, end) = (evidence.name(step, buffer.operand), span.address + span.bytes);
            let message = if end + span.back == guard.start {
                format!(
                    "reads or writes past the end of {name}, at byte {} behind it",
                    address - end
                )
            } else if span.address - span.front == guard.end {
                format!("reads or writes before the start of {name}")
            } else {
                continue;
            };
            return Some(Fault::new(Kind::Memory, message));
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
