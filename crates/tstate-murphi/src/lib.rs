//! Murphi models as tstate models.
//!
//! [`Murphi`] reads the language of CMurphi, with Rumur's additions, and lends an [`AnyModel`] to explore.
//!
//! ```
//! use tstate::Explorer;
//! use tstate_murphi::Options;
//!
//! let text = r#"
//!     const TOP: 3;
//!     var x: 0..TOP;
//!     startstate x := 0 end;
//!     rule "count" x := (x + 1) % (TOP + 1) end;
//!     invariant "small" x < 5;
//! "#;
//! let counter = Options::new().constant("TOP", 7).parse("counter.m", text)?;
//! let report = Explorer::new(&counter.model()).run()?;
//! assert_eq!(report.assert_violated("small").steps().len(), 6);
//! # Ok::<(), tstate::Error>(())
//! ```

mod bits;
mod check;
mod fields;
mod interpreter;
mod ir;
mod labels;
mod lexer;
mod machine;
mod meter;
mod multisets;
#[cfg_attr(not(all(feature = "cranelift", target_arch = "x86_64")), path = "native/absent.rs")]
mod native;
mod order;
mod parser;
mod program;
#[cfg(test)]
mod random;
mod source;
mod symmetry;
mod syntax;
mod system;
mod types;
mod words;

use std::collections::BTreeMap;
use std::fmt::{self, Debug, Formatter};
use std::path::Path;

use tstate::{AnyModel, Budget, Cancel, Error, ErrorKind};
use xxhash_rust::xxh3::Xxh3;

use crate::lexer::Token;
use crate::machine::Machine;
use crate::meter::Meter;
use crate::source::{Source, Span};
use crate::system::Protocol;
use crate::words::Words;

/// A Murphi model that has been read and checked.
///
/// Its variables are the fields of a state, and its rules are actions. Its properties are its invariants, its `cover`
/// and `liveness` conditions, its assertions, and `never-stuck`, which is Murphi's check for deadlocks.
pub struct Murphi(Box<dyn SizeClass>);

/// A [`Protocol`], whatever the size of its states.
trait SizeClass: Send + Sync {
    fn model(&self) -> AnyModel<'_>;
    fn machine(&self) -> &Machine;
}

impl<W: Words + Send> SizeClass for Protocol<W> {
    fn model(&self) -> AnyModel<'_> {
        AnyModel::new(self)
    }

    fn machine(&self) -> &Machine {
        &self.machine
    }
}

impl Murphi {
    /// Reads the file at `path`, as [`Options::read`] does by default.
    pub fn from_path(path: impl AsRef<Path>) -> Result<Self, Error> {
        Options::new().read(path)
    }

    /// The model, to give to an [`Explorer`](tstate::Explorer).
    pub fn model(&self) -> AnyModel<'_> {
        self.0.model()
    }

    /// Whether the rules have been compiled to machine code. See [`Options::compile_after`].
    pub fn is_compiled(&self) -> bool {
        self.0.machine().native().is_some()
    }
}

impl Debug for Murphi {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.debug_struct("Murphi").field("name", &self.0.machine().source.name()).finish_non_exhaustive()
    }
}

/// Has no deadline, but a model that is too large for the machine's memory is still an error and not a crash.
fn default_budget() -> Budget {
    Budget::new(None, Cancel::new(), None)
}

/// How to read a model.
#[derive(Clone, Debug)]
#[must_use]
pub struct Options {
    constants: BTreeMap<String, String>,
    compile_after: u64,
}

impl Default for Options {
    fn default() -> Self {
        Self { constants: BTreeMap::new(), compile_after: 1000 }
    }
}

impl Options {
    /// The model as it is written.
    pub fn new() -> Self {
        Self::default()
    }

    /// Replaces the value of the global constant `name` with an integer, `true`, `false` or a value of an enum.
    pub fn constant(mut self, name: impl Into<String>, value: impl ToString) -> Self {
        self.constants.insert(name.into(), value.to_string());
        self
    }

    /// Interprets the rules until they have been run in this many states, and then compiles them to machine code. The
    /// default is 1,000, so a small model is never compiled. Results are the same either way.
    ///
    /// Compiling needs the feature `cranelift` and an x86-64 processor.
    pub fn compile_after(mut self, states: u64) -> Self {
        self.compile_after = states;
        self
    }

    /// Reads the file at `path`.
    ///
    /// # Errors
    /// If it cannot be read, is no valid model, is beyond a limit, or lacks a constant that was given. The message
    /// shows the line.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Murphi, Error> {
        self.read_within(path, &default_budget())
    }

    /// As [`read`](Self::read), but within the time and memory of `budget`.
    ///
    /// # Errors
    /// Also [`ErrorKind::Incomplete`], if that runs out or is cancelled.
    pub fn read_within(&self, path: impl AsRef<Path>, budget: &Budget) -> Result<Murphi, Error> {
        let options = self.clone();
        let own_path = path.as_ref().to_owned();
        let read = tstate::interruptible(budget, move |budget| {
            let mut meter = Meter::new(budget)?;
            options.load(Source::read(&own_path, &mut meter)?, &mut meter)
        });
        read.map_err(|error| match error.kind() {
            kind @ ErrorKind::Incomplete(stop) => {
                let name = path.as_ref().display();
                Error::new(kind, format!("{name}: the run {} while the file was being read", stop.reason()))
            }
            _ => error,
        })
    }

    /// As [`read`](Self::read), for the contents of a file that messages call `name`.
    pub fn parse(&self, name: &str, text: impl AsRef<[u8]>) -> Result<Murphi, Error> {
        let mut meter = Meter::new(&default_budget())?;
        self.load(Source::new(name, text.as_ref(), &mut meter)?, &mut meter)
    }

    fn load(&self, source: Source, meter: &mut Meter) -> Result<Murphi, Error> {
        let tokens = lexer::tokens(&source, meter)?;
        let identity = self.identity(&tokens);
        let program = check::check(&source, &parser::parse(&source, &tokens)?, &self.constants, meter)?;
        let words = program.state_words();
        let machine = Machine::new(source, program, self.compile_after);
        Ok(Murphi(match words {
            ..=2 => Box::new(Protocol::<[u64; 2]>::new(machine, identity)),
            3..=8 => Box::new(Protocol::<[u64; 8]>::new(machine, identity)),
            9..=32 => Box::new(Protocol::<[u64; 32]>::new(machine, identity)),
            _ => Box::new(Protocol::<Vec<u64>>::new(machine, identity)),
        }))
    }

    /// A digest of what the model says, so that a checkpoint outlives new comments and layout, but no other change.
    fn identity(&self, tokens: &[(Token, Span)]) -> String {
        let mut digest = Xxh3::new();
        let mut add = |kind: u8, bytes: &[u8]| {
            digest.update(&[kind]);
            digest.update(&(bytes.len() as u64).to_le_bytes());
            digest.update(bytes);
        };
        for (token, _) in tokens {
            match token {
                Token::Name(text) => add(0, text.as_bytes()),
                Token::Fixed(text) => add(1, text.as_bytes()),
                Token::Number(number) => add(2, &number.to_le_bytes()),
                Token::Text(text) => add(3, text.as_bytes()),
                Token::End => {}
            }
        }
        self.constants.iter().flat_map(|(name, value)| [name, value]).for_each(|text| add(4, text.as_bytes()));
        format!("murphi:{:032x}", digest.digest128())
    }
}
