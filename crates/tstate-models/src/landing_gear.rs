//! A cockpit composed of two systems, in which the gear can always come down and yet may never do so.

use tstate::{Composition, Layout, Pack, Sink, Spec, System};

/// A pilot and the gear, each standing still while the other moves.
#[derive(Clone, Debug)]
pub struct LandingGear(Composition<Pilot, Gear>);

/// What the pilot attends to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pack)]
#[non_exhaustive]
pub enum Attention {
    /// The controls.
    Flying,
    /// The radio.
    Talking,
}

/// Where the gear is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pack)]
#[non_exhaustive]
pub enum Wheels {
    /// Stowed.
    Up,
    /// On its way down.
    Lowering,
    /// Locked for landing.
    Down,
}

#[derive(Clone, Debug)]
struct Pilot;

impl System for Pilot {
    type State = Attention;

    fn init(&self, out: &mut Sink<Attention>) {
        out.push(Attention::Flying);
    }

    fn succ(&self, attention: &Attention, out: &mut Sink<Attention>) {
        match attention {
            Attention::Flying => out.step("talk", Attention::Talking),
            Attention::Talking => out.step("fly", Attention::Flying),
        }
    }

    fn declare<'a>(&'a self, spec: &mut Spec<'a, Attention>) {
        spec.action("talk").action("fly");
    }
}

#[derive(Clone, Debug)]
struct Gear;

impl System for Gear {
    type State = Wheels;

    fn init(&self, out: &mut Sink<Wheels>) {
        out.push(Wheels::Up);
    }

    fn succ(&self, wheels: &Wheels, out: &mut Sink<Wheels>) {
        match wheels {
            Wheels::Up => out.step("lower", Wheels::Lowering),
            Wheels::Lowering => out.step("lock", Wheels::Down),
            Wheels::Down => out.step("raise", Wheels::Up),
        }
    }

    fn declare<'a>(&'a self, spec: &mut Spec<'a, Wheels>) {
        spec.action("lower").action("lock").action("raise");
    }
}

impl Default for LandingGear {
    fn default() -> Self {
        Self(Composition::new(("pilot", Pilot), ("gear", Gear)))
    }
}

impl System for LandingGear {
    type State = (Attention, Wheels);

    fn init(&self, out: &mut Sink<Self::State>) {
        self.0.init(out);
    }

    fn succ(&self, state: &Self::State, out: &mut Sink<Self::State>) {
        self.0.succ(state, out);
    }

    fn layout(&self) -> Option<&dyn Layout<Self::State>> {
        self.0.layout()
    }

    fn declare<'a>(&'a self, spec: &mut Spec<'a, Self::State>) {
        self.0.declare(spec);
        spec.identity("landing-gear")
            .proposition("down", |&(_, wheels)| wheels == Wheels::Down)
            .ctl("can-always-come-down", "AG EF down")
            .ltl("comes-down", "F down");
    }
}
