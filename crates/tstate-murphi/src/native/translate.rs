//! Translates a routine to Cranelift's form.
//!
//! Every routine takes the memory and a [`Context`]. One that is called takes its arguments after those, and gives a
//! value and a status: 0, or one more than the fault that the value belongs to.
//!
//! Only [`Translator::spot`] makes an address in memory, and it reduces every one modulo the memory's size. So no model
//! can reach outside it, even through a mistake of the checker.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{AbiParam, Block, Function, InstBuilder, MemFlagsData, SigRef, Signature, Value};
use cranelift_codegen::isa::{CallConv, TargetIsa};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext, Variable};

use super::context::{Context, STEP};
use crate::bits::low_mask;
use crate::ir::{Arithmetic, FaultId, Node, Operator, Register, Routine};

const TRUSTED: MemFlagsData = MemFlagsData::trusted();

fn signature(convention: CallConv, parameters: usize, results: usize) -> Signature {
    let mut signature = Signature::new(convention);
    signature.params = vec![AbiParam::new(I64); parameters];
    signature.returns = vec![AbiParam::new(I64); results];
    signature
}

fn callee_signature(arguments: usize) -> Signature {
    signature(CallConv::SystemV, 2 + arguments, 2)
}

fn comparison(operator: Operator) -> Option<IntCC> {
    Some(match operator {
        Operator::Equal => IntCC::Equal,
        Operator::Unequal => IntCC::NotEqual,
        Operator::Less => IntCC::SignedLessThan,
        Operator::AtMost => IntCC::SignedLessThanOrEqual,
        Operator::Greater => IntCC::SignedGreaterThan,
        Operator::AtLeast => IntCC::SignedGreaterThanOrEqual,
        _ => return None,
    })
}

#[derive(Clone, Copy)]
enum Slot {
    Empty,
    Value(Value),
    Variable(Variable),
    Label(Block),
}

/// Where a field starts.
enum Spot {
    /// The offset of its word in bytes, and its shift in that word.
    Known(i32, u32),
    /// A pointer to its word, and a number whose low six bits are the shift.
    Computed(Value, Value),
}

struct Translator<'f> {
    code: FunctionBuilder<'f>,
    memory_words: usize,
    memory: Value,
    context: Value,
    host: SigRef,
    slots: Vec<Slot>,
    /// Where a fault goes, with its status and value. It is made when the first one needs it.
    handler: Option<Block>,
    /// Where the routine goes when the host wants no more.
    halt: Block,
}

pub fn translate(routine: &Routine, memory_words: usize, isa: &dyn TargetIsa, function: &mut Function) {
    function.signature = routine.parameters.map_or_else(|| signature(CallConv::SystemV, 2, 1), callee_signature);
    let mut scratch = FunctionBuilderContext::new();
    let mut code = FunctionBuilder::new(function, &mut scratch);
    let entry = code.create_block();
    code.append_block_params_for_function_params(entry);
    code.switch_to_block(entry);
    let parameters = code.block_params(entry).to_vec();
    let mut slots: Vec<_> = parameters[2..].iter().map(|&argument| Slot::Value(argument)).collect();
    slots.resize(routine.registers, Slot::Empty);
    let host = code.import_signature(signature(CallConv::SystemV, 3, 1));
    let halt = code.create_block();
    let memory = parameters[0];
    let context = parameters[1];
    let mut translator = Translator { code, memory_words, memory, context, host, slots, handler: None, halt };

    let result = translator.value(&routine.body);
    let Translator { mut code, handler, .. } = translator;
    let results = code.func.signature.returns.len();
    let zero = code.ins().iconst(I64, 0);
    code.ins().return_(&[result, zero][..results]);
    if let Some(handler) = handler {
        code.switch_to_block(handler);
        let fault = code.block_params(handler).to_vec();
        code.ins().return_(&[fault[1], fault[0]][..results]);
    }
    code.switch_to_block(halt);
    let zero = code.ins().iconst(I64, 0);
    code.ins().return_(&[zero, zero][..results]);
    code.seal_all_blocks();
    code.finalize(isa.frontend_config());
}

