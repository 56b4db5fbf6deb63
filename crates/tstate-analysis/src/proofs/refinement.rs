//! Whether one system refines another under a mapping, up to stuttering.
//!
//! "Every step from here maps to a step or to no change" is an invariant of the concrete system. So the ordinary search
//! decides it, with all its stores and limits, and finds the shortest trace.

use tstate_core::Run;
use tstate_core::key::{Key, Keys, OwnedKey};
use tstate_core::model::{
    Cursor, Description, Model, Needs, Probe, StateView, Successors, blame, describe, expand, guard,
};
use tstate_core::outcome::{Finding, Outcome, Verdict};
use tstate_core::pack::Value;
use tstate_core::reductions::Reducible;
use tstate_core::search::{Check, CheckKind, Plan, changed_its_mind};

use tstate_core::trace::{Trace, trace};
use tstate_core::{Error, Stop};

use super::Mapping;
use super::listing::{Collector, each_initial_batch};

/// The name of the one finding.
pub const REFINES: &str = "refines";

/// The observer that says whether every step of the state just expanded refines.
const STEPS_REFINE: usize = usize::MAX;

/// Checks that the model of `run` refines `specification` under `map`. `plan` must have no checks of its own.
pub fn check(run: &Run, mut plan: Plan, specification: &dyn Model, map: &Mapping) -> Result<Outcome, Error> {
    let model = Refining { concrete: run.model, specification, map };
    if let Some(finding) = model.check_initial_states(run)? {
        let mut outcome = Outcome { findings: vec![finding], stopped_by: Some(Stop::Violation), ..Outcome::default() };
        run.stamp(&mut outcome);
        return Ok(outcome);
    }
    let probe = Probe::new(Needs::Successors, |cursor, _| cursor.observe(STEPS_REFINE));
    plan.checks.push(Check { name: REFINES.into(), kind: CheckKind::Invariant, probe });
    plan.identity.push(("specification", specification.declared().identity.clone()));

    let mut outcome = Run { model: &model, ..run.clone() }.search(&plan)?.outcome;
    let finding = &mut outcome.findings[0];
    if let Some(way) = &finding.trace {
        let (whole, note) = model.with_stray_step(way)?;
        (finding.trace, finding.note) = (Some(whole), Some(note));
    }
    Ok(outcome)
}

/// The concrete model, whose cursors also compare each step with the specification.
struct Refining<'a> {
    concrete: &'a dyn Model,
    specification: &'a dyn Model,
    map: &'a Mapping<'a>,
}

impl Refining<'_> {
    fn check_initial_states(&self, run: &Run) -> Result<Option<Finding>, Error> {
        let mut collector = Collector::new(run, u64::MAX);
        each_initial_batch(self.specification, |keys| Ok(collector.extend(keys).map(|()| true)?))?;
        let allowed = run.threads.pool()?.install(|| collector.finish())?;
        let mut cursor = self.concrete.cursor(false);
        let mut image = Keys::default();
        let mut finding = None;
        each_initial_batch(self.concrete, |keys| {
            run.budget.check()?;
            for key in keys.iter() {
                image.clear();
                guard(|| (self.map)(key, &mut image)).flatten().map_err(|error| blame(error, &mut *cursor, key))?;
                if allowed.position(image.get(0)).is_none() {
                    let image = describe(&mut *self.specification.cursor(false), image.get(0))?;
                    finding = Some(Finding {
                        trace: Some(trace([(None, key.owned(), describe(&mut *cursor, key)?)], None)),
                        note: Some(format!("this initial state maps to {image}, where the specification cannot start")),
                        ..Finding::new(REFINES, Verdict::Violated)
                    });
                    return Ok(false);
                }
            }
            Ok(true)
        })?;
        Ok(finding)
    }

    /// `way`, which ends where a step does not refine, with the first such step added, and words about it.
    fn with_stray_step(&self, way: &Trace<OwnedKey>) -> Result<(Trace<OwnedKey>, String), Error> {
        let last = way.steps().last().expect("a trace has a state").state();
        let mut cursor = self.comparing_cursor(true, Vec::new());
        let mut successors = Successors::default();
        expand(&mut cursor, last.key(), &mut successors)?;
        let stray = cursor.stray.ok_or_else(changed_its_mind)?;
        let from = describe(&mut *cursor.specification, cursor.images.get(0))?;
        let to = describe(&mut *cursor.specification, cursor.images.get(1 + stray))?;
        let key = successors.keys.get(stray);
        let action = successors.actions[stray].map(|id| self.names().action(id));
        let steps =
            way.steps().iter().map(|step| (step.action().cloned(), step.state().clone(), step.fields().clone()));
        let whole = trace(steps.chain([(action, key.owned(), describe(&mut cursor, key)?)]), None);
        Ok((whole, format!("the last step maps to {from} -> {to}, which is no step of the specification")))
    }

    fn comparing_cursor<'m>(&'m self, labels: bool, keep: Vec<Probe<'m>>) -> Comparing<'m> {
        Comparing {
            concrete: self.concrete.filtered_cursor(labels, keep),
            specification: self.specification.cursor(false),
            map: self.map,
            current: Keys::default(),
            images: Keys::default(),
            allowed: Successors::default(),
            stray: None,
        }
    }
}

