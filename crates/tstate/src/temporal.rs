//! The properties that need the state graph: their binding, and their verdicts.

use fixedbitset::FixedBitSet;
use tstate_analysis::digraph::Vertex;
use tstate_analysis::expression::{ActionPattern, Expr, Expression};
use tstate_analysis::state_graph::{Annotations, StateGraph};
use tstate_analysis::temporal::{
    self, Assumption, Atoms, Automaton, Ctl, CtlChecker, Fairness, Labels, Logic, Structure, counterexample,
};
use tstate_core::Run;
use tstate_core::action::ActionId;
use tstate_core::declared::{self, Claim, Property};
use tstate_core::model::describe;
use tstate_core::outcome::{Finding, Outcome, Verdict};
use tstate_core::progress::Phase;
use tstate_core::{Budget, Error, ErrorKind, Stop};

use crate::job::Job;

/// LTL and CTL formulas, bound to a model.
pub(crate) struct Temporal {
    formulas: Vec<(String, Compiled)>,
    atoms: Atoms,
    assumptions: Vec<Assumption>,
    /// The assumptions in words.
    fairness: Vec<String>,
    stutter: bool,
}

enum Compiled {
    Ltl(Automaton),
    Ctl(Ctl),
    /// A limit ended its translation.
    Stopped(Stop),
}

type Answer = (Verdict, Evidence);

enum Evidence {
    None,
    Path(temporal::GraphPath),
    /// Which of several initial vertices breaks a formula that no path can refute.
    Start(Vertex),
}

const CUT_SHORT: &str = "the constraint dropped steps, so the states that are left cannot settle this";

fn within(what: &str, error: Error) -> Error {
    Error::new(error.kind(), format!("{what}: {}", error.message()))
}

/// The actions of an atom that is a plain `enabled(..)` with nothing to warn of. The graph's labels answer those.
fn enabled_actions(atom: &Expression) -> Option<&[ActionPattern]> {
    match atom.tree() {
        Expr::Enabled(patterns) if patterns.iter().all(|pattern| pattern.declared) => Some(patterns),
        _ => None,
    }
}

impl Temporal {
    pub(crate) fn new(job: &Job, run: &Run, properties: &[&Property]) -> Result<Self, Error> {
        let model = run.model;

        let budget = &run.budget;
        let mut atoms = Atoms::default();
        let mut formulas = Vec::new();
        for Property { name, claim } in properties {
            let (logic, text) = match claim {
                Claim::Ltl(text) => (Logic::Ltl, text),
                Claim::Ctl(text) => (Logic::Ctl, text),
                _ => unreachable!("the job passes on only formulas"),
            };
            let compiled = atoms.parse(model, logic, text).and_then(|formula| match logic {
                Logic::Ltl => run.in_pool(|| Automaton::refuting(&formula, budget))?.map(Compiled::Ltl),
                Logic::Ctl => Ok(Compiled::Ctl(Ctl::new(&formula))),
            });
            let named = |error| if name == text { error } else { within(&format!("property `{name}`"), error) };
            let compiled = compiled.or_else(|error| match error.kind() {
                ErrorKind::Incomplete(stop) => Ok(Compiled::Stopped(stop)),
                _ => Err(named(error)),
            });
            formulas.push((name.clone(), compiled?));
        }
        let bind = |fairness: &declared::Fairness| Assumption::parse(model, fairness.strong, &fairness.actions);
        let stated = model.declared().fairness.iter().chain(&job.fairness);
        let assumptions = stated.clone().map(bind).collect::<Result<_, _>>();
        let assumptions = assumptions.map_err(|error| within("fairness", error))?;
        let fairness = stated.map(ToString::to_string).collect();
        Ok(Self { formulas, atoms, assumptions, fairness, stutter: job.stutter })
    }

    /// The conditions on single states that the formulas contain.
    pub(crate) fn atoms(&self) -> &[Expression] {
        self.atoms.list()
    }

