//! Boolean networks in the `.bnet` format: one line `variable, function` for each variable.

mod function;

use std::collections::HashMap;
use std::path::Path;

use encoding_rs::UTF_8;
use tstate::{Error, Layout, Reader, Shape, Sink, Spec, System, Value, Writer};

use self::function::{Function, constant, is_name_char};
use crate::identity::Identity;
use crate::low_mask;
use crate::source::{self, InputFile, excerpt};

/// Every valuation is a state, so no search could finish on a network near this size.
const MAX_VARIABLES: usize = 64;

/// The label of a synchronous step.
const SYNC_ACTION: &str = "update";

/// How the variables of a [`BooleanNetwork`] take the values of their functions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Update {
    /// One variable changes a step, and names the action. A steady state is a dead end.
    #[default]
    Async,
    /// All change at once, in the action `update`. A steady state has a self-loop.
    Sync,
}

/// A Boolean network. Every valuation is initial. Bit `i` of a state is the variable that the file defines `i`th.
///
/// ```
/// use tstate_formats::{BooleanNetwork, Update};
///
/// let switch = BooleanNetwork::from_bytes("switch.bnet", "a, !b\nb, !a")?;
/// assert_eq!(tstate::successors(&switch, &0b00).len(), 2);
/// assert_eq!(tstate::successors(&switch.update(Update::Sync), &0b00)[0].1, 0b11);
/// # Ok::<(), tstate::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct BooleanNetwork {
    variables: Variables,
    functions: Vec<Function>,
    update: Update,
}

#[derive(Clone, Debug)]
struct Variables(Vec<String>);

impl BooleanNetwork {
    /// Reads the file at `path`. Errors are those of [`Self::from_bytes`], or say why the file cannot be read.
    pub fn from_path(path: impl AsRef<Path>) -> Result<Self, Error> {
        source::read(path.as_ref(), |name, bytes| Self::from_bytes(name, bytes))
    }

    /// Reads the contents of a file, which errors call `name`. The update is asynchronous.
    ///
    /// # Errors
    /// A malformed line, a variable that is defined twice or never, no variable, or more than 64.
    pub fn from_bytes(name: &str, contents: impl AsRef<[u8]>) -> Result<Self, Error> {
        // Bytes that are not UTF-8 do no harm in a comment, and anywhere else they are a syntax error.
        let source = InputFile::decode(name, contents.as_ref(), UTF_8)?;
        let rules = rules(&source)?;
        let numbers: HashMap<&str, u8> = rules.iter().map(|rule| rule.variable).zip(0..).collect();
        let compile = |rule: &Rule| {
            Function::parse(rule.function, &numbers)
                .map_err(|cause| source.invalid(rule.line, format!("in the function of `{}`: {cause}", rule.variable)))
        };
        Ok(Self {
            functions: rules.iter().map(compile).collect::<Result<_, _>>()?,
            variables: Variables(rules.iter().map(|rule| rule.variable.to_owned()).collect()),
            update: Update::default(),
        })
    }

    /// The same network under `update`.
    #[must_use]
    pub fn update(self, update: Update) -> Self {
        Self { update, ..self }
    }

    /// The names of the variables, in file order.
    pub fn variables(&self) -> &[String] {
        &self.variables.0
    }
}

struct Rule<'a> {
    line: usize,
    variable: &'a str,
    function: &'a str,
}

fn rules<'a>(source: &'a InputFile) -> Result<Vec<Rule<'a>>, Error> {
    let mut rules: Vec<Rule> = Vec::new();
    for (line, text) in source.lines() {
        let text = text.split_once('#').map_or(text, |(before, _)| before);
        if text.is_empty() {
            continue;
        }
        let Some((variable, function)) = text.split_once(',').map(|(left, right)| (left.trim(), right.trim())) else {
            return Err(source.invalid(line, format!("expected `variable, function`, found {}", excerpt(text))));
        };
        if rules.is_empty() && variable.eq_ignore_ascii_case("targets") {
            match function.to_ascii_lowercase().as_str() {
                "factors" | "functions" => continue,
                columns if columns.ends_with("probabilities") => {
                    return Err(source.unsupported(line, "networks with probabilities are not supported"));
                }
                _ => {}
            }
        }
        if variable.is_empty() || !variable.chars().all(is_name_char) || constant(variable).is_some() {
            let rule = "a name has letters, digits, `_` and `.`, and is not a constant";
            return Err(source.invalid(line, format!("{} cannot name a variable: {rule}", excerpt(variable))));
        }
        if let Some(first) = rules.iter().find(|rule| rule.variable == variable) {
            return Err(source.invalid(line, format!("`{variable}` already has a function, on line {}", first.line)));
        }
        if rules.len() == MAX_VARIABLES {
            let cause = format!("the network has more variables than the limit of {MAX_VARIABLES}");
            return Err(source.unsupported(line, cause));
        }
        rules.push(Rule { line, variable, function });
    }
    if rules.is_empty() {
        return Err(source.invalid(1, "the file defines no variable; expected lines such as `a, b & !c`"));
    }
    Ok(rules)
}

impl System for BooleanNetwork {
    type State = u64;

    fn init(&self, out: &mut Sink<u64>) {
        out.extend(0..=low_mask(self.variables.usual_bits()));
    }

    fn succ(&self, &state: &u64, out: &mut Sink<u64>) {
        let image = self.functions.iter().rev().fold(0, |image, function| image << 1 | function.eval(state));
        if self.update == Update::Sync {
            return out.step(SYNC_ACTION, image);
        }
        let mut unstable = image ^ state;
        while unstable != 0 {
            let variable = unstable.trailing_zeros();
            out.step(&self.variables.0[variable as usize], state ^ (1 << variable));
            unstable &= unstable - 1;
        }
    }

    fn declare<'a>(&'a self, spec: &mut Spec<'a, u64>) {
        let mut identity = Identity::new("bnet");
        identity.number(self.update == Update::Sync).names(self.variables());
        self.functions.iter().for_each(|function| function.identify(&mut identity));
        spec.identity(identity.finish());
        match self.update {
            Update::Sync => spec.action(SYNC_ACTION),
            Update::Async => self.variables().iter().fold(spec, |spec, variable| spec.action(variable)),
        };
    }

    #[inline(always)]
    fn layout(&self) -> Option<&dyn Layout<u64>> {
        Some(&self.variables)
    }
}

impl Layout<u64> for Variables {
    #[inline]
    fn usual_bits(&self) -> u32 {
        self.0.len() as u32
    }

    #[inline]
    fn pack(&self, &state: &u64, out: &mut Writer) {
        out.write(state, self.usual_bits());
    }

    #[inline]
    fn unpack(&self, input: &mut Reader) -> u64 {
        input.read(self.usual_bits())
    }

    fn shape(&self) -> Shape {
        Shape::Struct(self.0.iter().map(|name| (name.clone(), Shape::Int { min: 0, max: 1 })).collect())
    }

    fn value(&self, &state: &u64) -> Value {
        let field = |(bit, name): (usize, &String)| (name.clone(), Value::Int((state >> bit & 1).into()));
        Value::Struct(self.0.iter().enumerate().map(field).collect())
    }

    fn field(&self, &state: &u64, path: &[usize]) -> Option<i128> {
        match *path {
            [bit] if bit < self.0.len() => Some((state >> bit & 1).into()),
            _ => None,
        }
    }
}
