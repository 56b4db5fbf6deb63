//! Finds the colours that a net treats alike.
//!
//! A permutation of one sort's colours is a symmetry if it keeps the initial marking, and takes each binding to another
//! of the same transition with the permuted arcs. That is tested on the unfolded net, so it is proved, however the guards
//! and inscriptions are written. Digests only suggest which permutations to test.

use std::collections::{BTreeMap, HashMap};

use tstate::Stop;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::colouring::Colouring;
use super::sorts::Digit;
use crate::meter::Meter;
use crate::net::structure::{Link, Structure};

/// The most ids that symmetry reduction takes. A larger class is cut down to what is left of this.
const MAX_IDS: usize = 1024;

/// The links that the tests of single swaps may look at, where colours that look alike are not all interchangeable.
const SWAP_WORK: usize = 20_000_000;

/// Colours of one sort that may be permuted in any way, or in a ring only rotated. An id is a position in `colours`.
#[derive(Clone, Debug)]
struct Class {
    name: String,
    sort: usize,
    colours: Vec<u64>,
    is_ring: bool,
}

/// How the colour of an unfolded place is made of ids.
#[derive(Clone, Debug)]
struct Pattern {
    owner: usize,
    /// A digest of all that renaming leaves as it is.
    kind: u64,
    /// The colour without the digits that are ids.
    rest: u64,
    /// The class and id of each such digit, and its stride.
    ids: Vec<(usize, usize)>,
    strides: Vec<u64>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Symmetry {
    classes: Vec<Class>,
    /// By unfolded place.
    patterns: Vec<Pattern>,
}

fn digest(numbers: impl IntoIterator<Item = u64>) -> u64 {
    numbers.into_iter().fold(0, |digest, number| xxh3_64_with_seed(&number.to_le_bytes(), digest))
}

impl Symmetry {
    pub fn of(net: &Structure, colouring: &Colouring, meter: &Meter) -> Result<Self, Stop> {
        let mut finder = Finder { net, colouring, meter, work: 0 };
        let mut classes: Vec<Class> = Vec::new();
        let mut room = MAX_IDS;
        for (sort, lookalikes) in finder.lookalikes()? {
            for (mut colours, is_ring) in finder.classes(sort, lookalikes)? {
                if room < if is_ring { colours.len() } else { 2 } {
                    continue;
                }
                colours.truncate(room);
                room -= colours.len();
                let own = &colouring.sorts.0[sort];
                let mut name = format!("{} from {}", own.name, own.colour_name(colours[0]));
                while classes.iter().any(|class| class.name == name) {
                    name.push('\'');
                }
                classes.push(Class { name, sort, colours, is_ring });
            }
        }
        let patterns = if classes.is_empty() { Vec::new() } else { patterns(colouring, &classes, meter)? };
        Ok(Self { classes, patterns })
    }

    /// The name of each class, how many ids it has, and whether they form a ring.
    pub fn sorts(&self) -> impl Iterator<Item = (&str, usize, bool)> {
        self.classes.iter().map(|class| (class.name.as_str(), class.colours.len(), class.is_ring))
    }

    /// A digest that `place` shares with its images, and the class and id of each digit that renaming changes.
    pub fn pattern(&self, place: usize) -> (u64, &[(usize, usize)]) {
        (self.patterns[place].kind, &self.patterns[place].ids)
    }

    /// Where the tokens of `place` go when each id of each class is replaced by its `image`.
    #[inline]
    pub fn image(&self, colouring: &Colouring, place: usize, image: impl Fn(usize, usize) -> usize) -> usize {
        let Pattern { owner, rest, ids, strides, .. } = &self.patterns[place];
        let digits = ids
            .iter()
            .zip(strides)
            .map(|(&(class, id), stride)| self.classes[class].colours[image(class, id)] * stride);
        colouring.find(*owner, rest + digits.sum::<u64>()).expect("a symmetry takes places to places")
    }
}

fn patterns(colouring: &Colouring, classes: &[Class], meter: &Meter) -> Result<Vec<Pattern>, Stop> {
    let mut ids = HashMap::new();
    for (number, class) in classes.iter().enumerate() {
        ids.extend(class.colours.iter().enumerate().map(|(id, &colour)| ((class.sort, colour), (number, id))));
    }
    meter.hold(colouring.colours.len() * (size_of::<Pattern>() + 128))?;
    let pattern = |(place, &colour): (usize, &u64)| {
        let owner = colouring.owner(place);
        let mut pattern = Pattern { owner, kind: owner as u64, rest: colour, ids: Vec::new(), strides: Vec::new() };
        for Digit { sort, value, stride } in colouring.sorts.digits(&colouring.places[owner].domain, colour) {
            let id = ids.get(&(sort, value));
            pattern.kind = digest([pattern.kind, id.is_some().into(), id.map_or(value, |&(class, _)| class as u64)]);
            if let Some(&id) = id {
                pattern.rest -= value * stride;
                pattern.ids.push(id);
                pattern.strides.push(stride);
            }
        }
        pattern
    };
    Ok(colouring.colours.iter().enumerate().map(pattern).collect())
}

struct Finder<'a> {
    net: &'a Structure,
    colouring: &'a Colouring,
    meter: &'a Meter,
    work: usize,
}

