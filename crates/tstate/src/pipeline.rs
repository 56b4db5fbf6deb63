//! The phases of a run, in order: bind, search and trace, build the graph, decide liveness. Every question about a
//! model of any type comes through here, so no two ways of asking can disagree.

use std::sync::Arc;

use tstate_analysis::expression::Expression;
use tstate_analysis::proofs::refinement::stray_start;
use tstate_analysis::property::{SafetyProperty, Subject};
use tstate_analysis::reductions::{PartialOrder, Quotient, Viewed, require_symmetric};
use tstate_analysis::state_graph::{Request, Size, Stage, StateGraph};
use tstate_core::declared::{Claim, Property, Term};
use tstate_core::details::failing_step;
use tstate_core::ending::Ending;
use tstate_core::model::{Model, Needs, Probe};
use tstate_core::outcome::{Finding, Outcome, Verdict};
use tstate_core::peers::Peers;
use tstate_core::progress::Phase;
use tstate_core::rules::Setting;
use tstate_core::search::{Plan, Walks};
use tstate_core::threads::Threads;
use tstate_core::{Budget, Error, ErrorKind, Run, Stop, names_entry};

use crate::fields::{FieldCounter, FieldValues};
use crate::job::{Job, constrained, state_conditions};
use crate::temporal::{Formulas, Temporal};

/// What a run is for.
#[derive(Clone, Copy, Debug)]
pub enum Purpose {
    /// The counts and the model's measures.
    Count,
    Check,
    Simulate(Walks),
    Hunt {
        seed: u64,
    },
    Graph {
        labels: bool,
    },
}

impl Purpose {
    /// Whether the run judges properties.
    pub fn has_verdicts(self) -> bool {
        matches!(self, Self::Check | Self::Simulate(_) | Self::Hunt { .. })
    }
}

/// What a run leaves.
pub struct Finished {
    pub outcome: Outcome,
    pub fields: Option<Vec<FieldValues>>,
    /// If it was wanted, and no limit was met.
    pub graph: Option<StateGraph>,
    pub threads: Arc<Threads>,
    /// Without the job's own limit on time.
    pub budget: Budget,
}

/// A property, from its binding to its finding.
struct Task<'p> {
    property: &'p Property,
    /// What the search checks. `None` for a formula, which needs the graph.
    safety: Option<SafetyProperty>,
    /// For a refinement, the violation that the initial states show, or the limit that kept them from being compared.
    start: Result<Option<Finding>, Stop>,
}

impl<'p> Task<'p> {
    fn bind(run: &Run, property: &'p Property) -> Result<Self, Error> {
        let mut safety = SafetyProperty::bind(run.model, property)?;
        let Claim::Refines(mapping) = property.claim else { return Ok(Self { property, safety, start: Ok(None) }) };
        let start = match stray_start(run, mapping, &property.name).map_err(|error| (error.kind(), error)) {
            Ok(violation) => Ok(violation),
            Err((ErrorKind::Incomplete(stop), _)) => Err(stop),
            Err((_, error)) => return Err(error),
        };
        if let (Some(safety), Ok(Some(_))) = (&mut safety, &start) {
            // So that the search ends, or goes on, as it does for any other violation in an initial state.
            safety.check.probe = Probe::new(Needs::State, |_, _| 0);
        }
        Ok(Self { property, safety, start })
    }
}