    pub(crate) fn annotations(&self) -> Annotations<'static> {
        let probed = self.atoms.list().iter().filter(|atom| enabled_actions(atom).is_none());
        let probes: Vec<_> = probed.map(Expression::probe).collect();
        Annotations { labels: !self.assumptions.is_empty() || probes.len() < self.atoms.list().len(), probes }
    }

    /// One finding for each formula. There is no graph if `outcome.stopped_by` is set.
    pub(crate) fn decide(
        &self,
        run: &Run,
        graph: Option<&StateGraph>,
        outcome: &mut Outcome,
    ) -> Result<Vec<Finding>, Error> {
        let mut findings: Vec<_> = self.formulas.iter().map(|(name, _)| Finding::new(name, Verdict::Unknown)).collect();
        let Some(graph) = graph else { return Ok(findings) };
        outcome.warnings.extend(self.atoms.list().iter().flat_map(Expression::warnings));
        outcome.warnings.extend(self.atoms.list().iter().flat_map(Expression::vacuities).map(|(_, text)| text.into()));
        run.budget.enter(Phase::Liveness);
        let names = run.model.names();
        let budget = &run.budget;
        let actions: Vec<_> = graph.actions.iter().map(|action| names.id(action)).collect();
        let answers = run.in_pool(|| self.answers(graph, &actions, budget, &mut outcome.warnings))?;
        let answers = answers.unwrap_or_else(|stop| vec![Err(stop)]);
        for ((finding, (_, compiled)), answer) in findings.iter_mut().zip(&self.formulas).zip(answers) {
            match answer {
                Err(stop) => _ = outcome.stopped_by.get_or_insert(stop),
                Ok((Verdict::Unknown, _)) => finding.note = Some(CUT_SHORT.into()),
                Ok((verdict, evidence)) => {
                    finding.verdict = verdict;
                    finding.note = self.assumed(compiled);
                    match evidence {
                        Evidence::None => {}
                        Evidence::Path(path) => {
                            finding.trace = Some(graph.trace(run.model, path.start, path.steps, path.loop_start)?);
                        }
                        Evidence::Start(start) => {
                            finding.state = Some(describe(&mut *run.model.cursor(false), graph.key(start))?);
                        }
                    }
                }
            }
        }
        Ok(findings)
    }

    /// What a verdict rests on, since a model can declare fairness that whoever runs it never sees.
    fn assumed(&self, compiled: &Compiled) -> Option<String> {
        const MOST_NAMED: usize = 4;
        let mut terms = self.fairness.iter().take(MOST_NAMED).cloned().collect::<Vec<_>>();
        terms.extend(self.fairness.get(MOST_NAMED).map(|_| format!("{} more", self.fairness.len() - MOST_NAMED)));
        terms.extend((self.stutter && matches!(compiled, Compiled::Ltl(_))).then(|| "stuttering".into()));
        (!terms.is_empty()).then(|| format!("with {}", terms.join(", ")))
    }

    /// A limit can end the work on one formula, or the work that they share.
    fn answers(
        &self,
        graph: &StateGraph,
        actions: &[ActionId],
        budget: &Budget,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<Result<Answer, Stop>>, Stop> {
        let labels = Labels { actions, of_edges: &graph.labels, dropped: &graph.dropped };
        let fairness = Fairness::new(&self.assumptions, labels, budget)?;
        warnings.extend_from_slice(fairness.warnings());

        let lists: Vec<_> = self.atoms.list().iter().filter_map(enabled_actions).collect();
        let vertex_count = graph.digraph.vertex_count();
        let _memory = budget.reserve((lists.len() as u64 + 1) * vertex_count as u64 / 8)?;
        let enabling = labels.enabling(&graph.digraph, &lists, budget)?;
        let mut labelled = enabling.iter();
        let mut probed = graph.truths.iter();
        let set_of = |atom| if enabled_actions(atom).is_some() { labelled.next() } else { probed.next() };
        let atoms: Vec<_> = self.atoms.list().iter().filter_map(set_of).collect();
        let cut: FixedBitSet = graph.dropped.iter().map(|&(source, _)| source as usize).collect();
        let whole = Structure::new(&graph.digraph, graph.initial, &atoms);
        let structure = Structure { cut: Some(&cut), fairness: &fairness, ..whole };

        let checker = CtlChecker::new(structure, budget);
        let is_whole = graph.dropped.is_empty();
        let answer = |(_, compiled): &(String, Compiled)| {
            let (holds, evidence) = match compiled {
                Compiled::Ltl(automaton) => {
                    let lasso = counterexample(structure, automaton, self.stutter, budget)?;
                    (lasso.is_none(), lasso)
                }
                Compiled::Ctl(formula) if is_whole || formula.survives_growth(false) => checker.check(formula)?,
                Compiled::Ctl(_) => return Ok((Verdict::Unknown, Evidence::None)),
                Compiled::Stopped(stop) => return Err(*stop),
            };
            let evidence = match (evidence, compiled) {
                (Some(path), _) => Evidence::Path(path),
                (None, Compiled::Ctl(formula)) if !holds && graph.initial > 1 => {
                    checker.failing_start(formula)?.map_or(Evidence::None, Evidence::Start)
                }
                (None, _) => Evidence::None,
            };
            Ok(match holds {
                true if is_whole => (Verdict::Holds, evidence),
                false => (Verdict::Violated, evidence),
                true => (Verdict::Unknown, Evidence::None),
            })
        };
        Ok(self.formulas.iter().map(answer).collect())
    }
}
