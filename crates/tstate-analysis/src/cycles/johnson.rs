//! Every simple cycle, by Johnson's algorithm (1975), as an iterator.
//!
//! Each vertex in turn starts a search among the higher ones. A vertex that fails to lead back stays blocked until one
//! of its successors is freed. Johnson finds the components again for every start; here that waits until fruitless
//! searches have cost as much, which keeps his bound on the delay and spares a pass for each cycle.

use fixedbitset::FixedBitSet;
use tstate_core::{Budget, Reservation, Stop};

use crate::components::{Components, components_in_sequence};
use crate::digraph::{Digraph, Meter, Vertex, reserve};

/// Which cycles to list.
#[derive(Clone, Copy, Debug, Default)]
pub struct CycleOptions {
    /// Count a self-loop as a cycle, of length one.
    pub self_loops: bool,
    /// Leave out the cycles of more edges than this.
    pub max_length: Option<usize>,
}

/// The simple cycles of a graph in lexicographic order, each from its least vertex. An error ends the list.
///
/// Without a limit on length, a cycle costs amortised time linear in the graph. With one, the search may also walk
/// paths within the limit that close no cycle.
#[derive(Debug)]
pub struct Cycles {
    /// A change applies from the next start vertex on.
    pub options: CycleOptions,
    /// The distinct edges that may still lie on a cycle, in ascending order and without self-loops.
    ahead: Digraph,
    behind: Digraph,
    has_loop: FixedBitSet,
    next_start: Vertex,
    /// The limit on length that `distance` was measured for.
    max_length: Option<usize>,
    path: Vec<Frame>,
    marks: Vec<Mark>,
    /// With a limit on length, the distance back to the start, or zero where that is too far.
    distance: Vec<u32>,
    /// The vertices whose mark or distance must be reset for the next start.
    touched: Vec<Vertex>,
    freed: Vec<Vertex>,
    /// The meter's reading at the last cycle or narrowing.
    last_progress: usize,
    ended: bool,
    meter: Meter,
    _memory: Reservation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Mark {
    Untouched,
    Free,
    OnPath,
    Blocked,
}

#[derive(Debug)]
struct Frame {
    vertex: Vertex,
    next_successor: u32,
    /// Whether a way back to the start was found from here, or was ruled out only by its length.
    may_return: bool,
}

impl Cycles {
    /// Copies the edges that lie on cycles. Call it inside a pool; the iterator itself needs none.
    pub fn new(graph: &Digraph, components: &Components, options: CycleOptions, budget: &Budget) -> Result<Self, Stop> {
        let count = graph.vertex_count();
        let memory = reserve::<(Frame, Mark, [u32; 3])>(budget, count)?;
        let mut meter = Meter::new(budget);
        let ahead = subgraph(graph, |from, to| components.of(from) == components.of(to), &mut meter)?;
        let mut has_loop = FixedBitSet::with_capacity(count);
        has_loop.extend(graph.vertices().filter(|&v| graph.successors(v).contains(&v)).map(|v| v as usize));
        Ok(Self {
            options,
            behind: ahead.reversed(budget)?,
            ahead,
            has_loop,
            next_start: 0,
            max_length: None,
            path: Vec::new(),
            marks: vec![Mark::Untouched; count],
            distance: vec![0; count],
            touched: Vec::new(),
            freed: Vec::new(),
            last_progress: meter.work(),
            ended: false,
            meter,
            _memory: memory,
        })
    }

    /// Frees the rest of the list from the budget, so that it has no error. It needs at most its own size again.
    pub fn lift_limits(&mut self) {
        self.meter = Meter::new(&Budget::unlimited());
        self.last_progress = 0;
    }

    fn advance(&mut self) -> Result<Option<Vec<Vertex>>, Stop> {
        loop {
            self.meter.step(0)?;
            let depth = self.path.len();
            let Some(frame) = self.path.last_mut() else {
                let start = self.next_start;
                self.max_length = self.options.max_length.filter(|&most| most < self.ahead.vertex_count());
                if start as usize == self.ahead.vertex_count() || self.max_length == Some(0) {
                    return Ok(None);
                }
                self.next_start += 1;
                self.begin(start)?;
                if self.options.self_loops && self.has_loop[start as usize] {
                    return Ok(Some(vec![start, start]));
                }
                continue;
            };
            let start = self.next_start - 1;
            let Some(&to) = self.ahead.successors(frame.vertex).get(frame.next_successor as usize) else {
                self.retreat(start)?;
                continue;
            };
            frame.next_successor += 1;
            if to == start {
                frame.may_return = true;
                self.last_progress = self.meter.work();
                return Ok(Some(self.path.iter().map(|frame| frame.vertex).chain([start]).collect()));
            } else if to > start && matches!(self.marks[to as usize], Mark::Untouched | Mark::Free) {
                let distance = self.distance[to as usize] as usize;
                if self.max_length.is_some_and(|most| distance == 0 || depth + distance > most) {
                    // A shorter path to this frame might succeed, so it must not end up blocked.
                    frame.may_return |= distance != 0;
                } else {
                    self.enter(to);
                }
            }
        }
    }

