//! The garbage in borders, outputs and unused registers.

use crate::generate::Rng;
use crate::guest::Format;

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

/// A pool of each kind, in the guest's byte order.
pub struct Poison(Vec<[u8; 4 * WORDS]>);

impl Poison {
    pub fn new(format: Format) -> Self {
        let mut rng = Rng::new(0);
        let pool = |kind: u32| {
            let mut bytes = [0; 4 * WORDS];
            for word in bytes.chunks_exact_mut(4) {
                format.encode(word, u64::from(kind) | rng.bits() >> 46 | 1);
            }
            bytes
        };
        Self(KINDS.map(pool).into())
    }

    /// Buffers of one call get different pieces, so that copying a border to a border shows.
    #[inline]
    pub fn piece(&self, noise: u32, buffer: usize) -> &[u8; PIECE] {
        let pool = &self.0[(noise >> 8) as usize % KINDS.len()];
        let start = 4 * (((noise >> 16) as usize + 37 * buffer) % (WORDS - PIECE / 4));
        pool[start..].first_chunk().expect("the piece is inside the pool")
    }
}
