//! The rules and properties so far, and what surrounds the next.

use std::collections::BTreeMap;

use ahash::{AHashMap, AHashSet};

use crate::ir::{Node, Register};
use crate::labels::{Family, Labels, Parameter};
use crate::lexer::MAX_NAME_CHARS;
use crate::program::{Property, PropertyKind};
use crate::source::{Span, one_line};

#[derive(Default)]
pub struct Rules {
    pub starts: Vec<usize>,
    pub by_priority: BTreeMap<i64, Vec<usize>>,
    pub labels: Labels,
    pub properties: Vec<Property>,
    pub clears_id: Option<Span>,
    /// What surrounds the item that is being checked, outermost first.
    pub layers: Vec<Layer>,
    pub instances: usize,
    /// The size of the last routine of each priority.
    pub sizes: AHashMap<i64, usize>,
    /// How many rules, and properties of each kind, there have been.
    counts: AHashMap<&'static str, usize>,
    property_names: AHashSet<String>,
}

pub enum Layer {
    Ruleset(Register, Parameter),
    Setup(Node),
    Choose { slot: Register, capacity: usize, is_used: Node },
}

impl Rules {
    pub fn rulesets(&self) -> impl Iterator<Item = (Register, &Parameter)> {
        self.layers.iter().filter_map(|layer| match layer {
            Layer::Ruleset(register, parameter) => Some((*register, parameter)),
            _ => None,
        })
    }

    /// The instances that the rulesets make of something called `name`.
    pub fn family(&self, name: String) -> Family {
        Family { name, parameters: self.rulesets().map(|(_, parameter)| parameter.clone()).collect() }
    }

    /// The number of the current instance.
    pub fn instance(&self) -> Node {
        let digit = |outer, (register, parameter): (_, &Parameter)| Node::Get(register).item(outer, parameter.count);
        self.rulesets().fold(Node::Const(0), digit)
    }

    /// Runs `body` for every instance and choice. A fault in one does not skip the others.
    pub fn surround(&self, body: Node) -> Node {
        let repeat = |register, count, body: Node| {
            Node::Repeat(register, Node::size_of(count).into(), Node::Attempt(body.into()).into())
        };
        let all = self.layers.iter().rfold(body, |body, layer| match layer {
            Layer::Ruleset(register, parameter) => repeat(*register, parameter.count, body),
            Layer::Setup(setup) => Node::sequence([setup.clone(), body]),
            Layer::Choose { slot, capacity, is_used } => repeat(*slot, *capacity, is_used.clone().then(body)),
        });
        Node::Attempt(all.into())
    }

    /// The name that the model gives, or else one such as `rule-3` for the third of its kind.
    pub fn name(&mut self, given: Option<&str>, kind: &'static str) -> String {
        let count = self.counts.entry(kind).or_default();
        *count += 1;
        let shortened = given.map(|name| one_line(name).chars().take(MAX_NAME_CHARS).collect::<String>());
        shortened.filter(|name| !name.is_empty()).unwrap_or_else(|| format!("{kind}-{count}"))
    }

    pub fn add_property(&mut self, mut name: String, kind: PropertyKind, ids: Vec<(String, usize)>) {
        while ["never-stuck", "assertions"].contains(&&*name) || !self.property_names.insert(name.clone()) {
            name += &format!(" #{}", self.properties.len() + 1);
        }
        self.properties.push(Property { name, kind, ids });
    }
}
