//! Bulk operations on the elements of one operand, whatever their type.

use std::hint::select_unpredictable;

use multiversion::multiversion;

use super::Rng;
use crate::case::Type;

/// The longest arrays that are sorted side by side.
const SIDE_BY_SIDE: usize = 32;

pub struct Elements<'a> {
    pub element: Type,
    pub bytes: &'a mut [u8],
}

impl Elements<'_> {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.bytes.len() >> self.element.size().trailing_zeros()
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> u64 {
        self.element.read(&self.bytes[index * self.element.size()..])
    }

    #[inline(always)]
    pub fn set(&mut self, index: usize, bits: u64) {
        self.element.write(&mut self.bytes[index * self.element.size()..], bits);
    }

    /// The elements of each call, which has so many.
    #[inline(always)]
    pub fn calls(&mut self, len: usize) -> impl Iterator<Item = Elements<'_>> {
        let element = self.element;
        self.bytes.chunks_mut(len * element.size()).map(move |bytes| Elements { element, bytes })
    }

    /// Calls `work` with these elements, as [`Type::specialise`] does.
    #[inline(always)]
    pub fn specialise(&mut self, work: impl FnOnce(&mut Elements)) {
        let bytes = &mut *self.bytes;
        self.element.specialise(
            #[inline(always)]
            |element| work(&mut Elements { element, bytes }),
        );
    }

    /// Replaces the bits of each element. `change` is told their type.
    #[inline(always)]
    pub fn map(&mut self, mut change: impl FnMut(Type, u64) -> u64) {
        self.element.change_each(
            self.bytes,
            #[inline(always)]
            |element, _, bits| change(element, bits),
        );
    }

    /// Sets each element to `offset` plus random bits under `mask`. This one form gives ranges of
    /// integers, and floats with a range of exponents.
    #[inline]
    pub fn noise(&mut self, mask: u64, offset: u64, rng: &mut Rng) {
        if self.element.size() == 4 && self.len() > 1 {
            noise(bytemuck::cast_slice_mut(self.bytes), rng.bits(), mask as u32, offset as u32);
        } else {
            self.map(|_, _| (rng.bits() & mask).wrapping_add(offset));
        }
    }

    /// Floats of either sign, in `binades` (a power of two) binades from 2^`lowest` up.
    #[inline]
    pub fn floats(&mut self, lowest: i64, binades: u64, rng: &mut Rng) {
        let fraction_bits = self.element.fraction_bits();
        let mask = self.element.sign_bit() | ((binades << fraction_bits) - 1);
        self.noise(mask, ((self.element.max_exponent() + lowest) as u64) << fraction_bits, rng);
    }

    /// Integers of up to `bits` bits, around zero if the type is signed.
    #[inline]
    pub fn integers(&mut self, bits: u32, rng: &mut Rng) {
        let half = 1u64 << (bits - 1);
        let signed = self.element.is_signed() || self.element.is_float();
        self.noise(half | (half - 1), if signed { half.wrapping_neg() } else { 0 }, rng);
        match self.element {
            Type::F16 => self.map(|of, bits| of.bits_of_integer((bits as i16).into())),
            Type::F32 => self.map(|_, bits| (bits as i32 as f32).to_bits().into()),
            Type::F64 => self.map(|_, bits| (bits as i64 as f64).to_bits()),
            _ => {}
        }
    }

    /// Sorts the elements of each call, which has so many.
    pub fn sort(&mut self, len: usize, descending: bool) {
        let Self { element, .. } = *self;
        let sign = element.sign_bit();
        let flip = if descending { element.mask() } else { 0 };
        // Keys that sort as unsigned integers, by a mapping that can be undone.
        let bias = if element.is_float() || element.is_signed() { sign } else { 0 };
        let unfold =
            |bits| if element.is_float() && bits & sign != 0 { bits ^ (sign - 1) } else { bits };
        self.map(|_, bits| unfold(bits) ^ bias ^ flip);
        match element.size() {
            _ if self.sort_by_counting(len) => {}
            4 if len <= SIDE_BY_SIDE => {
                sort_side_by_side(bytemuck::cast_slice_mut(self.bytes), len)
            }
            1 => self.bytes.chunks_exact_mut(len).for_each(sort),
            2 => {
                bytemuck::cast_slice_mut::<_, u16>(self.bytes).chunks_exact_mut(len).for_each(sort)
            }
            4 => {
                bytemuck::cast_slice_mut::<_, u32>(self.bytes).chunks_exact_mut(len).for_each(sort)
            }
            _ => {
                bytemuck::cast_slice_mut::<_, u64>(self.bytes).chunks_exact_mut(len).for_each(sort)
            }
        }
        self.map(|_, key| unfold(key ^ bias ^ flip));
    }

    /// Sorts unsigned keys if they are close together, as long arrays of integers are.
    fn sort_by_counting(&mut self, len: usize) -> bool {
        const SHORTEST: usize = 256;
        if len < SHORTEST || self.element.is_float() {
            return false;
        }
        let (mut least, mut greatest) = (u64::MAX, 0);
        self.map(|_, key| {
            (least, greatest) = (least.min(key), greatest.max(key));
            key
        });
        if greatest - least > 8 * len as u64 {
            return false;
        }
        let mut counts = vec![0u32; (greatest - least) as usize + 1];
        for mut call in self.calls(len) {
            counts.fill(0);
            call.map(|_, key| {
                counts[(key - least) as usize] += 1;
                0
            });
            // How many keys end right before each element. A loop for each key would mispredict.
            let mut end = 0;
            let mut steps = vec![0u32; len + 1];
            for count in &counts {
                end += count;
                steps[end as usize] += 1;
            }
            let (mut key, mut steps) = (least, steps.iter());
            call.map(|_, _| {
                key += u64::from(*steps.next().expect("one for each element"));
                key
            });
        }
        true
    }
}