impl Finder<'_> {
    /// For each sort, the colours that occur, in sets that occur in the same ways.
    fn lookalikes(&self) -> Result<BTreeMap<usize, Vec<Vec<u64>>>, Stop> {
        let Self { net, colouring, .. } = *self;
        let mut uses = net.initial.clone();
        let mut digests = BTreeMap::<(usize, u64), u64>::new();
        let mut note = |domain: &[usize], colour: u64, context: u64| {
            for (Digit { sort, value, .. }, position) in colouring.sorts.digits(domain, colour).zip(0..) {
                let sum = digests.entry((sort, value)).or_default();
                *sum = sum.wrapping_add(digest([context, position]));
            }
        };
        for (transition, number) in colouring.transitions.iter().zip(0..) {
            for (binding, links) in net.links[transition.unfolded.clone()].iter().enumerate() {
                self.meter.work(8 * (links.len() + transition.variables.len()))?;
                for link in links {
                    uses[link.place] =
                        uses[link.place].wrapping_add(digest([number, link.at_least, link.change as u64]));
                }
                for (&variable, &colour) in transition.variables.iter().zip(transition.binding(binding)) {
                    note(&colouring.variables[variable].domain, colour, digest([number, variable as u64]));
                }
            }
        }
        for (place, number) in colouring.places.iter().zip(0..) {
            self.meter.work(8 * place.unfolded.len())?;
            place
                .unfolded
                .clone()
                .for_each(|at| note(&place.domain, colouring.colours[at], digest([number, uses[at], 0])));
        }
        let mut sets = BTreeMap::<(usize, u64), Vec<u64>>::new();
        digests.into_iter().for_each(|((sort, colour), digest)| sets.entry((sort, digest)).or_default().push(colour));
        let mut by_sort = BTreeMap::<usize, Vec<_>>::new();
        sets.into_iter().for_each(|((sort, _), colours)| by_sort.entry(sort).or_default().push(colours));
        by_sort.values_mut().for_each(|sets| sets.sort_unstable());
        Ok(by_sort)
    }

    /// The classes among sets of colours that look alike, each with whether it is a ring.
    fn classes(&mut self, sort: usize, lookalikes: Vec<Vec<u64>>) -> Result<Vec<(Vec<u64>, bool)>, Stop> {
        let mut classes = Vec::new();
        for mut rest in lookalikes.into_iter().filter(|colours| colours.len() > 1).take(MAX_IDS / 2) {
            // One swap and one rotation generate every permutation.
            if self.is_symmetry(sort, &rest)? {
                let is_ring = rest.len() > 2 && !self.is_symmetry(sort, &rest[..2])?;
                classes.push((rest, is_ring));
                continue;
            }
            while let [first, others @ ..] = &rest[..] {
                let mut class = vec![*first];
                let mut unlike = Vec::new();
                for &other in others.iter() {
                    if self.work > SWAP_WORK {
                        break;
                    }
                    if self.is_symmetry(sort, &[*first, other])? { class.push(other) } else { unlike.push(other) }
                }
                classes.extend((class.len() > 1).then_some((class, false)));
                rest = unlike;
            }
        }
        Ok(classes)
    }

    /// Whether it is a symmetry to replace each colour of `cycle`, which is ascending, by the next.
    fn is_symmetry(&mut self, sort: usize, cycle: &[u64]) -> Result<bool, Stop> {
        let Self { net, colouring, .. } = *self;
        let permuted = |domain: &[usize], colour: u64| {
            let image = |digit: Digit| match cycle.binary_search(&digit.value) {
                Ok(at) if digit.sort == sort => cycle[(at + 1) % cycle.len()] * digit.stride,
                _ => digit.value * digit.stride,
            };
            colouring.sorts.digits(domain, colour).map(image).sum::<u64>()
        };
        self.work += net.places.len() + 1;
        self.meter.work(net.places.len())?;
        let mut images = Vec::new();
        for (owner, place) in colouring.places.iter().enumerate() {
            for at in place.unfolded.clone() {
                match colouring.find(owner, permuted(&place.domain, colouring.colours[at])) {
                    Some(image) if net.initial[image] == net.initial[at] => images.push(image),
                    _ => return Ok(false),
                }
            }
        }
        let mut values = Vec::new();
        for transition in &colouring.transitions {
            let all = &net.links[transition.unfolded.clone()];
            for (binding, links) in all.iter().enumerate() {
                self.work += links.len() + 8;
                self.meter.work(links.len() + 8)?;
                values.clear();
                let colours = transition.variables.iter().zip(transition.binding(binding));
                values.extend(
                    colours.map(|(&variable, &colour)| permuted(&colouring.variables[variable].domain, colour)),
                );
                let Some(others) = transition.find(&values).map(|image| &all[image]) else { return Ok(false) };
                let has_image = |link: &Link| {
                    let place = images[link.place];
                    others
                        .binary_search_by_key(&place, |other| other.place)
                        .is_ok_and(|at| others[at] == Link { place, ..*link })
                };
                if others.len() != links.len() || !links.iter().all(has_image) {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }
}
