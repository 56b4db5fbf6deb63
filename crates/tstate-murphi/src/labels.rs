//! Rules as actions. The process of an action is the outermost parameter of the rulesets around its rule.

use tstate::Value;

use crate::fields::simple_value;
use crate::types::Type;

/// A ruleset's quantifier.
#[derive(Clone)]
pub struct Parameter {
    pub name: String,
    pub ty: Type,
    pub first: i64,
    pub step: i64,
    pub count: usize,
}

impl Parameter {
    fn at(&self, position: usize) -> i64 {
        self.first.wrapping_add(self.step.wrapping_mul(position as i64))
    }

    /// An integer is its own process, if none of the parameter's values is negative.
    fn process(&self, position: usize) -> usize {
        if self.ty.is_integer() && self.ty.least() >= 0 { self.at(position) as usize } else { position }
    }
}

/// The instances of one rule or property, numbered so that the last parameter changes fastest.
pub struct Family {
    pub name: String,
    pub parameters: Vec<Parameter>,
}

impl Family {
    pub fn len(&self) -> usize {
        self.parameters.iter().map(|parameter| parameter.count).product()
    }

    fn positions(&self, instance: usize) -> impl Iterator<Item = (&Parameter, usize)> {
        self.parameters.iter().scan(self.len(), move |stride, parameter| {
            *stride /= parameter.count;
            Some((parameter, instance / *stride % parameter.count))
        })
    }

    /// The values of scalarsets that an instance has as parameters, each with the name of its type.
    pub fn ids(&self, instance: usize) -> Vec<(String, usize)> {
        let values = self.positions(instance).filter_map(|(parameter, position)| parameter.ty.sort_at(position));
        values.filter(|(sort, _)| sort.is_symmetric()).map(|(sort, id)| (sort.name.clone(), id)).collect()
    }

    /// The parameters of an instance, by name.
    pub fn values(&self, instance: usize) -> Value {
        let named = |(parameter, position): (&Parameter, _)| {
            (parameter.name.clone(), simple_value(&parameter.ty, parameter.at(position)))
        };
        Value::Struct(self.positions(instance).map(named).collect())
    }
}

#[derive(Default)]
pub struct Labels {
    families: Vec<Family>,
    instances: Vec<Instance>,
}

struct Instance {
    family: usize,
    /// Its number in the family.
    number: usize,
    process: Option<usize>,
    /// Whether the process leaves something about the parameters unsaid.
    has_contents: bool,
}

impl Labels {
    pub fn len(&self) -> usize {
        self.instances.len()
    }

    pub fn add(&mut self, family: Family) {
        for number in 0..family.len() {
            let outermost = family.positions(number).next();
            let process = outermost.map(|(parameter, position)| parameter.process(position));
            let shown = outermost.map(|(parameter, position)| simple_value(&parameter.ty, parameter.at(position)));
            let has_contents = family.parameters.len() > 1 || shown != process.map(|it| Value::Int(it as i128));
            self.instances.push(Instance { family: self.families.len(), number, process, has_contents });
        }
        self.families.push(family);
    }

    /// Each rule that has processes, and the scalarsets among those, each with its first process.
    pub fn process_ranges(&self) -> impl Iterator<Item = (&str, Vec<(&str, usize)>)> {
        self.families.iter().filter_map(|family| {
            let scalarsets = family.parameters.first()?.ty.sorts().filter(|(sort, _)| sort.is_symmetric());
            Some((&*family.name, scalarsets.map(|(sort, first)| (&*sort.name, first)).collect()))
        })
    }

    #[inline(always)]
    pub fn label(&self, number: usize) -> Label<'_> {
        Label { families: &self.families, instance: &self.instances[number] }
    }
}

/// Its name is looked up only when something needs it.
#[derive(Clone, Copy)]
pub struct Label<'l> {
    families: &'l [Family],
    instance: &'l Instance,
}

impl Label<'_> {
    #[inline(always)]
    pub fn has_contents(self) -> bool {
        self.instance.has_contents
    }

    pub fn contents(self) -> Value {
        self.families[self.instance.family].values(self.instance.number)
    }
}

impl tstate::Label for Label<'_> {
    fn parts(&self) -> (&str, Option<usize>) {
        (&self.families[self.instance.family].name, self.instance.process)
    }
}