/// Sorts. A few items are sorted without branches, since random ones would defeat their prediction.
#[inline]
pub fn sort<T: Ord + Copy>(items: &mut [T]) {
    if items.len() > 12 {
        return items.sort_unstable();
    }
    for next in 1..items.len() {
        let mut carried = items[next];
        for item in &mut items[..next] {
            let (pair, is_less) = ((*item, carried), carried < *item);
            *item = select_unpredictable(is_less, pair.1, pair.0);
            carried = select_unpredictable(is_less, pair.0, pair.1);
        }
        items[next] = carried;
    }
}

/// Sorts each `len` keys. The arrays take a lane each, since all need the same comparisons.
#[multiversion(targets("x86_64+avx2"))]
fn sort_side_by_side(keys: &mut [u32], len: usize) {
    const LANES: usize = 8;
    let places = &mut [[0; LANES]; SIDE_BY_SIDE][..len];
    for arrays in keys.chunks_mut(LANES * len) {
        for (lane, array) in (0..LANES).zip(arrays.chunks_exact(len)) {
            places.iter_mut().zip(array).for_each(|(place, &key)| place[lane] = key);
        }
        for next in 1..len {
            let mut carried = places[next];
            for place in &mut places[..next] {
                let held = *place;
                *place = std::array::from_fn(|lane| held[lane].min(carried[lane]));
                carried = std::array::from_fn(|lane| held[lane].max(carried[lane]));
            }
            places[next] = carried;
        }
        for (lane, array) in (0..LANES).zip(arrays.chunks_exact_mut(len)) {
            places.iter().zip(array).for_each(|(place, key)| *key = place[lane]);
        }
    }
}

/// Hashes each index, so that no element waits for the one before and the loop vectorises.
#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn noise(words: &mut [u32], key: u64, mask: u32, offset: u32) {
    let mut counter = key as u32;
    for word in words {
        counter = counter.wrapping_add(0x9e37_79b9);
        let mixed = (counter ^ (counter >> 16)).wrapping_mul(0x7feb_352d) ^ (key >> 32) as u32;
        let mixed = (mixed ^ (mixed >> 15)).wrapping_mul(0x846c_a68b);
        *word = ((mixed ^ (mixed >> 16)) & mask).wrapping_add(offset);
    }
}
