//! Equal-sized pages for everything that grows with the state space.
//!
//! Tables and frontiers free and take memory all the time. From one pool, a freed page is reused at once and nothing
//! fragments. The `unsafe` here is for the memory account, and gains no measured speed. Pages from the allocator would
//! stay resident in its arenas after a search, where the next phase cannot use them and the account cannot see them, and
//! a refusal would abort the process. Pages carved from mappings go back to the system with their pool.

#![allow(unsafe_code)]

use std::alloc::{Layout, alloc_zeroed, dealloc, handle_alloc_error};
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use memmap2::MmapMut;
use parking_lot::Mutex;

use crate::budget::{Budget, Reservation};

const CACHE_LINE_BYTES: usize = 64;
pub const HUGE_PAGE_BYTES: usize = 2 << 20;
const LARGEST_SLAB_BYTES: usize = 64 << 20;

pub struct Pool {
    page_bytes: usize,
    soft_limit_bytes: usize,
    huge_pages: bool,
    // A count and a hint that publish no other data, so every access is relaxed.
    used_bytes: AtomicUsize,
    refused: AtomicBool,
    stock: Mutex<Stock>,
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
    pool: Arc<Pool>,
}

impl Pool {
    /// `page_bytes` is a power of two, from a cache line to a huge page.
    pub fn new(page_bytes: usize, soft_limit_bytes: usize, huge_pages: bool, budget: &Budget) -> Arc<Self> {
        assert!(page_bytes.is_power_of_two() && (CACHE_LINE_BYTES..=HUGE_PAGE_BYTES).contains(&page_bytes));
        let stock =
            Mutex::new(Stock { free: Vec::new(), slabs: Vec::new(), carved: 0, resident: budget.nothing_yet() });
        Arc::new(Self { page_bytes, soft_limit_bytes, huge_pages, used_bytes: 0.into(), refused: false.into(), stock })
    }

    pub fn page_bytes(&self) -> usize {
        self.page_bytes
    }

    pub fn soft_limit_bytes(&self) -> usize {
        self.soft_limit_bytes
    }

    pub fn used_bytes(&self) -> usize {
        self.used_bytes.load(Relaxed)
    }

    /// Taking a page never fails. Instead the search watches this, and pauses while the budget still has room.
    #[inline]
    pub fn is_full(&self) -> bool {
        self.used_bytes() > self.soft_limit_bytes || self.refused.load(Relaxed)
    }

    /// Counts memory that grows with the pages but is not one, such as the index of a spill file.
    pub fn add_overhead(&self, bytes: usize) {
        self.used_bytes.fetch_add(bytes, Relaxed);
    }

    pub fn remove_overhead(&self, bytes: usize) {
        self.used_bytes.fetch_sub(bytes, Relaxed);
    }

    /// A page of `len` bytes, holding anything. Sizes other than the pool's own come from the heap.
    pub fn page(self: &Arc<Self>, len: usize) -> Page {
        let used = (self.used_bytes.fetch_add(len, Relaxed) + len) as u64;
        let mut stock = self.stock.lock();
        let rise = used.saturating_sub(stock.resident.bytes());
        stock.resident.charge(rise);
        let pooled = (len == self.page_bytes).then(|| stock.free.pop().or_else(|| self.carve(&mut stock))).flatten();
        drop(stock);
        let start = pooled.unwrap_or_else(|| {
            let layout = heap_layout(len);
            // SAFETY: `heap_layout` is never of size zero.
            Start(NonNull::new(unsafe { alloc_zeroed(layout) }).unwrap_or_else(|| handle_alloc_error(layout)))
        });
        Page { start, len, on_heap: pooled.is_none(), pool: self.clone() }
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
        // as its pool, which this page keeps alive.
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
        } else {
            self.pool.stock.lock().free.push(self.start);
        }
        self.pool.used_bytes.fetch_sub(self.len, Relaxed);
    }
}
