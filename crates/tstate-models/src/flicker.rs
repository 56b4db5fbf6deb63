//! The smallest system on which LTL's `F G p` and CTL's `AF AG p` differ.

use tstate::{Pack, Sink, Spec, System};

/// A lamp, `p`, that may stay on for ever, or go off once and then stay on.
#[derive(Clone, Copy, Debug, Default)]
pub struct Flicker;

/// The lamp's state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pack)]
#[non_exhaustive]
pub enum Lamp {
    /// On, and may yet flicker.
    A,
    /// Off.
    B,
    /// On for good.
    C,
}

impl System for Flicker {
    type State = Lamp;

    fn init(&self, out: &mut Sink<Lamp>) {
        out.push(Lamp::A);
    }

    fn succ(&self, lamp: &Lamp, out: &mut Sink<Lamp>) {
        match lamp {
            Lamp::A => {
                out.step("stay", Lamp::A);
                out.step("flicker", Lamp::B);
            }
            Lamp::B => out.step("recover", Lamp::C),
            Lamp::C => out.step("stay", Lamp::C),
        }
    }

    fn declare<'a>(&'a self, spec: &mut Spec<'a, Lamp>) {
        spec.identity("flicker")
            .no_assertions()
            .proposition("p", |&lamp| lamp != Lamp::B)
            .ltl("settles-on", "F G p")
            .ltl("on-infinitely-often", "G F p")
            .ctl("becomes-sure-to-stay-on", "AF AG p")
            .action("stay")
            .action("flicker")
            .action("recover");
    }
}
