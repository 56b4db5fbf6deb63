//! One request, for a model of any state type. [`Explorer`](crate::Explorer) and the command line both come here, so
//! they cannot disagree.

use tstate_analysis::expression::Expression;
use tstate_analysis::state_graph::{Annotations, StateGraph};
use tstate_core::model::{Model, Probe};
use tstate_core::options::{Options, Store};
use tstate_core::outcome::{Finding, Outcome, Progress, Verdict};
use tstate_core::reductions::Reductions;
use tstate_core::search::{Check, CheckKind, Cluster, Plan, Run, Searched, Walks};
use tstate_core::spec::{Claim, Fairness, Property, Term};
use tstate_core::threads::Threads;
use tstate_core::{Error, ErrorKind, Stop};

use crate::temporal::Temporal;

/// A property to check.
#[derive(Clone, Debug)]
pub enum Asked {
    /// One that is given here.
    Given(Property),
    /// One that the model declares under this name.
    Declared(String),
}

/// Receives the figures of a run that is under way.
pub type ProgressFn<'a> = Box<dyn Fn(&Progress) + 'a>;

/// Everything about a run except the model.
#[derive(Default)]
pub struct Job<'a> {
    /// Limits, store and threads.
    pub options: Options,
    /// The properties. If there is none, the model's own are checked.
    pub asked: Vec<Asked>,
    /// Fairness beyond the model's own.
    pub fairness: Vec<Fairness>,
    /// Whether every state may also repeat, for LTL.
    pub stutter: bool,
    /// Whether the model has a constraint.
    pub constrained: bool,
    /// The reductions, which only [`explore`](Self::explore) and [`check`](Self::check) accept.
    pub reductions: Reductions,
    /// Called once for each state.
    pub visitor: Option<Probe<'a>>,
    /// Called about ten times a second.
    pub progress: Option<ProgressFn<'a>>,
    /// The other processes, if the search is shared.
    pub cluster: Option<&'a dyn Cluster>,
}

/// The properties that single states decide, ready to be evaluated.
pub(crate) struct Safety<'a> {
    pub plan: Plan<'a>,
    /// One for each property that is text, in order.
    pub expressions: Vec<Expression>,
}

