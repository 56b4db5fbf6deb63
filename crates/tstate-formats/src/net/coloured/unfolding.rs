//! Unfolds a coloured net: a transition for each binding, and a place for each colour that starts there or that a
//! binding touches.

use std::collections::{BTreeMap, HashMap};

use tstate::Stop;

use super::bindings::{Bindings, Demand};
use super::colouring::{ColouredPlace, ColouredTransition, Colouring};
use super::sorts::{Domain, Sorts, Variable};
use super::terms::{Bag, Binding, Items, Term};
use crate::meter::Meter;
use crate::net::structure::{Link, MAX_TOKENS, Origin, Structure};

/// The most arcs and transitions, together, of an unfolded net.
pub(crate) const MAX_ARCS: usize = 100_000_000;

/// What is kept for one unfolded place while they are numbered, with its name.
const PLACE_BYTES: usize = 192;

/// A coloured net as its file gives it.
pub(crate) struct Template {
    pub sorts: Sorts,
    pub variables: Vec<Variable>,
    /// The domain and the initial marking of each.
    pub places: Vec<(Domain, Bag)>,
    /// The guard and the arcs of each.
    pub transitions: Vec<(Term, Vec<Inscribed>)>,
}

/// An arc of a transition.
pub(crate) struct Inscribed {
    pub place: usize,
    pub role: Role,
    pub bag: Bag,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    Takes,
    Gives,
    Inhibits,
}

pub(crate) enum Fault {
    Stopped(Stop),
    /// This place starts with too many tokens.
    Marking(usize),
    /// This transition moves too many.
    Weight(usize),
    /// The net became too large at this transition.
    Size(usize),
}

impl From<Stop> for Fault {
    fn from(stop: Stop) -> Self {
        Self::Stopped(stop)
    }
}

/// Makes `net`, which has the ids and ranks of `template`, the unfolded net. There is no colouring if that is the same.
pub(crate) fn unfold(template: Template, net: &mut Structure, meter: &Meter) -> Result<Option<Colouring>, Fault> {
    let mut unfolder = Unfolder { meter, numbers: HashMap::new(), links: Vec::new(), size: 0 };
    let mut markings = Vec::new();
    for (place, (domain, marking)) in template.places.iter().enumerate() {
        let items = marking.items(&[]).expect("an initial marking has no variable");
        if items.iter().any(|&(_, tokens)| tokens > MAX_TOKENS) {
            return Err(Fault::Marking(place));
        }
        for colour in items.iter().map(|&(colour, _)| colour).chain(domain.is_empty().then_some(0)) {
            unfolder.number(place, colour)?;
        }
        markings.push(items);
    }
    let possible = possible_colours(&template, &markings);
    let sizes: Vec<u64> = template.variables.iter().map(|variable| template.sorts.size(&variable.domain)).collect();
    let mut unbound = vec![None; sizes.len()];
    let mut transitions = Vec::new();
    for (transition, (guard, arcs)) in template.transitions.iter().enumerate() {
        let bindings = Bindings::new(guard, demands(arcs, &possible), arcs.iter().flat_map(|arc| arc.bag.variables()));
        let first = unfolder.links.len();
        let mut values = Vec::new();
        bindings.each(&sizes, &mut unbound, meter, |binding| {
            meter.hold(bindings.variables.len() * 16)?;
            values.extend(bindings.variables.iter().filter_map(|&variable| binding[variable]));
            unfolder.add(transition, arcs, binding)
        })?;
        let unfolded = first..unfolder.links.len();
        net.origins.extend((0..unfolded.len()).map(|binding| Origin {
            transition: transition as u32,
            binding: (!bindings.variables.is_empty()).then_some(binding as u32),
        }));
        transitions.push(ColouredTransition { variables: bindings.variables, unfolded, values });
    }
    if !net.ranks.is_empty() {
        net.ranks = net.origins.iter().map(|origin| net.ranks[origin.transition as usize]).collect();
    }

    let keys = unfolder.finish(net)?;
    let initial = |&(place, colour): &(usize, u64)| {
        let items: &Items = &markings[place];
        items.binary_search_by_key(&colour, |&(colour, _)| colour).map_or(0, |at| items[at].1)
    };
    net.initial = keys.iter().map(initial).collect();
    let Template { sorts, variables, places, .. } = template;
    let is_single = |transition: &ColouredTransition| transition.variables.is_empty() && transition.unfolded.len() == 1;
    if places.iter().all(|(domain, _)| domain.is_empty()) && transitions.iter().all(is_single) {
        net.origins.clear();
        return Ok(None);
    }
    let ids = std::mem::take(&mut net.places);
    let name =
        |&(place, colour): &(usize, u64)| format!("{}({})", ids[place], sorts.colour_name(&places[place].0, colour));
    net.places = keys.iter().map(name).collect();
    let start = |place: usize| keys.partition_point(|&(earlier, _)| earlier < place);
    let places = places.into_iter().enumerate();
    let places =
        places.map(|(place, (domain, _))| ColouredPlace { domain, unfolded: start(place)..start(place + 1) }).collect();
    let colours = keys.iter().map(|&(_, colour)| colour).collect();
    Ok(Some(Colouring { sorts, variables, ids, places, colours, transitions }))
}