    fn begin(&mut self, start: Vertex) -> Result<(), Stop> {
        for vertex in self.touched.drain(..) {
            (self.marks[vertex as usize], self.distance[vertex as usize]) = (Mark::Untouched, 0);
        }
        if self.meter.work() - self.last_progress > 2 * (self.ahead.vertex_count() + self.ahead.edge_count()) {
            self.narrow(start)?;
        }
        if [&self.ahead, &self.behind].iter().all(|graph| graph.successors(start).last() > Some(&start)) {
            self.enter(start);
            self.max_length.map_or(Ok(()), |most| self.measure_distances(start, most))?;
        }
        Ok(())
    }

    /// Drops the edges that lie on no cycle among the vertices from `start` up.
    fn narrow(&mut self, start: Vertex) -> Result<(), Stop> {
        self.ahead = subgraph(&self.ahead, |from, to| from.min(to) >= start, &mut self.meter)?;
        let components = components_in_sequence(&self.ahead, self.meter.budget())?;
        for graph in [&mut self.ahead, &mut self.behind] {
            *graph = subgraph(graph, |from, to| components.of(from) == components.of(to), &mut self.meter)?;
        }
        self.last_progress = self.meter.work();
        Ok(())
    }

    /// A breadth-first search backwards, whose queue is `touched`.
    fn measure_distances(&mut self, start: Vertex, max_length: usize) -> Result<(), Stop> {
        let mut next = 0;
        while let Some(&vertex) = self.touched.get(next) {
            let distance = self.distance[vertex as usize] + 1;
            if distance as usize >= max_length {
                break;
            }
            self.meter.step(self.behind.edges(vertex).len())?;
            for &from in self.behind.successors(vertex) {
                if from > start && self.marks[from as usize] == Mark::Untouched {
                    (self.marks[from as usize], self.distance[from as usize]) = (Mark::Free, distance);
                    self.touched.push(from);
                }
            }
            next += 1;
        }
        Ok(())
    }

    fn enter(&mut self, vertex: Vertex) {
        if std::mem::replace(&mut self.marks[vertex as usize], Mark::OnPath) == Mark::Untouched {
            self.touched.push(vertex);
        }
        self.path.push(Frame { vertex, next_successor: 0, may_return: false });
    }

    fn retreat(&mut self, start: Vertex) -> Result<(), Stop> {
        let Frame { vertex, may_return, .. } = self.path.pop().expect("the path is not empty");
        self.marks[vertex as usize] = if may_return { Mark::Free } else { Mark::Blocked };
        if may_return && vertex != start {
            self.path.last_mut().expect("the start is below").may_return = true;
            self.freed.push(vertex);
        }
        // A blocked vertex waits on all of its successors, so the reversed graph stands in for Johnson's lists.
        while let Some(vertex) = self.freed.pop() {
            self.meter.step(self.behind.edges(vertex).len())?;
            for &from in self.behind.successors(vertex) {
                if self.marks[from as usize] == Mark::Blocked {
                    self.marks[from as usize] = Mark::Free;
                    self.freed.push(from);
                }
            }
        }
        Ok(())
    }
}

impl Iterator for Cycles {
    type Item = Result<Vec<Vertex>, Stop>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.ended {
            return None;
        }
        let next = self.advance().transpose();
        self.ended = !matches!(next, Some(Ok(_)));
        next
    }
}

/// The distinct edges that `keep` accepts, in ascending order and without self-loops.
fn subgraph(graph: &Digraph, keep: impl Fn(Vertex, Vertex) -> bool, meter: &mut Meter) -> Result<Digraph, Stop> {
    let mut memory = reserve::<usize>(meter.budget(), graph.vertex_count() + 1)?;
    let kept = |from: Vertex| {
        let keep = &keep;
        graph.successors(from).iter().copied().filter(move |&to| to != from && keep(from, to))
    };
    let most = graph.vertices().flat_map(kept).count();
    memory.grow((most * size_of::<Vertex>()) as u64)?;
    let mut offsets = Vec::with_capacity(graph.vertex_count() + 1);
    let mut targets = Vec::with_capacity(most);
    let mut list = Vec::new();
    offsets.push(0);
    for from in graph.vertices() {
        meter.step(graph.edges(from).len())?;
        list.extend(kept(from));
        list.sort_unstable();
        list.dedup();
        targets.append(&mut list);
        offsets.push(targets.len());
    }
    Ok(Digraph::from_parts(offsets, targets).holding(memory))
}
