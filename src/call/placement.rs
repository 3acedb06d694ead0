//! Where the code and the buffers of one call lie.

use serde::{Deserialize, Serialize};

use crate::generate::{Rng, SINGLE_INPUTS, repeats_shape};

/// Addresses at which the low part of a relocation overflows into the high part: RISC-V's HI20,
/// a page edge, and the 16-bit halves of TriCore, MIPS and Arm.
const CARRIES: [u64; 4] = [0x800, 0x1000, 0x8000, 0x1_0000];
/// A position in code repeats with this period.
pub const CODE_PERIOD: u64 = 0x1000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Placement {
    /// Selects the addresses of shared routines and of holes.
    pub stage: u32,
    pub buffers: Side,
    /// Selects misalignments and poison.
    pub noise: u32,
    /// Left open, the session chooses.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<Position>,
    /// On a target with several vector lengths. Left open, the session takes the smallest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub vector_bits: Option<u32>,
    /// Leaves no garbage above narrow arguments: for a twin, and to tell whether that is the cause.
    #[serde(skip)]
    pub extends_arguments: bool,
}

/// A buffer can touch only one guard at a time, and then has only one alignment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Side {
    #[default]
    GuardAfter,
    GuardBefore,
    Misaligned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Position {
    /// Of the first instruction, modulo [`CODE_PERIOD`].
    pub offset: u16,
    /// The last stencil jumps to its continuation even if it could fall into it.
    pub keeps_jump: bool,
}

impl Position {
    pub fn new(address: u64, keeps_jump: bool) -> Self {
        Self { offset: (address % CODE_PERIOD) as u16, keeps_jump }
    }
}

impl Placement {
    /// The code moves between stages. Moving costs a translation, so only the first ones are short.
    const SHORT_STAGE: u64 = 256;
    /// The stages of long runs are numbered from here.
    const FIRST_LONG_STAGE: u32 = 1 << 16;
    /// Of so many runs, one ends at guards. Half as many start at them.
    const GUARDED_RUNS: u64 = 8;

    /// How many inputs a later stage has, where runs are this long.
    pub fn stage_length(run_length: u64) -> u64 {
        (1024 * run_length).clamp(1 << 13, 1 << 18)
    }

    /// For a call that is checked by itself.
    #[inline]
    pub fn of_input(seed: u64, number: u64) -> Self {
        // The same shape comes again at the same addresses.
        let turn = number - u64::from(repeats_shape(number));
        let bits = Rng::new(seed.rotate_left(32) ^ turn.wrapping_mul(0x9e37_79b9_7f4a_7c15)).bits();
        let buffers = match bits >> 62 {
            0 => Side::GuardBefore,
            1 => Side::Misaligned,
            _ => Side::GuardAfter,
        };
        let stage = (number / Self::SHORT_STAGE) as u32;
        Self { stage, buffers, noise: bits as u32, ..Self::default() }
    }

    /// For the run that starts with this input, where runs are up to `run_length` long.
    #[inline]
    pub fn of_run(seed: u64, number: u64, run_length: u64) -> Self {
        let alone = Self::of_input(seed, number);
        let Some(later) = number.checked_sub(SINGLE_INPUTS) else { return alone };
        let buffers = match later / run_length % (2 * Self::GUARDED_RUNS) {
            0 | Self::GUARDED_RUNS => Side::GuardAfter,
            1 => Side::GuardBefore,
            _ => Side::Misaligned,
        };
        let stage = Self::FIRST_LONG_STAGE + (number / Self::stage_length(run_length)) as u32;
        Self { stage, buffers, ..alone }
    }

    /// One for each side, with kinds of garbage that have no byte in common.
    pub fn contrasting() -> [Self; 3] {
        let kinds = [
            (Side::GuardAfter, 0x5_0500),
            (Side::GuardBefore, 0x3_0300),
            (Side::Misaligned, 0x1_0111),
        ];
        kinds.map(|(buffers, noise)| Self { buffers, noise, ..Self::default() })
    }

    pub fn unguarded(self) -> Self {
        Self { buffers: Side::Misaligned, ..self }
    }

    /// The same with the code further on.
    pub fn shifted(self, bytes: u64) -> Self {
        let shift = |it: Position| Position::new(u64::from(it.offset) + bytes, it.keeps_jump);
        Self { code: self.code.map(shift), ..self }
    }

    /// Whether a stage lays code and holes across the edge of a page. That slows QEMU down, so few
    /// stages of a long run do.
    pub(super) fn straddles(stage: u32) -> bool {
        stage < Self::FIRST_LONG_STAGE || stage.is_multiple_of(17)
    }

    /// Just below a carry, so that what is placed there straddles it.
    pub(super) fn carry(stage: u32) -> u64 {
        CARRIES[stage as usize % CARRIES.len()] - 32
    }

    /// A misalignment in units of a buffer's alignment, from 0 to 15.
    #[inline]
    pub(super) fn misalignment(self, buffer: usize, is_patched_in: bool) -> u64 {
        let buffer = buffer as u32;
        // Each address of a hole takes a copy of the stencil, so a stage has four of the sixteen.
        let choice = match is_patched_in {
            true => self
                .stage
                .wrapping_mul(5)
                .wrapping_add(self.noise % 4 * 4)
                .wrapping_mul(2 * buffer + 1),
            false => self.noise.rotate_right(4 * buffer),
        };
        u64::from(choice.wrapping_add(buffer) % 16)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn a_default_run_gives_every_buffer_every_misalignment() {
        for (seed, buffer, is_patched_in) in itertools::iproduct!(0..5, 0..8, [false, true]) {
            let placements = (0..1000).map(|index| Placement::of_input(seed, index));
            let seen: BTreeSet<u64> = placements
                .filter(|placement| placement.buffers == Side::Misaligned)
                .map(|placement| placement.misalignment(buffer, is_patched_in))
                .collect();
            assert_eq!(seen.len(), 16, "seed {seed}, buffer {buffer}");
        }
    }

    #[test]
    fn however_long_a_trial_is_one_input_in_eight_ends_at_guards() {
        for run_length in [1, 8, 64, 1024] {
            let mut guarded = 0;
            for run in 0..200 {
                let placement = Placement::of_run(1, SINGLE_INPUTS + run * run_length, run_length);
                guarded += u64::from(placement.buffers == Side::GuardAfter);
                assert!(8 * guarded > run, "{guarded} of {run} runs of {run_length}");
            }
        }
    }
}
