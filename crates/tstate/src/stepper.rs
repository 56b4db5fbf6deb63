//! Walks a model one step at a time, as a debugger walks a program.

use std::fmt::{self, Debug, Formatter};

use tstate_analysis::expression::{Expression, actions};
use tstate_analysis::property::{SafetyProperty, Subject};
use tstate_core::constraint::Constrained;
use tstate_core::key::{Keys, OwnedKey};
use tstate_core::model::{Cursor, Description, Model, Probe, guard};
use tstate_core::reductions::Reducible;
use tstate_core::rules::Setting;
use tstate_core::search::{Check, CheckKind, Plan};
use tstate_core::summary::counted;
use tstate_core::trace::{map_state, map_states};

use crate::any_model::{Bound, Explorable};
use crate::explorer::Explorer;
use crate::job::Job;
use crate::moves::{Moves, shown, trace_in};
use crate::{Divergence, Error, ErrorKind, SavedTrace, Step, Stop, Trace, Value, Verdict};

/// A run of a model that you extend and shorten. A call that fails leaves it as it was.
///
/// ```
/// use tstate::{Explorer, Sink, System, Value};
///
/// struct Counter;
///
/// impl System for Counter {
///     type State = u8;
///     fn init(&self, out: &mut Sink<u8>) {
///         out.push(1);
///     }
///     fn succ(&self, &n: &u8, out: &mut Sink<u8>) {
///         out.step("add", (n + 1) % 100);
///         out.step("double", 2 * n % 100);
///     }
/// }
///
/// let mut stepper = Explorer::new(&Counter).stepper()?;
/// stepper.take_action("add")?;
/// assert!(stepper.run_to("state == 9")?);
/// stepper.back(1);
/// assert_eq!((stepper.depth(), stepper.evaluate("state + 1")?), (3, Value::Int(9)));
/// # Ok::<(), tstate::Error>(())
/// ```
///
/// # Errors
/// A method fails if the model does, or if its expression or position is not valid.
pub struct Stepper<'a, S: Explorable> {
    bound: Box<dyn Bound<S::State> + 'a>,
    job: Job<'a>,
    constraints: Vec<Probe<'a>>,
    /// The model's own invariants of states.
    invariants: Vec<Check<'static>>,
    /// Never empty, once the stepper is made.
    path: Vec<Step<OwnedKey>>,
}

impl<'a, S: Explorable> Explorer<'a, S> {
    /// A stepper in the first initial state. It stays within any constraint, and the limits apply to each
    /// [`run_to`](Stepper::run_to).
    ///
    /// # Errors
    /// If the model fails or has no initial state. Properties, reductions, checkpoints and clusters are refused.
    pub fn stepper(self) -> Result<Stepper<'a, S>, Error> {
        let bound = self.system.bind(self.spec);
        let model = bound.model();
        let constraints = self.job.bound_constraints(model)?;
        self.job.start(model, &self.job.options.budget(), [(Setting::Stepping, String::new())])?;
        let mut invariants = Vec::new();
        for property in &model.declared().properties {
            let is_of_states = |safety: &SafetyProperty| {
                safety.check.kind == CheckKind::Invariant && !matches!(safety.subject, Subject::Steps(_))
            };
            invariants.extend(SafetyProperty::bind(model, property)?.filter(is_of_states).map(|safety| safety.check));
        }
        let mut stepper = Stepper { bound, job: self.job, constraints, invariants, path: Vec::new() };
        stepper.restart(0)?;
        Ok(stepper)
    }
}

fn bad_input(message: String) -> Error {
    Error::new(ErrorKind::Input, message)
}