impl Model for Refining<'_> {
    fn description(&self) -> &Description {
        self.concrete.description()
    }

    fn initial(&self, receive: &mut dyn FnMut(&Keys) -> bool) -> Result<(), Error> {
        self.concrete.initial(receive)
    }

    fn filtered_cursor<'m>(&'m self, labels: bool, keep: Vec<Probe<'m>>) -> Box<dyn Cursor + 'm> {
        Box::new(self.comparing_cursor(labels, keep))
    }

    fn reducible(&self) -> &dyn Reducible {
        self.concrete.reducible()
    }

    fn lift(&self, trace: Trace<OwnedKey>) -> Result<Trace<OwnedKey>, Error> {
        self.concrete.lift(trace)
    }
}

struct Comparing<'a> {
    concrete: Box<dyn Cursor + 'a>,
    specification: Box<dyn Cursor + 'a>,
    map: &'a Mapping<'a>,
    /// The current state's key, in a list so that its memory is reused.
    current: Keys,
    /// The image of the current state, then of each successor.
    images: Keys,
    allowed: Successors,
    /// The first successor whose step does not refine.
    stray: Option<usize>,
}

impl Comparing<'_> {
    fn find_stray(&mut self, successors: &Keys) -> Result<Option<usize>, Error> {
        self.images.clear();
        self.current.iter().chain(successors.iter()).try_for_each(|key| (self.map)(key, &mut self.images))?;
        let from = self.images.get(0);
        let mut moves = self.images.iter().skip(1).enumerate().filter(|(_, to)| *to != from).peekable();
        if moves.peek().is_some() {
            expand(&mut *self.specification, from, &mut self.allowed)
                .map_err(|error| Error::new(error.kind(), format!("in the specification: {}", error.message())))?;
        }
        Ok(moves.find(|(_, to)| !self.allowed.keys.iter().any(|allowed| allowed == *to)).map(|(index, _)| index))
    }
}

impl Cursor for Comparing<'_> {
    fn load(&mut self, key: Key) {
        self.current.clear();
        self.current.push(key);
        self.concrete.load(key);
    }

    fn expand(&mut self, out: &mut Successors) {
        self.concrete.expand(out);
        if out.fault.is_none() {
            match self.find_stray(&out.keys) {
                Ok(stray) => self.stray = stray,
                Err(fault) => out.fault = Some(fault),
            }
        }
    }

    fn announce(&mut self, upcoming: &mut dyn Iterator<Item = Key>) -> usize {
        self.concrete.announce(upcoming)
    }
}

impl StateView for Comparing<'_> {
    fn observe(&self, observer: usize) -> i128 {
        if observer == STEPS_REFINE { self.stray.is_none().into() } else { self.concrete.observe(observer) }
    }

    fn field(&self, path: &[usize]) -> Option<i128> {
        self.concrete.field(path)
    }

    fn value(&self) -> Value {
        self.concrete.value()
    }

    fn is_proper_end(&self) -> bool {
        self.concrete.is_proper_end()
    }
}
