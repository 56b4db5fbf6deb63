//! A stable counting sort of vertices into numbered groups, which serves for reversing edges and for listing components.
//!
//! In a pool, threads first deal their shares of the vertices into *buckets* of neighbouring groups, and then sort a
//! bucket each. So each item is read the same few times, however many threads there are.

use std::ops::Range;

use rayon::prelude::*;
use tstate_core::{Budget, Reservation, Stop};

/// How many vertices pass between looks at the budget, and the fewest that are worth a share.
const STRIDE: usize = 4096;

/// Each share has a place in each bucket, so neither number may grow with the threads for ever.
const MOST_SHARES: usize = 256;
const FEWEST_BUCKETS: usize = 256;

/// A number type that can count all the items.
pub(crate) trait Offset: Copy + Default + Send {
    fn of(count: usize) -> Self;

    fn get(self) -> usize;

    /// Adds one, and gives the number before.
    #[inline(always)]
    fn advance(&mut self) -> usize {
        std::mem::replace(self, Self::of(self.get() + 1)).get()
    }
}

impl Offset for usize {
    #[inline(always)]
    fn of(count: usize) -> Self {
        count
    }

    #[inline(always)]
    fn get(self) -> usize {
        self
    }
}

impl Offset for u32 {
    #[inline(always)]
    fn of(count: usize) -> Self {
        count as u32
    }

    #[inline(always)]
    fn get(self) -> usize {
        self as usize
    }
}

/// The members of group `g` are `members[offsets[g]..offsets[g + 1]]`, in ascending order.
#[derive(Debug)]
pub(crate) struct Grouped<O> {
    pub offsets: Vec<O>,
    pub members: Vec<u32>,
    pub memory: Reservation,
}

/// Puts each number below `vertices` in each of the groups that `groups_of` gives for it, which are below `groups`.
/// Outside a pool it uses the calling thread alone.
pub(crate) fn grouped<O: Offset, I: IntoIterator<Item = u32>>(
    vertices: usize,
    groups: usize,
    groups_of: impl Fn(u32) -> I + Sync,
    budget: &Budget,
) -> Result<Grouped<O>, Stop> {
    let memory = budget.reserve(((groups + 1) * size_of::<O>()) as u64)?;
    let mut all = Grouped { offsets: vec![O::default(); groups + 1], members: Vec::new(), memory };
    let threads = rayon::current_thread_index().map_or(1, |_| rayon::current_num_threads());
    let source = Source { groups_of, budget };
    match (4 * threads).min(MOST_SHARES).min(vertices / STRIDE) {
        shares @ 2.. if threads > 1 => all.fill_in_parallel(&source, vertices, shares)?,
        _ => all.fill(&source, vertices)?,
    }
    Ok(all)
}

struct Source<'a, F> {
    groups_of: F,
    budget: &'a Budget,
}

impl<I: IntoIterator<Item = u32>, F: Fn(u32) -> I> Source<'_, F> {
    /// Calls `visit` with each group of each of `vertices`, and that vertex.
    #[inline(always)]
    fn each(&self, vertices: Range<usize>, mut visit: impl FnMut(usize, u32)) -> Result<(), Stop> {
        for first in vertices.clone().step_by(STRIDE) {
            self.budget.check()?;
            for vertex in first as u32..vertices.end.min(first + STRIDE) as u32 {
                (self.groups_of)(vertex).into_iter().for_each(|group| visit(group as usize, vertex));
            }
        }
        Ok(())
    }
}

/// Replaces each of `counts` by `first` and those before it, and gives the end.
fn accumulate<O: Offset>(counts: &mut [O], first: usize) -> usize {
    counts.iter_mut().fold(first, |start, count| start + std::mem::replace(count, O::of(start)).get())
}

impl<O: Offset> Grouped<O> {
    fn allocate(&mut self, items: usize) -> Result<(), Stop> {
        self.memory.grow((items * size_of::<u32>()) as u64)?;
        self.members = vec![0; items];
        Ok(())
    }