impl Job<'_> {
    pub fn run(&self, model: &dyn Model, purpose: Purpose) -> Result<Finished, Error> {
        let budget = self.options.budget();
        let properties = self.properties_for(model, purpose)?;
        let ending = Ending { inner: model, conditions: state_conditions(model, &self.ends, "a proper end")? };
        let whole = constrained(&ending, &self.constraints)?;
        let run = self.start(&whole, &budget, self.purposes(model, purpose, &properties))?;
        self.require_symmetric_bounds(model)?;
        let bind = |property| Task::bind(&run, property);
        let tasks = properties.iter().map(bind).collect::<Result<Vec<_>, Error>>()?;
        let safety: Vec<_> = tasks.iter().filter_map(|task| task.safety.as_ref()).collect();
        let formulas: Vec<_> = tasks.iter().filter(|task| task.safety.is_none()).map(|task| task.property).collect();
        let has_liveness = matches!(purpose, Purpose::Check) && !formulas.is_empty();
        let formulas = has_liveness.then(|| Formulas::bind(self, run.model, formulas)).transpose()?;

        let view = || {
            let atoms = formulas.iter().flat_map(Formulas::atoms);
            Viewed::new(&whole, checked(model, &safety, atoms), self.reductions.full_audit, &run.budget)
        };
        let viewed = uses_view(model, purpose).then(view).transpose()?;
        let run = Run { model: viewed.as_ref().map_or(run.model, |wrapper| wrapper), ..run };
        let temporal = formulas.map(|formulas| Temporal::new(self, &run, formulas)).transpose()?;

        let fields = self.field_values.then(|| FieldCounter::new(&model.shape(), &run.budget));
        let plan = Plan {
            checks: safety.iter().map(|safety| safety.check.clone()).collect(),
            assertions: purpose.has_verdicts() && self.sole_refinement.is_none(),
            visitor: self.visitor(fields.as_ref().map(FieldCounter::probe)),
            exhaustive: self.exhaustive,
            precedes_graph: has_liveness || matches!(purpose, Purpose::Graph { .. }),
            identity: self.identity(model, &properties),
            constraints: whole.conditions.clone(),
        };
        let mut outcome = match purpose {
            Purpose::Simulate(walks) => run.simulate(&plan, walks)?,
            Purpose::Hunt { seed } => run.hunt(&plan, seed, self.bound_guide(run.model)?.as_ref())?,
            _ => self.search_reduced(&run, &plan, &safety, temporal.as_ref())?,
        };
        let has_seen_all = self.has_seen_all(&outcome);
        let graph =
            if let Purpose::Graph { labels } = purpose { build_graph(&run, &mut outcome, labels)? } else { None };

        let decided = temporal.map_or(Vec::new(), |temporal| temporal.findings());
        outcome.findings = findings(&tasks, std::mem::take(&mut outcome.findings), decided);
        complete(&whole, &tasks, &mut outcome)?;
        if has_seen_all {
            outcome.warnings.extend(self.vacuities(model, &tasks, &outcome.findings));
        }
        outcome.hidden = viewed.iter().flat_map(|_| model.declared().hidden.clone()).collect();
        let expressions = safety.iter().filter_map(|safety| safety.subject.expression());
        let skipped = match (self.reductions.partial_order, outcome.resumed) {
            (true, _) => " (partial order may have skipped the others)",
            (_, true) => " (the states before the checkpoint were not checked again)",
            _ => "",
        };
        outcome.warnings.extend(expressions.flat_map(Expression::warnings).map(|warning| warning + skipped));
        self.add_remarks(model, purpose, &properties, &mut outcome);
        run.stamp(&mut outcome);
        let fields = fields.as_ref().map(FieldCounter::counts);
        Ok(Finished { outcome, fields, graph, threads: run.threads, budget })
    }

    fn properties_for(&self, model: &dyn Model, purpose: Purpose) -> Result<Vec<Property>, Error> {
        let measure = |(name, observer): &(String, usize)| Property {
            name: name.clone(),
            claim: Claim::Maximum(Term::Observer(*observer)),
        };
        match purpose {
            Purpose::Check | Purpose::Simulate(_) | Purpose::Hunt { .. } => self.properties(model),
            // Under partial order, keeping them would leave nothing to reduce.
            Purpose::Count if !self.reductions.partial_order => {
                Ok(model.declared().measures.iter().map(measure).collect())
            }
            Purpose::Count | Purpose::Graph { .. } => Ok(Vec::new()),
        }
    }

    fn purposes(&self, model: &dyn Model, purpose: Purpose, properties: &[Property]) -> Vec<(Setting, String)> {
        let own = match purpose {
            Purpose::Count | Purpose::Check => None,
            Purpose::Simulate(_) => Some(Setting::Simulation),
            Purpose::Hunt { .. } => Some(Setting::Hunt),
            Purpose::Graph { .. } => Some(Setting::GraphAnalysis),
        };
        // A simulation or a hunt passes over the formulas that merely come with the model.
        let is_wanted = |property: &&Property| own.is_none() || self.names(&property.name);
        let formula = properties.iter().filter(|property| property.claim.formula().is_some()).find(is_wanted);
        let formula = formula.map(|property| (Setting::Temporal, format!("`{}`", property.name)));
        let ctl = properties.iter().filter(is_wanted).find(|property| matches!(property.claim, Claim::Ctl(_)));
        let ctl = ctl.map(|property| (Setting::Ctl, format!("`{}`", property.name)));
        let unnamed = own.into_iter().chain(uses_view(model, purpose).then_some(Setting::View));
        unnamed.map(|setting| (setting, String::new())).chain(formula).chain(ctl).collect()
    }

    /// Under symmetry, refuses a constraint or a proper end whose text singles out an id.
    fn require_symmetric_bounds(&self, model: &dyn Model) -> Result<(), Error> {
        for text in texts(self.constraints.iter().chain(&self.ends)).filter(|_| self.reductions.symmetry) {
            require_symmetric(model, text, Expression::condition(model, text)?.tree())?;
        }
        Ok(())
    }

    /// Whether this process has checked every state, or one of each class.
    fn has_seen_all(&self, outcome: &Outcome) -> bool {
        let is_partial = outcome.resumed || self.cluster.is_some() || self.reductions.partial_order;
        outcome.stopped_by.is_none() && outcome.walks.is_none() && !is_partial
    }

    /// Warns of the parts of each expression that no state put to the test. One that a witness decided was not
    /// evaluated after that, and one state tells of its class only what treats all ids alike.
    fn vacuities(&self, model: &dyn Model, tasks: &[Task], findings: &[Finding]) -> Vec<String> {
        let unwitnessed =
            tasks.iter().zip(findings).filter(|(_, finding)| finding.trace.is_none() && finding.state.is_none());
        let expressions = unwitnessed.filter_map(|(task, _)| task.safety.as_ref()?.subject.expression());
        let is_sure = |condition| !self.reductions.symmetry || require_symmetric(model, "", condition).is_ok();
        let vacuities = expressions.flat_map(Expression::vacuities).filter(|(condition, _)| is_sure(condition));
        vacuities.map(|(_, warning)| warning.into()).collect()
    }

    /// Checkpoints hold these entries, so their forms never change.
    fn identity(&self, model: &dyn Model, properties: &[Property]) -> Vec<(&'static str, String)> {
        let formulas = properties.iter().filter_map(|property| match &property.claim {
            Claim::Invariant(Term::Text(text))
            | Claim::Reachable(Term::Text(text))
            | Claim::StepInvariant(Term::Text(text))
            | Claim::Maximum(Term::Text(text)) => Some(&**text),
            claim => claim.formula(),
        });
        // It changes which states partial order keeps.
        let audit = if self.reductions.partial_order && self.reductions.full_audit { " with a full audit" } else { "" };
        let constraint = match (&self.sole_refinement, self.constraints.is_empty()) {
            (Some(_), is_empty) => (!is_empty).to_string(),
            (None, is_empty) => if is_empty { "" } else { "a constraint" }.into(),
        };
        let joined = |terms: &[Term]| texts(terms).collect::<Vec<_>>().join("; ");
        let mut identity = vec![
            ("set of formulas", formulas.collect::<Vec<_>>().join("; ")),
            ("constraint", constraint),
            ("reduction", format!("{}{audit}", self.reductions.name())),
        ];
        // The same text means less as a step invariant, which a state without steps cannot break.
        let of_steps = properties.iter().filter(|property| matches!(property.claim, Claim::StepInvariant(_)));
        let later = [
            ("set of step invariants", of_steps.map(|property| &*property.name).collect::<Vec<_>>().join("; ")),
            ("specification", self.sole_refinement.clone().unwrap_or_default()),
            ("constraint's text", joined(&self.constraints)),
            ("set of proper ends", joined(&self.ends)),
            ("view", model.declared().hidden.join(", ")),
            ("kind of run that formulas judge", self.runs_for_peers(properties)),
        ];
        let has_text = !identity[0].1.is_empty() || texts(self.constraints.iter().chain(&self.ends)).next().is_some();
        identity.extend(later.into_iter().filter(|(_, value)| !value.is_empty()));
        identity.extend(has_text.then(|| names_entry(model.declared())));
        identity
    }

    /// What the processes of a cluster must also agree on if they have formulas, and a checkpoint alone need not.
    fn runs_for_peers(&self, properties: &[Property]) -> String {
        let is_needed = self.cluster.is_some() && properties.iter().any(|property| property.claim.formula().is_some());
        let settings = [(self.stutter, "stuttering"), (self.within_constraint, "within the constraint")];
        let settings = settings.into_iter().filter(|(is_set, _)| *is_set).map(|(_, words)| words.to_owned());
        self.fairness
            .iter()
            .map(ToString::to_string)
            .chain(settings)
            .filter(|_| is_needed)
            .collect::<Vec<_>>()
            .join("; ")
    }

    /// Searches the run's model, inside the wrappers that reduce it, and then decides any formulas.
    fn search_reduced(
        &self,
        run: &Run,
        plan: &Plan,
        safety: &[&SafetyProperty],
        temporal: Option<&Temporal>,
    ) -> Result<Outcome, Error> {
        let mut reductions = self.reductions;
        let of_steps = safety.iter().find(|safety| matches!(safety.subject, Subject::Steps(_)));
        let unreduced = of_steps.filter(|_| std::mem::take(&mut reductions.partial_order)).map(|safety| {
            let name = &safety.check.name;
            format!("partial order leaves out steps that `{name}` is about, so the counts are of a search without it")
        });
        let mut model = run.model;
        let reduce = || PartialOrder::new(model, safety, plan.assertions, reductions.full_audit, &run.budget);
        let partial_order = reductions.partial_order.then(reduce).transpose()?;
        model = partial_order.as_ref().map_or(model, |wrapper| wrapper);
        let reduce = || Quotient::new(model, run.model, safety, plan, reductions.full_audit, &run.budget);
        let quotient = reductions.symmetry.then(reduce).transpose()?;
        model = quotient.as_ref().map_or(model, |wrapper| wrapper);

        let lookout = temporal.filter(|_| self.early).map(|temporal| temporal as _);
        let run = Run { model, lookout, ..run.clone() };
        let mut search = |peers: &dyn Peers| {
            let mut outcome = Run { peers, ..run.clone() }.search(plan)?;
            temporal.map_or(Ok(()), |temporal| temporal.decide(peers, &mut outcome)).map(|()| outcome)
        };
        let mut outcome = match self.cluster {
            Some(cluster) => cluster.share(&run, plan, &mut search)?,
            None => search(run.peers)?,
        };
        if outcome.resumed && reductions.full_audit && !reductions.partial_order {
            let warning =
                "the states in the checkpoint were audited in full only if the earlier runs asked for that too";
            outcome.warnings.push(warning.into());
        }
        outcome.reductions = reductions;
        outcome.unreduced_states.take_if(|_| reductions.partial_order);
        outcome.warnings.extend(partial_order.iter().flat_map(PartialOrder::warnings).cloned().chain(unreduced));
        outcome.warnings.extend(quotient.iter().filter_map(Quotient::warning).cloned());
        Ok(outcome)
    }

    /// Says what the run left out that a reader might take it to cover.
    fn add_remarks(&self, model: &dyn Model, purpose: Purpose, properties: &[Property], outcome: &mut Outcome) {
        let reduction = self.reductions.name();
        if outcome.coverage.take_if(|_| self.reductions.any()).is_some() {
            outcome.warnings.push(format!("coverage is left out: {reduction} skips steps that the model can take"));
        }
        if self.reductions.any() && (self.field_values || !self.visitors.is_empty()) {
            outcome.warnings.push(format!("only the states that {reduction} kept were visited"));
        }
        if outcome.resumed && !self.visitors.is_empty() {
            outcome.warnings.push("the states that were expanded before the checkpoint were not visited again".into());
        }
        match purpose {
            Purpose::Check | Purpose::Simulate(_) | Purpose::Hunt { .. } => {
                outcome.warnings.extend(self.omissions(model, properties));
                outcome.replaced = self.replaced(model, properties);
            }
            Purpose::Count => {
                let left_out = model.declared().measures.iter().skip(properties.len());
                outcome
                    .warnings
                    .extend(left_out.map(|(name, _)| format!("`{name}` is left out: partial order does not keep it")));
                let asked = self.properties(model).into_iter().flatten().filter(|_| !self.asked.is_empty());
                outcome.ignored = asked.map(|property| property.name).collect();
            }
            Purpose::Graph { .. } => {}
        }
    }
}

