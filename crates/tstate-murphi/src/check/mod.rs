//! Gives names their meaning, checks types, and writes routines, all in one pass.

mod conversions;
mod declarations;
mod effects;
mod expressions;
mod functions;
mod loops;
mod multisets;
mod operands;
mod rulebook;
mod rules;
mod signatures;
mod statements;

use std::collections::BTreeMap;
use std::sync::Arc;

use ahash::AHashMap;
use tstate::{Error, ErrorKind};

use self::effects::Effects;
use self::operands::Operand;
use self::rulebook::Rules;
use self::signatures::{Frame, Signature};
use crate::ir::{FaultId, Node, Register, Routine};
use crate::meter::Meter;
use crate::program::{Cause, DoubtfulLoop, FIRST_LOCAL_WORD, Fault, MAX_RECURSION, MAX_STATE_BITS, Program};
use crate::source::{Source, Span};
use crate::syntax::{Item, Name};
use crate::types::{Field, Kind, Sort, Type};

/// The state and all local variables.
const MAX_MEMORY_BITS: usize = 8 << 23;

/// The most nodes in all routines. Aliases around rules, and `clear`, can take more than their text does.
const MAX_NODES: usize = 1 << 22;

/// The engine's description of the fields repeats a type wherever it is used.
const MAX_STATE_NAMES: usize = 1 << 20;

/// The deepest that the interpreter may have to recurse, through calls too.
const MAX_HEIGHT: usize = 4000;

#[derive(Clone)]
enum Symbol {
    Type(Type),
    Operand(Operand),
    /// By its position in [`Checker::signatures`].
    Function(usize),
}

struct Checker<'a> {
    source: &'a Source,
    meter: &'a mut Meter,
    /// The values given in place of the model's, for the constants that have not been met yet.
    constants: BTreeMap<String, String>,
    /// What each name means in each scope that has it, by the depth of that scope.
    symbols: AHashMap<&'a str, Vec<(usize, Symbol)>>,
    scopes: Vec<Vec<&'a str>>,
    sorts: Vec<Arc<Sort>>,
    variables: Vec<Field>,
    memory_bits: usize,
    faults: Vec<Fault>,
    routines: Vec<Routine>,
    heights: Vec<usize>,
    nodes: usize,
    signatures: Vec<Signature>,
    rules: Rules,
    /// The address of the multiset that each index in scope belongs to, by the index's register.
    slot_owners: AHashMap<Register, Node>,
    doubtful_loops: Vec<DoubtfulLoop>,
    has_searches: bool,
    /// These three are about the routine that is being written.
    registers: usize,
    frame: Frame,
    effects: Effects,
}

/// `constants` replace those of the model that have their names.
pub fn check<'a>(
    source: &'a Source,
    items: &[Item<'a>],
    constants: &BTreeMap<String, String>,
    meter: &'a mut Meter,
) -> Result<Program, Error> {
    let mut checker = Checker {
        source,
        meter,
        constants: constants.clone(),
        symbols: AHashMap::new(),
        scopes: vec![Vec::new()],
        sorts: Vec::new(),
        variables: Vec::new(),
        memory_bits: 64 * FIRST_LOCAL_WORD,
        faults: Vec::new(),
        routines: Vec::new(),
        heights: Vec::new(),
        nodes: 0,
        signatures: Vec::new(),
        rules: Rules::default(),
        slot_owners: AHashMap::new(),
        doubtful_loops: Vec::new(),
        has_searches: false,
        registers: 0,
        frame: Frame::default(),
        effects: Effects::default(),
    };
    checker.items(items)?;
    let Checker { constants, sorts, variables, memory_bits, faults, routines, rules, doubtful_loops, .. } = checker;
    let invalid = |cause: &str| Err(Error::new(ErrorKind::Input, format!("{}: {cause}", source.name())));
    if let Some(name) = constants.keys().next() {
        return invalid(&format!("the model has no global constant `{}`", name.escape_debug()));
    } else if rules.starts.is_empty() {
        return invalid("the model has no `startstate`");
    }
    let state = Type::new(Kind::Record(variables));
    if state.names > MAX_STATE_NAMES {
        let cause = format!("written out, the state's types exceed the limit of {MAX_STATE_NAMES} names");
        return Err(Error::new(ErrorKind::Unsupported, format!("{}: {cause}", source.name())));
    }
    Ok(Program {
        state,
        sorts,
        memory_words: (memory_bits / 64).next_power_of_two(),
        routines,
        starts: rules.starts,
        rules: rules.by_priority.into_values().collect(),
        labels: rules.labels,
        properties: rules.properties,
        faults,
        clears_id: rules.clears_id,
        doubtful_loops,
        has_searches: checker.has_searches,
    })
}

impl<'a> Checker<'a> {
    fn scoped<T>(&mut self, check: impl FnOnce(&mut Self) -> Result<T, Error>) -> Result<T, Error> {
        self.scopes.push(Vec::new());
        let result = check(self);
        for name in self.scopes.pop().into_iter().flatten() {
            self.symbols.get_mut(name).and_then(Vec::pop);
        }
        result
    }

