//! Petri nets.
//!
//! `pnml` reads a `structure`, which for a `coloured` net is the unfolded one. From that, `sample` and `groups` choose
//! the `fields` of a `marking`, and `rules`, `enabling` and `firing` run the net on those fields without unpacking them.
//! `basis` or `squeeze` shortens them for the store, and `overfull` holds the counts that they cannot.

mod basis;
mod chunks;
mod coloured;
mod enabling;
mod fields;
mod firing;
mod footprints;
mod groups;
mod marking;
mod measures;
mod overfull;
mod pnml;
mod properties;
mod pump;
mod renaming;
mod rules;
mod sample;
mod squeeze;
mod structure;

use std::path::Path;

use tstate::{Budget, Error, Layout, Sink, Spec, System};

pub use self::marking::Marking;
pub use self::pump::Pump;

pub(crate) use self::properties::{chain, quote};

use self::coloured::Symmetry;
use self::fields::Fields;
use self::firing::Firing;
use self::marking::Coding;
use self::measures::Measures;
use self::pnml::{Annotations, Document, FINAL};
use self::renaming::Renamer;
use self::sample::Sample;
use self::structure::Structure;
use crate::identity::Identity;
use crate::meter::Meter;
use crate::source;

/// The memory that preparing a net takes for each place, each transition and each link between them.
const PLACE_BYTES: usize = 400;
const TRANSITION_BYTES: usize = 300;
const LINK_BYTES: usize = 140;

/// A Petri net, plain or coloured. Its fields are the ids of its places, and its actions those of its
/// transitions. A unique `<name>` is an alias for an id.
///
/// ```
/// let pnml = r#"<pnml><net id="n">
///     <place id="stock"><initialMarking><text>3</text></initialMarking></place>
///     <transition id="sell"/>
///     <arc source="stock" target="sell"><inscription><text>2</text></inscription></arc>
/// </net></pnml>"#;
/// let net = tstate_formats::Net::from_bytes("shop.pnml", pnml)?;
/// let start = tstate::initial_states(&net).remove(0);
/// let (_, next) = tstate::successors(&net, &start).remove(0);
/// assert_eq!(net.tokens(&next), [1]);
/// # Ok::<(), tstate::Error>(())
/// ```
///
/// It declares the measures `max_tokens_place` and `max_tokens_marking`, and the properties `deadlock-free`,
/// `one-safe`, `quasi-live`, `live` and `stable-marking`. A net with final markings has the proposition `final`. A
/// search that puts 2^32 tokens in a place ends with an error.
///
/// In a coloured net, a place's id stands for its tokens of all colours, and `"Queue(3)"` for those of one. A step
/// has its binding as its [contents](tstate::Step::contents).
#[derive(Clone, Debug)]
pub struct Net {
    structure: Structure,
    coding: Coding,
    firing: Firing,
    measures: Measures,
    symmetry: Symmetry,
    annotations: Annotations,
}

impl Net {
    /// Reads the PNML file at `path`. Errors are those of [`Net::from_bytes`], or say why the file cannot be read.
    pub fn from_path(path: impl AsRef<Path>) -> Result<Self, Error> {
        source::read(path.as_ref(), Self::parse)
    }

    /// As [`Self::from_path`], but within the time and memory of `budget`. If that runs out or is cancelled, the error
    /// is [`Incomplete`](tstate::ErrorKind::Incomplete).
    pub fn from_path_within(path: impl AsRef<Path>, budget: &Budget) -> Result<Self, Error> {
        source::read_within(path.as_ref(), budget, Self::parse)
    }

    /// Reads the contents of a PNML file, which errors call `name`. The time is about linear in its size, or for a
    /// coloured net in the size of its unfolding.
    ///
    /// # Errors
    /// [`Input`](tstate::ErrorKind::Input) if the file is malformed, and
    /// [`Unsupported`](tstate::ErrorKind::Unsupported) if the net has a feature that is not read and would change its
    /// behaviour.
    pub fn from_bytes(name: &str, contents: impl AsRef<[u8]>) -> Result<Self, Error> {
        source::parse(name, contents.as_ref(), Self::parse)
    }

