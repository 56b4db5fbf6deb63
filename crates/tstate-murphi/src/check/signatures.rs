//! What is known of a function: by its callers, and inside its body.

use super::effects::{Access, Effects, Region, Root, Touch};
use crate::ir::Register;
use crate::types::Type;

/// After the parameters, a routine takes the address for a result that is not simple, and then its depth if it recurses.
#[derive(Clone)]
pub struct Signature {
    pub routine: usize,
    /// Each with whether it is `var`.
    pub parameters: Vec<(bool, Type)>,
    pub result: Option<Type>,
    pub is_recursive: bool,
    /// What a caller can see of them. `None` while the body is being checked.
    pub effects: Option<Effects>,
}

/// What `return` and local variables need to know of the routine that they are in.
#[derive(Default)]
pub struct Frame {
    /// The label of the body.
    pub exit: Register,
    pub result: Option<Type>,
    pub result_address: Register,
    pub depth: Option<Register>,
}

impl Signature {
    /// For a call from the function itself, whose effects are not known yet.
    pub fn any_effect(&self) -> Effects {
        let region = Region { root: Root::Anything, root_type: Type::boolean(), path: Vec::new() };
        let passed = self.parameters.iter().enumerate().map(|(position, (is_var, _))| Access {
            region: Region { root: Root::Parameter(position), ..region.clone() },
            touch: if *is_var { Touch::Write } else { Touch::Read },
        });
        let mut accesses: Vec<_> = passed.collect();
        accesses.push(Access { region, touch: Touch::Recurse });
        Effects { accesses, spends_fuel: true, ..Effects::default() }
    }
}
