//! Equally long stretches of guest memory at even distances, one for each call of a run.

use multiversion::multiversion;

use super::ends::{copy_ends, with_ends};
use crate::guest::Memory;

#[derive(Clone, Copy)]
pub struct Strided {
    pub address: u64,
    pub len: usize,
    pub stride: usize,
    pub count: usize,
}

/// Where `given` is bytes for the stretches, it has those of each in a row, or one lot for all.
impl Strided {
    #[inline]
    pub fn write(self, memory: &mut Memory, given: &[u8]) {
        let (all, step) = self.against(given);
        copy((memory.bytes_mut(all.address, all.span()), all.stride), (given, step), all);
    }

    #[inline]
    pub fn read(self, memory: &Memory, to: &mut [u8]) {
        let (all, step) = self.against(to);
        copy((to, step), (memory.bytes(all.address, all.span()), all.stride), all);
    }

    /// What the first stretch that has changed was given, and what it holds.
    #[inline]
    pub fn first_changed<'a>(self, memory: &'a Memory, given: &'a [u8]) -> Option<[&'a [u8]; 2]> {
        let (all, step) = self.against(given);
        let found = memory.bytes(all.address, all.span());
        let index = first_unequal((found, all.stride), (given, step), all)?;
        Some([&given[index * step..][..all.len], &found[index * all.stride..][..all.len]])
    }

    /// The same with stretches that touch joined, and how far apart they are in `given`.
    #[inline]
    fn against(self, given: &[u8]) -> (Self, usize) {
        match given.len() == self.len {
            true => (self, 0),
            false if self.stride == self.len => (Self { len: given.len(), count: 1, ..self }, 0),
            false => (self, self.len),
        }
    }

    #[inline]
    fn span(self) -> usize {
        (self.count - 1) * self.stride + self.len
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn copy(to: (&mut [u8], usize), from: (&[u8], usize), all: Strided) {
    with_ends(
        all.len,
        #[inline(always)]
        move |end| {
            for index in 0..all.count {
                let to = &mut to.0[index * to.1..][..all.len];
                copy_ends(to, &from.0[index * from.1..][..all.len], end);
            }
        },
    );
}

#[multiversion(targets("x86_64+avx2"))]
fn first_unequal(left: (&[u8], usize), right: (&[u8], usize), all: Strided) -> Option<usize> {
    with_ends(
        all.len,
        #[inline(always)]
        move |end| {
            for index in 0..all.count {
                let left = &left.0[index * left.1..][..all.len];
                let right = &right.0[index * right.1..][..all.len];
                let last = all.len - end;
                if left[..end] != right[..end]
                    || last > 0 && left[last..][..end] != right[last..][..end]
                {
                    return Some(index);
                }
            }
            None
        },
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::guest::Encoding;

    #[test]
    fn every_byte_of_every_stretch_is_written_read_and_compared() {
        let mut memory = Memory::new(&(0..4096), 4096, Encoding::HOST).unwrap();
        for (len, gap, lots) in itertools::iproduct!(0..140, [0, 5], [1, 3]) {
            let all = Strided { address: 3, len, stride: len + gap, count: 3 };
            let given: Vec<_> = (0..len * lots).map(|at| (at % 127) as u8 + 1).collect();
            let mut read = vec![0; 3 * len];
            memory.bytes_mut(0, 4096).fill(0);
            all.write(&mut memory, &given);
            all.read(&memory, &mut read);
            assert_eq!(read, given.repeat(3 / lots));
            assert_eq!(memory.bytes(0, 4096).iter().filter(|&&it| it != 0).count(), 3 * len);
            for at in 0..all.span() {
                memory.bytes_mut(3 + at as u64, 1)[0] ^= 0x80;
                assert_eq!(all.first_changed(&memory, &given).is_some(), at % all.stride < len);
                memory.bytes_mut(3 + at as u64, 1)[0] ^= 0x80;
            }
        }
    }
}
