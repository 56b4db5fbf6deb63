//! The action that a line of a log names, as a test of labels.

use ahash::{AHashMap, AHashSet};
use tstate_core::action::{ActionId, NameId};
use tstate_core::model::Model;

use super::reader::Entry;

/// The names by which a log may call a model's actions.
pub struct ActionNames<'m> {
    model: &'m dyn Model,
    /// The name that each alias stands for, unless the alias is a name itself.
    aliased: AHashMap<&'m str, &'m str>,
}

/// What a line says of the label of its step.
pub struct WantedLabel {
    name: Option<NameId>,
    process: Option<usize>,
    /// `prepare(2)` may be a whole name, as a file's label may be, or a name and a process, as a trace shows them.
    split: Option<ActionId>,
}

impl<'m> ActionNames<'m> {
    pub fn new(model: &'m dyn Model) -> Self {
        let declared = model.declared();
        let own: AHashSet<_> = declared.actions.iter().map(|action| action.name()).collect();
        let aliased = declared.aliases.actions.iter().map(|(name, alias)| (&**alias, &**name));
        Self { model, aliased: aliased.filter(|(alias, _)| !own.contains(alias)).collect() }
    }

    pub fn bind(&self, entry: &Entry) -> WantedLabel {
        let id = |name: &str| self.model.names().intern(self.aliased.get(name).copied().unwrap_or(name));
        let split = |text: &str| {
            let (name, process) = text.strip_suffix(')')?.rsplit_once('(')?;
            Some(ActionId { process: Some(process.parse().ok()?), name: id(name) })
        };
        let action = entry.action.as_deref();
        WantedLabel { name: action.map(id), process: entry.process, split: action.and_then(split) }
    }
}

impl WantedLabel {
    #[inline]
    pub fn matches(&self, label: Option<ActionId>) -> bool {
        let Some(label) = label else { return self.name.is_none() && self.process.is_none() };
        let has_name = self.name.is_none_or(|name| name == label.name) || self.split == Some(label);
        has_name && self.process.is_none_or(|process| label.process == Some(process))
    }

    /// Whether it names this action, for any process.
    pub fn has_name(&self, name: NameId) -> bool {
        self.name == Some(name) || self.split.is_some_and(|split| split.name == name)
    }
}
