//! A network whose state is any number of words.

use std::path::Path;

use tstate::{Budget, Condition, Error, Layout, Reader, Shape, Sink, Spec, System, Value, Writer};

use super::narrow::{self, BooleanNetwork};
use super::network::{Network, SYNC_ACTION, Update};
use super::reader::MAX_VARIABLES;
use super::starts::{Cube, bit, flip};
use crate::meter::Meter;
use crate::source;

/// A [`BooleanNetwork`] of up to 65,536 variables. Variable `i` is bit `i % 64` of word `i / 64` of a state.
///
/// Every valuation is initial until others are chosen, and a search can finish only once they are.
///
/// ```
/// let chain: String = (1..100).map(|next| format!("x{next}, x{}\n", next - 1)).collect();
/// let network = tstate_formats::WideNetwork::from_bytes("chain.bnet", chain)?.start(["x0"])?;
/// assert_eq!(tstate::Explorer::new(&network).count()?.states(), 100);
/// # Ok::<(), tstate::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct WideNetwork(Network);

impl WideNetwork {
    /// See [`BooleanNetwork::from_path`].
    pub fn from_path(path: impl AsRef<Path>) -> Result<Self, Error> {
        source::read(path.as_ref(), Self::parse)
    }

    /// See [`BooleanNetwork::from_path_within`].
    pub fn from_path_within(path: impl AsRef<Path>, budget: &Budget) -> Result<Self, Error> {
        source::read_within(path.as_ref(), budget, Self::parse)
    }

    /// See [`BooleanNetwork::from_bytes`].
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

    /// See [`BooleanNetwork::start`].
    pub fn start(self, on: impl IntoIterator<Item: AsRef<str>>) -> Result<Self, Error> {
        self.0.start(on).map(Self)
    }

    /// See [`BooleanNetwork::initial`].
    pub fn initial(self, condition: &str, budget: &Budget) -> Result<Self, Error> {
        let condition = Condition::new(&self, condition)?;
        self.0.initial(&condition, budget).map(Self)
    }

    /// See [`BooleanNetwork::variables`].
    pub fn variables(&self) -> &[String] {
        &self.0.variables
    }

    /// See [`BooleanNetwork::warnings`].
    pub fn warnings(&self) -> &[String] {
        &self.0.warnings
    }

    /// How many initial states there are, up to `u64::MAX`.
    pub fn initial_count(&self) -> u64 {
        self.0.initial_count()
    }

    /// The same network with a word for its state, which is faster, if it has at most 64 variables.
    pub fn narrow(&self) -> Option<BooleanNetwork> {
        (self.0.variables.len() <= narrow::MAX_VARIABLES).then(|| BooleanNetwork(self.0.clone()))
    }
}

impl System for WideNetwork {
    type State = Vec<u64>;

    fn init(&self, out: &mut Sink<Vec<u64>>) {
        out.extend(self.0.starts.iter().flat_map(Cube::valuations));
    }

    fn succ(&self, state: &Vec<u64>, out: &mut Sink<Vec<u64>>) {
        let Network { variables, functions, update, .. } = &self.0;
        let is_unstable =
            |&own: &usize| functions[own].eval(|variable| bit(state, variable as usize)) != bit(state, own);
        let unstable = (0..variables.len()).filter(is_unstable);
        if *update == Update::Sync {
            let mut image = state.clone();
            unstable.for_each(|variable| flip(&mut image, variable));
            return out.step(SYNC_ACTION, image);
        }
        for variable in unstable {
            let mut next = state.clone();
            flip(&mut next, variable);
            out.step(&variables[variable], next);
        }
    }

    fn declare<'a>(&'a self, spec: &mut Spec<'a, Vec<u64>>) {
        self.0.declare(spec);
    }

    #[inline(always)]
    fn layout(&self) -> Option<&dyn Layout<Vec<u64>>> {
        Some(&self.0)
    }
}

/// The bits in use in each word.
fn widths(network: &Network) -> impl Iterator<Item = u32> {
    let variables = network.variables.len() as u32;
    (0..variables.div_ceil(u64::BITS)).map(move |word| u64::BITS.min(variables - word * u64::BITS))
}

impl Layout<Vec<u64>> for Network {
    fn usual_bits(&self) -> u32 {
        self.variables.len() as u32
    }

    fn pack(&self, state: &Vec<u64>, out: &mut Writer) {
        state.iter().zip(widths(self)).for_each(|(&word, bits)| out.write(word, bits));
    }

    fn unpack(&self, input: &mut Reader) -> Vec<u64> {
        widths(self).map(|bits| input.read(bits)).collect()
    }

    fn shape(&self) -> Shape {
        Network::shape(self)
    }

    fn value(&self, state: &Vec<u64>) -> Value {
        Network::value(self, state)
    }

    fn field(&self, state: &Vec<u64>, path: &[usize]) -> Option<i128> {
        Network::field(self, state, path)
    }
}