impl<S: Explorable> Stepper<'_, S> {
    fn model(&self) -> Constrained<'_> {
        Constrained { inner: self.bound.model(), conditions: self.constraints.clone() }
    }

    fn last(&self) -> &Step<OwnedKey> {
        self.path.last().expect("a stepper has a state")
    }

    fn typed(&self, step: Step<OwnedKey>) -> Step<S::State> {
        map_state(step, |key| self.bound.unpack(key.key()))
    }

    /// The current state, and the action that led to it.
    pub fn current(&self) -> Step<S::State> {
        self.typed(self.last().clone())
    }

    /// How many steps have been taken.
    pub fn depth(&self) -> usize {
        self.path.len() - 1
    }

    /// The run so far.
    pub fn trace(&self) -> Result<Trace<S::State>, Error> {
        Ok(map_states(trace_in(self.bound.model(), self.path.clone())?, |key| self.bound.unpack(key.key())))
    }

    /// `step` as a trace displays it: with the system's [aliases](crate::Spec::field_alias).
    pub fn shown_step(&self, step: &Step<S::State>) -> Step<()> {
        shown(self.bound.model(), step)
    }

    /// The first `most` initial states.
    pub fn initial_states(&self, most: usize) -> Result<Vec<Step<S::State>>, Error> {
        Ok(self.starts(0, most)?.into_iter().map(|start| self.typed(start)).collect())
    }

    /// Begins again, in the initial state at `position`, from 0.
    pub fn restart(&mut self, position: usize) -> Result<(), Error> {
        let start = self.starts(position, 1)?.pop();
        let lack = if position == 0 { "no initial state" } else { "fewer initial states than that" };
        self.path = vec![start.ok_or_else(|| bad_input(format!("the model has {lack}")))?];
        Ok(())
    }

    fn starts(&self, mut skipped: usize, most: usize) -> Result<Vec<Step<OwnedKey>>, Error> {
        let model = self.bound.model();
        let budget = self.job.options.budget().narrowed(self.job.options.timeout, None);
        let mut starts = Keys::default();
        let mut limit = Ok(());
        model.initial(&mut |keys| {
            keys.iter().skip(skipped).take(most - starts.len()).for_each(|key| starts.push(key));
            skipped = skipped.saturating_sub(keys.len());
            limit = budget.check();
            starts.len() < most && limit.is_ok()
        })?;
        limit?;
        let mut moves = Moves::new(model);
        starts.iter().map(|key| moves.start(key)).collect()
    }

    /// The steps that can be taken now, each with the state that it leads to, in the order of `succ`.
    pub fn steps(&self) -> Result<Vec<Step<S::State>>, Error> {
        let model = self.model();
        let mut moves = Moves::new(&model);
        (0..moves.expand(self.last().state())?).map(|position| Ok(self.typed(moves.step(position)?))).collect()
    }

    /// Takes the one of [`steps`](Self::steps) at `position`, from 0.
    pub fn take(&mut self, position: usize) -> Result<(), Error> {
        self.take_chosen(|moves, count| match position < count {
            true => moves.step(position),
            false => Err(bad_input(format!("there is no such step: this state has {}", counted(count as u64, "step")))),
        })
    }

    /// Takes the step that an ACTION such as `prepare` or `prepare(2)` names. It fails unless there is just one.
    pub fn take_action(&mut self, action: &str) -> Result<(), Error> {
        let patterns = actions(self.bound.model(), action)?;
        self.take_chosen(|moves, count| {
            let labels = &moves.successors.actions;
            let is_named = |&position: &usize| patterns.iter().any(|pattern| pattern.matches(labels[position]));
            match Vec::from_iter((0..count).filter(is_named))[..] {
                [only] => moves.step(only),
                [] => Err(bad_input(format!("`{action}` is not enabled in this state"))),
                ref several => Err(bad_input(format!("`{action}` names {} steps in this state", several.len()))),
            }
        })
    }

    fn take_chosen(
        &mut self,
        choose: impl FnOnce(&mut Moves, usize) -> Result<Step<OwnedKey>, Error>,
    ) -> Result<(), Error> {
        let step = {
            let model = self.model();
            let mut moves = Moves::new(&model);
            let count = moves.expand(self.last().state())?;
            choose(&mut moves, count)?
        };
        self.path.push(step);
        Ok(())
    }

    /// Takes back this many steps, or all of them if there are fewer.
    pub fn back(&mut self, steps: usize) {
        self.path.truncate(1 + self.depth().saturating_sub(steps));
    }

    /// The value of an expression in the current state. A field such as `p[0].queue` may be of any type.
    pub fn evaluate(&self, expression: &str) -> Result<Value, Error> {
        if let Some(field) = part(self.last().fields(), &format!(".{}", expression.trim())) {
            return Ok(field.clone());
        }
        let model = self.model();
        let (expression, is_condition) = Expression::value(&model, expression)?;
        let mut moves = Moves::new(&model);
        moves.expand(self.last().state())?;
        let number = guard(|| expression.eval(&*moves.cursor, &moves.successors, None))?;
        Ok(if is_condition { Value::Bool(number != 0) } else { Value::Int(number) })
    }

    /// What to know about the current state, a sentence for each point: the model's invariants that it breaks, an
    /// assertion that fails, its being a dead end, and the steps that a constraint drops.
    pub fn remarks(&self) -> Result<Vec<String>, Error> {
        let model = self.model();
        let mut moves = Moves::new(&model);
        moves.expand(self.last().state())?;
        let Moves { cursor, successors, .. } = &moves;
        guard(|| {
            let broken = self.invariants.iter().filter(|check| (check.probe.eval)(&**cursor, successors) == 0);
            let mut remarks: Vec<_> = broken.map(|check| format!("This state violates `{}`.", check.name)).collect();
            remarks.extend(successors.failure.iter().map(|message| format!("An assertion fails here: {message}.")));
            let kind = || if cursor.is_proper_end() { "proper" } else { "dead" };
            remarks.extend(successors.is_dead_end().then(|| format!("This is a {} end.", kind())));
            let dropped = counted(successors.dropped as u64, "step");
            remarks.extend((successors.dropped > 0).then(|| format!("A constraint drops {dropped} from here.")));
            remarks
        })
    }

    /// Goes on by a shortest way to a state in which `condition` is true, which may be this one. It gives false if none
    /// can be reached from here, and fails as [`Incomplete`](ErrorKind::Incomplete) if a limit comes first.
    pub fn run_to(&mut self, condition: &str) -> Result<bool, Error> {
        let outcome = {
            let model = Restarted { inner: self.model(), start: self.last().state() };
            let probe = Expression::condition(&model, condition)?.probe();
            let checks = vec![Check { name: condition.into(), kind: CheckKind::Reachable, probe }];
            let run = self.job.start(&model, &self.job.options.budget(), [])?;
            run.search(&Plan { checks, ..Plan::default() })?
        };
        match (outcome.findings[0].verdict, &outcome.findings[0].trace) {
            (_, Some(trace)) => self.path.extend_from_slice(&trace.steps()[1..]),
            (Verdict::Violated, _) => return Ok(false),
            _ => return Err(outcome.stopped_by.filter(|stop| stop.is_limit()).unwrap_or(Stop::Memory).into()),
        }
        Ok(true)
    }

    /// Replaces the run with `saved`, and is then at its end. Its repeats are left out, and a loop is taken once.
    pub fn load(&mut self, saved: &SavedTrace) -> Result<(), Divergence> {
        let mut path = saved.follow(&self.model())?.steps().to_vec();
        path.dedup_by(|step, previous| step.action().is_none() && step.state() == previous.state());
        self.path = path;
        Ok(())
    }
}

