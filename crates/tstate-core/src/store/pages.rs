//! Equal-sized pages for everything that grows with the state space.
//!
//! Tables and frontiers free and take memory all the time. From one pool, a freed page is reused at once and nothing
//! fragments. The `unsafe` here is for the memory account, and gains no measured speed. Pages from the allocator would
//! stay resident in its arenas after a search, where the next phase cannot use them and the account cannot see them, and
//! a refusal would abort the process. Pages carved from mappings go back to the system with their pool.
//!
//! Each thread has a shelf of free pages, which it fills and empties in batches, so that threads share no lock or count
//! for each page. A page is first touched by the thread that takes it, which decides its place on a NUMA machine.

#![allow(unsafe_code)]

use std::alloc::{Layout, alloc_zeroed, dealloc, handle_alloc_error};
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use crossbeam_utils::CachePadded;
use memmap2::MmapMut;
use parking_lot::Mutex;

use crate::budget::{Budget, Reservation};

const CACHE_LINE_BYTES: usize = 64;
pub const HUGE_PAGE_BYTES: usize = 2 << 20;
const LARGEST_SLAB_BYTES: usize = 64 << 20;

const MOST_IN_A_BATCH: usize = 32;

static THREADS_SEEN: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static THREAD: usize = THREADS_SEEN.fetch_add(1, Relaxed);
}

pub struct Pool {
    soft_limit_bytes: usize,
    source: Arc<Source>,
    shelves: Box<[Arc<CachePadded<Shelf>>]>,
}

/// Free pages that count as used.
struct Shelf {
    free: Mutex<Vec<Start>>,
    source: Arc<Source>,
}

struct Source {
    page_bytes: usize,
    huge_pages: bool,
    shelves: usize,
    // A count and a hint that publish no other data, so every access is relaxed.
    used_bytes: CachePadded<AtomicUsize>,
    refused: AtomicBool,
    stock: CachePadded<Mutex<Stock>>,
}

struct Stock {
    free: Vec<Start>,
    slabs: Vec<(MmapMut, Start)>,
    /// How much of the last slab has been handed out.
    carved: usize,
    /// The most that was ever in use, which stays resident.
    resident: Reservation,
}

#[derive(Clone, Copy)]
struct Start(NonNull<u8>);

// SAFETY: a `Start` is only an address. Access to the bytes goes through the one `Page` that owns them.
unsafe impl Send for Start {}
// SAFETY: as above; a shared `Page` only reads.
unsafe impl Sync for Start {}

/// Initialised bytes that start on a cache line, and go back to their pool when dropped.
pub struct Page {
    start: Start,
    len: usize,
    on_heap: bool,
    shelf: Arc<CachePadded<Shelf>>,
}

impl Pool {
    /// `page_bytes` is a power of two, from a cache line to a huge page.
    pub fn new(page_bytes: usize, soft_limit_bytes: usize, huge_pages: bool, budget: &Budget) -> Arc<Self> {
        Self::for_threads(1, page_bytes, soft_limit_bytes, huge_pages, budget)
    }

    /// The same, with a shelf for each of `threads`.
    pub fn for_threads(
        threads: usize,
        page_bytes: usize,
        soft_limit_bytes: usize,
        huge_pages: bool,
        budget: &Budget,
    ) -> Arc<Self> {
        assert!(page_bytes.is_power_of_two() && (CACHE_LINE_BYTES..=HUGE_PAGE_BYTES).contains(&page_bytes));
        let source = Arc::new(Source {
            page_bytes,
            huge_pages,
            shelves: threads,
            used_bytes: CachePadded::default(),
            refused: false.into(),
            stock: Mutex::new(Stock { free: Vec::new(), slabs: Vec::new(), carved: 0, resident: budget.nothing_yet() })
                .into(),
        });
        let shelf = |_| Arc::new(Shelf { free: Mutex::default(), source: source.clone() }.into());
        Arc::new(Self { soft_limit_bytes, shelves: (0..threads).map(shelf).collect(), source })
    }

    pub fn page_bytes(&self) -> usize {
        self.source.page_bytes
    }

    pub fn soft_limit_bytes(&self) -> usize {
        self.soft_limit_bytes
    }

    pub fn used_bytes(&self) -> usize {
        self.source.used_bytes.load(Relaxed)
    }

    /// Taking a page never fails. Instead the search watches this, and pauses while the budget still has room.
    #[inline]
    pub fn is_full(&self) -> bool {
        self.used_bytes() > self.soft_limit_bytes || self.source.refused.load(Relaxed)
    }

    /// Counts memory that grows with the pages but is not one, such as the index of a spill file.
    pub fn add_overhead(&self, bytes: usize) {
        self.source.used_bytes.fetch_add(bytes, Relaxed);
    }

    pub fn remove_overhead(&self, bytes: usize) {
        self.source.used_bytes.fetch_sub(bytes, Relaxed);
    }

