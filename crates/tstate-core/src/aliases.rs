//! Other names for fields and actions, for a model whose own are ids that mean little to people.

use std::borrow::Cow;
use std::collections::BTreeMap;

use crate::action::Action;
use crate::pack::Value;

/// Each alias, by the name that it stands for.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Aliases {
    /// Of the state's outermost fields.
    pub fields: BTreeMap<String, String>,
    /// Of the names of actions.
    pub actions: BTreeMap<String, String>,
}

impl Aliases {
    /// `state` as people see it.
    pub fn state<'v>(&self, state: &'v Value) -> Cow<'v, Value> {
        match state {
            Value::Struct(fields) if !self.fields.is_empty() => {
                let shown =
                    |(name, value): &(String, Value)| (self.fields.get(name).unwrap_or(name).clone(), value.clone());
                Cow::Owned(Value::Struct(fields.iter().map(shown).collect()))
            }
            _ => Cow::Borrowed(state),
        }
    }

    /// `action` as people see it.
    pub fn action(&self, action: &Action) -> Action {
        match (self.actions.get(action.name()), action.process()) {
            (Some(alias), Some(process)) => Action::new((alias, process)),
            (Some(alias), None) => Action::new(alias),
            (None, _) => action.clone(),
        }
    }
}
