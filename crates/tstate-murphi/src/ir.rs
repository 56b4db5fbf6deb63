//! The one form that the checker writes, and that the interpreter and the compiler run.
//!
//! It knows only 64-bit integers, registers, and one memory that is addressed in bits. The constructors fold constants,
//! which is also how the model's own constants get their values.

/// A register of a routine, or the label of a block.
pub type Register = usize;

/// A position in the program's list of faults.
pub type FaultId = usize;

/// Operators that cannot fail. Arithmetic wraps, shifts count modulo 64, and comparisons give 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

impl Operator {
    #[inline(always)]
    pub fn apply(self, left: i64, right: i64) -> i64 {
        match self {
            Self::Add => left.wrapping_add(right),
            Self::Subtract => left.wrapping_sub(right),
            Self::Multiply => left.wrapping_mul(right),
            Self::And => left & right,
            Self::Or => left | right,
            Self::Xor => left ^ right,
            Self::ShiftLeft => left.wrapping_shl(right as u32),
            Self::ShiftRight => left.wrapping_shr(right as u32),
            Self::Equal => (left == right).into(),
            Self::Unequal => (left != right).into(),
            Self::Less => (left < right).into(),
            Self::AtMost => (left <= right).into(),
            Self::Greater => (left > right).into(),
            Self::AtLeast => (left >= right).into(),
        }
    }

    fn negated(self) -> Option<Self> {
        let pairs = [[Self::Equal, Self::Unequal], [Self::Less, Self::AtLeast], [Self::Greater, Self::AtMost]];
        pairs.into_iter().find_map(|[one, other]| (self == one).then_some(other).or((self == other).then_some(one)))
    }
}

/// The model's own arithmetic, which fails on overflow and on division by zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

impl Arithmetic {
    #[inline(always)]
    pub fn apply(self, left: i64, right: i64) -> Option<i64> {
        match self {
            Self::Add => left.checked_add(right),
            Self::Subtract => left.checked_sub(right),
            Self::Multiply => left.checked_mul(right),
            Self::Divide => left.checked_div(right),
            Self::Remainder => left.checked_rem(right),
        }
    }
}

/// Operands are evaluated from left to right. A node that is run for its effect gives 0.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Node {
    Const(i64),
    Get(Register),
    /// Fills a register that nothing else writes.
    Let(Register, Box<Node>),
    Set(Register, Box<Node>),
    /// An address and a width.
    Load(Box<Node>, u32),
    /// An address, a width and a value.
    Store(Box<Node>, u32, Box<Node>),
    Binary(Operator, Box<Node>, Box<Node>),
    /// Its fault carries the right operand.
    Checked(Arithmetic, Box<Node>, Box<Node>, FaultId),
    /// The value, if it lies between the bounds. Otherwise a fault that carries it.
    Within(Box<Node>, i64, i64, FaultId),
    /// The first arm whose condition is not 0, or else the last node.
    If(Vec<(Node, Node)>, Box<Node>),
    /// Gives its last value.
    Sequence(Vec<Node>),
    /// Runs the body with the register at 0, 1, … below the count.
    Repeat(Register, Box<Node>, Box<Node>),
    Block(Register, Box<Node>),
    /// Leaves the innermost block of that label with a value.
    Exit(Register, Box<Node>),
    /// A routine and its arguments, which become its first registers.
    Call(usize, Vec<Node>),
    /// Reports a fault in the body as an [`Event`], and goes on after it.
    Attempt(Box<Node>),
    /// Reports the state in memory as a successor, with the number of its label.
    Emit(Box<Node>),
}

/// What a routine tells its caller while it runs. If the caller answers false, the routine ends and gives 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    Step(usize),
    Fault(FaultId, i64),
}

/// Receives events, with the memory.
pub type Host<'h> = &'h mut dyn FnMut(&mut [u64], Event) -> bool;

#[derive(Clone, Debug)]
pub struct Routine {
    /// `None` for one that is run from outside, and never called. Only those have events, and no fault leaves them.
    pub parameters: Option<usize>,
    pub registers: usize,
    pub body: Node,
}

impl Node {
    pub const NOTHING: Self = Self::Const(0);

    pub fn size_of(number: usize) -> Self {
        Self::Const(number as i64)
    }

    /// The address of a word of memory.
    pub fn word(word: usize) -> Self {
        Self::size_of(64 * word)
    }

    pub fn constant(&self) -> Option<i64> {
        if let Self::Const(value) = self { Some(*value) } else { None }
    }