    fn define(&mut self, name: Name<'a>, symbol: Symbol) -> Result<(), Error> {
        let depth = self.scopes.len() - 1;
        let meanings = self.symbols.entry(name.text).or_default();
        if meanings.last().is_some_and(|(scope, _)| *scope == depth) {
            return Err(self.wrong(name.span, "is already declared"));
        }
        meanings.push((depth, symbol));
        self.scopes[depth].push(name.text);
        Ok(())
    }

    fn meaning(&self, name: &str) -> Option<&Symbol> {
        self.symbols.get(name)?.last().map(|(_, symbol)| symbol)
    }

    fn look_up(&self, name: Name) -> Result<&Symbol, Error> {
        self.meaning(name.text).ok_or_else(|| {
            let similar = self.scopes.iter().flatten().find(|known| known.eq_ignore_ascii_case(name.text));
            let advice = similar.map(|known| format!("; letter case matters, and there is `{known}`"));
            self.wrong(name.span, &format!("is not declared{}", advice.unwrap_or_default()))
        })
    }

    /// An error that starts with the text of `span`.
    #[cold]
    fn wrong(&self, span: Span, problem: &str) -> Error {
        self.source.invalid(span, format!("{} {problem}", self.source.quote(span)))
    }

    #[cold]
    fn mistyped(&self, span: Span, found: &Type, wanted: &str) -> Error {
        let found = found.describe();
        let another = if found == wanted { " of another type" } else { "" };
        self.wrong(span, &format!("is {found}, but {wanted}{another} is needed here"))
    }

    fn fault(&mut self, span: Span, cause: Cause) -> FaultId {
        self.faults.push(Fault { span, cause });
        self.faults.len() - 1
    }

    fn register(&mut self) -> Register {
        self.registers += 1;
        self.registers - 1
    }

    /// Appends to `setup` what evaluates `node`, and gives a node that can be used many times in its place.
    fn hold(&mut self, node: Node, setup: &mut Vec<Node>) -> Node {
        if matches!(node, Node::Const(_) | Node::Get(_)) {
            return node;
        }
        let register = self.register();
        setup.push(Node::Let(register, node.into()));
        Node::Get(register)
    }

    /// Evaluates `node` once, and then what `body` makes of its value.
    fn with(&mut self, node: Node, body: impl FnOnce(&mut Self, Node) -> Node) -> Node {
        let mut nodes = Vec::new();
        let held = self.hold(node, &mut nodes);
        nodes.push(body(self, held));
        Node::sequence(nodes)
    }

    /// The address of `bits` bits that nothing else uses, rounded up to whole words.
    fn reserve(&mut self, bits: usize, span: Span) -> Result<usize, Error> {
        let address = self.memory_bits;
        self.memory_bits += bits.next_multiple_of(64);
        if self.memory_bits > MAX_MEMORY_BITS {
            let limit = (MAX_MEMORY_BITS - MAX_STATE_BITS) >> 13;
            return Err(self.source.unsupported(span, format!("local variables exceed the limit of {limit} KiB")));
        }
        Ok(address)
    }

    /// The address of a local variable. A recursive function has one for each depth.
    fn local(&mut self, bits: usize, span: Span) -> Result<Node, Error> {
        let stride = bits.next_multiple_of(64);
        Ok(match self.frame.depth {
            Some(depth) => Node::size_of(self.reserve(stride * MAX_RECURSION, span)?).item(Node::Get(depth), stride),
            None => Node::size_of(self.reserve(stride, span)?),
        })
    }

    fn count_nodes(&mut self, node: &Node, span: Span) -> Result<usize, Error> {
        let size = node.size();
        self.nodes += size;
        if self.nodes > MAX_NODES {
            return Err(self
                .source
                .unsupported(span, format!("the model exceeds the limit of {MAX_NODES} operations")));
        }
        self.meter.hold(size * size_of::<Node>())?;
        Ok(size)
    }

    /// A call of the routine that is being written counts as a leaf.
    fn height(&self, node: &Node) -> usize {
        let mut height = if let Node::Call(callee, _) = node { *self.heights.get(*callee).unwrap_or(&0) } else { 0 };
        node.for_each_child(|child| height = height.max(self.height(child)));
        height + 1
    }

    /// Checks `body` against the limits, and gives its size and height.
    fn measure(&mut self, body: &Node, span: Span) -> Result<(usize, usize), Error> {
        let height = self.height(body) * if self.frame.depth.is_some() { MAX_RECURSION } else { 1 };
        if height > MAX_HEIGHT {
            let cause = format!("with the calls that it makes, this nests beyond the limit of {MAX_HEIGHT} operations");
            return Err(self.source.unsupported(span, cause));
        }
        Ok((self.count_nodes(body, span)?, height))
    }

    fn add_routine(&mut self, parameters: Option<usize>, body: Node, height: usize) -> usize {
        self.heights.push(height);
        self.routines.push(Routine { parameters, registers: self.registers, body });
        self.routines.len() - 1
    }
}
