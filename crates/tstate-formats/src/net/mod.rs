//! Place/transition nets.
//!
//! `pnml` reads a `structure`. From that, `sample` and `groups` choose the `fields` of a `marking`, and `rules`,
//! `enabling` and `firing` run the net on those fields without unpacking them. `squeeze` shortens them for the store.

mod chunks;
mod enabling;
mod fields;
mod firing;
mod footprints;
mod groups;
mod marking;
mod measures;
mod pnml;
mod rules;
mod sample;
mod squeeze;
mod structure;

use std::path::Path;

use tstate::{Error, Layout, Sink, Spec, System};

pub use self::marking::Marking;

use self::fields::Fields;
use self::firing::Firing;
use self::marking::Coding;
use self::measures::Measures;
use self::sample::Sample;
use self::structure::Structure;
use crate::identity::Identity;
use crate::source;

/// A place/transition net. Its fields are the ids of its places, and its actions those of its transitions.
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
/// `one-safe`, `quasi-live`, `live` and `stable-marking`. A search that puts 2^32 tokens in a place ends with an error.
#[derive(Clone, Debug)]
pub struct Net {
    structure: Structure,
    coding: Coding,
    firing: Firing,
    measures: Measures,
}

impl Net {
    /// Reads the PNML file at `path`. Errors are those of [`Net::from_bytes`], or say why the file cannot be read.
    pub fn from_path(path: impl AsRef<Path>) -> Result<Self, Error> {
        source::read(path.as_ref(), |name, bytes| Self::from_bytes(name, bytes))
    }

    /// Reads the contents of a PNML file, which errors call `name`. The time is about linear in its size.
    ///
    /// # Errors
    /// [`Input`](tstate::ErrorKind::Input) if the file is malformed, and
    /// [`Unsupported`](tstate::ErrorKind::Unsupported) if the net is coloured or has any other feature that would
    /// change its behaviour.
    pub fn from_bytes(name: &str, contents: impl AsRef<[u8]>) -> Result<Self, Error> {
        let structure = pnml::parse(name, contents.as_ref())?;
        let viable = structure.viable_transitions();
        let by_place = structure.links_by_place(&viable);
        let sample = Sample::new(&structure, &viable, &by_place);
        let fields = Fields::new(&structure, &by_place, &sample);
        Ok(Self {
            firing: Firing::new(&structure, viable, &fields),
            measures: Measures::new(&fields),
            coding: Coding::new(&structure, fields, &sample.markings),
            structure,
        })
    }

    /// The ids of the places, in file order.
    pub fn places(&self) -> &[String] {
        &self.structure.places
    }

    /// The ids of the transitions, in file order.
    pub fn transitions(&self) -> &[String] {
        &self.structure.transitions
    }

    /// The tokens in each of [`Net::places`]. The marking must come from this net.
    pub fn tokens(&self, marking: &Marking) -> Vec<u64> {
        self.coding.counts(marking)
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
        for transition in self.transitions() {
            spec.action(transition);
        }
        spec.footprints(|footprints| footprints::declare(&self.structure, footprints));
        spec.measure("max_tokens_place", |marking| self.measures.most_in_a_place(marking) as i64);
        spec.measure("max_tokens_marking", |marking| self.measures.total(marking) as i64);

        let every_transition = |operators: &str| {
            let can_fire = |transition: &String| format!("{operators} enabled({})", quote(transition));
            chain(self.transitions().iter().map(can_fire), " && ", "true")
        };
        let is_stable = |(place, tokens): (&String, &u64)| format!("AG ({} == {tokens})", quote(place));
        spec.deadlock_free()
            .invariant("one-safe", |marking| self.measures.most_in_a_place(marking) <= 1)
            .ctl("quasi-live", every_transition("EF"))
            .ctl("live", every_transition("AG EF"))
            .ctl(
                "stable-marking",
                chain(self.places().iter().zip(&self.structure.initial).map(is_stable), " || ", "false"),
            );
    }

    #[inline(always)]
    fn layout(&self) -> Option<&dyn Layout<Marking>> {
        Some(&self.coding)
    }
}

/// A name as an expression writes it.
pub(crate) fn quote(name: &str) -> String {
    format!("\"{}\"", name.replace('\\', "\\\\").replace('"', "\\\""))
}

/// `terms` joined by `operator`, or `unit` if there are none.
pub(crate) fn chain(terms: impl Iterator<Item = String>, operator: &str, unit: &str) -> String {
    let terms: Vec<String> = terms.collect();
    if terms.is_empty() { unit.into() } else { terms.join(operator) }
}
