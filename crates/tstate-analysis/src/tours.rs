//! Few paths from the initial states that together take every edge of a state graph, or every action or state.
//!
//! A tour goes by a shortest path to the nearest state that has an *open* edge, which covers something new. It then
//! takes open edges, and crosses to the next when there is none, for as long as its length allows. Each state keeps a
//! lower bound on its distance to an open edge, as in the shortest-augmenting-path method for flows, so that crossings
//! do not search the same states again and again.

use fixedbitset::FixedBitSet;
use tstate_core::{Budget, Reservation, Stop};

use crate::digraph::{Digraph, Meter, Vertex};
use crate::state_graph::StateGraph;

/// With no bound given, a tour may have this many steps, or twice as many as the farthest edge needs.
const USUAL_STEPS: u64 = 100;

/// How many edges of a state are compared in choosing the next.
const COMPARED_EDGES: usize = 64;

/// No open edge can be reached.
const FAR: u32 = u32::MAX;

/// For each vertex: its depth, parent and edge from there, its distance, two places among its edges, and a queue.
const VERTEX_BYTES: u64 = 40;

/// What a set of tests must include.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cover {
    /// Every step from every state.
    #[default]
    Edges,
    /// Every action, for each process that takes it.
    Actions,
    /// Every state.
    States,
}

/// The tours of one graph.
pub struct Tours {
    /// The edges, actions or vertices that they cover, by number.
    pub covered: FixedBitSet,
    /// The distance of each state from the initial ones.
    pub depths: Vec<u32>,
    /// The limit that left something of the graph uncovered.
    pub stopped_by: Option<Stop>,
    /// The first vertex of each, and where its choices end.
    tours: Vec<(Vertex, usize)>,
    choices: Vec<u32>,
    memory: Reservation,
}

impl Tours {
    /// Plans tours of at most `most_steps` steps. It fails only if a limit leaves no chance to begin.
    pub fn new(graph: &StateGraph, cover: Cover, most_steps: Option<u64>, budget: &Budget) -> Result<Self, Stop> {
        let digraph = &graph.digraph;
        let _working_memory = budget.reserve(VERTEX_BYTES * digraph.vertex_count() as u64)?;
        let items = match cover {
            Cover::Edges => digraph.edge_count(),
            Cover::Actions => graph.actions.len(),
            Cover::States => graph.states,
        };
        let first_edges = || digraph.vertices().map(|vertex| digraph.edges(vertex).start).collect();
        let mut planner = Planner {
            graph,
            cover,
            reversed: digraph.reversed(budget)?,
            parents: Vec::with_capacity(graph.states - graph.initial),
            first_open: first_edges(),
            next_try: first_edges(),
            distances: Vec::new(),
            repair_work: 0,
            meter: Meter::new(budget),
            plan: Self {
                covered: FixedBitSet::with_capacity(items),
                depths: vec![0; graph.initial],
                stopped_by: None,
                tours: Vec::new(),
                choices: Vec::new(),
                memory: budget.nothing_yet(),
            },
        };
        planner.find_parents()?;
        planner.measure_distances()?;
        let depth = planner.plan.depths.last().copied().map_or(0, u64::from);
        let stopped_by = planner.plan_all(most_steps.unwrap_or(USUAL_STEPS.max(2 * (depth + 1)))).err();
        Ok(Self { stopped_by, ..planner.plan })
    }

    /// The number of tours.
    pub fn count(&self) -> usize {
        self.tours.len()
    }

    /// The first vertex of a tour, and the position of each of its steps among the edges of their source.
    pub fn get(&self, index: usize) -> (Vertex, &[u32]) {
        let (start, end) = self.tours[index];
        (start, &self.choices[index.checked_sub(1).map_or(0, |previous| self.tours[previous].1)..end])
    }
}

