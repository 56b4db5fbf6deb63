//! The alternating bit protocol, as in Lamport's "Specifying Systems" (2002).

use tstate::{Int, Pack, Seq, Sink, Spec, Symmetric, System};

pub(crate) const MAX_VALUES: usize = 8;
pub(crate) const MAX_QUEUE: usize = 16;

type Datum = Int<0, { MAX_VALUES as i32 - 1 }>;

/// A sender that repeats each value, with a bit, until that bit comes back. Both queues keep their order and lose
/// messages. They can grow for ever, and a constraint bounds them.
#[derive(Clone, Copy, Debug)]
pub struct AlternatingBit {
    values: usize,
    max_queue: usize,
}

/// The sender, the receiver and the two queues.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pack, Symmetric)]
pub struct State {
    #[symmetric(id = "value")]
    sent: Datum,
    sent_bit: bool,
    acknowledged_bit: bool,
    #[symmetric(id = "value")]
    received: Datum,
    received_bit: bool,
    messages: Seq<Message, MAX_QUEUE>,
    acks: Seq<bool, MAX_QUEUE>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pack, Symmetric)]
struct Message {
    bit: bool,
    #[symmetric(id = "value")]
    value: Datum,
}

impl State {
    fn after(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    fn transmitting(self) -> Self {
        self.after(|s| s.messages.push(Message { bit: s.sent_bit, value: s.sent }))
    }
}

impl AlternatingBit {
    /// The protocol for up to 8 values, with at most `max_queue` messages in each queue, up to 16. More ends a run with
    /// an error.
    pub fn new(values: usize, max_queue: usize) -> Self {
        Self { values, max_queue }
    }
}

impl System for AlternatingBit {
    type State = State;

    fn init(&self, out: &mut Sink<State>) {
        for bit in [false, true] {
            for sent in Datum::first(self.values) {
                out.extend(Datum::first(self.values).map(|received| State {
                    sent,
                    sent_bit: bit,
                    acknowledged_bit: bit,
                    received,
                    received_bit: bit,
                    messages: Seq::new(),
                    acks: Seq::new(),
                }));
            }
        }
    }

    fn succ(&self, s: &State, out: &mut Sink<State>) {
        if s.acknowledged_bit == s.sent_bit {
            for sent in Datum::first(self.values) {
                out.step("send", State { sent, sent_bit: !s.sent_bit, ..*s }.transmitting());
            }
        } else {
            out.step("resend", s.transmitting());
        }
        let mut messages = s.messages;
        if let Some(message @ Message { bit, value }) = messages.pop_front() {
            out.step_with("receive", State { messages, received: value, received_bit: bit, ..*s }, || message.value());
        }
        out.step("send_ack", s.after(|s| s.acks.push(s.received_bit)));
        let mut acks = s.acks;
        if let Some(acknowledged_bit) = acks.pop_front() {
            out.step("receive_ack", State { acks, acknowledged_bit, ..*s });
        }
        for index in 0..s.messages.len() {
            out.step_with("lose", s.after(|s| _ = s.messages.remove(index)), || s.messages[index].value());
        }
        for index in 0..s.acks.len() {
            out.step("lose_ack", s.after(|s| _ = s.acks.remove(index)));
        }
    }

    fn declare<'a>(&'a self, spec: &mut Spec<'a, State>) {
        let arrives = |value| format!("G (pending && sent == {value} -> F received == {value})");
        spec.identity(format!("alternating-bit:{},{}", self.values, self.max_queue))
            .constraint(|s| s.messages.len().max(s.acks.len()) <= self.max_queue)
            .interchangeable("value", self.values)
            .proposition("pending", |s| s.sent_bit != s.acknowledged_bit)
            .invariant("acknowledged-after-receipt", |s| {
                s.acknowledged_bit != s.sent_bit || s.received_bit == s.sent_bit
            })
            .ltl("arrives", (0..self.values).map(arrives).collect::<Vec<_>>().join(" && "))
            .weak_fair("resend")
            .weak_fair("send_ack")
            .strong_fair("receive")
            .strong_fair("receive_ack");
    }
}