    fn fill<I: IntoIterator<Item = u32>>(
        &mut self,
        source: &Source<impl Fn(u32) -> I>,
        vertices: usize,
    ) -> Result<(), Stop> {
        source.each(0..vertices, |group, _| _ = self.offsets[group + 1].advance())?;
        let items = accumulate(&mut self.offsets[1..], 0);
        self.allocate(items)?;
        source.each(0..vertices, |group, vertex| self.members[self.offsets[group + 1].advance()] = vertex)
    }

    fn fill_in_parallel<I: IntoIterator<Item = u32>>(
        &mut self,
        source: &Source<impl Fn(u32) -> I + Sync>,
        vertices: usize,
        shares: usize,
    ) -> Result<(), Stop> {
        let groups = self.offsets.len() - 1;
        let shift = (groups / FEWEST_BUCKETS).max(1).ilog2().min(u16::BITS);
        let buckets = groups.div_ceil(1 << shift);
        let share = |number: usize| vertices * number / shares..vertices * (number + 1) / shares;
        let count = |number: usize| {
            let mut counts = vec![0; buckets];
            source.each(share(number), |group, _| counts[group >> shift] += 1).map(|()| counts)
        };
        let counts: Vec<Vec<usize>> =
            (0..shares).into_par_iter().with_max_len(1).map(count).collect::<Result<_, _>>()?;
        let sizes: Vec<usize> = (0..buckets).map(|bucket| counts.iter().map(|own| own[bucket]).sum()).collect();
        let mut starts = sizes.clone();
        let items = accumulate(&mut starts, 0);
        self.allocate(items)?;

        // The group of each member, counting from the first of its bucket.
        let _memory = source.budget.reserve((items * size_of::<u16>()) as u64)?;
        let mut remainders = vec![0_u16; items];
        let mut places: Vec<Vec<_>> = (0..shares).map(|_| Vec::with_capacity(buckets)).collect();
        let lengths = || (0..buckets).flat_map(|bucket| counts.iter().map(move |own| own[bucket]));
        let pieces = split_mut(&mut self.members, lengths()).into_iter().zip(split_mut(&mut remainders, lengths()));
        for ((members, remainders), share) in pieces.zip((0..shares).cycle()) {
            places[share].push(members.iter_mut().zip(remainders));
        }
        places.into_par_iter().enumerate().with_max_len(1).try_for_each(|(number, mut places)| {
            source.each(share(number), |group, vertex| {
                let (member, remainder) = places[group >> shift].next().expect("the items were counted");
                *member = vertex;
                *remainder = (group & ((1 << shift) - 1)) as u16;
            })
        })?;

        let members = split_mut(&mut self.members, sizes.into_iter());
        let each = (self.offsets[1..].par_chunks_mut(1 << shift), members, starts).into_par_iter().with_max_len(1);
        each.try_for_each(|(ends, members, start)| {
            sort_bucket(ends, members, &remainders[start..][..members.len()], start, source.budget)
        })
    }
}

/// Sorts `members`, which are at `start` among all, by their `groups`, and fills `ends` with where each group ends.
fn sort_bucket<O: Offset>(
    ends: &mut [O],
    members: &mut [u32],
    groups: &[u16],
    start: usize,
    budget: &Budget,
) -> Result<(), Stop> {
    budget.check()?;
    if let [only] = ends {
        *only = O::of(start + members.len());
        return Ok(());
    }
    groups.iter().for_each(|&group| _ = ends[usize::from(group)].advance());
    if groups.is_sorted() {
        let mut total = start;
        for end in ends {
            total += end.get();
            *end = O::of(total);
        }
        return Ok(());
    }
    accumulate(ends, start);
    let _memory = budget.reserve(size_of_val(members) as u64)?;
    let unsorted = members.to_vec();
    unsorted
        .iter()
        .zip(groups)
        .for_each(|(&vertex, &group)| members[ends[usize::from(group)].advance() - start] = vertex);
    Ok(())
}

/// Consecutive pieces of `slice` with the given lengths.
pub(crate) fn split_mut<T>(mut slice: &mut [T], lengths: impl Iterator<Item = usize>) -> Vec<&mut [T]> {
    lengths.map(|length| slice.split_off_mut(..length).expect("the lengths fit the slice")).collect()
}
