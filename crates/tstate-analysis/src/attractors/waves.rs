//! A search whose steps may be taken in any order, by one thread while few are waiting and by all while many are.

use rayon::ThreadPool;
use rayon::prelude::*;
use tstate_core::threads::append_all;
use tstate_core::{Budget, Stop};

use crate::digraph::{BLOCK, Meter, Vertex};

const VERTICES_A_TASK: usize = 512;

/// Calls `step` with each of `wave`, and with each vertex that a call adds to the list it is given. `step` gives the
/// number of edges that it looked at. Each list of vertices is handed to `passed` once they have been called.
pub(super) fn spread(
    mut wave: Vec<Vertex>,
    step: impl Fn(Vertex, &mut Vec<Vertex>) -> usize + Sync,
    mut passed: impl FnMut(Vec<Vertex>),
    pool: &ThreadPool,
    budget: &Budget,
) -> Result<(), Stop> {
    let mut meter = Meter::new(budget);
    let mut memory = budget.nothing_yet();
    while !wave.is_empty() {
        let mut done = 0;
        while (1..BLOCK).contains(&(wave.len() - done)) {
            meter.step(step(wave[done], &mut wave))?;
            done += 1;
        }
        let mut next = Vec::new();
        if done < wave.len() {
            let follow = |vertices: &[Vertex]| {
                let mut found = Vec::new();
                vertices.iter().for_each(|&vertex| _ = step(vertex, &mut found));
                budget.check().map(|()| found)
            };
            pool.install(|| {
                let lists: Vec<_> =
                    wave[done..].par_chunks(VERTICES_A_TASK).map(follow).collect::<Result<_, Stop>>()?;
                append_all(&mut next, &Vec::from_iter(lists.iter().map(Vec::as_slice)));
                Ok::<_, Stop>(())
            })?;
        }
        memory.grow_to(((wave.len() + 2 * next.len()) * size_of::<Vertex>()) as u64)?;
        passed(std::mem::replace(&mut wave, next));
    }
    Ok(())
}