/// For each place that never gains a colour and lacks some, the colours that it starts with. Nets keep tables in these.
fn possible_colours(template: &Template, markings: &[Items]) -> Vec<Option<Vec<u64>>> {
    let colours = |((domain, _), items): (&(Domain, Bag), &Items)| {
        let lacks_some = !domain.is_empty() && (items.len() as u64) < template.sorts.size(domain);
        lacks_some.then(|| items.iter().map(|&(colour, _)| colour).collect())
    };
    let mut possible: Vec<_> = template.places.iter().zip(markings).map(colours).collect();
    for (_, arcs) in &template.transitions {
        let inputs = arcs.iter().filter(|arc| arc.role == Role::Takes);
        let taken: HashMap<usize, &Bag> = inputs.map(|arc| (arc.place, &arc.bag)).collect();
        for arc in arcs.iter().filter(|arc| arc.role == Role::Gives && taken.get(&arc.place) != Some(&&arc.bag)) {
            possible[arc.place] = None;
        }
    }
    possible
}

fn demands<'a>(arcs: &'a [Inscribed], possible: &'a [Option<Vec<u64>>]) -> Vec<Demand<'a>> {
    let mut demands = Vec::new();
    for arc in arcs.iter().filter(|arc| arc.role == Role::Takes) {
        let Some(possible) = &possible[arc.place] else { continue };
        let mut tokens = Vec::new();
        arc.bag.certain(&mut tokens);
        demands.extend(tokens.into_iter().map(|token| Demand { token, possible }));
    }
    demands
}

struct Unfolder<'a> {
    meter: &'a Meter,
    /// A provisional number for each place and colour, in the order met.
    numbers: HashMap<(usize, u64), usize>,
    links: Vec<Vec<Link>>,
    size: usize,
}

impl Unfolder<'_> {
    fn number(&mut self, place: usize, colour: u64) -> Result<usize, Stop> {
        let next = self.numbers.len();
        let number = *self.numbers.entry((place, colour)).or_insert(next);
        self.meter.hold(if number == next { PLACE_BYTES } else { 0 }).map(|()| number)
    }

    fn add(&mut self, transition: usize, arcs: &[Inscribed], binding: &Binding) -> Result<(), Fault> {
        let mut links = BTreeMap::new();
        for Inscribed { place, role, bag } in arcs {
            self.meter.work(bag.most_items() as usize)?;
            for (colour, count) in bag.items(binding).expect("every variable has a colour") {
                let place = self.number(*place, colour)?;
                let link = links.entry(place).or_insert(Link {
                    place,
                    at_least: 0,
                    at_most: u64::MAX,
                    change: 0,
                    reset_to: None,
                });
                let count = count.min(MAX_TOKENS + 1);
                match role {
                    Role::Takes => {
                        link.at_least += count;
                        link.change -= count as i64;
                    }
                    Role::Gives => link.change += count as i64,
                    Role::Inhibits => link.at_most = link.at_most.min(count - 1),
                }
                if link.at_least.max(link.at_least.saturating_add_signed(link.change)) > MAX_TOKENS {
                    return Err(Fault::Weight(transition));
                }
            }
        }
        self.size += 1 + links.len();
        if self.size > MAX_ARCS {
            return Err(Fault::Size(transition));
        }
        self.meter.hold(96 + links.len() * size_of::<Link>())?;
        self.links.push(links.into_values().collect::<Vec<_>>().into_boxed_slice().into_vec());
        Ok(())
    }

    /// Numbers the places in order, gives `net` its links, and says which place and colour each number is.
    fn finish(mut self, net: &mut Structure) -> Result<Vec<(usize, u64)>, Stop> {
        let mut keys: Vec<_> = self.numbers.into_iter().collect();
        keys.sort_unstable();
        let mut numbers = vec![0; keys.len()];
        keys.iter().enumerate().for_each(|(number, &(_, provisional))| numbers[provisional] = number);
        for links in &mut self.links {
            self.meter.work(links.len())?;
            links.iter_mut().for_each(|link| link.place = numbers[link.place]);
            links.sort_unstable_by_key(|link| link.place);
        }
        net.links = self.links;
        Ok(keys.into_iter().map(|(key, _)| key).collect())
    }
}