/// There is none if a limit is met, which `outcome` then names.
fn build_graph(run: &Run, outcome: &mut Outcome, labels: bool) -> Result<Option<StateGraph>, Error> {
    if outcome.stopped_by.is_some() {
        return Ok(None);
    }
    run.budget.enter(Phase::Graph);
    let stage = Some(Stage { name: "graph".into(), question: format!("labels: {labels}") });
    let built = StateGraph::build(run, &Request { labels, stage, size: Some(Size::of(outcome)), ..Request::default() });
    built.map(Some).or_else(|error| {
        let ErrorKind::Incomplete(stop) = error.kind() else { return Err(error) };
        outcome.stopped_by.get_or_insert(stop);
        Ok(None)
    })
}

/// The finding of each task, from the phase that `searched` or `decided` it, and then that of any failed assertion.
fn findings(tasks: &[Task], searched: Vec<Finding>, decided: Vec<Finding>) -> Vec<Finding> {
    let mut searched = searched.into_iter();
    let mut decided = decided.into_iter();
    let finding = |Task { property, safety, .. }: &Task| {
        let found = if safety.is_some() { searched.next() } else { decided.next() };
        let note = Some("not checked: it needs the whole state graph".into());
        let found = found.unwrap_or_else(|| Finding { note, ..Finding::new(&property.name, Verdict::Unknown) });
        Finding { kind: property.claim.kind(), ..found }
    };
    let mut findings: Vec<_> = tasks.iter().map(finding).collect();
    findings.extend(searched);
    findings
}

