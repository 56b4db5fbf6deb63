//! The two instructions that a probe wants and portable Rust cannot ask for. Every x86-64 processor has them.
#![allow(unsafe_code)]

/// Starts loading the cache line of `item`, so that the misses of a batch overlap.
#[inline(always)]
pub fn prefetch<T>(item: &T) {
    const { assert!(size_of::<T>() > 0) };
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE is part of x86-64, and a prefetch has no effect that a program can see.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(item).cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    // SAFETY: the byte lies in a live value; reading it as maybe uninitialised is valid even if it is padding.
    unsafe {
        std::ptr::from_ref(item).cast::<std::mem::MaybeUninit<u8>>().read_volatile();
    }
}

/// Bit `i` is set if `bytes[i]` is `tag`.
#[inline(always)]
pub fn matches(bytes: &[u8; 16], tag: u8) -> u32 {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE2 is part of x86-64, and the load reads exactly the sixteen bytes, at any alignment.
    unsafe {
        use std::arch::x86_64::{_mm_cmpeq_epi8, _mm_loadu_si128, _mm_movemask_epi8, _mm_set1_epi8};
        _mm_movemask_epi8(_mm_cmpeq_epi8(_mm_loadu_si128(bytes.as_ptr().cast()), _mm_set1_epi8(tag as i8))) as u32
    }
    #[cfg(not(target_arch = "x86_64"))]
    portable_matches(bytes, tag)
}

#[cfg(any(test, not(target_arch = "x86_64")))]
#[inline(always)]
fn portable_matches(bytes: &[u8; 16], tag: u8) -> u32 {
    const LOW_SEVEN: u64 = 0x7f7f_7f7f_7f7f_7f7f;
    let half = |bytes: &[u8; 8]| {
        let difference = u64::from_le_bytes(*bytes) ^ u64::from_le_bytes([tag; 8]);
        let zero_bytes = !(((difference & LOW_SEVEN) + LOW_SEVEN) | difference | LOW_SEVEN);
        ((zero_bytes >> 7).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u32
    };
    let (halves, _) = bytes.as_chunks();
    half(&halves[0]) | half(&halves[1]) << 8
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_paths_find_exactly_the_equal_bytes() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut byte = || [0, 1, 0x7f, 0x80, 0x81, 0xff][random.usize(..6)];
        for _ in 0..10_000 {
            let bytes = std::array::from_fn(|_| byte());
            let tag = byte();
            let expected = (0..16).map(|index| u32::from(bytes[index] == tag) << index).sum();
            assert_eq!((matches(&bytes, tag), portable_matches(&bytes, tag)), (expected, expected));
        }
    }
}