/// What a path such as `.p[0].level` leads to in `value`.
fn part<'v>(value: &'v Value, path: &str) -> Option<&'v Value> {
    if path.is_empty() {
        return Some(value);
    }
    let (inner, rest) = if let Some(path) = path.strip_prefix('.') {
        let (name, rest) = path.split_at(path.find(['.', '[']).unwrap_or(path.len()));
        let Value::Struct(fields) = value else { return None };
        (&fields.iter().find(|field| field.0 == name)?.1, rest)
    } else {
        let (index, rest) = path.strip_prefix('[')?.split_once(']')?;
        match value {
            Value::List(items) => (items.get(index.parse::<usize>().ok()?)?, rest),
            Value::Map(entries) => (&entries.iter().find(|(key, _)| key.to_string() == index)?.1, rest),
            _ => return None,
        }
    };
    part(inner, rest)
}

/// A model whose one initial state is `start`.
struct Restarted<'a> {
    inner: Constrained<'a>,
    start: &'a OwnedKey,
}

impl Model for Restarted<'_> {
    fn description(&self) -> &Description {
        self.inner.description()
    }

    fn initial(&self, receive: &mut dyn FnMut(&Keys) -> bool) -> Result<(), Error> {
        let mut keys = Keys::default();
        keys.push(self.start.key());
        receive(&keys);
        Ok(())
    }

    fn filtered_cursor<'m>(&'m self, labels: bool, keep: Vec<Probe<'m>>) -> Box<dyn Cursor + 'm> {
        self.inner.filtered_cursor(labels, keep)
    }

    fn reducible(&self) -> &dyn Reducible {
        self.inner.reducible()
    }

    fn lift(&self, trace: Trace<OwnedKey>) -> Result<Trace<OwnedKey>, Error> {
        self.inner.lift(trace)
    }
}

impl<S: Explorable> Debug for Stepper<'_, S> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.debug_struct("Stepper").field("depth", &self.depth()).finish_non_exhaustive()
    }
}
