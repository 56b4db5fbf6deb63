//! Unrolls short loops and inlines small calls, so that most addresses become constants.

use ahash::{AHashMap, AHashSet};

use crate::ir::{Node, Register, Routine};

/// The most nodes that one unrolled loop may have, and one inlined call.
const UNROLLED_NODES: usize = 1200;
const INLINED_NODES: usize = 120;

/// How many nodes the whole program may grow by, since each costs time to compile.
const GROWTH: usize = 12_000;

struct Specialiser<'p> {
    routines: &'p [Routine],
    sizes: Vec<usize>,
    growth_left: usize,
    registers: usize,
    /// The labels that something leaves.
    exits: AHashSet<Register>,
}

/// What the registers of one routine, or of one inlined call, have become.
struct Scope {
    routine: usize,
    values: Vec<Node>,
    variables: AHashMap<Register, Register>,
    labels: AHashMap<Register, Register>,
}

/// Routines that do just what `routines` do. In each, a register is filled in one place, or only by `Set`.
pub fn specialise(routines: &[Routine]) -> Vec<Routine> {
    let sizes = routines.iter().map(|routine| routine.body.size()).collect();
    let mut specialiser = Specialiser { routines, sizes, growth_left: GROWTH, registers: 0, exits: AHashSet::new() };
    // Rules and properties come last, and gain most.
    let mut done: Vec<_> = (0..routines.len()).rev().map(|routine| specialiser.routine(routine)).collect();
    done.reverse();
    done
}

impl Specialiser<'_> {
    fn routine(&mut self, routine: usize) -> Routine {
        let parameters = self.routines[routine].parameters;
        self.registers = parameters.unwrap_or(0);
        self.exits.clear();
        let body = self.body(routine, (0..self.registers).map(Node::Get).collect());
        Routine { parameters, registers: self.registers, body }
    }

    fn body(&mut self, routine: usize, mut values: Vec<Node>) -> Node {
        let Routine { registers, body, .. } = &self.routines[routine];
        values.resize(*registers, Node::NOTHING);
        self.node(body, &mut Scope { routine, values, variables: AHashMap::new(), labels: AHashMap::new() })
    }

    fn register(&mut self) -> Register {
        self.registers += 1;
        self.registers - 1
    }

    fn may_grow(&mut self, nodes: usize, most: usize) -> bool {
        let fits = nodes <= most.min(self.growth_left);
        self.growth_left -= if fits { nodes } else { 0 };
        fits
    }

    /// What evaluates `value`, and what then stands for it.
    fn hold(&mut self, value: Node) -> (Node, Node) {
        if value.constant().is_some() {
            return (Node::NOTHING, value);
        }
        let register = self.register();
        (Node::Let(register, value.into()), Node::Get(register))
    }

    fn node(&mut self, node: &Node, scope: &mut Scope) -> Node {
        match node {
            Node::Const(_) => node.clone(),
            Node::Get(register) => scope.values[*register].clone(),
            Node::Let(register, value) => {
                let value = self.node(value, scope);
                let (setup, held) = self.hold(value);
                scope.values[*register] = held;
                setup
            }
            Node::Set(register, value) => {
                let value = self.node(value, scope);
                let variable = *scope.variables.entry(*register).or_insert_with(|| self.register());
                scope.values[*register] = Node::Get(variable);
                Node::Set(variable, value.into())
            }
            Node::Load(address, bits) => self.node(address, scope).load(*bits),
            Node::Store(address, bits, value) => self.node(address, scope).store(*bits, self.node(value, scope)),
            Node::Binary(operator, left, right) => self.node(left, scope).binary(*operator, self.node(right, scope)),
            Node::Checked(operator, left, right, fault) => {
                self.node(left, scope).checked(*operator, self.node(right, scope), *fault)
            }
            Node::Within(value, least, greatest, fault) => self.node(value, scope).within(*least, *greatest, *fault),
            Node::If(arms, otherwise) => self.cases(arms, otherwise, scope),
            Node::Sequence(nodes) => Node::sequence(nodes.iter().map(|node| self.node(node, scope))),
            Node::Repeat(register, count, body) => self.repeat(*register, count, body, scope),
            Node::Block(label, body) => {
                let new = self.register();
                let outer = scope.labels.insert(*label, new);
                let body = self.node(body, scope);
                scope.labels.extend(outer.map(|outer| (*label, outer)));
                if self.exits.contains(&new) { Node::Block(new, body.into()) } else { body }
            }
            Node::Exit(label, value) => {
                self.exits.insert(scope.labels[label]);
                Node::Exit(scope.labels[label], self.node(value, scope).into())
            }
            Node::Call(routine, arguments) => self.call(*routine, arguments, scope),
            Node::Attempt(body) => Node::Attempt(self.node(body, scope).into()),
            Node::Emit(label) => Node::Emit(self.node(label, scope).into()),
        }
    }

    /// An arm that cannot be taken is not looked at, so that it uses up no growth.
    fn cases(&mut self, arms: &[(Node, Node)], otherwise: &Node, scope: &mut Scope) -> Node {
        let mut open = Vec::new();
        for (condition, arm) in arms {
            match self.node(condition, scope) {
                Node::Const(0) => {}
                Node::Const(_) => return Node::cases(open, self.node(arm, scope)),
                condition => open.push((condition, self.node(arm, scope))),
            }
        }
        Node::cases(open, self.node(otherwise, scope))
    }

    fn repeat(&mut self, register: Register, count: &Node, body: &Node, scope: &mut Scope) -> Node {
        let count = self.node(count, scope);
        if let Some(times) = count.constant().and_then(|times| usize::try_from(times).ok())
            && (times <= 1 || self.may_grow(body.size().saturating_mul(times - 1), UNROLLED_NODES))
        {
            let copies = (0..times).map(|position| {
                scope.values[register] = Node::size_of(position);
                self.node(body, scope)
            });
            return Node::sequence(copies.chain([Node::NOTHING]));
        }
        let counter = self.register();
        scope.values[register] = Node::Get(counter);
        Node::Repeat(counter, count.into(), self.node(body, scope).into())
    }

    fn call(&mut self, routine: usize, arguments: &[Node], scope: &mut Scope) -> Node {
        let arguments: Vec<_> = arguments.iter().map(|argument| self.node(argument, scope)).collect();
        if routine == scope.routine || !self.may_grow(self.sizes[routine], INLINED_NODES) {
            return Node::Call(routine, arguments);
        }
        let (mut nodes, values): (Vec<_>, _) = arguments.into_iter().map(|argument| self.hold(argument)).unzip();
        nodes.push(self.body(routine, values));
        Node::sequence(nodes)
    }
}
