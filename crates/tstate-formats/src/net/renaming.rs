//! Applies the symmetry of a coloured net to its markings, for symmetry reduction.

use tstate::{Renamable, Renaming, Signer};

use super::coloured::{Colouring, Symmetry};
use super::marking::{Coding, Marking};

pub(super) struct Renamer<'a> {
    symmetry: &'a Symmetry,
    coding: &'a Coding,
    colouring: &'a Colouring,
}

impl<'a> Renamer<'a> {
    /// `None` if the net has no symmetry.
    pub fn new(symmetry: &'a Symmetry, coding: &'a Coding) -> Option<Self> {
        symmetry.sorts().next().and(coding.colouring.as_ref()).map(|colouring| Self { symmetry, coding, colouring })
    }

    fn image(&self, place: usize, renaming: &Renaming) -> usize {
        self.symmetry.image(self.colouring, place, |class, id| renaming.image(class, id))
    }
}

impl Renamable<Marking> for Renamer<'_> {
    /// The image of a reachable marking is reachable, so it keeps the invariants that the compact form rests on.
    fn renamed(&self, marking: &Marking, renaming: &Renaming) -> Marking {
        let mut counts = vec![0; self.coding.fields.slots.len()];
        self.coding.each_marked(marking, |place, tokens| counts[self.image(place, renaming)] = tokens);
        self.coding.marking(counts)
    }

    fn sign(&self, marking: &Marking, signer: &mut Signer) {
        self.coding.each_marked(marking, |place, tokens| {
            let (kind, ids) = self.symmetry.pattern(place);
            signer.relate(kind.wrapping_add(tokens), ids);
        });
    }

    fn moved(&self, path: &[usize], renaming: &Renaming) -> Option<Vec<usize>> {
        let &[field] = path else { return None };
        let totals = self.colouring.places.len();
        Some(vec![field.checked_sub(totals).map_or(field, |place| totals + self.image(place, renaming))])
    }
}