impl<'a> Job<'a> {
    /// Starts the clock, and gives the means to search and analyse the whole of `model`. A reduction is refused.
    pub fn start<'r>(&'r self, model: &'r dyn Model) -> Result<Run<'r>, Error> {
        if self.reductions.any() {
            let message = format!(
                "{} serves only a search that counts states or checks invariants, goals, maxima and deadlock; \
                 turn it off for a simulation, a graph analysis or a proof",
                self.reductions.name()
            );
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        self.run_on(model)
    }

    pub(crate) fn run_on<'r>(&'r self, model: &'r dyn Model) -> Result<Run<'r>, Error> {
        Ok(Run { progress: self.progress.as_deref().map(|progress| progress as _), ..Run::new(model, &self.options)? })
    }

    /// The properties to check, in order.
    pub fn properties(&self, model: &dyn Model) -> Result<Vec<Property>, Error> {
        let declared = &model.declared().properties;
        let resolve = |asked: &Asked| match asked {
            Asked::Given(property) => Ok(property.clone()),
            Asked::Declared(name) => {
                declared.iter().find(|property| property.name == *name).cloned().ok_or_else(|| {
                    let names: Vec<_> = declared.iter().map(|property| &*property.name).collect();
                    let names = if names.is_empty() { "none".into() } else { names.join(", ") };
                    Error::new(ErrorKind::Input, format!("the model has no property `{name}`; it declares {names}"))
                })
            }
        };
        if self.asked.is_empty() { Ok(declared.clone()) } else { self.asked.iter().map(resolve).collect() }
    }

    /// Counts the states, checking nothing. The findings are the model's measures.
    pub fn explore(&self, model: &dyn Model) -> Result<Outcome, Error> {
        if self.reductions.any() {
            return self.explore_reduced(model);
        }
        let measures = measures(model);
        let plan = Plan { assertions: false, ..self.safety(model, &measures)?.plan };
        Ok(self.search(&self.start(model)?, &plan)?.outcome)
    }

    /// Checks the properties, all in one exploration.
    pub fn check(&self, model: &dyn Model) -> Result<Outcome, Error> {
        if self.reductions.any() {
            return self.check_reduced(model);
        }
        let properties = self.properties(model)?;
        let Safety { mut plan, expressions } = self.safety(model, &properties)?;
        let formulas: Vec<_> = properties.iter().filter(|property| is_temporal(property)).collect();
        let run = self.start(model)?;
        let temporal = (!formulas.is_empty()).then(|| Temporal::new(self, &run, &formulas)).transpose()?;
        let mut outcome = match temporal {
            None => self.search(&run, &plan)?.outcome,
            Some(temporal) => {
                let (mut outcome, graph) = self.search_for_graph(&run, &mut plan, &temporal.request(), "LTL or CTL")?;
                let findings = temporal.decide(&run, graph.as_ref(), &mut outcome)?;
                let positions = (0..properties.len()).filter(|&position| is_temporal(&properties[position]));
                positions.zip(findings).for_each(|(position, finding)| outcome.findings.insert(position, finding));
                outcome
            }
        };
        outcome.warnings.extend(expressions.iter().flat_map(Expression::warnings));
        outcome.warnings.extend(self.omissions(model, &properties));
        run.stamp(&mut outcome);
        Ok(outcome)
    }

    /// Warns of what the parts of a composition declare, if this check would have used it and it is not stated again.
    pub(crate) fn omissions(&self, model: &dyn Model, properties: &[Property]) -> Vec<String> {
        const WHY: &str = "a composition does not take it from its part; state it on the whole";
        let declared = model.declared();
        let mut warnings = Vec::new();
        for name in &declared.omitted_formulas {
            if self.asked.is_empty() && properties.iter().all(|property| property.name != *name) {
                warnings.push(format!("`{name}` is not checked: {WHY}"));
            }
        }
        for (prefix, fairness @ Fairness { strong, actions }) in &declared.omitted_fairness {
            let covers = |stated: &Fairness| {
                let unprefixed = stated.actions.split(',').map(|action| action.trim().strip_prefix(prefix.as_str()));
                (stated.strong || !strong) && unprefixed.eq(actions.split(',').map(|action| Some(action.trim())))
            };
            if properties.iter().any(is_temporal) && !declared.fairness.iter().chain(&self.fairness).any(covers) {
                warnings.push(format!("{fairness} among `{prefix}…` is not assumed: {WHY}"));
            }
        }
        warnings
    }

    /// Looks for violations along random walks.
    pub fn simulate(&self, model: &dyn Model, walks: Walks) -> Result<Outcome, Error> {
        let properties = self.properties(model)?;
        let temporal: Vec<_> = properties.iter().enumerate().filter(|(_, property)| is_temporal(property)).collect();
        let refuse = |what: &str| Err(Error::new(ErrorKind::Unsupported, format!("a simulation cannot {what}")));
        if let (Some((_, property)), false) = (temporal.first(), self.asked.is_empty()) {
            return refuse(&format!("check `{}`: LTL and CTL need the whole state graph", property.name));
        } else if self.cluster.is_some() || self.options.checkpoint.directory.is_some() {
            return refuse("use a cluster or checkpoints; run it with several seeds instead");
        } else if self.options.max_states.is_some() {
            return refuse("keep to a limit on states, since it stores none; limit its walks or its time instead");
        }
        let walks = Walks { length: walks.length.min(self.options.max_depth.unwrap_or(u64::MAX)), ..walks };
        let Safety { plan, expressions } = self.safety(model, &properties)?;
        let mut outcome = self.start(model)?.simulate(&plan, walks)?;
        for (position, property) in temporal {
            let note = Some("not checked: it needs the whole state graph".into());
            outcome.findings.insert(position, Finding { note, ..Finding::new(&property.name, Verdict::Unknown) });
        }
        outcome.warnings.extend(expressions.iter().flat_map(Expression::warnings));
        outcome.warnings.extend(self.omissions(model, &properties));
        Ok(outcome)
    }

    /// Explores, checking nothing, and builds the state graph. There is none if `stopped_by` is set in the outcome. One
    /// from which a constraint dropped steps is refused.
    pub fn graph(&self, run: &Run, request: &Annotations) -> Result<(Outcome, Option<StateGraph>), Error> {
        let (outcome, graph) = self.graph_within_constraint(run, request)?;
        if graph.is_some() && outcome.dropped > 0 {
            let message = "the constraint dropped successors, so the graph would show false dead ends and miss cycles; \
                           to analyse the bounded system, leave those successors out in `succ`";
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        Ok((outcome, graph))
    }

    /// As [`graph`](Self::graph), for a caller that allows for [`StateGraph::dropped`].
    pub fn graph_within_constraint(
        &self,
        run: &Run,
        request: &Annotations,
    ) -> Result<(Outcome, Option<StateGraph>), Error> {
        let mut plan = Plan { assertions: false, ..self.safety(run.model, &[])?.plan };
        self.search_for_graph(run, &mut plan, request, "a graph analysis")
    }

    fn search_for_graph(
        &self,
        run: &Run,
        plan: &mut Plan,
        request: &Annotations,
        purpose: &str,
    ) -> Result<(Outcome, Option<StateGraph>), Error> {
        let refuse = |why| Err(Error::new(ErrorKind::Unsupported, format!("{purpose} {why}")));
        if self.options.store != Store::Exact {
            return refuse("needs the exact store: with fingerprints, a collision could hide a state");
        } else if self.cluster.is_some() {
            return refuse("needs the whole state graph in one process, so it cannot run on a cluster");
        }
        plan.keep_states = true;
        let Searched { mut outcome, visited } = run.search(plan)?;
        let graph = match visited.map(|visited| StateGraph::build(run, &outcome, visited, request)) {
            Some(Ok(graph)) => Some(graph),
            Some(Err(error)) => {
                let ErrorKind::Incomplete(stop) = error.kind() else { return Err(error) };
                outcome.stopped_by = Some(stop);
                None
            }
            // The search spilled, so the graph would not fit either.
            None => {
                outcome.stopped_by.get_or_insert(Stop::Memory);
                None
            }
        };
        run.stamp(&mut outcome);
        Ok((outcome, graph))
    }

    pub(crate) fn search(&self, run: &Run, plan: &Plan) -> Result<Searched, Error> {
        let Some(cluster) = self.cluster else { return run.search(plan) };
        cluster.share(run, plan, &mut |peers| {
            let threads = Threads::new(run.options.threads)?;
            let budget = run.budget.clone();
            Run { peers, threads, budget, ..*run }.search(plan)
        })
    }

    pub(crate) fn safety(&self, model: &dyn Model, properties: &[Property]) -> Result<Safety<'a>, Error> {
        let mut checks = Vec::new();
        let mut expressions = Vec::new();
        let mut texts = Vec::new();
        for Property { name, claim } in properties {
            let (kind, term) = match claim {
                Claim::Invariant(term) => (CheckKind::Invariant, Some(term)),
                Claim::Reachable(term) => (CheckKind::Reachable, Some(term)),
                Claim::Maximum(term) => (CheckKind::Maximum, Some(term)),
                Claim::DeadlockFree => (CheckKind::Invariant, None),
                Claim::Ltl(text) | Claim::Ctl(text) => {
                    texts.push(&**text);
                    continue;
                }
            };
            let probe = match term {
                None => Probe::no_deadlock(),
                Some(Term::Observer(observer)) => Probe::observer(*observer),
                Some(Term::Text(text)) => {
                    let bind = if kind == CheckKind::Maximum { Expression::number } else { Expression::condition };
                    let expression = bind(model, text)?;
                    let probe = expression.probe();
                    expressions.push(expression);
                    texts.push(text);
                    probe
                }
            };
            checks.push(Check { name: name.clone(), kind, probe });
        }
        let constraint = if self.constrained { "a constraint" } else { "" };
        // It changes which states partial order keeps.
        let audit = if self.reductions.partial_order && self.reductions.full_audit { " with a full audit" } else { "" };
        let identity = vec![
            ("set of formulas", texts.join("; ")),
            ("constraint", constraint.into()),
            ("reduction", format!("{}{audit}", self.reductions.name())),
        ];
        let plan = Plan { checks, assertions: true, visitor: self.visitor.clone(), keep_states: false, identity };
        Ok(Safety { plan, expressions })
    }
}

/// The model's measures, as properties.
pub(crate) fn measures(model: &dyn Model) -> Vec<Property> {
    let measure = |(name, observer): &(String, usize)| Property {
        name: name.clone(),
        claim: Claim::Maximum(Term::Observer(*observer)),
    };
    model.declared().measures.iter().map(measure).collect()
}

pub(crate) fn is_temporal(property: &Property) -> bool {
    matches!(property.claim, Claim::Ltl(_) | Claim::Ctl(_))
}
