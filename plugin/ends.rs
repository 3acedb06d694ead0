//! Short stretches of bytes, which host and plugin copy by the million. Both compile this file.

/// Calls `work` with the length of two ends that cover a stretch. Where that is a constant, they
/// take a few instructions, and `memcpy` or `memcmp` dozens.
#[inline(always)]
pub fn with_ends<R>(len: usize, work: impl FnOnce(usize) -> R) -> R {
    match len {
        // glibc is very slow on nothing, if that is at a page which nobody has touched.
        0 => work(0),
        4..8 => work(4),
        8..16 => work(8),
        16..32 => work(16),
        32..=64 => work(32),
        65..=128 => work(64),
        _ => work(len),
    }
}

#[inline(always)]
pub fn copy_ends(to: &mut [u8], from: &[u8], end: usize) {
    let len = to.len();
    to[..end].copy_from_slice(&from[..end]);
    if end < len {
        to[len - end..][..end].copy_from_slice(&from[len - end..][..end]);
    }
}