    pub fn binary(self, operator: Operator, right: Self) -> Self {
        use Operator::{Add, Equal, Multiply, Subtract, Unequal};
        match (operator, self, right) {
            (_, Self::Const(left), Self::Const(right)) => Self::Const(operator.apply(left, right)),
            (Add | Subtract, left, Self::Const(0)) | (Multiply, left, Self::Const(1)) => left,
            (Add | Equal | Unequal, left @ Self::Const(_), right) => right.binary(operator, left),
            // Constants move outwards, where those of an address meet.
            (Add | Multiply | Equal | Unequal, Self::Binary(Add, inner, offset), Self::Const(right))
                if let Self::Const(offset) = *offset =>
            {
                match operator {
                    Add => inner.plus(offset.wrapping_add(right)),
                    Multiply => inner.binary(Multiply, Self::Const(right)).plus(offset.wrapping_mul(right)),
                    _ => inner.binary(operator, Self::Const(right.wrapping_sub(offset))),
                }
            }
            (_, left, right) => Self::Binary(operator, left.into(), right.into()),
        }
    }

    pub fn plus(self, offset: i64) -> Self {
        self.binary(Operator::Add, Self::Const(offset))
    }

    /// The address of the item at `position`, in a row that starts here.
    pub fn item(self, position: Self, stride: usize) -> Self {
        self.binary(Operator::Add, position.binary(Operator::Multiply, Self::size_of(stride)))
    }

    pub fn compare(self, operator: Operator, right: i64) -> Self {
        self.binary(operator, Self::Const(right))
    }

    pub fn negated(self) -> Self {
        match self {
            Self::Binary(operator, left, right) if let Some(opposite) = operator.negated() => {
                Self::Binary(opposite, left, right)
            }
            other => other.compare(Operator::Equal, 0),
        }
    }

    pub fn checked(self, operator: Arithmetic, right: Self, fault: FaultId) -> Self {
        match self.constant().zip(right.constant()).and_then(|(left, right)| operator.apply(left, right)) {
            Some(value) => Self::Const(value),
            None => Self::Checked(operator, self.into(), right.into(), fault),
        }
    }

    pub fn within(self, least: i64, greatest: i64, fault: FaultId) -> Self {
        match self {
            Self::Const(value) if (least..=greatest).contains(&value) => self,
            _ => Self::Within(self.into(), least, greatest, fault),
        }
    }

    /// Raises `fault` unless this condition is true.
    pub fn require(self, fault: FaultId) -> Self {
        self.within(1, 1, fault)
    }

    pub fn load(self, bits: u32) -> Self {
        Self::Load(self.into(), bits)
    }

    pub fn store(self, bits: u32, value: Self) -> Self {
        Self::Store(self.into(), bits, value.into())
    }

    pub fn cases(arms: impl IntoIterator<Item = (Self, Self)>, mut otherwise: Self) -> Self {
        let mut open = Vec::new();
        for (condition, value) in arms {
            match condition {
                Self::Const(0) => {}
                Self::Const(_) => {
                    otherwise = value;
                    break;
                }
                _ => open.push((condition, value)),
            }
        }
        if open.is_empty() { otherwise } else { Self::If(open, otherwise.into()) }
    }

    pub fn choose(self, yes: Self, no: Self) -> Self {
        Self::cases([(self, yes)], no)
    }

    pub fn then(self, body: Self) -> Self {
        self.choose(body, Self::NOTHING)
    }

    /// Whether all the conditions are true, or with `all` false, whether any is. It stops once that is known.
    pub fn junction(all: bool, mut conditions: Vec<Self>) -> Self {
        let last = conditions.pop().unwrap_or(Self::Const(all.into()));
        let decides = |condition: Self| (if all { condition.negated() } else { condition }, Self::Const((!all).into()));
        Self::cases(conditions.into_iter().map(decides), last)
    }

    pub fn sequence(nodes: impl IntoIterator<Item = Self>) -> Self {
        let mut kept = Vec::new();
        for node in nodes {
            kept.pop_if(|last| matches!(last, Self::Const(_)));
            kept.push(node);
        }
        if kept.len() > 1 { Self::Sequence(kept) } else { kept.pop().unwrap_or(Self::NOTHING) }
    }

    pub fn for_each_child<'n>(&'n self, mut visit: impl FnMut(&'n Self)) {
        match self {
            Self::Const(_) | Self::Get(_) => {}
            Self::Let(_, one) | Self::Set(_, one) | Self::Block(_, one) | Self::Exit(_, one) => visit(one),
            Self::Load(one, _) | Self::Within(one, ..) | Self::Attempt(one) | Self::Emit(one) => visit(one),
            Self::Store(one, _, other)
            | Self::Binary(_, one, other)
            | Self::Checked(_, one, other, _)
            | Self::Repeat(_, one, other) => [&**one, other].into_iter().for_each(visit),
            Self::If(arms, last) => arms.iter().flat_map(|(test, arm)| [test, arm]).chain([&**last]).for_each(visit),
            Self::Sequence(nodes) | Self::Call(_, nodes) => nodes.iter().for_each(visit),
        }
    }

    /// The number of nodes.
    pub fn size(&self) -> usize {
        let mut size = 1;
        self.for_each_child(|child| size += child.size());
        size
    }
}
