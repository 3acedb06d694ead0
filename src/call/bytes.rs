//! Copies and compares the borders and short buffers of a long run. Their two ends take a few
//! instructions, where `memcpy` and `memcmp` take dozens.

/// The two must be equally long.
#[inline(always)]
pub fn copy(to: &mut [u8], from: &[u8]) {
    #[inline(always)]
    fn ends<const N: usize>(to: &mut [u8], from: &[u8]) {
        let last = to.len() - N;
        to[..N].copy_from_slice(&from[..N]);
        to[last..][..N].copy_from_slice(&from[last..][..N]);
    }
    match to.len() {
        0 => {}
        32..=64 => ends::<32>(to, from),
        65..=128 => ends::<64>(to, from),
        _ => to.copy_from_slice(from),
    }
}

/// The two must be equally long.
#[inline(always)]
pub fn are_equal(left: &[u8], right: &[u8]) -> bool {
    #[inline(always)]
    fn ends<const N: usize>(left: &[u8], right: &[u8]) -> bool {
        let last = left.len() - N;
        let (first, last) = ([&left[..N], &right[..N]], [&left[last..][..N], &right[last..][..N]]);
        (0..N).fold(0, |all, at| all | first[0][at] ^ first[1][at] | last[0][at] ^ last[1][at]) == 0
    }
    match left.len() {
        // glibc is very slow on an empty border, which points at a page that nothing has touched.
        0 => true,
        32..=64 => ends::<32>(left, right),
        65..=128 => ends::<64>(left, right),
        _ => left == right,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_of_every_length_is_copied_and_compared() {
        for len in 0..200 {
            let (from, mut to) = ((1..=len as u8).collect::<Vec<_>>(), vec![0; len]);
            copy(&mut to, &from);
            assert!(to == from && are_equal(&to, &from));
            for at in 0..len {
                to[at] ^= 0x80;
                assert!(!are_equal(&to, &from), "byte {at} of {len}");
                to[at] ^= 0x80;
            }
        }
    }
}
