//! The automorphism group of a state graph.

use std::fmt::{self, Debug, Formatter};
use std::hash::Hash;

use ahash::AHashMap;
use tstate_analysis::automorphisms::{Group, Keep, Listing, automorphisms};
use tstate_analysis::digraph::Vertex;
use tstate_core::progress::Phase;

use super::stored::Shared;
use crate::{Error, ErrorKind, GroupOrder};

/// What a symmetry must keep beside the edges.
#[must_use]
pub struct Preserve<'p, S> {
    labels: bool,
    initial_states: bool,
    colourings: Vec<Colouring<'p, S>>,
}

/// Refines the colour that the earlier colourings gave to a state.
type Colouring<'p, S> = Box<dyn FnMut(u32, &S) -> u32 + 'p>;

impl<'p, S> Preserve<'p, S> {
    /// Nothing but the edges.
    pub fn new() -> Self {
        Self { labels: false, initial_states: false, colourings: Vec::new() }
    }

    /// An edge must map to one with the same action and process.
    pub fn labels(self) -> Self {
        Self { labels: true, ..self }
    }

    /// An initial state must map to an initial state.
    pub fn initial_states(self) -> Self {
        Self { initial_states: true, ..self }
    }

    /// A state must map to one of the same `colour`. Several colourings all apply.
    pub fn colouring<C: Hash + Eq + 'p>(mut self, colour: impl Fn(&S) -> C + 'p) -> Self {
        let mut numbers = AHashMap::new();
        self.colourings.push(Box::new(move |earlier, state| {
            let next = numbers.len() as u32;
            *numbers.entry((earlier, colour(state))).or_insert(next)
        }));
        self
    }
}

impl<S> Default for Preserve<'_, S> {
    fn default() -> Self {
        Self::new()
    }
}

/// The group of all bijections σ of the reachable states with succ(σ(s)) = σ(succ(s)) as sets.
///
/// ```
/// let group = tstate::symmetries([0], |&n: &u8| if n == 0 { 1..4 } else { 0..0 })?;
/// assert_eq!(group.order().to_string(), "6");
/// assert_eq!(group.orbits().collect::<Vec<_>>(), [vec![0], vec![1, 2, 3]]);
/// assert!(group.contains(|&n| [0, 2, 3, 1][n as usize]));
/// # Ok::<(), tstate::Error>(())
/// ```
///
/// A symmetry is given as the states that it moves, each with its image. Finding the group is exponential at worst, and
/// a limit makes it fail as [`Incomplete`](ErrorKind::Incomplete): the result is never a subgroup.
pub struct Symmetries<'g, S> {
    source: Shared<'g, S>,
    group: Group,
}

impl<'g, S> Symmetries<'g, S> {
    pub(crate) fn new(source: Shared<'g, S>, mut preserve: Preserve<S>) -> Result<Self, Error> {
        let stored = source.stored();
        if preserve.labels && !stored.has_labels {
            let message = "this graph has no labels to preserve; build it with `Explorer::labelled_graph`";
            return Err(Error::new(ErrorKind::Input, message));
        }
        let is_coloured = !preserve.colourings.is_empty();
        let colour = |state: S| preserve.colourings.iter_mut().fold(0, |earlier, refine| refine(earlier, &state));
        let colours: Option<Vec<u32>> =
            is_coloured.then(|| stored.digraph().vertices().map(|vertex| source.state(vertex)).map(colour).collect());
        let label = |edge: usize| u64::from(stored.graph.labels.get(edge));
        let keep = Keep {
            labels: preserve.labels.then_some(&label),
            initial_count: if preserve.initial_states { stored.graph.initial } else { 0 },
            colours: colours.as_deref(),
        };
        let group = stored.in_pool(Phase::Symmetries, |budget| automorphisms(stored.digraph(), keep, budget))?;
        Ok(Self { source, group })
    }

    /// The number of symmetries, the identity included.
    pub fn order(&self) -> &GroupOrder {
        self.group.order()
    }

    /// Symmetries whose products are all the others. They are fewer than the states.
    pub fn generators(&self) -> impl ExactSizeIterator<Item = Vec<(S, S)>> {
        self.group.generators().map(|moves| self.pairs(moves.iter().copied()))
    }

    /// Every symmetry, lazily, starting with the identity. No limit ends the listing: [`try_all`](Self::try_all) keeps to them.
    pub fn all(&self) -> impl Iterator<Item = Vec<(S, S)>> {
        let mut listing = Listing::default();
        std::iter::from_fn(move || listing.next(&self.group)).map(|images| self.pairs((0..).zip(images)))
    }

    /// As [`all`](Self::all). If time runs out or the run is cancelled, the last item is an error.
    pub fn try_all(&self) -> impl Iterator<Item = Result<Vec<(S, S)>, Error>> {
        self.source.stored().limited(self.all())
    }

    /// Whether `map` is one of the symmetries.
    pub fn contains(&self, map: impl Fn(&S) -> S) -> bool {
        let image = |vertex| self.source.vertex(&map(&self.source.state(vertex)));
        let images: Option<Vec<_>> = self.source.stored().digraph().vertices().map(image).collect();
        images.is_some_and(|images| self.group.contains(&images))
    }

    /// The classes of states that symmetries map to each other, in the breadth-first order of their first states.
    pub fn orbits(&self) -> impl ExactSizeIterator<Item = Vec<S>> {
        self.group.orbits().iter().map(|members| self.source.states(members))
    }

    /// The position among the [`orbits`](Self::orbits) of the one that holds `state`, if it is reachable.
    pub fn orbit_of(&self, state: &S) -> Option<usize> {
        self.source.vertex(state).map(|vertex| self.group.orbit_of(vertex) as usize)
    }

    /// The graph of the [`orbits`](Self::orbits): for each, the distinct orbits that its states lead to, ascending.
    pub fn quotient(&self) -> Result<Vec<Vec<usize>>, Error> {
        let stored = self.source.stored();
        let quotient = self.group.quotient(stored.digraph(), &stored.budget())?;
        Ok(quotient
            .vertices()
            .map(|orbit| quotient.successors(orbit).iter().map(|&to| to as usize).collect())
            .collect())
    }

    fn pairs(&self, map: impl Iterator<Item = (Vertex, Vertex)>) -> Vec<(S, S)> {
        map.filter(|(from, to)| from != to).map(|(from, to)| (self.source.state(from), self.source.state(to))).collect()
    }
}

impl<S> Debug for Symmetries<'_, S> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.debug_struct("Symmetries").field("order", self.order()).finish_non_exhaustive()
    }
}