/// Adds what a search does not know to its findings, whose traces are runs of `model`: the steps at fault.
fn complete(model: &dyn Model, tasks: &[Task], outcome: &mut Outcome) -> Result<(), Error> {
    for (task, finding) in tasks.iter().zip(&mut outcome.findings) {
        match (&task.start, task.safety.as_ref().map(|safety| &safety.subject)) {
            (Ok(Some(violation)), _) => *finding = Finding { kind: finding.kind, ..violation.clone() },
            (Err(stop), _) if finding.verdict != Verdict::Violated => {
                finding.verdict = Verdict::Unknown;
                outcome.stopped_by.get_or_insert(*stop);
            }
            (_, Some(Subject::Steps(rule))) => rule.complete(model, finding)?,
            _ => {}
        }
    }
    if let Some(assertions) = outcome.findings.get_mut(tasks.len())
        && let Some(last) = assertions.trace.as_ref().and_then(|trace| trace.steps().last())
    {
        assertions.failing_step = failing_step(model, last.state())?;
    }
    Ok(())
}

/// A view serves a search. A graph or a walk has the real states.
fn uses_view(model: &dyn Model, purpose: Purpose) -> bool {
    !model.declared().hidden.is_empty() && matches!(purpose, Purpose::Count | Purpose::Check)
}

