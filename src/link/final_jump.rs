//! Decides whether a stencil's last jump can be left out, so that it falls into its successor.

use std::ops::Range;

use smallvec::SmallVec;

use super::unit::{Destination, Part, Patch, Unit};
use crate::isa::{Callee, Route};

/// An unconditional jump to a hole, with nothing after it but its delay slot and padding.
///
/// Nothing before it moves when it is dropped. So a branch to the jump still arrives at the
/// delay slot, at no-ops or at the successor, which is where the jump would have led.
pub(super) struct FinalJump {
    pub hole: usize,
    /// The offset of its relocation.
    pub site: usize,
    /// The bytes of the section that remain.
    pub kept: usize,
    /// What becomes no-ops: the jump, if it stays for the sake of a delay slot that does work.
    pub blanked: Range<usize>,
    pub mode: usize,
    route: Option<fn(&mut [u8], &Callee) -> Route>,
}

impl FinalJump {
    /// The final jump of the function that occupies `extent` of `part`. A copy of it would go on
    /// to `limit`.
    pub fn find(part: &Part, extent: &Range<u64>, limit: u64) -> Option<Self> {
        let is_candidate = |patch: &&Patch| {
            patch.relocation.jump.is_some() && matches!(patch.destination, Destination::Hole(_))
        };
        let patch = part.patches.iter().filter(is_candidate).max_by_key(|it| it.site.offset)?;
        let Destination::Hole(hole) = patch.destination else { return None };
        let (code, site) = (part.contents(), patch.site.offset);
        let jump = (patch.relocation.jump?)(code, site)?;
        let end = jump.bytes.end + jump.delay_slot;
        let mode = part.section().mode_at(site as u64)?;
        let slot = code.get(jump.bytes.end..end)?;
        let patched = |range: Range<usize>| {
            part.patches.iter().filter(|patch| range.contains(&patch.site.offset)).count()
        };
        let is_final = patch.site.addend == patch.relocation.bias
            && extent.contains(&(jump.bytes.start as u64))
            && patched(jump.bytes.clone()) == 1
            && patched(end..usize::MAX) == 0
            && is_padding(part, end as u64..limit, extent.end as usize, mode);
        let slot_is_idle =
            part.object.isa.modes[mode].is_idle(slot) && patched(jump.bytes.end..end) == 0;
        let (kept, blanked) =
            if slot_is_idle { (jump.bytes.start, 0..0) } else { (end, jump.bytes) };
        // Only in a damaged object does a field before the jump reach into it.
        let is_cut = |patch: &Patch| {
            let size = patch.relocation.field.map_or(0, |field| field.size());
            patch.site.offset < kept && patch.site.offset + size > kept
        };
        (is_final && !part.patches.iter().any(is_cut)).then_some(Self {
            hole,
            site,
            kept,
            blanked,
            mode,
            route: patch.relocation.route,
        })
    }

    /// Whether the end of `part` can run on into `next`, which a veneer would have had to prepare.
    pub fn can_fall_into(&self, part: &Part, next: &Unit) -> bool {
        let callee = Callee { mode: Some(next.mode), flags: next.root().flags_seen_from(part) };
        let mut instruction = SmallVec::<[u8; 16]>::from_slice(&part.contents()[self.site..]);
        let route = self.route.map(|route| route(&mut instruction, &callee));
        next.extent.start == 0 && !matches!(route, Some(Route::Through(_)))
    }
}

/// Whether this rest of the section only serves alignment. A literal may look like no-ops or
/// be zero, so the length, the symbols and the function's end all have a say.
fn is_padding(part: &Part, rest: Range<u64>, function_end: usize, mode: usize) -> bool {
    let (object, section) = (&part.object, part.section());
    let start = rest.start as usize;
    let Some(tail) = part.contents().get(start..rest.end as usize) else { return false };
    if tail.is_empty() {
        return true;
    }
    let is_filler = object.isa.modes[mode].is_idle(tail)
        || (function_end <= start && tail.iter().all(|&byte| byte == 0));
    let holds_data =
        section.runs.iter().any(|run| run.mode.is_none() && rest.contains(&run.offset));
    let mut landmarks = object.symbols_in(section).filter(|symbol| symbol.is_landmark());
    is_filler
        && (tail.len() as u64) < section.alignment
        && !holds_data
        && !landmarks.any(|symbol| rest.contains(&object.offset_of(symbol)))
}
