//! Aldebaran (`.aut`) files: a state graph written out edge by edge, as CADP and mCRL2 do.

use std::collections::HashMap;
use std::path::Path;

use encoding_rs::UTF_8;
use tstate::{Budget, Error, Layout, Reader, Shape, Sink, Spec, System, Value, Writer};

use crate::bits_for;
use crate::identity::Identity;
use crate::meter::Meter;
use crate::source::{self, InputFile, excerpt};

/// An edge and its share of the room for sorting, and a label with its entry in a table.
const EDGE_BYTES: usize = size_of::<Edge>() * 3 / 2;
const LABEL_BYTES: usize = 128;

/// A labelled transition system. A state is its number, in the one field `state`, and successors come in file order.
///
/// ```
/// let lts = tstate_formats::Lts::from_bytes("door.aut", "des (0, 2, 2)\n(0, open, 1)\n(1, \"close\", 0)")?;
/// let (action, next) = tstate::successors(&lts, &0).remove(0);
/// assert_eq!((action.unwrap().name(), next), ("open", 1));
/// # Ok::<(), tstate::Error>(())
/// ```
///
/// Memory is in proportion to the edges in the file, whatever number of states its header claims.
#[derive(Clone, Debug)]
pub struct Lts {
    initial: u64,
    numbering: Numbering,
    labels: Vec<String>,
    /// By source, and then in file order.
    edges: Vec<Edge>,
    /// Where the edges of each run of `1 << run_bits` sources start. There are about as many runs as edges, at most.
    starts: Vec<usize>,
    run_bits: u32,
}

#[derive(Clone, Copy, Debug)]
struct Edge {
    source: u64,
    label: usize,
    target: u64,
}

#[derive(Clone, Copy, Debug)]
struct Numbering {
    last: u64,
}

impl Lts {
    /// Reads the file at `path`. Errors are those of [`Lts::from_bytes`], or say why the file cannot be read.
    pub fn from_path(path: impl AsRef<Path>) -> Result<Self, Error> {
        source::read(path.as_ref(), Self::parse)
    }

    /// As [`Self::from_path`], but within the time and memory of `budget`. If that runs out or is cancelled, the error
    /// is [`Incomplete`](tstate::ErrorKind::Incomplete).
    pub fn from_path_within(path: impl AsRef<Path>, budget: &Budget) -> Result<Self, Error> {
        source::read_within(path.as_ref(), budget, Self::parse)
    }

    /// Reads the contents of a file, which errors call `name`.
    ///
    /// # Errors
    /// A malformed line, a state beyond the header's count, or a number of edges other than the header's.
    pub fn from_bytes(name: &str, contents: impl AsRef<[u8]>) -> Result<Self, Error> {
        source::parse(name, contents.as_ref(), Self::parse)
    }

    fn parse(name: &str, bytes: &[u8], meter: &Meter) -> Result<Self, Error> {
        let source = InputFile::decode(name, bytes, UTF_8, meter)?.intact()?;
        let mut lines = source.lines();
        let (header_line, header) = lines.next().unwrap_or((1, ""));
        let [initial, edge_count, states] = parse_header(header).map_err(|cause| source.invalid(header_line, cause))?;

        let mut labels = Vec::new();
        let mut label_numbers = HashMap::new();
        let mut edges = Vec::new();
        for (line, text) in lines {
            let (from, label, target) = parse_edge(text, states).map_err(|cause| source.invalid(line, cause))?;
            meter.hold(EDGE_BYTES)?;
            let number = *label_numbers.entry(label).or_insert(labels.len());
            if number == labels.len() {
                meter.hold(LABEL_BYTES + label.len())?;
                labels.push(label.to_owned());
            }
            edges.push(Edge { source: from, label: number, target });
        }
        if edges.len() as u64 != edge_count {
            let cause = format!("the header counts {edge_count} transitions, but the file has {}", edges.len());
            return Err(source.invalid(header_line, cause));
        }

        edges.sort_by_key(|edge| edge.source);
        let last = states - 1;
        let run_bits = bits_for(last).saturating_sub(bits_for(edge_count) + 1);
        meter.hold(((last >> run_bits) as usize + 2) * size_of::<usize>())?;
        let mut starts = vec![0; (last >> run_bits) as usize + 2];
        edges.iter().for_each(|edge| starts[(edge.source >> run_bits) as usize + 1] += 1);
        (1..starts.len()).for_each(|run| starts[run] += starts[run - 1]);
        Ok(Self { initial, numbering: Numbering { last }, labels, edges, starts, run_bits })
    }