/// What the verdicts rest on that a hidden field might change, each with its name. An expression reads none itself.
fn checked<'e>(
    model: &dyn Model,
    safety: &[&SafetyProperty],
    atoms: impl Iterator<Item = &'e Expression>,
) -> Vec<(String, Probe<'static>)> {
    let observers: Vec<_> = atoms.flat_map(|atom| atom.tree().propositions()).collect();
    let propositions = model.declared().propositions.iter().filter(|(_, observer)| observers.contains(observer));
    let checks = safety.iter().map(|safety| (safety.check.name.clone(), safety.check.probe.clone()));
    checks.chain(propositions.map(|(name, observer)| (name.clone(), Probe::observer(*observer)))).collect()
}

fn texts<'t>(terms: impl IntoIterator<Item = &'t Term>) -> impl Iterator<Item = &'t str> {
    terms.into_iter().filter_map(|term| if let Term::Text(text) = term { Some(&**text) } else { None })
}

impl Finished {
    /// Takes the graph. Fails if there is none, or if a constraint dropped steps from it.
    pub fn whole_graph(&mut self) -> Result<StateGraph, Error> {
        let message = "the constraint dropped successors, so the graph would show false dead ends and miss cycles; \
                       to analyse the bounded system, leave those successors out in `succ`";
        let graph = self.graph.take().ok_or(self.outcome.stopped_by.unwrap_or(Stop::Memory))?;
        if self.outcome.dropped == 0 { Ok(graph) } else { Err(Error::new(ErrorKind::Unsupported, message)) }
    }
}