    /// A page of `len` bytes, holding anything. Sizes other than the pool's own come from the heap.
    pub fn page(&self, len: usize) -> Page {
        let shelf = &self.shelves[THREAD.with(|thread| thread % self.shelves.len())];
        let pooled = (len == self.page_bytes()).then(|| shelf.take()).flatten();
        let start = pooled.unwrap_or_else(|| {
            self.source.count(len, &mut self.source.stock.lock());
            let layout = heap_layout(len);
            // SAFETY: `heap_layout` is never of size zero.
            Start(NonNull::new(unsafe { alloc_zeroed(layout) }).unwrap_or_else(|| handle_alloc_error(layout)))
        });
        Page { start, len, on_heap: pooled.is_none(), shelf: shelf.clone() }
    }
}

impl Shelf {
    fn take(&self) -> Option<Start> {
        let source = &self.source;
        let mut free = self.free.lock();
        if free.is_empty() {
            let mut stock = source.stock.lock();
            free.extend((0..=source.batch()).map_while(|_| stock.free.pop().or_else(|| source.carve(&mut stock))));
            source.count(free.len() * source.page_bytes, &mut stock);
        }
        free.pop()
    }

    fn put(&self, start: Start) {
        let source = &self.source;
        let mut free = self.free.lock();
        free.push(start);
        let batch = source.batch();
        if free.len() > 2 * batch {
            let bytes = (free.len() - batch) * source.page_bytes;
            source.stock.lock().free.extend(free.drain(batch..));
            source.used_bytes.fetch_sub(bytes, Relaxed);
        }
    }
}

impl Source {
    /// How many pages a shelf takes beyond its need. It holds up to twice as many, so all the shelves together hold at
    /// most a sixty-fourth of what is in use.
    fn batch(&self) -> usize {
        (self.used_bytes.load(Relaxed) / (128 * self.shelves * self.page_bytes)).min(MOST_IN_A_BATCH)
    }

    fn count(&self, bytes: usize, stock: &mut Stock) {
        let used = (self.used_bytes.fetch_add(bytes, Relaxed) + bytes) as u64;
        if used > stock.resident.bytes() {
            stock.resident.charge(used - stock.resident.bytes());
        }
    }

    fn carve(&self, stock: &mut Stock) -> Option<Start> {
        if stock.slabs.last().is_none_or(|(slab, _)| stock.carved == slab.len()) {
            // The first slab has no huge pages, so that a small model stays small.
            let len = (HUGE_PAGE_BYTES << stock.slabs.len().min(8)).min(LARGEST_SLAB_BYTES);
            let mut slab = MmapMut::map_anon(len).inspect_err(|_| self.refused.store(true, Relaxed)).ok()?;
            if self.huge_pages && !stock.slabs.is_empty() {
                ask_for_huge_pages(&slab);
            }
            let start = Start(NonNull::new(slab.as_mut_ptr())?);
            stock.slabs.push((slab, start));
            stock.carved = 0;
        }
        let (_, Start(slab)) = stock.slabs.last()?;
        // SAFETY: `carved` is below the slab's length, and both are multiples of the page size.
        let start = unsafe { slab.add(stock.carved) };
        stock.carved += self.page_bytes;
        Some(Start(start))
    }
}

/// Only a hint: without huge pages the search is slower, and no less right.
fn ask_for_huge_pages(_slab: &MmapMut) {
    #[cfg(target_os = "linux")]
    let _ = _slab.advise(memmap2::Advice::HugePage);
}

fn heap_layout(len: usize) -> Layout {
    Layout::from_size_align(len.max(1), CACHE_LINE_BYTES).expect("a page is smaller than the address space")
}

impl Deref for Page {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        // SAFETY: the bytes were zeroed when mapped or allocated, and no other page covers them. A slab lives as long
        // as its source, which this page keeps alive.
        unsafe { std::slice::from_raw_parts(self.start.0.as_ptr(), self.len) }
    }
}

impl DerefMut for Page {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [u8] {
        // SAFETY: as for `deref`, and `&mut self` excludes any other borrow.
        unsafe { std::slice::from_raw_parts_mut(self.start.0.as_ptr(), self.len) }
    }
}

impl Drop for Page {
    fn drop(&mut self) {
        if self.on_heap {
            // SAFETY: `Pool::page` allocated it with this layout, and nothing else frees it.
            unsafe { dealloc(self.start.0.as_ptr(), heap_layout(self.len)) }
            self.shelf.source.used_bytes.fetch_sub(self.len, Relaxed);
        } else {
            self.shelf.put(self.start);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pages_that_pass_between_threads_never_overlap_and_the_shelves_stay_small() {
        const PAGES: usize = 5000;
        let pool = Pool::for_threads(3, 64, usize::MAX, false, &Budget::unlimited());
        let held = Mutex::new(Vec::new());
        let churn = |seed: u8| {
            let mut random = fastrand::Rng::with_seed(seed.into());
            for _ in 0..4 * PAGES {
                let mark = random.u8(..);
                let mut page = pool.page(64);
                page.fill(mark);
                let mut held = held.lock();
                held.push((mark, page));
                if held.len() > PAGES {
                    let (mark, page) = held.swap_remove(random.usize(..PAGES));
                    assert!(page.iter().all(|&byte| byte == mark));
                }
            }
        };
        std::thread::scope(|scope| (0..3).for_each(|seed| _ = scope.spawn(move || churn(seed))));
        assert!((64 * PAGES..=66 * PAGES).contains(&pool.used_bytes()), "{}", pool.used_bytes());
    }
}