    fn parse(name: &str, bytes: &[u8], meter: &Meter) -> Result<Self, Error> {
        let Document { structure, colouring, annotations } = pnml::parse(name, bytes, meter)?;
        let places = structure.places.len();
        let links: usize = structure.links.iter().map(Vec::len).sum();
        meter.hold(places * PLACE_BYTES + structure.links.len() * TRANSITION_BYTES + links * LINK_BYTES)?;
        meter.hold(sample::most_bytes(places))?;
        let symmetry = colouring.as_ref().map(|colouring| Symmetry::of(&structure, colouring, meter)).transpose()?;
        let viable = structure.viable_transitions();
        let by_place = structure.links_by_place(&viable);
        meter.check()?;
        let sample = Sample::new(&structure, &viable, &by_place);
        meter.check()?;
        let fields = Fields::new(&structure, &by_place, &sample);
        drop(by_place);
        meter.check()?;
        let coding = Coding::new(&structure, &viable, colouring, fields, &sample);
        Ok(Self {
            firing: Firing::new(&structure, &viable, &coding),
            measures: Measures::new(&coding.fields),
            coding,
            symmetry: symmetry.unwrap_or_default(),
            structure,
            annotations,
        })
    }

    /// The ids of the places, in file order.
    pub fn places(&self) -> &[String] {
        self.coding.colouring.as_ref().map_or(&self.structure.places, |colouring| &colouring.ids)
    }

    /// The ids of the transitions, in file order.
    pub fn transitions(&self) -> &[String] {
        &self.structure.transitions
    }

    /// The tokens in each of [`Net::places`], of all colours. The marking must come from this net.
    pub fn tokens(&self, marking: &Marking) -> Vec<u64> {
        let counts = self.coding.counts(marking);
        if let Some(colouring) = &self.coding.colouring { colouring.totals(&counts) } else { counts }
    }

    /// What the file has that could not be used, though the net's steps do not depend on it.
    pub fn warnings(&self) -> &[String] {
        &self.annotations.warnings
    }

    /// A proof that the net is unbounded, if a search of a fraction of a second finds one. `None` proves nothing.
    pub fn pump(&self) -> Option<Pump> {
        pump::find(self, &self.structure, &self.coding)
    }

    /// Each id that has a unique name, with that name.
    pub(crate) fn place_names(&self) -> &[(String, String)] {
        &self.annotations.place_names
    }

    pub(crate) fn transition_names(&self) -> &[(String, String)] {
        &self.annotations.transition_names
    }

    fn is_final(&self, marking: &Marking) -> bool {
        let total = self.measures.total(marking);
        self.annotations.finals.iter().any(|wanted| {
            wanted.iter().all(|&(place, tokens)| self.coding.tokens_in(marking, place) == tokens)
                && wanted.iter().map(|&(_, tokens)| tokens).sum::<u64>() == total
        })
    }
}

impl System for Net {
    type State = Marking;

    fn init(&self, out: &mut Sink<Marking>) {
        out.push(self.coding.marking(self.structure.initial.clone()));
    }

    #[inline]
    fn succ(&self, marking: &Marking, out: &mut Sink<Marking>) {
        self.firing.successors(&self.structure, &self.coding, marking, out);
    }

    fn declare<'a>(&'a self, spec: &mut Spec<'a, Marking>) {
        let mut identity = Identity::new("pnml");
        self.structure.identify(&mut identity);
        self.coding.identify(&mut identity);
        spec.identity(identity.finish());
        if self.coding.has_portable_form() {
            let coding = &self.coding;
            spec.portable_form(
                |marking, out| coding.pack_portable(marking, out),
                |input| coding.unpack_portable(input),
            );
        }
        for transition in self.transitions() {
            spec.action(transition);
        }
        self.place_names().iter().for_each(|(id, name)| _ = spec.field_alias(id, name));
        self.transition_names().iter().for_each(|(id, name)| _ = spec.action_alias(id, name));
        spec.footprints(|footprints| footprints::declare(&self.structure, self.coding.colouring.is_some(), footprints));
        if let Some(renamer) = Renamer::new(&self.symmetry, &self.coding) {
            spec.renaming(self.symmetry.sorts(), renamer);
        }
        spec.measure("max_tokens_place", |marking| self.measures.most_in_a_place(marking) as i64);
        spec.measure("max_tokens_marking", |marking| self.measures.total(marking) as i64);
        properties::declare(&self.structure, &self.coding, &self.measures, spec);
        if !self.annotations.finals.is_empty() {
            spec.proposition(FINAL, |marking| self.is_final(marking));
            let mut finals = Identity::new(FINAL);
            for marking in &self.annotations.finals {
                finals.size(marking.len());
                marking.iter().for_each(|&(place, tokens)| _ = finals.size(place).number(tokens));
            }
            spec.definitions(finals.finish());
        }
    }

    #[inline(always)]
    fn layout(&self) -> Option<&dyn Layout<Marking>> {
        Some(&self.coding)
    }
}
