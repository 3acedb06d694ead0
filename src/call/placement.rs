//! Where the code and the buffers of one call lie.

use serde::{Deserialize, Serialize};

use crate::generate::Rng;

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

impl Placement {
    /// The code moves between stages. Moving costs a translation, so only the first ones are short.
    pub const SHORT_STAGES: u64 = 4;
    pub const SHORT_STAGE: u64 = 256;
    pub const LONG_STAGE: u64 = 8192;

    #[inline]
    pub fn of_input(seed: u64, index: u64) -> Self {
        let bits =
            Rng::new(seed.rotate_left(32) ^ index.wrapping_mul(0x9e37_79b9_7f4a_7c15)).bits();
        let stage = match index / Self::SHORT_STAGE {
            short @ ..Self::SHORT_STAGES => short,
            _ => Self::SHORT_STAGES + index / Self::LONG_STAGE,
        };
        let buffers = match bits >> 62 {
            0 => Side::GuardBefore,
            1 => Side::Misaligned,
            _ => Side::GuardAfter,
        };
        Self { stage: stage as u32, buffers, noise: bits as u32, code: None }
    }

    /// The same with the code further on.
    pub fn shifted(self, bytes: u64) -> Self {
        let shift = |it: Position| Position {
            offset: ((u64::from(it.offset) + bytes) % CODE_PERIOD) as u16,
            ..it
        };
        Self { code: self.code.map(shift), ..self }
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
}
