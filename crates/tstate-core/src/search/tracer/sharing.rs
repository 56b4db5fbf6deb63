//! A round on a cluster. The owner of each state says whether it is new, and the new ones are dealt out by number.

use super::batch::Batch;
use super::bundle::{Bundle, BundleWriter};
use super::executor::Executor;
use super::visited::Visited;
use crate::error::Error;
use crate::peers::{Peers, garbled};
use crate::record::{self, Records, read_number, write_number};
use crate::store::Shards;
use crate::store::tree::Tree;

/// How many consecutive numbers one process holds.
pub const HAND: u64 = 1024;

/// The process that holds the state with this `number`.
pub fn holder(peers: usize, number: u64) -> usize {
    (number / HAND % peers as u64) as usize
}

/// The lists of all processes, by rank.
fn gather(peers: &dyn Peers, numbers: impl IntoIterator<Item = u64>) -> Result<Vec<Vec<u64>>, Error> {
    let mut bytes = Vec::new();
    numbers.into_iter().for_each(|number| write_number(&mut bytes, number));
    let decode = |mut bytes: &[u8]| std::iter::from_fn(|| read_number(&mut bytes)).collect();
    Ok(peers.gather(bytes)?.iter().map(|bytes| decode(bytes)).collect())
}

/// Lowers each of `numbers` to the least that any process has there.
pub fn lower(peers: &dyn Peers, numbers: &mut [u64]) -> Result<(), Error> {
    if peers.count() > 1 {
        for theirs in gather(peers, numbers.iter().copied())? {
            numbers.iter_mut().zip(theirs).for_each(|(mine, theirs)| *mine = theirs.min(*mine));
        }
    }
    Ok(())
}

/// Sends the bundles that each batch made for each rank.
fn send(peers: &dyn Peers, made: &[Vec<Vec<u8>>]) -> Result<Vec<Vec<u8>>, Error> {
    let for_rank = |rank: usize| made.iter().map(|own| &own[rank][..]).collect::<Vec<_>>().concat();
    peers.exchange((0..peers.count()).map(for_rank).collect())
}

/// The bundles in `incoming` in their order, each with its sender.
fn in_order(incoming: &[Vec<u8>]) -> Result<Vec<(usize, Bundle<'_>)>, Error> {
    let sent = incoming.iter().enumerate().flat_map(|(rank, bytes)| Records(bytes).map(move |key| (rank, key)));
    let bundles = sent.map(|(rank, key)| Some((rank, Bundle::of(key)?)));
    let mut bundles = bundles.collect::<Option<Vec<_>>>().ok_or_else(garbled)?;
    bundles.sort_by_key(|(_, bundle)| bundle.first);
    Ok(bundles)
}

/// As [`Visited::keep_new`], for whole keys and the batches of all processes.
pub fn keep_new(peers: &dyn Peers, visited: &Visited, batches: &mut [Batch], executor: Executor) -> Result<(), Error> {
    let shards = &visited.shards;
    let ranks = peers.count();
    let (counts, made): (Vec<_>, Vec<_>) =
        executor.map(&*batches, |batch| split(batch, shards, ranks)).into_iter().unzip();
    let incoming = send(peers, &made)?;
    drop(made);

    let bundles = in_order(&incoming)?;
    let shares = || bundles.chunks(bundles.len().div_ceil(2 * executor.threads()).max(1));
    let store = |share: &[(usize, Bundle)]| Batch::stored(share.iter().map(|own| own.1), shards, &mut Tree::default());
    let mut owned = executor.map(shares(), store);
    visited.keep_new(&mut owned, executor);
    let mut answers = vec![Vec::new(); ranks];
    for (share, bits) in shares().zip(executor.map(&owned, Batch::kept_bits)) {
        let mut flags = bits.iter().flat_map(|word| (0..64).map(move |bit| (word >> bit & 1) as u8));
        share.iter().for_each(|(rank, bundle)| answers[*rank].extend(flags.by_ref().take(bundle.count as usize)));
    }

    let answers = peers.exchange(answers)?;
    let mut unread: Vec<&[u8]> = answers.iter().map(Vec::as_slice).collect();
    let mut next = |counts: &Vec<usize>| -> Option<Vec<_>> {
        unread.iter_mut().zip(counts).map(|(rest, &count)| rest.split_off(..count).map(<[u8]>::iter)).collect()
    };
    let answers = counts.iter().map(&mut next).collect::<Option<Vec<_>>>().ok_or_else(garbled)?;
    executor.map(batches.iter_mut().zip(answers), |(batch, mut answers)| {
        batch.keep_where(|_, head| answers[shards.owner(head)].next() == Some(&1));
    });
    Ok(())
}

/// For each rank, how many states of `batch` it owns, and their bundle.
fn split(batch: &Batch, shards: &Shards, ranks: usize) -> (Vec<usize>, Vec<Vec<u8>>) {
    let mut writers: Vec<_> = (0..ranks).map(|_| BundleWriter::default()).collect();
    batch.keys.iter().zip(batch.keys.heads()).for_each(|(key, &head)| writers[shards.owner(head)].push(0, key));
    let finish = |writer: &mut BundleWriter| {
        let mut bytes = Vec::new();
        let count = writer.count() as usize;
        if count > 0 {
            record::append(&mut bytes, writer.finish(batch.first));
        }
        (count, bytes)
    };
    writers.iter_mut().map(finish).unzip()
}

/// Numbers what the `batches` of all processes keep, from `first` on. Gives those that this one holds, and how many
/// there are in all.
pub fn deal(
    peers: &dyn Peers,
    shards: &Shards,
    batches: &mut [Batch],
    first: u64,
    executor: Executor,
) -> Result<(Vec<Batch>, u64), Error> {
    let all = gather(peers, batches.iter().flat_map(|batch| [batch.first, batch.kept_count()]))?.concat();
    let mut all = all.as_chunks::<2>().0.to_vec();
    all.sort_unstable();
    let mut own = batches.iter_mut().peekable();
    let mut end = first;
    for [place, count] in all {
        own.next_if(|batch| batch.first == place).into_iter().for_each(|batch| batch.first = end);
        end += count;
    }

    let ranks = peers.count();
    let made = executor.map(&*batches, |batch| {
        let mut outgoing = vec![Vec::new(); ranks];
        let mut writer = BundleWriter::default();
        let mut next = batch.first;
        let end = batch.first + batch.kept_count();
        batch.each_kept(|parent, key| {
            writer.push(parent, key);
            next += 1;
            if next.is_multiple_of(HAND) || next == end {
                let first = next - writer.count();
                record::append(&mut outgoing[holder(ranks, first)], writer.finish(first));
            }
        });
        outgoing
    });
    let incoming = send(peers, &made)?;
    let held = executor.map(in_order(&incoming)?, |(_, bundle)| {
        let mut batch = Batch::stored([bundle], shards, &mut Tree::default());
        batch.keep_where(|_, _| true);
        batch
    });
    Ok((held, end - first))
}
