//! The permutations that keep what a formula and its fairness say about single ids.

use tstate_core::Error;
use tstate_core::model::{Model, guard};
use tstate_core::reductions::symmetric::Sort;

use super::declaration::require_declared;
use super::expressions::forms;
use super::group::{self, Permutation, id_count};
use super::processes::ProcessIds;
use crate::expression::{ActionPattern, Expr, Expression, Process};
use crate::reductions::sample::unsupported;

/// The permutations that keep each id in its class. A ring is one class, which turns, or has a class for each id.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Subgroup {
    /// For each id, the least of its class.
    classes: Vec<usize>,
}

impl Subgroup {
    pub(super) fn whole(sorts: &[Sort]) -> Self {
        Self { classes: sorts.iter().flat_map(|Sort { ids, .. }| ids.clone().map(|_| ids.start)).collect() }
    }

    /// A large subgroup that leaves each of `atoms` as it is, and fixes the processes that `fair` actions name.
    ///
    /// # Errors
    /// If the model marks no ids, or if there is no telling what renaming does to an atom of the formula `name`.
    pub fn keeping<'p>(
        model: &dyn Model,
        name: &str,
        atoms: &[&Expression],
        fair: impl Iterator<Item = &'p ActionPattern>,
    ) -> Result<Self, Error> {
        let sorts = require_declared(model)?.sorts();
        let refuse = |why: &str| unsupported(format!("symmetry reduction cannot check `{name}`: {why}"));
        if sorts.is_empty() {
            return Err(refuse(
                "a hand-written canonical form gives no permutation by which to follow a process round a loop; mark \
                 the ids, or turn the reduction off",
            ));
        }
        let mut subgroup = Self::whole(sorts);
        for pattern in fair {
            let Process::One(process) = pattern.process else { continue };
            let mut types = ProcessIds::declared(model, pattern);
            if types.is_empty() {
                types.extend(sorts.iter().map(ProcessIds::of));
            }
            types.iter().filter_map(|own| own.id(process)).for_each(|id| subgroup.fix(sorts, id));
        }
        for atom in atoms {
            let kept = guard(|| subgroup.keep(model, atom.tree()))?;
            kept.map_err(|why| refuse(&format!("{why}; or turn the reduction off")))?;
        }
        Ok(subgroup)
    }

    /// Whether each member leaves `tree` as it is.
    pub(super) fn keeps(&self, model: &dyn Model, tree: &Expr) -> bool {
        let mut narrowed = self.clone();
        guard(|| narrowed.keep(model, tree)) == Ok(Ok(())) && narrowed == *self
    }

    fn fix(&mut self, sorts: &[Sort], id: usize) {
        for sort in sorts.iter().filter(|sort| sort.ids.contains(&id)) {
            self.split(sort, |one, other| Ok(one != id && other != id)).expect("the test cannot fail");
        }
    }

    fn keep(&mut self, model: &dyn Model, tree: &Expr) -> Result<(), String> {
        let sorts = model.reducible().sorts();
        let declared = model.declared();
        let observers: Vec<_> = tree.propositions().collect();
        for (name, _) in declared.propositions.iter().filter(|(_, observer)| observers.contains(observer)) {
            for (_, wanted, id) in declared.singled_out.iter().filter(|(proposition, ..)| proposition == name) {
                let named = sorts.iter().filter(|sort| sort.name == wanted);
                named.filter_map(|sort| sort.ids.clone().nth(*id)).for_each(|id| self.fix(sorts, id));
            }
        }
        let original = forms(model, tree, &Permutation::new(sorts, |_| {}))?;
        let is_kept = |permutation: &Permutation| Ok::<_, String>(forms(model, tree, permutation)? == original);
        if self.members(sorts, group::generators).iter().map(is_kept).all(|kept| kept == Ok(true)) {
            return Ok(());
        }
        for sort in sorts.iter().filter(|sort| sort.ids.len() > 1) {
            if !sort.ring {
                self.split(sort, |one, other| is_kept(&Permutation::new(sorts, |new_of| new_of.swap(one, other))))?;
            } else if !is_kept(&Permutation::rotation(sorts, &sort.ids, 1))? {
                self.split(sort, |_, _| Ok(false))?;
            }
        }
        Ok(())
    }

    /// Splits the classes of `sort` by the equivalence `alike`. A ring cannot be split, so it comes apart.
    fn split(&mut self, sort: &Sort, alike: impl Fn(usize, usize) -> Result<bool, String>) -> Result<(), String> {
        let old = self.classes.clone();
        for id in sort.ids.clone() {
            self.classes[id] = id;
            for least in (old[id]..id).filter(|&least| !sort.ring && old[least] == old[id]) {
                if self.classes[least] == least && alike(least, id)? {
                    self.classes[id] = least;
                    break;
                }
            }
        }
        Ok(())
    }

    /// Whether it has only the identity.
    pub fn is_trivial(&self) -> bool {
        self.classes.iter().enumerate().all(|(id, &class)| id == class)
    }

    /// The ids, class by class, and each class as a sort of positions in that order.
    pub(super) fn cells(&self, sorts: &[Sort]) -> (Vec<usize>, Vec<Sort>) {
        let mut order: Vec<_> = (0..id_count(sorts)).collect();
        order.sort_by_key(|&id| self.classes[id]);
        let mut cells = Vec::new();
        for sort in sorts {
            let mut start = sort.ids.start;
            for class in order[sort.ids.clone()].chunk_by(|&a, &b| self.classes[a] == self.classes[b]) {
                cells.push(Sort { ids: start..start + class.len(), ..sort.clone() });
                start += class.len();
            }
        }
        (order, cells)
    }

    /// The members that `pick` would give for the whole group, if each class were a sort.
    pub(super) fn members(&self, sorts: &[Sort], pick: impl Fn(&[Sort]) -> Vec<Permutation>) -> Vec<Permutation> {
        let (order, cells) = self.cells(sorts);
        let of_ids = |of_positions: &Permutation| {
            let images = order.iter().zip(of_positions.images());
            Permutation::new(sorts, |new_of| images.for_each(|(&id, &position)| new_of[id] = order[position]))
        };
        pick(&cells).iter().map(of_ids).collect()
    }

    /// The ids outside the largest class of their sort, as in `manager 0, 3`. `None` if there are none.
    pub fn singled_out(&self, sorts: &[Sort]) -> Option<String> {
        let of_sort = |Sort { name, ids, .. }: &Sort| {
            let size = |&class: &usize| self.classes[ids.clone()].iter().filter(|&&own| own == class).count();
            let largest = ids.clone().max_by_key(size).filter(|class| size(class) > 1 || ids.len() == 1);
            let others = ids.clone().filter(|&id| Some(self.classes[id]) != largest);
            let others: Vec<_> = others.map(|id| (id - ids.start).to_string()).collect();
            (!others.is_empty()).then(|| format!("{name} {}", others.join(", ")))
        };
        Some(sorts.iter().filter_map(of_sort).collect::<Vec<_>>().join(" and ")).filter(|text| !text.is_empty())
    }
}
