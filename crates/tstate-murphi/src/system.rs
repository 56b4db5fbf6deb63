//! A machine as a [`System`].

use std::marker::PhantomData;
use std::panic::resume_unwind;

use tstate::{Layout, Reader, Shape, Sink, Spec, System, Value, Writer};

use crate::bits::pieces;
use crate::fields;
use crate::machine::{Machine, Outcome};
use crate::program::{Property, PropertyKind};
use crate::symmetry::Symmetry;
use crate::words::Words;

pub struct Protocol<W> {
    pub machine: Machine,
    identity: String,
    state: PhantomData<W>,
}

impl<W: Words> Protocol<W> {
    pub fn new(machine: Machine, identity: String) -> Self {
        Self { machine, identity, state: PhantomData }
    }

    /// An assertion that fails in an invariant breaks it, and so does an assumption in an assumption. Any other fault is
    /// an error, since false would hide it. The engine takes one that a condition unwinds with as the model's, and gives
    /// it a trace.
    fn condition(&self, kind: PropertyKind, routine: usize) -> impl Fn(&W) -> bool + Sync + Copy {
        let Machine { program, source, .. } = &self.machine;
        move |state| {
            self.machine.holds(routine, state).unwrap_or_else(|raised| match kind {
                PropertyKind::Invariant(_) if program.is_assertion(raised) => false,
                PropertyKind::Assumption(_) if program.is_assumption(raised) => false,
                _ => resume_unwind(Box::new(program.error(source, raised))),
            })
        }
    }

    #[inline(always)]
    fn pass(&self, outcome: Outcome<W>, out: &mut Sink<W>, step: impl FnOnce(&mut Sink<W>, usize, W)) -> bool {
        let Machine { program, source, .. } = &self.machine;
        match outcome {
            Ok((label, next)) => step(out, label, next),
            Err(raised) if program.is_assertion(raised) => out.fail(program.failure(source, raised)),
            Err(raised) => out.abort(program.error(source, raised)),
        }
        true
    }

    /// A rule that fails counts, since that is reported for itself.
    fn can_move(&self, state: &W) -> bool {
        let mut moves = false;
        self.machine.expand(state, |outcome| {
            moves = !matches!(outcome, Ok((_, next)) if next == *state);
            !moves
        });
        moves
    }

    fn is_assumed(&self, state: &W) -> bool {
        self.machine.program.properties.iter().all(|property| match property.kind {
            PropertyKind::Assumption(routine) => self.condition(property.kind, routine)(state),
            _ => true,
        })
    }
}

impl<W: Words> System for Protocol<W> {
    type State = W;

    fn init(&self, out: &mut Sink<W>) {
        let keep = |out: &mut Sink<W>, _, state| out.extend(Some(state).filter(|state| self.is_assumed(state)));
        self.machine.start(|outcome| self.pass(outcome, out, keep));
    }

    fn succ(&self, state: &W, out: &mut Sink<W>) {
        let step = |out: &mut Sink<W>, number, next| {
            let label = self.machine.program.labels.label(number);
            if label.has_contents() { out.step_with(label, next, || label.contents()) } else { out.step(label, next) }
        };
        self.machine.expand(state, |outcome| self.pass(outcome, out, step));
    }

    fn declare<'a>(&'a self, spec: &mut Spec<'a, W>) {
        let program = &self.machine.program;
        spec.identity(&self.identity);
        (0..program.labels.len()).for_each(|label| _ = spec.action(program.labels.label(label)));
        for (position, Property { name, kind, ids }) in program.properties.iter().enumerate() {
            let condition = |routine| self.condition(*kind, routine);
            match *kind {
                PropertyKind::Invariant(routine) => spec.invariant(name, condition(routine)),
                PropertyKind::Assumption(routine) => spec.constraint(condition(routine)),
                PropertyKind::Cover(routine) => spec.reachable(name, condition(routine)),
                PropertyKind::Liveness(routine) => {
                    // No variable can have this name.
                    let goal = format!("goal {}", position + 1);
                    ids.iter().for_each(|(sort, id)| _ = spec.singles_out(&goal, sort, *id));
                    spec.ctl(name, format!("AG EF \"{goal}\"")).proposition(goal, condition(routine))
                }
                PropertyKind::CoverStatement(word) => {
                    let at_start = std::sync::LazyLock::new(move || self.machine.covers::<W>(None, word));
                    spec.reachable(name, move |state| *at_start || self.machine.covers(Some(state), word))
                }
            };
        }
        spec.never_stuck(|state| self.can_move(state));
        let symmetry = Symmetry::new(&self.machine);
        if !symmetry.sorts.is_empty() {
            let sorts: Vec<_> = symmetry.sorts.iter().map(|sort| (&sort.name, sort.size, false)).collect();
            spec.renaming(sorts, symmetry);
            program.labels.process_ranges().for_each(|(rule, ranges)| _ = spec.process_ranges(rule, ranges));
        }
    }

    #[inline(always)]
    fn layout(&self) -> Option<&dyn Layout<W>> {
        Some(self)
    }
}

impl<W: Words> Layout<W> for Protocol<W> {
    fn usual_bits(&self) -> u32 {
        self.machine.program.state.bits as u32
    }

    #[inline(always)]
    fn pack(&self, state: &W, out: &mut Writer) {
        let widths = pieces(self.machine.program.state.bits);
        state.as_ref().iter().zip(widths).for_each(|(&word, (_, width))| out.write(word, width));
    }

    #[inline(always)]
    fn unpack(&self, input: &mut Reader) -> W {
        let mut state = W::zeros(self.machine.program.state_words());
        let widths = pieces(self.machine.program.state.bits);
        state.as_mut().iter_mut().zip(widths).for_each(|(word, (_, width))| *word = input.read(width));
        state
    }

    fn shape(&self) -> Shape {
        fields::shape(&self.machine.program.state)
    }

    fn value(&self, state: &W) -> Value {
        fields::value(&self.machine.program.state, state.as_ref(), 0)
    }

    fn field(&self, state: &W, path: &[usize]) -> Option<i128> {
        fields::field(&self.machine.program.state, state.as_ref(), 0, path)
    }
}