struct Planner<'g> {
    graph: &'g StateGraph,
    cover: Cover,
    reversed: Digraph,
    /// For each state after the initial ones, the source and number of the edge that first led to it.
    parents: Vec<(Vertex, usize)>,
    /// For each vertex, no earlier edge is open.
    first_open: Vec<usize>,
    /// For each vertex, no earlier edge leads to a lower distance.
    next_try: Vec<usize>,
    /// For each vertex, at most the steps to one that has an open edge.
    distances: Vec<u32>,
    /// The edges that were read to raise distances, since they were last exact.
    repair_work: usize,
    meter: Meter,
    plan: Tours,
}

impl Planner<'_> {
    fn find_parents(&mut self) -> Result<(), Stop> {
        let digraph = &self.graph.digraph;
        let depths = &mut self.plan.depths;
        for from in 0..self.graph.states as Vertex {
            self.meter.step(digraph.edges(from).len())?;
            for edge in digraph.edges(from) {
                // States were numbered as they were met, so the edge that found one leads to the next number.
                if digraph.target(edge) as usize == depths.len() && depths.len() < self.graph.states {
                    depths.push(depths[from as usize] + 1);
                    self.parents.push((from, edge));
                }
            }
        }
        Ok(())
    }

    /// What `edge` covers. One that leaves a partial graph is never taken.
    fn item(&self, edge: usize) -> Option<usize> {
        let target = Some(self.graph.digraph.target(edge) as usize).filter(|&target| target < self.graph.states)?;
        let item = match self.cover {
            Cover::Edges => edge,
            Cover::Actions => self.graph.labels.get(edge) as usize,
            Cover::States => target,
        };
        (item < self.plan.covered.len()).then_some(item)
    }

    fn is_open(&self, edge: usize) -> bool {
        self.item(edge).is_some_and(|item| !self.plan.covered[item])
    }

    fn has_open(&mut self, vertex: Vertex) -> bool {
        let end = self.graph.digraph.edges(vertex).end;
        let first = (self.first_open[vertex as usize]..end).find(|&edge| self.is_open(edge));
        self.first_open[vertex as usize] = first.unwrap_or(end);
        first.is_some()
    }

    /// The open edge to take from a vertex that has one: a self-loop, or else one after which there is another.
    fn best_open(&mut self, vertex: Vertex) -> usize {
        let digraph = &self.graph.digraph;
        let first = self.first_open[vertex as usize];
        let mut goes_on = None;
        for edge in (first..digraph.edges(vertex).end).take(COMPARED_EDGES) {
            if !self.is_open(edge) {
                continue;
            } else if digraph.target(edge) == vertex {
                return edge;
            } else if goes_on.is_none() && self.has_open(digraph.target(edge)) {
                goes_on = Some(edge);
            }
        }
        goes_on.unwrap_or(first)
    }

    /// Makes every distance exact, by a search backwards from the open edges.
    fn measure_distances(&mut self) -> Result<(), Stop> {
        let digraph = &self.graph.digraph;
        let mut queue: Vec<_> = digraph.vertices().filter(|&vertex| self.has_open(vertex)).collect();
        self.distances.clear();
        self.distances.resize(digraph.vertex_count(), FAR);
        queue.iter().for_each(|&vertex| self.distances[vertex as usize] = 0);
        let mut head = 0;
        while let Some(&vertex) = queue.get(head) {
            self.meter.step(self.reversed.edges(vertex).len())?;
            self.next_try[vertex as usize] = digraph.edges(vertex).start;
            for &source in self.reversed.successors(vertex) {
                if self.distances[source as usize] == FAR {
                    self.distances[source as usize] = self.distances[vertex as usize] + 1;
                    queue.push(source);
                }
            }
            head += 1;
        }
        self.repair_work = 0;
        Ok(())
    }

    /// Extends `tour`, which ends at `from`, by a shortest way to a vertex with an open edge, and gives that vertex.
    /// None, if the tour would then have no step left of `most_steps`.
    fn cross(&mut self, tour: &mut Vec<usize>, from: Vertex, most_steps: u64) -> Result<Option<Vertex>, Stop> {
        let digraph = &self.graph.digraph;
        let before = tour.len();
        loop {
            let at = tour[before..].last().map_or(from, |&edge| digraph.target(edge));
            let least = self.distances[from as usize];
            if least == FAR || before as u64 + u64::from(least) >= most_steps {
                tour.truncate(before);
                return Ok(None);
            } else if self.has_open(at) {
                return Ok(Some(at));
            }
            let edges = digraph.edges(at);
            let distance = |edge: usize| self.distances[digraph.target(edge) as usize];
            let own = self.distances[at as usize];
            if let Some(edge) = (self.next_try[at as usize]..edges.end).find(|&edge| distance(edge) < own) {
                self.next_try[at as usize] = edge;
                tour.push(edge);
                continue;
            }
            let leaving = edges.clone().filter(|&edge| digraph.target(edge) != at);
            self.distances[at as usize] = leaving.map(distance).min().map_or(FAR, |least| least.saturating_add(1));
            self.next_try[at as usize] = edges.start;
            tour.truncate(before.max(tour.len().saturating_sub(1)));
            self.meter.step(edges.len())?;
            self.repair_work += 1 + edges.len();
            // Round a cycle with nothing open, distances would only creep upwards.
            if self.repair_work > digraph.edge_count() + digraph.vertex_count() {
                self.measure_distances()?;
                tour.truncate(before);
            }
        }
    }

    fn plan_all(&mut self, most_steps: u64) -> Result<(), Stop> {
        for vertex in 0..self.graph.states as Vertex {
            if u64::from(self.plan.depths[vertex as usize]) > most_steps {
                break;
            }
            if self.cover == Cover::States && !self.plan.covered[vertex as usize] {
                self.plan_one(vertex, most_steps)?;
            }
            while u64::from(self.plan.depths[vertex as usize]) < most_steps && self.has_open(vertex) {
                self.plan_one(vertex, most_steps)?;
            }
        }
        let is_cut = (0..self.graph.states as Vertex).any(|vertex| self.has_open(vertex));
        if is_cut { Err(Stop::MaxDepth) } else { Ok(()) }
    }

    /// Adds a tour through `vertex`. All that is nearer to the initial states has been covered.
    fn plan_one(&mut self, vertex: Vertex, most_steps: u64) -> Result<(), Stop> {
        let digraph = &self.graph.digraph;
        let mut tour = Vec::new();
        let mut start = vertex;
        while let Some(index) = (start as usize).checked_sub(self.graph.initial) {
            tour.push(self.parents[index].1);
            start = self.parents[index].0;
        }
        tour.reverse();
        if self.cover == Cover::States {
            self.plan.covered.insert(start as usize);
        }
        let mut at = vertex;
        // A limit ends the tour where it is, so that what is marked as covered is so.
        let result = loop {
            let length = tour.len();
            match self.meter.step(COMPARED_EDGES).and_then(|()| self.cross(&mut tour, at, most_steps)) {
                Ok(Some(source)) => {
                    let edge = self.best_open(source);
                    let item = self.item(edge).expect("an open edge covers something");
                    self.plan.covered.insert(item);
                    tour.push(edge);
                    at = digraph.target(edge);
                }
                ended => {
                    tour.truncate(length);
                    break ended.map(drop);
                }
            }
        };
        let Tours { tours, choices, memory, depths, .. } = &mut self.plan;
        let mut source = start;
        for edge in tour {
            choices.push((edge - digraph.edges(source).start) as u32);
            source = digraph.target(edge);
        }
        tours.push((start, choices.len()));
        let bytes = size_of_val(&tours[..]) + size_of_val(&choices[..]) + size_of_val(&depths[..]);
        result.and(memory.grow_to(bytes as u64))
    }
}
