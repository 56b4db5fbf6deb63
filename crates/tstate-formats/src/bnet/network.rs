//! What a network is, whatever type its states have.

use std::collections::{HashMap, HashSet};

use tstate::{Budget, Condition, Error, ErrorKind, Shape, Spec, Value};

use super::function::Function;
use super::reader::{self, Definitions};
use super::starts::{Cube, bit, satisfying};
use crate::identity::Identity;
use crate::meter::Meter;
use crate::source::excerpt;

/// The label of a synchronous step.
pub(super) const SYNC_ACTION: &str = "update";

/// How the variables of a [`BooleanNetwork`](crate::BooleanNetwork) take the values of their functions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Update {
    /// One variable changes a step, and names the action. A steady state is a dead end.
    #[default]
    Async,
    /// All change at once, in the action `update`. A steady state has a self-loop.
    Sync,
}

#[derive(Clone, Debug)]
pub(super) struct Network {
    pub variables: Vec<String>,
    pub functions: Vec<Function>,
    pub warnings: Vec<String>,
    pub update: Update,
    /// The initial states. No two of these share one.
    pub starts: Vec<Cube>,
}

impl Network {
    /// `most` is the limit on variables.
    pub fn parse(name: &str, bytes: &[u8], meter: &Meter, most: usize) -> Result<Self, Error> {
        let Definitions { variables, functions, warnings } = reader::read(name, bytes, meter, most)?;
        let starts = vec![Cube::new(variables.len(), |_| None)];
        Ok(Self { variables, functions, warnings, update: Update::default(), starts })
    }

    pub fn start(self, on: impl IntoIterator<Item: AsRef<str>>) -> Result<Self, Error> {
        let numbers: HashMap<&str, usize> = self.variables.iter().map(String::as_str).zip(0..).collect();
        let number = |name: &str| {
            numbers.get(name).copied().ok_or_else(|| {
                let distance =
                    |variable: &&String| strsim::osa_distance(&name.to_lowercase(), &variable.to_lowercase());
                let nearest = self.variables.iter().min_by_key(distance).expect("a network has a variable");
                let cause =
                    format!("the network has no variable {}; the nearest is {}", excerpt(name), excerpt(nearest));
                Error::new(ErrorKind::Input, cause)
            })
        };
        let on = on.into_iter().map(|name| number(name.as_ref())).collect::<Result<HashSet<_>, _>>()?;
        Ok(Self { starts: vec![Cube::new(self.variables.len(), |variable| Some(on.contains(&variable)))], ..self })
    }

    pub fn initial(self, condition: &Condition, budget: &Budget) -> Result<Self, Error> {
        Ok(Self { starts: satisfying(condition, self.variables.len(), &Meter::new(budget))?, ..self })
    }

    pub fn initial_count(&self) -> u64 {
        self.starts.iter().map(Cube::size).fold(0, u64::saturating_add)
    }

    pub fn declare<S>(&self, spec: &mut Spec<S>) {
        let mut identity = Identity::new("bnet");
        identity.number(self.update == Update::Sync).names(&self.variables);
        self.functions.iter().for_each(|function| function.identify(&mut identity));
        // Older checkpoints are of networks in which every valuation is initial.
        if self.starts != [Cube::new(self.variables.len(), |_| None)] {
            identity.size(self.starts.len());
            self.starts.iter().for_each(|cube| cube.identify(&mut identity));
        }
        spec.identity(identity.finish());
        match self.update {
            Update::Sync => spec.action(SYNC_ACTION),
            Update::Async => self.variables.iter().fold(spec, |spec, variable| spec.action(variable)),
        };
    }

    pub fn shape(&self) -> Shape {
        Shape::Struct(self.variables.iter().map(|name| (name.clone(), Shape::Int { min: 0, max: 1 })).collect())
    }

    pub fn value(&self, state: &[u64]) -> Value {
        let field = |(variable, name): (usize, &String)| (name.clone(), Value::Int(bit(state, variable).into()));
        Value::Struct(self.variables.iter().enumerate().map(field).collect())
    }

    #[inline]
    pub fn field(&self, state: &[u64], path: &[usize]) -> Option<i128> {
        match *path {
            [variable] if variable < self.variables.len() => Some(bit(state, variable).into()),
            _ => None,
        }
    }
}
