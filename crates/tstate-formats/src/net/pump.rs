//! Proves a net unbounded, by a run whose last steps can repeat for ever and leave more tokens each time.
//!
//! In a plain net, any steps that lead to a greater marking will do (Karp and Miller, 1969). Here the extra tokens must
//! also change nothing: no step may be inhibited by them, run out of room, reset them, or lose to a higher rank.

use std::collections::HashSet;

use tstate::{Action, System, Trace, trace_of};

use super::marking::{Coding, Marking};
use super::structure::{Link, MAX_TOKENS, Structure};

/// The counts and links that each of the two searches may look at, and the counts that it may keep.
const WORK: usize = 12_000_000;
const KEPT_COUNTS: usize = 1 << 20;

/// A run of a [`Net`](crate::Net) whose last steps can repeat for ever, each time with more tokens in some place.
#[derive(Clone, Debug)]
pub struct Pump {
    place: String,
    trace: Trace<Marking>,
    repeat_from: usize,
}

impl Pump {
    /// The id of a place that gains tokens in each round.
    pub fn place(&self) -> &str {
        &self.place
    }

    /// The run from the initial marking to the end of the first round.
    pub fn trace(&self) -> &Trace<Marking> {
        &self.trace
    }

    /// The index in the trace of the marking where a round starts. The steps after it repeat.
    pub fn repeat_from(&self) -> usize {
        self.repeat_from
    }
}

/// Breadth first, for a short trace, and then depth first, for a round that takes many steps.
pub(super) fn find(system: &impl System<State = Marking>, net: &Structure, coding: &Coding) -> Option<Pump> {
    let viable = net.viable_transitions();
    let search = |depth_first| Search { net, viable: &viable, nodes: Vec::new(), work: 0 }.run(depth_first);
    let (path, repeat_from) = search(false).or_else(|| search(true))?;
    let last = &path[path.len() - 1].tokens;
    let grown = (0..last.len()).find(|&place| last[place] > path[repeat_from].tokens[place])?;
    let place =
        coding.colouring.as_ref().map_or(&net.places[grown], |colouring| &colouring.ids[colouring.owner(grown)]);
    let step =
        |node: Node| (node.arrival.map(|(_, transition)| Action::new(net.id(transition))), coding.marking(node.tokens));
    Some(Pump { place: place.clone(), trace: trace_of(system, path.into_iter().map(step)).ok()?, repeat_from })
}

#[derive(Clone)]
struct Node {
    tokens: Vec<u64>,
    total: u64,
    /// The node before, and the transition from it.
    arrival: Option<(usize, usize)>,
}

struct Search<'a> {
    net: &'a Structure,
    viable: &'a [usize],
    nodes: Vec<Node>,
    work: usize,
}

impl Search<'_> {
    /// The nodes of a run, and the position among them where its round starts.
    fn run(mut self, depth_first: bool) -> Option<(Vec<Node>, usize)> {
        let net = self.net;
        let mut seen = HashSet::from([net.initial.clone()]);
        let mut pending = std::collections::VecDeque::from([0]);
        self.nodes.push(Node { tokens: net.initial.clone(), total: net.initial.iter().sum(), arrival: None });
        while let Some(source) = if depth_first { pending.pop_back() } else { pending.pop_front() } {
            self.work += 2 * self.viable.len();
            for transition in net.enabled(self.viable, &self.nodes[source].tokens) {
                let mut tokens = self.nodes[source].tokens.clone();
                net.fire(transition, &mut tokens);
                self.work += 4 * tokens.len() + 32;
                let is_new = tokens.iter().all(|&count| count <= MAX_TOKENS) && seen.insert(tokens.clone());
                self.nodes.push(Node { total: tokens.iter().sum(), tokens, arrival: Some((source, transition)) });
                let end = self.nodes.len() - 1;
                if let Some(start) = self.start_of_round(end) {
                    let mut path: Vec<Node> = self.way_back(end).map(|node| self.nodes[node].clone()).collect();
                    path.reverse();
                    return Some((path, self.way_back(start).count() - 1));
                }
                if is_new {
                    pending.push_back(end)
                } else {
                    self.nodes.truncate(end)
                }
                // The first few markings are kept however wide they are, for a place that fills at once.
                if self.work > WORK
                    || (self.nodes.len() > 16 && self.nodes.len() * (net.places.len() + 8) > KEPT_COUNTS)
                {
                    return None;
                }
            }
        }
        None
    }

    fn way_back(&self, from: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(from), |&node| Some(self.nodes[node].arrival?.0))
    }

    /// The latest node before `end` from which the steps to `end` can repeat and gain.
    fn start_of_round(&mut self, end: usize) -> Option<usize> {
        let last = &self.nodes[end];
        let mut work = 0;
        let found = self.way_back(end).find(|&start| {
            let first = &self.nodes[start];
            work += 4;
            if first.total >= last.total || self.work + work > WORK {
                return false;
            }
            let shortfall = first.tokens.iter().zip(&last.tokens).position(|(before, after)| before > after);
            work += shortfall.unwrap_or(first.tokens.len());
            let grows = |place: usize| last.tokens[place] > first.tokens[place];
            let mut steps =
                self.way_back(end).take_while(|&node| node != start).filter_map(|node| self.nodes[node].arrival);
            shortfall.is_none()
                && steps.all(|(source, transition)| {
                    work += 4 + if self.net.ranks.is_empty() { 0 } else { self.viable.len() };
                    self.repeats(transition, &self.nodes[source].tokens, &grows)
                })
        });
        self.work += work;
        found
    }

    /// Whether `transition` fires from `tokens` to the same effect, however many more the places that grow hold.
    fn repeats(&self, transition: usize, tokens: &[u64], grows: &dyn Fn(usize) -> bool) -> bool {
        let net = self.net;
        let is_upset = |link: &Link| grows(link.place) && (link.at_most < u64::MAX || link.reset_to.is_some());
        let always_forbids = |link: &Link| {
            tokens[link.place] > link.at_most || (tokens[link.place] < link.at_least && !grows(link.place))
        };
        let mut rivals = self.viable.iter().filter(|&&rival| net.rank(rival) > net.rank(transition));
        !net.links[transition].iter().any(is_upset)
            && (net.ranks.is_empty() || rivals.all(|&rival| net.links[rival].iter().any(always_forbids)))
    }
}
