//! The garbage in borders, outputs and registers.

use super::Encoding;
use crate::generate::Rng;

/// No one kind shows every stray access: a maximum ignores a NaN, and a NaN absorbs an addition.
const KINDS: [u32; 6] = [
    0x7fa0_0000, // a signalling NaN as f32
    0x7ff4_0000, // a NaN as f32 and as f64
    0x7e80_0000, // huge
    0xfe80_0000, // hugely negative
    0x8000_0000, // the lowest ints
    0x4040_0000, // ordinary
];
const WORDS: usize = 512;
/// The length of one piece of garbage.
pub const PIECE: usize = 1024;
/// Registers get each kind, and random bits and their opposites, so that no bit is always the same.
const REGISTER_PIECES: usize = KINDS.len() + 2;

/// In the guest's byte order.
pub struct Poison {
    pools: Vec<[u8; 4 * WORDS]>,
    pub(super) registers: Vec<[u8; PIECE]>,
}

impl Poison {
    pub(super) const REGISTER_BYTES: u64 = (REGISTER_PIECES * PIECE) as u64;

    pub(super) fn new(encoding: Encoding) -> Self {
        let mut rng = Rng::new(0);
        let pools = KINDS.map(|kind| {
            let mut bytes = [0; 4 * WORDS];
            for word in bytes.chunks_exact_mut(4) {
                encoding.encode(word, u64::from(kind) | rng.bits() >> 46 | 1);
            }
            bytes
        });
        let random: [u8; PIECE] = std::array::from_fn(|_| rng.bits() as u8);
        let kinds = pools.iter().map(|pool| *pool.last_chunk().expect("a pool holds a piece"));
        let registers = kinds.chain([random, random.map(|byte| !byte)]).collect();
        Self { pools: pools.into(), registers }
    }

    /// Buffers of one call get different pieces, so that copying a border to a border shows.
    #[inline]
    pub fn piece(&self, noise: u32, buffer: usize) -> &[u8; PIECE] {
        let pool = &self.pools[(noise >> 8) as usize % KINDS.len()];
        let start = 4 * (((noise >> 16) as usize + 37 * buffer) % (WORDS - PIECE / 4));
        pool[start..].first_chunk().expect("the piece is inside the pool")
    }

    /// What the registers hold on entry, and how far into the guest's copy of the garbage that is.
    #[inline]
    pub fn in_registers(&self, noise: u32) -> (&[u8; PIECE], u64) {
        let index = (noise >> 11) as usize % REGISTER_PIECES;
        (&self.registers[index], (index * PIECE) as u64)
    }
}
