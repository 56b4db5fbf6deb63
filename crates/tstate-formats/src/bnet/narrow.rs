//! A network whose state is one word.

use std::path::Path;

use tstate::{Budget, Condition, Error, Layout, Reader, Shape, Sink, Spec, System, Value, Writer};

use super::network::{Network, SYNC_ACTION, Update};
use super::starts::Cube;
use crate::meter::Meter;
use crate::source;

pub(super) const MAX_VARIABLES: usize = 64;

/// A Boolean network of at most 64 variables. Bit `i` of a state is the `i`th of its [variables](Self::variables).
/// Every valuation is initial, unless others are chosen.
///
/// ```
/// use tstate_formats::{BooleanNetwork, Update};
///
/// let switch = BooleanNetwork::from_bytes("switch.bnet", "a, !b\nb, !a")?;
/// assert_eq!(tstate::initial_states(&switch.clone().start(["b"])?), [0b10]);
/// assert_eq!(tstate::successors(&switch, &0b00).len(), 2);
/// assert_eq!(tstate::successors(&switch.update(Update::Sync), &0b00)[0].1, 0b11);
/// # Ok::<(), tstate::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct BooleanNetwork(pub(super) Network);

impl BooleanNetwork {
    /// Reads the file at `path`. Errors are those of [`Self::from_bytes`], or say why the file cannot be read.
    pub fn from_path(path: impl AsRef<Path>) -> Result<Self, Error> {
        source::read(path.as_ref(), Self::parse)
    }

    /// As [`Self::from_path`], but within the time and memory of `budget`. If that runs out or is cancelled, the error
    /// is [`Incomplete`](tstate::ErrorKind::Incomplete).
    pub fn from_path_within(path: impl AsRef<Path>, budget: &Budget) -> Result<Self, Error> {
        source::read_within(path.as_ref(), budget, Self::parse)
    }

    /// Reads the contents of a file, which errors call `name`. The update is asynchronous.
    ///
    /// # Errors
    /// A malformed line, a variable that is defined twice, no variable, or more than 64.
    pub fn from_bytes(name: &str, contents: impl AsRef<[u8]>) -> Result<Self, Error> {
        source::parse(name, contents.as_ref(), Self::parse)
    }

    fn parse(name: &str, bytes: &[u8], meter: &Meter) -> Result<Self, Error> {
        Network::parse(name, bytes, meter, MAX_VARIABLES).map(Self)
    }

    /// The same network under `update`.
    #[must_use]
    pub fn update(self, update: Update) -> Self {
        Self(Network { update, ..self.0 })
    }

    /// The same network with one initial state, in which just the variables `on` are 1.
    ///
    /// # Errors
    /// If one of them is no variable.
    pub fn start(self, on: impl IntoIterator<Item: AsRef<str>>) -> Result<Self, Error> {
        self.0.start(on).map(Self)
    }

    /// The same network, starting in the states in which the expression `condition` is true. They are found within
    /// `budget`, and without trying every valuation.
    ///
    /// # Errors
    /// If the expression is malformed or reads anything but variables, or if the budget runs out.
    pub fn initial(self, condition: &str, budget: &Budget) -> Result<Self, Error> {
        let condition = Condition::new(&self, condition)?;
        self.0.initial(&condition, budget).map(Self)
    }

    /// The names of the variables: those with a rule in file order, and then the inputs that have none.
    pub fn variables(&self) -> &[String] {
        &self.0.variables
    }

    /// What to tell the user about the file: which variables have no rule, and so are taken for inputs.
    pub fn warnings(&self) -> &[String] {
        &self.0.warnings
    }
}

impl System for BooleanNetwork {
    type State = u64;

    fn init(&self, out: &mut Sink<u64>) {
        out.extend(self.0.starts.iter().flat_map(Cube::words));
    }

    fn succ(&self, &state: &u64, out: &mut Sink<u64>) {
        let bit = |variable: u32| state.wrapping_shr(variable) & 1;
        let image = self.0.functions.iter().rev().fold(0, |image, function| image << 1 | function.eval(bit));
        if self.0.update == Update::Sync {
            return out.step(SYNC_ACTION, image);
        }
        let mut unstable = image ^ state;
        while unstable != 0 {
            let variable = unstable.trailing_zeros();
            out.step(&self.0.variables[variable as usize], state ^ (1 << variable));
            unstable &= unstable - 1;
        }
    }

    fn declare<'a>(&'a self, spec: &mut Spec<'a, u64>) {
        self.0.declare(spec);
    }

    #[inline(always)]
    fn layout(&self) -> Option<&dyn Layout<u64>> {
        Some(&self.0)
    }
}

impl Layout<u64> for Network {
    #[inline]
    fn usual_bits(&self) -> u32 {
        self.variables.len() as u32
    }

    #[inline]
    fn pack(&self, &state: &u64, out: &mut Writer) {
        out.write(state, self.variables.len() as u32);
    }

    #[inline]
    fn unpack(&self, input: &mut Reader) -> u64 {
        input.read(self.variables.len() as u32)
    }

    fn shape(&self) -> Shape {
        Network::shape(self)
    }

    fn value(&self, &state: &u64) -> Value {
        Network::value(self, &[state])
    }

    fn field(&self, &state: &u64, path: &[usize]) -> Option<i128> {
        Network::field(self, &[state], path)
    }
}
