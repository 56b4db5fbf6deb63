//! Runs routines by walking their trees. It defines what they mean, and so is the compiler's oracle.

use crate::bits;
use crate::ir::{Event, FaultId, Host, Node, Register};
use crate::program::Program;

/// Why a node gave no value. One that carries a value leaves it in [`Interpreter::carried`].
#[derive(Clone, Copy)]
enum Jump {
    Exit(Register),
    Fault(FaultId),
    Halt,
}

struct Interpreter<'a, 'h> {
    program: &'a Program,
    memory: &'a mut [u64],
    host: Host<'h>,
    /// The registers of every routine that is running. Those of the innermost start at `base`.
    registers: &'a mut Vec<i64>,
    base: usize,
    carried: i64,
}

pub fn run(program: &Program, routine: usize, memory: &mut [u64], registers: &mut Vec<i64>, host: Host) -> i64 {
    registers.clear();
    Interpreter { program, memory, host, registers, base: 0, carried: 0 }.call(routine, &[]).unwrap_or(0)
}

impl Interpreter<'_, '_> {
    fn call(&mut self, routine: usize, arguments: &[Node]) -> Result<i64, Jump> {
        let routine = &self.program.routines[routine];
        debug_assert_eq!(routine.parameters.unwrap_or(0), arguments.len());
        let outer = self.base;
        let base = self.registers.len();
        self.registers.resize(base + routine.registers, 0);
        let passed = (base..).zip(arguments).try_for_each(|(register, argument)| {
            self.registers[register] = self.value(argument)?;
            Ok(())
        });
        self.base = base;
        let result = passed.and_then(|()| self.evaluate(&routine.body));
        self.base = outer;
        self.registers.truncate(base);
        result
    }

    fn address(&mut self, node: &Node) -> Result<usize, Jump> {
        Ok(self.value(node)? as usize & (64 * self.program.memory_words - 1))
    }

    fn raise(&mut self, jump: Jump, value: i64) -> Result<i64, Jump> {
        self.carried = value;
        Err(jump)
    }

    fn report(&mut self, event: Event) -> Result<i64, Jump> {
        if (self.host)(self.memory, event) { Ok(0) } else { Err(Jump::Halt) }
    }

    /// Half of all nodes are leaves, which this takes without a call.
    #[inline(always)]
    fn value(&mut self, node: &Node) -> Result<i64, Jump> {
        match node {
            Node::Const(value) => Ok(*value),
            Node::Get(register) => Ok(self.registers[self.base + register]),
            _ => self.evaluate(node),
        }
    }

    fn evaluate(&mut self, node: &Node) -> Result<i64, Jump> {
        match node {
            Node::Const(_) | Node::Get(_) => self.value(node),
            Node::Let(register, value) | Node::Set(register, value) => {
                self.registers[self.base + register] = self.value(value)?;
                Ok(0)
            }
            Node::Load(address, width) => {
                let at = self.address(address)?;
                Ok(bits::load(self.memory, at, *width) as i64)
            }
            Node::Store(address, width, value) => {
                let at = self.address(address)?;
                let value = self.value(value)?;
                bits::store(self.memory, at, *width, value as u64);
                Ok(0)
            }
            Node::Binary(operator, left, right) => Ok(operator.apply(self.value(left)?, self.value(right)?)),
            Node::Checked(operator, left, right, fault) => {
                let left = self.value(left)?;
                let right = self.value(right)?;
                operator.apply(left, right).map_or_else(|| self.raise(Jump::Fault(*fault), right), Ok)
            }
            Node::Within(value, least, greatest, fault) => match self.value(value)? {
                value if (*least..=*greatest).contains(&value) => Ok(value),
                value => self.raise(Jump::Fault(*fault), value),
            },
            Node::If(arms, otherwise) => {
                for (condition, arm) in arms {
                    if self.value(condition)? != 0 {
                        return self.value(arm);
                    }
                }
                self.value(otherwise)
            }
            Node::Sequence(nodes) => nodes.iter().try_fold(0, |_, node| self.value(node)),
            Node::Repeat(register, count, body) => {
                for position in 0..self.value(count)? {
                    self.registers[self.base + register] = position;
                    self.evaluate(body)?;
                }
                Ok(0)
            }
            Node::Block(label, body) => match self.evaluate(body) {
                Err(Jump::Exit(target)) if target == *label => Ok(self.carried),
                other => other,
            },
            Node::Exit(label, value) => self.value(value).and_then(|value| self.raise(Jump::Exit(*label), value)),
            Node::Call(routine, arguments) => self.call(*routine, arguments),
            Node::Attempt(body) => match self.evaluate(body) {
                Err(Jump::Fault(fault)) => self.report(Event::Fault(fault, self.carried)),
                other => other.map(|_| 0),
            },
            Node::Emit(label) => self.value(label).and_then(|label| self.report(Event::Step(label as usize))),
        }
    }
}