    fn identity(&self) -> String {
        let mut identity = Identity::new("aut");
        identity.number(self.initial).number(self.numbering.last).names(&self.labels);
        for edge in &self.edges {
            identity.number(edge.source).size(edge.label).number(edge.target);
        }
        identity.finish()
    }
}

fn parse_header(text: &str) -> Result<[u64; 3], String> {
    let parts = text.split_at_checked(3).filter(|(des, _)| des.eq_ignore_ascii_case("des"));
    let Some([initial, edges, states]) = parts.and_then(|(_, rest)| triple(rest)) else {
        return Err(format!("expected the header `des (initial state, transitions, states)`, found {}", excerpt(text)));
    };
    let states = number(states, "the number of states")?;
    Ok([state(initial, states)?, number(edges, "the number of transitions")?, states])
}

fn parse_edge(text: &str, states: u64) -> Result<(u64, &str, u64), String> {
    let Some([source, label, target]) = triple(text) else {
        return Err(format!("expected a transition `(from, \"label\", to)`, found {}", excerpt(text)));
    };
    let label = match label.strip_prefix('"') {
        Some(rest) => rest.strip_suffix('"').ok_or_else(|| format!("the label {} has no end quote", excerpt(label)))?,
        None if label.is_empty() => return Err("the transition has no label".into()),
        None => label,
    };
    Ok((state(source, states)?, label, state(target, states)?))
}

/// Splits `(a, b, c)` at its first and last commas, since a label may hold more.
fn triple(text: &str) -> Option<[&str; 3]> {
    let (first, rest) = text.trim().strip_prefix('(')?.strip_suffix(')')?.split_once(',')?;
    let (middle, last) = rest.rsplit_once(',')?;
    Some([first, middle, last].map(str::trim))
}

fn number(text: &str, what: &str) -> Result<u64, String> {
    text.parse().map_err(|_| format!("{what} must be a whole number below 2^64, not {}", excerpt(text)))
}

fn state(text: &str, states: u64) -> Result<u64, String> {
    if text.contains('/') {
        return Err(format!("{} is a distribution: probabilistic systems are not supported", excerpt(text)));
    }
    match number(text, "a state")? {
        state if state < states => Ok(state),
        state => Err(format!("there is no state {state}: the header counts {states} states, numbered from 0")),
    }
}

impl System for Lts {
    type State = u64;

    fn init(&self, out: &mut Sink<u64>) {
        out.push(self.initial);
    }

    fn succ(&self, &state: &u64, out: &mut Sink<u64>) {
        if state > self.numbering.last {
            return;
        }
        let run = (state >> self.run_bits) as usize;
        let edges = &self.edges[self.starts[run]..self.starts[run + 1]];
        let first = edges.partition_point(|edge| edge.source < state);
        for edge in edges[first..].iter().take_while(|edge| edge.source == state) {
            out.step(&self.labels[edge.label], edge.target);
        }
    }

    fn declare<'a>(&'a self, spec: &mut Spec<'a, u64>) {
        spec.identity(self.identity());
        for label in &self.labels {
            spec.action(label);
        }
    }

    #[inline(always)]
    fn layout(&self) -> Option<&dyn Layout<u64>> {
        Some(&self.numbering)
    }
}

impl Layout<u64> for Numbering {
    #[inline]
    fn usual_bits(&self) -> u32 {
        bits_for(self.last)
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
        Shape::Int { min: 0, max: self.last.into() }
    }

    fn value(&self, &state: &u64) -> Value {
        Value::Int(state.into())
    }

    fn field(&self, &state: &u64, path: &[usize]) -> Option<i128> {
        path.is_empty().then_some(state.into())
    }
}
