//! What the plugin saw of one call, or of a few in a row.

use super::Tracer;
use super::table::{Call, Event, JUMP, Reason, Refusal};
use crate::kind::Kind;
use crate::link::SectionId;

#[derive(Clone, Copy)]
pub struct Trace<'a> {
    pub(super) tracer: &'a Tracer,
    pub(super) calls: &'a [Call],
}

/// Where two calls first differ.
#[derive(Debug, PartialEq)]
pub struct Parting {
    pub pc: u64,
    /// Whether they go different ways there, as opposed to touching different addresses.
    pub is_branch: bool,
}

impl<'a> Trace<'a> {
    /// Exact for a call that returned. One whose condition fails counts, an annulled delay slot
    /// does not, and a string instruction counts once.
    pub fn instructions(&self) -> u64 {
        self.calls.iter().map(|call| call.instructions).sum()
    }

    /// An access that traps is not seen, but a processor's own accesses for that trap may be: they
    /// have the pc of the trap.
    pub fn refusal(&self) -> Option<Refusal> {
        self.calls.iter().map(|call| call.refusal).find(|refusal| refusal.size > 0)
    }

    /// A hash of the path and of the addresses touched, given [`super::Detail::Digest`]. It is the
    /// same wherever operands and stack lie, but not for another copy of the code.
    pub fn digest(&self) -> u64 {
        self.calls
            .iter()
            .fold(0, |digest, call| digest.rotate_left(5).wrapping_mul(31) ^ call.digest)
    }

    /// What the digest was made from, given [`super::Detail::Events`]. A script has room for
    /// millions, and those beyond are missing.
    pub fn events(&self) -> &'a [Event] {
        let [first, last] = [0, self.calls.len() - 1].map(|it| self.calls[it].events.range());
        &self.tracer.table().events[first.start..last.end]
    }

    /// A sentence for each instruction that the call ran and that this QEMU is known to get wrong.
    /// `version` is the first line of its `--version`.
    pub fn errata(&self, version: &str) -> Vec<String> {
        let errata = self.calls.iter().fold(0, |all, call| all | call.errata);
        if errata == 0 {
            return vec![];
        }
        let version = version.split_once("version ").and_then(|it| it.1.split(' ').next());
        let major = version.and_then(|it| it.split('.').next()?.parse::<u64>().ok());
        let ran = (0..u16::BITS as usize).filter(|index| errata >> index & 1 != 0);
        (ran.filter_map(|index| self.tracer.rules.errata.get(index)))
            .filter(|erratum| erratum.before.zip(major).is_none_or(|(before, major)| major < before))
            .map(|erratum| {
                let (fault, emulator) = (&erratum.fault, &erratum.emulator);
                format!("The call ran an instruction that this QEMU gets wrong: {fault}. Try `--emulator {emulator}`.")
            })
            .collect()
    }

    /// Empty for a section that is not in the image.
    pub(super) fn directions(&self, section: SectionId) -> impl Iterator<Item = u64> + use<'a> {
        let (all, calls) = (&self.tracer.table().directions, self.calls);
        let words = self.tracer.loaded.get(&section).map_or(0..0, |(_, words)| words.clone());
        words.map(move |word| {
            calls.iter().fold(0, |taken, call| taken | all[call.directions.range()][word])
        })
    }
}

impl Parting {
    /// Takes the events of two calls of the same copy. None if they agree as far as both go.
    pub fn of(one: &[Event], other: &[Event]) -> Option<Self> {
        let (one, other) = one.iter().zip(other).find(|(one, other)| one != other)?;
        // Both came straight from their last event, so the earlier instruction tells them apart.
        let event = [one, other].into_iter().min_by_key(|it| (it.pc, it.place == JUMP))?;
        Some(Self { pc: event.pc, is_branch: event.place == JUMP })
    }
}

impl Refusal {
    pub fn verb(&self) -> &'static str {
        if self.is_store { "writes" } else { "reads" }
    }

    pub fn kind(&self) -> Kind {
        match self.reason {
            Reason::Outside | Reason::ReadOnly => Kind::Memory,
            Reason::BelowStack | Reason::AboveFrame => Kind::Abi,
            Reason::Misaligned | Reason::MisalignedStack | Reason::NotExecutable => Kind::Trap,
        }
    }
}

/// What the instruction does. The caller knows better where it is, and which operand is near.
impl std::fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { address, size, amount, .. } = self;
        let verb = self.verb();
        let why = match self.reason {
            Reason::NotExecutable => {
                return formatter.write_str("runs code in an operand that is not `executable`");
            }
            Reason::Outside => "outside its operands, its own data and its stack".into(),
            Reason::ReadOnly => "which it may only read".into(),
            Reason::BelowStack => {
                format!(
                    "{amount} below the stack pointer, where an interrupt or a signal may write"
                )
            }
            Reason::AboveFrame => format!("which reaches {amount} into its caller's frame"),
            Reason::Misaligned => format!("which the chip needs aligned to {amount}"),
            Reason::MisalignedStack => {
                format!("through a stack pointer that the chip needs aligned to {amount}")
            }
        };
        let unit = if *size == 1 { "byte" } else { "bytes" };
        write!(formatter, "{verb} {size} {unit} at {address:#x}, {why}")
    }
}
