//! How a memory budget is divided, from kilobytes on one thread to terabytes on hundreds.

use super::pages::HUGE_PAGE_BYTES;

/// The fewest bits of a word, less a few for the table.
const MAX_SHARD_BITS: u32 = 12;

/// A block of wide keys is full at this many bytes for each key that it may hold.
pub const BLOCK_BYTES_A_KEY: usize = 32;

/// All that a thread holds for each key of its block: the block with its slack, its sorted form and what it adds to
/// the store before the search can pause.
const THREAD_BYTES_A_KEY: u64 = 128;

/// A block may hold this many keys however small the store is, if the budget allows.
const SMALL_BLOCK_KEYS: usize = 1 << 14;

#[derive(Clone, Copy, Debug)]
pub struct Sizing {
    pub shard_bits: u32,
    pub page_bytes: usize,
    pub threads: usize,
    pub processes: usize,
    /// The most keys that a thread gathers before it inserts them. A power of two.
    pub block_keys: usize,
    /// How much a round may gather for other processes.
    pub round_bytes: u64,
    /// The search pauses when its pages pass this.
    pub soft_limit_bytes: usize,
    pub huge_pages: bool,
}

impl Sizing {
    /// Enough shards that threads seldom meet at a lock, and that the few being grown or sorted are a small part.
    fn shard_bits(threads: usize, memory_bytes: u64) -> u32 {
        let wanted = (16 * threads).clamp(64, 1024).max(4 * threads).next_power_of_two().ilog2();
        let affordable = (memory_bytes / (16 << 10)).max(1).ilog2().max(4);
        wanted.min(affordable).min(MAX_SHARD_BITS)
    }

    /// How many keys a thread gathers while the store fills `used_bytes`. Larger blocks take fewer locks, but the blocks
    /// of many threads must not outweigh the store.
    pub fn block_keys_beside(&self, used_bytes: usize) -> usize {
        (used_bytes / self.threads / THREAD_BYTES_A_KEY as usize).max(SMALL_BLOCK_KEYS).min(self.block_keys)
    }

    /// How many parts each thread remembers.
    pub fn recent_parts(&self) -> usize {
        self.block_keys.min(1 << 14)
    }

    #[inline]
    pub fn block_bytes(&self) -> usize {
        self.block_keys * BLOCK_BYTES_A_KEY
    }

    pub fn new(thread_count: usize, processes: usize, memory_bytes: u64, spills: bool) -> Self {
        let shard_bits = Self::shard_bits(thread_count, memory_bytes);
        let threads = thread_count as u64;
        let shards = 1u64 << shard_bits;
        let power_of_two = |most: u64, least: u64, greatest: u64| 1 << most.clamp(least, greatest).ilog2();
        let page_bytes = power_of_two(memory_bytes / shards / 32, 512, 32 << 10);
        let block_keys =
            power_of_two(memory_bytes / 16 / threads / THREAD_BYTES_A_KEY, 16, (256 * shards).min(1 << 17));
        let thread_bytes = block_keys as u64 * THREAD_BYTES_A_KEY;
        let round_bytes = if processes > 1 { (memory_bytes / 128).min(threads << 22) } else { 0 };
        let huge_pages = memory_bytes >= 32 << 20;

        // What is sent and received, each in the search's hands and in the transport's.
        let fixed = threads * thread_bytes + 6 * round_bytes + if huge_pages { HUGE_PAGE_BYTES as u64 } else { 0 };
        // Each thread may hold a second copy of one shard while it grows it, or a larger one while it sorts it.
        let copies = threads as f64 / shards as f64 * if spills { 3.0 } else { 1.4 };
        let share = 1.0 / (1.04 + copies.min(3.0));
        let soft_limit_bytes = (memory_bytes.saturating_sub(fixed) as f64 * share) as usize;
        Self {
            shard_bits,
            page_bytes,
            threads: thread_count,
            processes,
            block_keys,
            round_bytes,
            soft_limit_bytes,
            huge_pages,
        }
    }
}
