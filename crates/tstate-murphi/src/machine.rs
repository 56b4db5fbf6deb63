//! Runs a program's routines on states.

use std::cell::Cell;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::interpreter;
use crate::ir::{Event, Host};
use crate::multisets::Multisets;
use crate::native::Native;
use crate::program::{FUEL, MAX_STEPS, Program, Raised, SPENT};
use crate::source::Source;
use crate::words::Words;

pub struct Machine {
    pub source: Source,
    pub program: Program,
    pub multisets: Multisets,
    /// Empty until the compiler has been tried.
    native: OnceLock<Option<Native>>,
    /// How many more states are expanded before that.
    countdown: AtomicU64,
}

/// How one instance of an enabled rule ends: with the number of its label and a successor, or with a failed assertion or
/// an error.
pub type Outcome<W> = Result<(usize, W), Raised>;

#[derive(Default)]
struct Scratch {
    memory: Vec<u64>,
    registers: Vec<i64>,
}

thread_local!(static SCRATCH: Cell<Option<Box<Scratch>>> = const { Cell::new(None) });

impl Machine {
    pub fn new(source: Source, program: Program, compile_after: u64) -> Self {
        let multisets = Multisets::of(&program.state);
        Self { source, program, multisets, native: OnceLock::new(), countdown: compile_after.into() }
    }

    #[inline(always)]
    pub fn native(&self) -> Option<&Native> {
        self.native.get()?.as_ref()
    }

    /// The thread that counts to zero compiles, while the others go on interpreting.
    #[cold]
    fn count_down(&self) {
        if self.countdown.fetch_sub(1, Ordering::Relaxed) == 0 {
            self.native.get_or_init(|| Native::compile(&self.program));
        }
    }

    /// Lends this thread's memory, with `state` in it. It is taken away meanwhile, because `work` may run another model.
    #[inline(always)]
    fn with_state<W: Words, T>(&self, state: &W, work: impl FnOnce(&mut Scratch) -> T) -> T {
        let mut scratch = SCRATCH.take().unwrap_or_default();
        if scratch.memory.len() <= self.program.memory_words {
            scratch.memory = vec![0; self.program.memory_words + 1];
        }
        scratch.memory[..state.as_ref().len()].copy_from_slice(state.as_ref());
        scratch.memory[FUEL] = MAX_STEPS as u64;
        scratch.memory[SPENT] = 0;
        let result = work(&mut scratch);
        SCRATCH.set(Some(scratch));
        result
    }

    #[inline]
    fn run(&self, native: Option<&Native>, routine: usize, scratch: &mut Scratch, host: Host) -> i64 {
        match native {
            Some(native) => native.run(routine, &mut scratch.memory, host),
            None => interpreter::run(&self.program, routine, &mut scratch.memory, &mut scratch.registers, host),
        }
    }

    /// Gives `each` the outcomes of `groups` of rules in `state`, up to an error, or until it answers false.
    #[inline(always)]
    fn fire<W: Words>(
        &self,
        native: Option<&Native>,
        groups: &[Vec<usize>],
        state: &W,
        scratch: &mut Scratch,
        mut each: impl FnMut(Outcome<W>) -> bool,
    ) {
        let is_enabled = Cell::new(false);
        let goes_on = Cell::new(true);
        let mut host = |memory: &mut [u64], event| {
            let memory = &mut memory[..state.as_ref().len()];
            let outcome = match event {
                Event::Step(label) => {
                    self.multisets.normalise(memory);
                    let mut next = W::zeros(memory.len());
                    next.as_mut().copy_from_slice(memory);
                    Some(Ok((label, next)))
                }
                Event::Fault(fault, value) => {
                    (!self.program.is_assumption(Raised(fault, value))).then_some(Err(Raised(fault, value)))
                }
            };
            memory.copy_from_slice(state.as_ref());
            let Some(outcome) = outcome else { return true };
            is_enabled.set(true);
            let is_error = matches!(outcome, Err(raised) if !self.program.is_assertion(raised));
            goes_on.set(each(outcome) && !is_error);
            goes_on.get()
        };
        for group in groups.iter().take_while(|_| !is_enabled.get()) {
            for &routine in group.iter().take_while(|_| goes_on.get()) {
                self.run(native, routine, scratch, &mut host);
            }
        }
    }

    /// Start states are always interpreted, because the engine may run a user's code on them before `each` returns.
    pub fn start<W: Words>(&self, each: impl FnMut(Outcome<W>) -> bool) {
        let undefined = W::zeros(self.program.state_words());
        let starts = std::slice::from_ref(&self.program.starts);
        self.with_state(&undefined, |scratch| self.fire(None, starts, &undefined, scratch, each));
    }

    #[inline(always)]
    pub fn expand<W: Words>(&self, state: &W, each: impl FnMut(Outcome<W>) -> bool) {
        if self.native.get().is_none() {
            self.count_down();
        }
        self.with_state(state, |scratch| self.fire(self.native(), &self.program.rules, state, scratch, each));
    }

    /// Whether the `cover` statement that sets `word` finds its condition true: in a rule or a property that runs in
    /// `state`, or without a state, in a start state.
    pub fn covers<W: Words>(&self, state: Option<&W>, word: usize) -> bool {
        let undefined = W::zeros(self.program.state_words());
        let groups = if state.is_some() { &self.program.rules } else { std::slice::from_ref(&self.program.starts) };
        let conditions = state.iter().flat_map(|_| self.program.properties.iter()).filter_map(|it| it.kind.routine());
        let state = state.unwrap_or(&undefined);
        self.with_state(state, |scratch| {
            scratch.memory[word] = 0;
            self.fire(self.native(), groups, state, scratch, |_| true);
            conditions.for_each(|routine| _ = self.run(self.native(), routine, scratch, &mut |_, _| false));
            scratch.memory[word] != 0
        })
    }

    /// Lends the memory that this thread's next run will find, apart from the state.
    pub fn with_memory<T>(&self, work: impl FnOnce(&mut [u64]) -> T) -> T {
        self.with_state(&[0; 0], |scratch| work(&mut scratch.memory))
    }

    /// Whether the condition that `routine` gives is true.
    #[inline]
    pub fn holds<W: Words>(&self, routine: usize, state: &W) -> Result<bool, Raised> {
        let mut raised = None;
        let mut host = |_: &mut [u64], event| {
            if let Event::Fault(fault, value) = event {
                raised = Some(Raised(fault, value));
            }
            false
        };
        let holds = self.with_state(state, |scratch| self.run(self.native(), routine, scratch, &mut host)) != 0;
        raised.map_or(Ok(holds), Err)
    }
}
