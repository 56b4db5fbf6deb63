//! Rules, start states and properties, and the rulesets, aliases and choices around them.

use tstate::Error;

use super::Checker;
use super::effects::{Effects, Touch};
use super::loops::{Range, exhausted, exit_unless};
use super::rulebook::Layer;
use crate::ir::{Node, Operator};
use crate::labels::Parameter;
use crate::program::PropertyKind;
use crate::source::Span;
use crate::syntax::{Claim, ClaimKind, Expr, Item, Name, Quantifier, Rule};

/// The most instances of all rules and properties together.
const MAX_INSTANCES: usize = 1 << 20;

/// About what the label of an instance takes, here and in the engine.
const INSTANCE_BYTES: usize = 128;

/// The most instances of one `liveness`, each of which is a property of its own.
const MAX_LIVENESS_INSTANCES: usize = 256;

/// Rules share a routine up to this many nodes, which saves a call for each.
const SHARED_NODES: usize = 1000;

impl<'a> Checker<'a> {
    pub(super) fn items(&mut self, items: &[Item<'a>]) -> Result<(), Error> {
        for item in items {
            let registers = self.registers;
            let layers = self.rules.layers.len();
            match item {
                Item::Declaration(declaration) => self.declare(declaration, &mut Vec::new()),
                Item::Function(function) => self.function(function),
                Item::Rule(rule) => self.scoped(|checker| checker.rule(rule)),
                Item::Claim(claim) => self.property(claim),
                Item::Ruleset(over, inner) => self.scoped(|checker| {
                    over.iter().try_for_each(|quantifier| checker.ruleset(quantifier))?;
                    checker.items(inner)
                }),
                Item::Alias(definitions, inner) => self.scoped(|checker| {
                    let mut setup = Vec::new();
                    for definition in definitions {
                        let aliases = |checker: &mut Self| checker.aliases(std::slice::from_ref(definition));
                        setup.push(checker.pure(definition.value.span, |it| aliases(it).map(Node::sequence))?);
                    }
                    checker.rules.layers.push(Layer::Setup(Node::sequence(setup)));
                    checker.items(inner)
                }),
                Item::Choose(index, multiset, inner) => self.scoped(|checker| {
                    checker.choose(*index, multiset)?;
                    checker.items(inner)
                }),
            }?;
            self.rules.layers.truncate(layers);
            self.registers = registers;
        }
        Ok(())
    }

    /// Checks code that must leave the state as it is.
    fn pure(&mut self, span: Span, check: impl FnOnce(&mut Self) -> Result<Node, Error>) -> Result<Node, Error> {
        let (node, effects) = self.apart(check)?;
        if effects.writes().next().is_some() {
            return Err(self.wrong(span, "may change the state, which only the statements of a rule may do"));
        }
        Ok(self.conclude(node, &effects, span))
    }

    fn conclude(&mut self, node: Node, effects: &Effects, span: Span) -> Node {
        self.rules.clears_id = self.rules.clears_id.or(effects.clears_id);
        self.fuelled(node, effects, span)
    }

    fn ruleset(&mut self, quantifier: &Quantifier<'a>) -> Result<(), Error> {
        let Range { register, count, ty, steps } = self.range_of(quantifier, &mut Vec::new())?;
        let Some((count, (first, step))) = count.constant().zip(steps) else {
            return Err(self.wrong(quantifier.name.span, "is a ruleset's parameter, so its bounds must be constants"));
        };
        let count = count.try_into().unwrap_or(usize::MAX);
        let parameter = Parameter { name: quantifier.name.text.into(), ty, first, step, count };
        self.rules.layers.push(Layer::Ruleset(register, parameter));
        Ok(())
    }

    fn choose(&mut self, index: Name<'a>, expr: &Expr<'a>) -> Result<(), Error> {
        let mut choice = None;
        let setup = self.pure(expr.span, |checker| {
            let mut setup = Vec::new();
            let multiset = checker.multiset(expr, Touch::Read, &mut setup)?;
            let slot = checker.bind_slot(index, &multiset)?;
            choice = Some(Layer::Choose { slot, capacity: multiset.capacity, is_used: multiset.is_used(slot) });
            Ok(Node::sequence(setup))
        })?;
        self.rules.layers.push(Layer::Setup(setup));
        self.rules.layers.extend(choice);
        Ok(())
    }

    fn count_instances(&mut self, span: Span) -> Result<(), Error> {
        let times = |layer: &Layer| match layer {
            Layer::Ruleset(_, parameter) => parameter.count.max(1),
            Layer::Setup(_) => 1,
            Layer::Choose { capacity, .. } => *capacity,
        };
        let instances = self.rules.layers.iter().map(times).fold(1, usize::saturating_mul);
        self.rules.instances = self.rules.instances.saturating_add(instances);
        if self.rules.instances > MAX_INSTANCES {
            let cause = format!("with their rulesets and choices, the rules exceed the limit of {MAX_INSTANCES}");
            return Err(self.source.unsupported(span, cause));
        }
        Ok(self.meter.hold(instances * INSTANCE_BYTES)?)
    }

    fn rule(&mut self, rule: &Rule<'a>) -> Result<(), Error> {
        self.count_instances(rule.span)?;
        let guard = rule.guard.as_ref().map(|guard| self.pure(guard.span, |checker| checker.condition(guard)));
        let guard = guard.transpose()?.unwrap_or(Node::Const(1));
        self.frame.exit = self.register();
        let doubts = self.doubtful_loops.len();
        let (body, effects) = self.apart(|checker| checker.body(&rule.body))?;
        if rule.is_start {
            // The order of a loop can only change which states are initial, and the engine audits those.
            self.doubtful_loops.truncate(doubts);
        }
        let body = self.conclude(Node::Block(self.frame.exit, body.into()), &effects, rule.span);
        let label = self.rules.instance().plus(self.rules.labels.len() as i64);
        let body = self.rules.surround(guard.then(Node::sequence([body, Node::Emit(label.into())])));
        let (size, height) = self.measure(&body, rule.span)?;
        if rule.is_start {
            let routine = self.add_routine(None, body, height);
            self.rules.starts.push(routine);
            return Ok(());
        }
        let name = self.rules.name(rule.name, "rule");
        self.rules.labels.add(self.rules.family(name));
        let shared_size = self.rules.sizes.entry(rule.priority).or_insert(SHARED_NODES);
        *shared_size += size;
        if *shared_size > SHARED_NODES {
            *shared_size = size;
            let routine = self.add_routine(None, Node::Sequence(vec![body]), height);
            self.rules.by_priority.entry(rule.priority).or_default().push(routine);
        } else if let Some(&last) = self.rules.by_priority[&rule.priority].last()
            && let Node::Sequence(rules) = &mut self.routines[last].body
        {
            rules.push(body);
            self.routines[last].registers = self.routines[last].registers.max(self.registers);
        }
        Ok(())
    }

    fn property(&mut self, Claim { kind, name, condition }: &Claim<'a>) -> Result<(), Error> {
        let span = condition.span;
        self.count_instances(span)?;
        let holds = self.pure(span, |checker| checker.condition(condition))?;
        let (word, wrap): (_, fn(usize) -> PropertyKind) = match kind {
            ClaimKind::Invariant => ("invariant", PropertyKind::Invariant),
            ClaimKind::Assume => ("assume", PropertyKind::Assumption),
            ClaimKind::Cover => ("cover", PropertyKind::Cover),
            ClaimKind::Liveness => ("liveness", PropertyKind::Liveness),
        };
        let name = self.rules.name(*name, word);
        let label = self.register();
        let add = |checker: &mut Self, name, holds, ids| {
            let all = matches!(kind, ClaimKind::Invariant | ClaimKind::Assume);
            let body = exhausted(all, checker.rules.surround(exit_unless(all, holds, label)), label);
            let (_, height) = checker.measure(&body, span)?;
            let routine = checker.add_routine(None, body, height);
            checker.rules.add_property(name, wrap(routine), ids);
            Ok(())
        };
        if *kind != ClaimKind::Liveness || self.rules.rulesets().next().is_none() {
            return add(self, name, holds, Vec::new());
        }
        let family = self.rules.family(name);
        if family.len() > MAX_LIVENESS_INSTANCES {
            let cause = format!("this `liveness` has more than the limit of {MAX_LIVENESS_INSTANCES} instances");
            return Err(self.source.unsupported(span, cause));
        }
        (0..family.len()).try_for_each(|instance| {
            let name = format!("{} {}", family.name, family.values(instance));
            let holds = self.rules.instance().compare(Operator::Equal, instance as i64).then(holds.clone());
            add(self, name, holds, family.ids(instance))
        })
    }

    /// What marks that a `cover` statement found its condition true.
    pub(super) fn cover_statement(&mut self, name: Option<&str>, span: Span) -> Result<Node, Error> {
        let address = self.reserve(64, span)?;
        let name = self.rules.name(name, "cover");
        self.rules.add_property(name, PropertyKind::CoverStatement(address / 64), Vec::new());
        Ok(Node::size_of(address).store(64, Node::Const(1)))
    }
}
