//! Builds one graph, and answers questions on it.

use fixedbitset::FixedBitSet;
use tstate_analysis::digraph::Vertex;
use tstate_analysis::expression::{ActionPattern, Expr, Expression};
use tstate_analysis::reductions::Folding;
use tstate_analysis::state_graph::{Request, Route, Size, Stage, StateGraph};
use tstate_analysis::team::Team;
use tstate_analysis::temporal::{
    Assumption, Automaton, CtlChecker, Fairness, InMemory, Labels, Paths, Streamed, Structure, Walk,
};
use tstate_analysis::vertex_list::VertexList;
use tstate_analysis::vertex_set::VertexSet;
use tstate_core::action::ActionId;
use tstate_core::key::OwnedKey;
use tstate_core::outcome::{Finding, Verdict};
use tstate_core::progress::Phase;
use tstate_core::{Budget, Error, ErrorKind, Run, Stop};

use super::answer::{self, Answer, Answers, CUT_SHORT, NO_RUN};
use super::notes;
use super::plan::{Compiled, Plan, Question, Space};
use crate::job::Job;

/// How much of a graph to build. The run's limits on states and depth apply as well.
#[derive(Clone, Copy)]
pub(super) enum Extent {
    /// At most this many states.
    First(u64),
    Whole(Option<Size>),
}

/// Where the graph has the truth of an atom.
enum AtomSource<'a> {
    Probe,
    Steps,
    /// It is a plain `enabled(..)` with nothing to warn of, which the labels answer.
    Labels(&'a [ActionPattern]),
}

/// One attempt to answer some questions of one space.
pub(super) struct Attempt<'a> {
    pub run: &'a Run<'a>,
    pub plan: &'a Plan<'a>,
    pub space: &'a Space<'a>,
    pub open: Vec<usize>,
    pub extent: Extent,
    /// Whether the edges go on a tape.
    pub is_streamed: bool,
}

/// What an attempt has found so far.
#[derive(Default)]
pub(super) struct Results {
    pub findings: Vec<(usize, Finding)>,
    pub warnings: Vec<String>,
    /// The first limit that kept a question open.
    pub stopped_by: Option<Stop>,
}

impl<'a> Attempt<'a> {
    pub fn make(&self) -> Result<Results, Error> {
        let mut results = Results::default();
        let first_vertex = Vertex::MAX - (Vertex::MAX >> self.plan.job.lost_bits);
        let team = Team::new(self.run).starting_at(first_vertex as usize);
        self.run.budget.enter(Phase::Graph);
        let ended = match self.is_streamed {
            true => team.together(|| self.on_tape(&team, &mut results)),
            false => self.in_memory(&mut results),
        };
        if let Err(error) = ended {
            results.stopped_by.get_or_insert(limit(error)?);
        }
        Ok(results)
    }

    fn in_memory(&self, results: &mut Results) -> Result<(), Error> {
        let request = self.request();
        let mut graph = StateGraph::build(self.run, &request)?;
        graph.forget_states(&self.run.budget)?;
        let checker = self.checker(&graph, !graph.dropped.is_empty());
        let stage = request.stage.as_ref().filter(|_| graph.stopped_by.is_none());
        let mut answers = stage.map_or(Ok(Answers::new()), |stage| answer::load(self.run, stage))?;
        let loaded = answers.len();
        let open = self.open.iter().filter(|number| !answers.contains_key(number));
        let questions: Vec<_> = open.map(|&number| (number, &self.plan.questions[number])).collect();
        self.run.in_pool(|| {
            checker.with_structure(&mut results.warnings, |structure| {
                let paths = InMemory::new(structure, checker.budget);
                for (number, question) in questions {
                    // A limit on memory may leave room for the next question.
                    let answer = checker.answer(question, structure, &paths);
                    answers.insert(number, answer.or_else(|error| limit(error).map(Answer::Stopped))?);
                }
                Ok(())
            })
        })??;
        stage.map_or(Ok(()), |stage| answer::save(self.run, stage, &answers, loaded))?;
        let mut answers = answers.into_iter().filter(|(number, _)| self.open.binary_search(number).is_ok());
        answers.try_for_each(|(number, answer)| {
            self.record(number, answer, &graph, |start| Ok(graph.initial_key(start).owned()), results)
        })
    }

    fn on_tape(&self, team: &Team, results: &mut Results) -> Result<(), Error> {
        let (mut graph, tape) = StateGraph::build_on_tape(team, &self.request())?;
        graph.forget_states(&self.run.budget)?;
        let checker = self.checker(&graph, team.any(!graph.dropped.is_empty())?);
        let mut warnings = Vec::new();
        let ended = checker.with_structure(&mut warnings, |structure| {
            let paths = Streamed { structure, tape: &tape, team };
            self.open.iter().try_for_each(|&number| {
                let answer = checker.answer(&self.plan.questions[number], structure, &paths)?;
                self.record(number, answer, &graph, |start| paths.initial_state(&graph, start), results)
            })
        });
        results.warnings.append(&mut warnings);
        ended
    }