impl Translator<'_> {
    fn constant(&mut self, value: i64) -> Value {
        self.code.ins().iconst(I64, value)
    }

    fn block_with(&mut self, parameters: usize) -> Block {
        let block = self.code.create_block();
        (0..parameters).for_each(|_| _ = self.code.append_block_param(block, I64));
        block
    }

    /// Goes on in `block`, and gives its parameter.
    fn enter(&mut self, block: Block) -> Value {
        self.code.switch_to_block(block);
        self.code.block_params(block)[0]
    }

    fn apply(&mut self, operator: Operator, left: Value, right: Value) -> Value {
        if let Some(condition) = comparison(operator) {
            let truth = self.code.ins().icmp(condition, left, right);
            return self.code.ins().uextend(I64, truth);
        }
        let code = self.code.ins();
        match operator {
            Operator::Add => code.iadd(left, right),
            Operator::Subtract => code.isub(left, right),
            Operator::Multiply => code.imul(left, right),
            Operator::And => code.band(left, right),
            Operator::Or => code.bor(left, right),
            Operator::Xor => code.bxor(left, right),
            Operator::ShiftLeft => code.ishl(left, right),
            _ => code.sshr(left, right),
        }
    }

    fn apply_to(&mut self, operator: Operator, left: Value, right: i64) -> Value {
        let right = self.constant(right);
        self.apply(operator, left, right)
    }

    fn shift_down(&mut self, value: Value, bits: u32) -> Value {
        if bits == 0 {
            return value;
        }
        let bits = self.constant(bits.into());
        self.code.ins().ushr(value, bits)
    }

    fn test(&mut self, condition: IntCC, left: Value, right: i64) -> Value {
        let right = self.constant(right);
        self.code.ins().icmp(condition, left, right)
    }

    fn value(&mut self, node: &Node) -> Value {
        match node {
            Node::Const(value) => self.constant(*value),
            Node::Get(register) => match self.slots[*register] {
                Slot::Value(value) => value,
                Slot::Variable(variable) => self.code.use_var(variable),
                _ => unreachable!("a register is filled before it is read"),
            },
            Node::Load(address, bits) => {
                let spot = self.spot(address);
                self.load(spot, *bits)
            }
            Node::Binary(operator, left, right) => {
                let left = self.value(left);
                let right = self.value(right);
                self.apply(*operator, left, right)
            }
            Node::Checked(operator, left, right, fault) => self.checked(*operator, left, right, *fault),
            Node::Within(value, least, greatest, fault) => self.within(value, *least, *greatest, *fault),
            Node::If(arms, otherwise) => {
                let join = self.block_with(1);
                self.cases(arms, otherwise, &mut |this, arm| this.leave(arm, join));
                self.enter(join)
            }
            Node::Sequence(nodes) if let Some((last, earlier)) = nodes.split_last() => {
                earlier.iter().for_each(|node| self.effect(node));
                self.value(last)
            }
            Node::Block(label, body) => {
                let end = self.block_with(1);
                self.slots[*label] = Slot::Label(end);
                self.leave(body, end);
                self.enter(end)
            }
            Node::Call(routine, arguments) => self.call(*routine, arguments),
            _ => {
                self.effect(node);
                self.constant(0)
            }
        }
    }

    /// Runs a node whose value is not needed.
    fn effect(&mut self, node: &Node) {
        match node {
            Node::Const(_) => {}
            Node::Let(register, value) => self.slots[*register] = Slot::Value(self.value(value)),
            Node::Set(register, value) => self.set(*register, value),
            Node::Store(address, bits, value) => {
                let spot = self.spot(address);
                self.store(spot, *bits, value);
            }
            Node::If(arms, otherwise) => {
                let join = self.code.create_block();
                self.cases(arms, otherwise, &mut |this, arm| {
                    this.effect(arm);
                    this.code.ins().jump(join, &[]);
                });
                self.code.switch_to_block(join);
            }
            Node::Sequence(nodes) => nodes.iter().for_each(|node| self.effect(node)),
            Node::Repeat(register, count, body) => self.repeat(*register, count, body),
            Node::Exit(label, value) => {
                let Slot::Label(end) = self.slots[*label] else { unreachable!("an exit is inside its block") };
                self.leave(value, end);
                let unreachable = self.code.create_block();
                self.code.switch_to_block(unreachable);
            }
            Node::Attempt(body) => self.attempt(body),
            Node::Emit(label) => {
                let label = self.value(label);
                let step = self.constant(STEP);
                let next = self.code.create_block();
                self.report(step, label, next);
            }
            _ => _ = self.value(node),
        }
    }

    /// Ends the current block, going to `yes` unless `node` gives 0.
    fn branch(&mut self, node: &Node, yes: Block, no: Block) {
        match node {
            Node::Const(value) => _ = self.code.ins().jump(if *value != 0 { yes } else { no }, &[]),
            Node::Binary(Operator::Equal, inner, zero) if **zero == Node::Const(0) => self.branch(inner, no, yes),
            Node::Binary(operator, left, right) if let Some(condition) = comparison(*operator) => {
                let left = self.value(left);
                let right = self.value(right);
                let truth = self.code.ins().icmp(condition, left, right);
                self.code.ins().brif(truth, yes, &[], no, &[]);
            }
            Node::If(arms, otherwise) => self.cases(arms, otherwise, &mut |this, arm| this.branch(arm, yes, no)),
            _ => {
                let value = self.value(node);
                self.code.ins().brif(value, yes, &[], no, &[]);
            }
        }
    }

    fn leave(&mut self, node: &Node, target: Block) {
        let value = self.value(node);
        self.code.ins().jump(target, &[value.into()]);
    }

    /// `finish` translates an arm, and ends its block.
    fn cases(&mut self, arms: &[(Node, Node)], otherwise: &Node, finish: &mut dyn FnMut(&mut Self, &Node)) {
        for (condition, arm) in arms {
            let taken = self.code.create_block();
            let next = self.code.create_block();
            self.branch(condition, taken, next);
            self.code.switch_to_block(taken);
            finish(self, arm);
            self.code.switch_to_block(next);
        }
        finish(self, otherwise);
    }

    fn set(&mut self, register: Register, value: &Node) {
        let value = self.value(value);
        let variable =
            if let Slot::Variable(known) = self.slots[register] { known } else { self.code.declare_var(I64) };
        self.slots[register] = Slot::Variable(variable);
        self.code.def_var(variable, value);
    }

    fn repeat(&mut self, register: Register, count: &Node, body: &Node) {
        let count = self.value(count);
        let head = self.block_with(1);
        let inside = self.code.create_block();
        let after = self.code.create_block();
        self.leave(&Node::Const(0), head);
        let position = self.enter(head);
        self.slots[register] = Slot::Value(position);
        let goes_on = self.code.ins().icmp(IntCC::SignedLessThan, position, count);
        self.code.ins().brif(goes_on, inside, &[], after, &[]);
        self.code.switch_to_block(inside);
        self.effect(body);
        let next = self.apply_to(Operator::Add, position, 1);
        self.code.ins().jump(head, &[next.into()]);
        self.code.switch_to_block(after);
    }

    /// Leaves for the handler unless `failed` is 0, with what `status` gives.
    fn escape_if(&mut self, failed: Value, value: Value, status: impl FnOnce(&mut Self) -> Value) {
        let handler = self.handler.unwrap_or_else(|| self.block_with(2));
        self.handler = Some(handler);
        let cold = self.code.create_block();
        let next = self.code.create_block();
        self.code.set_cold_block(handler);
        self.code.set_cold_block(cold);
        self.code.ins().brif(failed, cold, &[], next, &[]);
        self.code.switch_to_block(cold);
        let status = status(self);
        self.code.ins().jump(handler, &[status.into(), value.into()]);
        self.code.switch_to_block(next);
    }

    fn fail_if(&mut self, failed: Value, fault: FaultId, value: Value) {
        self.escape_if(failed, value, |this| this.constant(fault as i64 + 1));
    }

    fn within(&mut self, value: &Node, least: i64, greatest: i64, fault: FaultId) -> Value {
        let value = self.value(value);
        let failed = if greatest == i64::MAX {
            self.test(IntCC::SignedLessThan, value, least)
        } else {
            let above_least = self.apply_to(Operator::Subtract, value, least);
            self.test(IntCC::UnsignedGreaterThan, above_least, greatest.wrapping_sub(least))
        };
        self.fail_if(failed, fault, value);
        value
    }

    fn checked(&mut self, operator: Arithmetic, left: &Node, right: &Node, fault: FaultId) -> Value {
        let left = self.value(left);
        let right = self.value(right);
        let (result, overflow) = match operator {
            Arithmetic::Add => self.code.ins().sadd_overflow(left, right),
            Arithmetic::Subtract => self.code.ins().ssub_overflow(left, right),
            Arithmetic::Multiply => self.code.ins().smul_overflow(left, right),
            Arithmetic::Divide | Arithmetic::Remainder => {
                // These are the two cases in which the processor would trap.
                let by_zero = self.test(IntCC::Equal, right, 0);
                let of_least = self.test(IntCC::Equal, left, i64::MIN);
                let by_minus_one = self.test(IntCC::Equal, right, -1);
                let overflow = self.code.ins().band(of_least, by_minus_one);
                let failed = self.code.ins().bor(by_zero, overflow);
                self.fail_if(failed, fault, right);
                let code = self.code.ins();
                return if operator == Arithmetic::Divide { code.sdiv(left, right) } else { code.srem(left, right) };
            }
        };
        self.fail_if(overflow, fault, right);
        result
    }

    fn call(&mut self, routine: usize, arguments: &[Node]) -> Value {
        let mut values = vec![self.memory, self.context];
        values.extend(arguments.iter().map(|argument| self.value(argument)));
        let table = self.code.ins().load(I64, TRUSTED, self.context, offset_of!(Context, routines) as i32);
        let callee = self.code.ins().load(I64, TRUSTED, table, 8 * routine as i32);
        let signature = self.code.import_signature(callee_signature(arguments.len()));
        let call = self.code.ins().call_indirect(signature, callee, &values);
        let result = self.code.inst_results(call)[0];
        let status = self.code.inst_results(call)[1];
        self.escape_if(status, result, |_| status);
        result
    }

    fn attempt(&mut self, body: &Node) {
        let outer = self.handler.take();
        self.effect(body);
        if let Some(handler) = std::mem::replace(&mut self.handler, outer) {
            let next = self.code.create_block();
            self.code.ins().jump(next, &[]);
            let status = self.enter(handler);
            self.report(status, self.code.block_params(handler)[1], next);
        }
    }

    /// Gives the host an event, and goes on in `next` if it wants more.
    fn report(&mut self, status: Value, value: Value, next: Block) {
        let host = self.code.ins().load(I64, TRUSTED, self.context, offset_of!(Context, report) as i32);
        let call = self.code.ins().call_indirect(self.host, host, &[self.context, status, value]);
        let goes_on = self.code.inst_results(call)[0];
        self.code.ins().brif(goes_on, next, &[], self.halt, &[]);
        self.code.switch_to_block(next);
    }

    fn spot(&mut self, address: &Node) -> Spot {
        let last_word = self.memory_words - 1;
        if let Some(at) = address.constant() {
            return Spot::Known(8 * ((at as usize / 64) & last_word) as i32, (at & 63) as u32);
        }
        let at = self.value(address);
        let bytes = self.shift_down(at, 3);
        let bytes = self.apply_to(Operator::And, bytes, 8 * last_word as i64);
        Spot::Computed(self.code.ins().iadd(self.memory, bytes), at)
    }

    fn word(&mut self, base: Value, offset: i32) -> Value {
        self.code.ins().load(I64, TRUSTED, base, offset)
    }

    fn load(&mut self, spot: Spot, bits: u32) -> Value {
        let field = match spot {
            Spot::Known(offset, shift) => {
                let word = self.word(self.memory, offset);
                let mut field = self.shift_down(word, shift);
                if shift + bits > 64 {
                    let next = self.word(self.memory, offset + 8);
                    let high = self.apply_to(Operator::ShiftLeft, next, (64 - shift).into());
                    field = self.code.ins().bor(field, high);
                }
                field
            }
            // Two shifts give nothing of the next word when the field starts a word, where one would give all of it.
            Spot::Computed(pointer, shift) => {
                let word = self.word(pointer, 0);
                let low = self.code.ins().ushr(word, shift);
                let next = self.word(pointer, 8);
                let next = self.apply_to(Operator::ShiftLeft, next, 1);
                let rest = self.code.ins().bnot(shift);
                let high = self.code.ins().ishl(next, rest);
                self.code.ins().bor(low, high)
            }
        };
        self.apply_to(Operator::And, field, low_mask(bits) as i64)
    }

    /// Replaces the bits of `mask` in a word with `bits`.
    fn merge(&mut self, base: Value, offset: i32, mask: Value, bits: Value) {
        let word = self.word(base, offset);
        let kept = self.code.ins().band_not(word, mask);
        let word = self.code.ins().bor(kept, bits);
        self.code.ins().store(TRUSTED, word, base, offset);
    }

    fn store(&mut self, spot: Spot, bits: u32, value: &Node) {
        let value = self.value(value);
        let mask = self.constant(low_mask(bits) as i64);
        let field = [mask, self.code.ins().band(value, mask)];
        match spot {
            Spot::Known(offset, 0) if bits == 64 => _ = self.code.ins().store(TRUSTED, value, self.memory, offset),
            Spot::Known(offset, shift) => {
                let [mask, low] = field.map(|part| self.apply_to(Operator::ShiftLeft, part, shift.into()));
                self.merge(self.memory, offset, mask, low);
                if shift + bits > 64 {
                    let [mask, high] = field.map(|part| self.shift_down(part, 64 - shift));
                    self.merge(self.memory, offset + 8, mask, high);
                }
            }
            Spot::Computed(pointer, shift) => {
                let [mask, low] = field.map(|part| self.code.ins().ishl(part, shift));
                self.merge(pointer, 0, mask, low);
                let rest = self.code.ins().bnot(shift);
                let [mask, high] = field.map(|part| {
                    let half = self.shift_down(part, 1);
                    self.code.ins().ushr(half, rest)
                });
                self.merge(pointer, 8, mask, high);
            }
        }
    }
}
