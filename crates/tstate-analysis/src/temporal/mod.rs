//! LTL and CTL under weak and strong fairness, over any graph whose vertices are marked with atoms.
//!
//! A formula is parsed into a [`Formula`] over numbered [`Atoms`]. The caller evaluates the atoms in every vertex, and
//! describes the graph as a [`Structure`]. [`Paths`] has the operators on it: [`InMemory`] uses rayon, so call it inside
//! the run's pool, and [`Streamed`] serves edges that are on disk or shared. LTL goes through an [`Automaton`], and CTL
//! through a [`CtlChecker`].

mod automaton;
mod ctl;
mod existential;
mod fair_components;
mod fairness;
mod formula;
mod in_memory;
mod labels;
mod lasso;
mod normal_form;
mod paths;
mod product;
mod shortcut;
mod streamed;
mod structure;
mod tableau;
mod tally;
mod threads;

pub use automaton::Automaton;
pub use ctl::CtlChecker;
pub use existential::Ctl;
pub use fairness::{Assumption, Fairness};
pub use formula::{Atoms, Formula, Logic};
pub use in_memory::{InMemory, counterexample};
pub use labels::Labels;
pub use paths::Paths;
pub use streamed::Streamed;
pub use structure::{GraphPath, Structure, Walk};