    fn sources(&self) -> Vec<(usize, &'a Expression, AtomSource<'a>)> {
        // Under partial order, the edges are not all that is enabled.
        let has_labels = self.space.ample.is_none() && !self.is_streamed;
        let source = |&number: &usize| {
            let atom = &self.plan.formulas.atoms.list()[number];
            let source = match atom.tree() {
                _ if atom.is_about_step() => AtomSource::Steps,
                Expr::Enabled(patterns) if has_labels && patterns.iter().all(|own| own.declared) => {
                    AtomSource::Labels(patterns)
                }
                _ => AtomSource::Probe,
            };
            (number, atom, source)
        };
        self.space.atoms.iter().map(source).collect()
    }

    fn request(&self) -> Request<'a> {
        let Self { run, plan, space, .. } = *self;
        let mut request = Request {
            labels: !plan.formulas.assumptions.is_empty(),
            stutter: plan.job.stutter,
            ample: space.ample.as_ref(),
            folding: space.folding.as_ref(),
            max_states: run.options.max_states,
            max_depth: run.options.max_depth.map(|depth| depth.saturating_sub(run.options.skip_last_level.into())),
            lost_bits: plan.job.lost_bits,
            ..Request::default()
        };
        match self.extent {
            Extent::First(states) => request.max_states = Some(states.min(request.max_states.unwrap_or(u64::MAX))),
            Extent::Whole(size) => {
                let Job { stutter, within_constraint, .. } = plan.job;
                let kinds: Vec<_> = plan.formulas.properties.iter().map(|property| property.claim.kind()).collect();
                // A graph is audited as it is built, so one that was only sampled will not do for a full audit.
                let full_audit = plan.job.reductions.full_audit;
                let settings = (kinds, stutter, within_constraint, full_audit, request.max_states, request.max_depth);
                let question =
                    format!("{:?} {:?} {:?} {settings:?}", plan.formulas.fairness, space.questions, space.atoms);
                request.stage = space.questions.first().map(|first| Stage { name: format!("graph-{first}"), question });
                request.size = size;
            }
        }
        for (_, atom, source) in self.sources() {
            match source {
                AtomSource::Probe => request.probes.push(atom.probe()),
                AtomSource::Steps => request.step_atoms.push(atom.clone()),
                AtomSource::Labels(_) => request.labels = true,
            }
        }
        request
    }

    fn checker<'c>(&'c self, graph: &'c StateGraph, is_cut: bool) -> Checker<'c> {
        self.run.budget.enter(Phase::Liveness);
        let has_every_step = graph.stopped_by.is_none() && self.space.ample.is_none();
        Checker {
            graph,
            actions: graph.actions.iter().map(|action| self.run.model.names().id(action)).collect(),
            sources: self.sources(),
            assumptions: &self.plan.formulas.assumptions,
            has_every_step,
            has_met_every_class: has_every_step && self.run.peers.count() == 1 && !graph.is_resumed,
            folding: self.space.folding.as_ref(),
            is_cut,
            stutter: self.plan.job.stutter,
            within_constraint: self.plan.job.within_constraint,
            budget: &self.run.budget,
        }
    }

    /// Adds the answer to the question with this number, and its trace. `initial` gives the state of an initial vertex.
    fn record(
        &self,
        number: usize,
        answer: Answer,
        graph: &StateGraph,
        initial: impl Fn(usize) -> Result<OwnedKey, Error>,
        results: &mut Results,
    ) -> Result<(), Error> {
        let Self { run, plan, space, .. } = *self;
        let question = &plan.questions[number];
        let trace = |Walk { start, choices, loop_start }| {
            let reductions =
                Request { ample: space.ample.as_ref(), folding: space.folding.as_ref(), ..Request::default() };
            Route { start: initial(start)?, choices, loop_start }.trace(run.model, &reductions, &run.budget)
        };
        let mut finding = Finding::new(&plan.formulas.properties[question.formula].name, Verdict::Violated);
        let mut terms = Vec::from_iter(notes::assumed(plan, question));
        match answer {
            Answer::Stopped(stop) => {
                results.stopped_by.get_or_insert(stop);
                return Ok(());
            }
            Answer::Holds(walk) => {
                finding.verdict = Verdict::Holds;
                finding.trace = walk.map(trace).transpose()?;
            }
            Answer::HoldsWithinConstraint => {
                finding.verdict = Verdict::Holds;
                terms.push("only on the runs that never leave the constraint".into());
            }
            Answer::Violated(walk) => finding.trace = walk.map(trace).transpose()?,
            Answer::ViolatedAt(start) => {
                let path = trace(Walk { start, choices: Vec::new(), loop_start: None })?;
                finding.state = Some(path.steps()[0].fields().clone());
            }
            Answer::Unknown(why) => {
                finding.verdict = Verdict::Unknown;
                terms = vec![why.into()];
            }
        }
        terms.extend(notes::reduced(plan, space, question, graph));
        finding.note = Some(terms.join("; ")).filter(|note| !note.is_empty());
        results.findings.push((number, finding));
        Ok(())
    }
}

/// The limit that `error` is about, if it is about one.
fn limit(error: Error) -> Result<Stop, Error> {
    if let ErrorKind::Incomplete(stop) = error.kind() { Ok(stop) } else { Err(error) }
}

/// What any thread needs to answer questions on a graph.
struct Checker<'a> {
    graph: &'a StateGraph,
    actions: Vec<ActionId>,
    sources: Vec<(usize, &'a Expression, AtomSource<'a>)>,
    assumptions: &'a [Assumption],
    /// Whether an action that the graph lacks is never enabled.
    has_every_step: bool,
    /// Whether this process has evaluated the atoms in a state of each class, or without a `folding`, in every state.
    has_met_every_class: bool,
    folding: Option<&'a Folding<'a>>,
    /// Whether a constraint dropped any step.
    is_cut: bool,
    stutter: bool,
    within_constraint: bool,
    budget: &'a Budget,
}

impl Checker<'_> {
    /// Calls `work` with the graph as the logics see it.
    fn with_structure<T>(
        &self,
        warnings: &mut Vec<String>,
        work: impl FnOnce(Structure) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let Self { graph, budget, .. } = *self;
        for (_, atom, _) in self.sources.iter().filter(|_| self.has_met_every_class) {
            warnings.extend(atom.warnings());
            let is_sure = |condition| self.folding.is_none_or(|folding| folding.keeps(condition));
            warnings.extend(atom.vacuities().filter(|(condition, _)| is_sure(condition)).map(|(_, text)| text.into()));
        }
        let labels = Labels { actions: &self.actions, of_edges: &graph.labels, dropped: &graph.dropped };
        let fairness = Fairness::new(self.assumptions, labels, &graph.permutations, budget)?;
        warnings.extend(fairness.warnings().iter().filter(|_| self.has_every_step).cloned());

        let lists = self
            .sources
            .iter()
            .filter_map(|(.., own)| if let AtomSource::Labels(list) = own { Some(*list) } else { None });
        let (enabling, _memory) = labels.enabling(&graph.digraph, &lists.collect::<Vec<_>>(), budget)?;
        let (probed, repeats) = graph.truths.split_at(graph.truths.len() - graph.edge_truths.len());
        let [mut labelled, mut probed, mut repeats] = [&enabling[..], probed, repeats].map(|sets| sets.iter());
        let mut edges = graph.edge_truths.iter();
        let unused = VertexSet::Listed(VertexList::new());
        let mut atoms = Vec::new();
        let mut step_atoms = Vec::new();
        for &(number, _, ref source) in &self.sources {
            let set = match source {
                AtomSource::Probe => probed.next(),
                AtomSource::Labels(_) => labelled.next(),
                AtomSource::Steps => {
                    step_atoms.resize(number, None);
                    step_atoms.push(edges.next());
                    repeats.next()
                }
            };
            atoms.resize(number, &unused);
            atoms.push(set.expect("the graph has what was requested"));
        }
        let cut: FixedBitSet = graph.dropped.iter().map(|(source, _)| source).collect();
        work(Structure {
            step_atoms: &step_atoms,
            outside: graph.stopped_by.and_then(|_| graph.states.try_into().ok()),
            cut: Some(&cut),
            fairness: &fairness,
            ..Structure::new(&graph.digraph, graph.initial, &atoms)
        })
    }

    fn answer(&self, question: &Question, structure: Structure, paths: &dyn Paths) -> Result<Answer, Error> {
        let ctl = CtlChecker::new(structure, paths, self.budget);
        Ok(match (&question.compiled, self.graph.stopped_by) {
            (Compiled::Ltl(automaton), stop) => match (paths.counterexample(automaton, self.stutter)?, stop) {
                (Some(lasso), _) => Answer::Violated(Some(lasso)),
                (None, Some(stop)) => Answer::Stopped(stop),
                _ if !self.is_cut => Answer::Holds(None),
                _ if !self.within_constraint => Answer::Unknown(CUT_SHORT),
                _ if paths.counterexample(&Automaton::any_run(), self.stutter)?.is_some() => {
                    Answer::HoldsWithinConstraint
                }
                _ => Answer::Unknown(NO_RUN),
            },
            (Compiled::Ctl(_), Some(stop)) => Answer::Stopped(stop),
            (Compiled::Ctl(formula), None) if !self.is_cut || formula.survives_growth(false) => {
                match ctl.check(formula)? {
                    (true, _) if self.is_cut => Answer::Unknown(CUT_SHORT),
                    (true, path) => Answer::Holds(path),
                    (false, None) if self.graph.initial > 1 => {
                        ctl.failing_start(formula)?.map_or(Answer::Violated(None), Answer::ViolatedAt)
                    }
                    (false, path) => Answer::Violated(path),
                }
            }
            (Compiled::Ctl(_), None) => Answer::Unknown(CUT_SHORT),
            (Compiled::Stopped(stop), _) => return Err((*stop).into()),
        })
    }
}
