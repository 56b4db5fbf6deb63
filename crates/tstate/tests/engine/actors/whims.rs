//! Random protocols of three actors, and a search of them that shares no code with the crate's.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::hash::{DefaultHasher, Hash, Hasher};

use fastrand::Rng;
use tstate::actors::{Actors, Context, Network, Protocol};
use tstate::{Pack, Symmetric};

const ACTORS: usize = 3;
const MOST_STATES: usize = 1_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pack, Symmetric)]
pub struct Local {
    pub mood: u8,
    /// Each step that does anything burns one.
    pub fuel: u8,
}

#[derive(Clone, Copy, Hash)]
enum Input {
    Start,
    /// With how far round the ring the sender is.
    Message(usize, u8),
    Timer(bool),
}

/// What a handler does after one of its choices.
#[derive(Default)]
struct Deed {
    mood: Option<u8>,
    sends: Vec<(usize, u8)>,
    timer: Option<(bool, bool)>,
    record: Option<u8>,
    fails: bool,
    defers: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Whims {
    seed: u64,
    is_ring: bool,
}

impl Whims {
    fn deeds(&self, actor: usize, local: Local, input: Input) -> Vec<Deed> {
        let mut hasher = DefaultHasher::new();
        (self.seed, if self.is_ring { 0 } else { actor }, local, input).hash(&mut hasher);
        let mut random = Rng::with_seed(hasher.finish());
        let ways = 1 + usize::from(random.u8(0..6) == 0);
        let is_start = matches!(input, Input::Start);
        let deed = |_| Deed {
            mood: (random.u8(0..3) == 0).then(|| random.u8(0..3)),
            sends: (0..random.usize(0..3)).map(|_| ((actor + random.usize(0..3)) % ACTORS, random.u8(0..2))).collect(),
            timer: (random.u8(0..3) == 0).then(|| (random.bool(), random.u8(0..4) > 0)),
            record: (random.u8(0..8) == 0 && !(is_start && self.is_ring)).then(|| random.u8(1..3)),
            fails: random.u8(0..60) == 0 && !is_start,
            defers: random.u8(0..8) == 0 && !is_start,
        };
        if local.fuel == 0 { vec![Deed::default()] } else { (0..ways).map(deed).collect() }
    }

    fn fresh(&self) -> Local {
        Local { mood: 0, fuel: 2 + u8::from(self.seed.is_multiple_of(5)) }
    }

    fn act(&self, local: &mut Local, input: Input, out: &mut Context<Self>) {
        let deed = out.choose(self.deeds(out.actor(), *local, input));
        *local = burn(*local, &deed);
        deed.sends.into_iter().for_each(|(to, message)| out.send(to, message));
        match deed.timer {
            Some((timer, true)) => out.set_timer(timer),
            Some((timer, false)) => out.cancel_timers(|&set| set == timer),
            None => {}
        }
        if let Some(event) = deed.record {
            out.record(move |history| *history = record(*history, event));
        }
        out.assert(!deed.fails, "a whim");
        if deed.defers {
            out.defer();
        }
    }
}

fn burn(local: Local, deed: &Deed) -> Local {
    Local { mood: deed.mood.unwrap_or(local.mood), fuel: local.fuel.saturating_sub(1) }
}

fn record(history: u8, event: u8) -> u8 {
    (2 * history + event) % 3
}

impl Protocol for Whims {
    type Local = Local;
    type Message = u8;
    type Timer = bool;
    type History = u8;

    fn actor_count(&self) -> usize {
        ACTORS
    }

    fn start(&self, out: &mut Context<Self>) -> Local {
        let mut local = self.fresh();
        self.act(&mut local, Input::Start, out);
        local
    }

    fn on_message(&self, local: &mut Local, from: usize, &message: &u8, out: &mut Context<Self>) {
        self.act(local, Input::Message((from + ACTORS - out.actor()) % ACTORS, message), out);
    }

    fn on_timer(&self, local: &mut Local, &timer: &bool, out: &mut Context<Self>) {
        self.act(local, Input::Timer(timer), out);
    }

    fn on_crash(&self, local: &mut Local) {
        local.mood = 0;
    }

    fn on_restart(&self, local: &mut Local, out: &mut Context<Self>) {
        self.act(local, Input::Start, out);
    }

    fn channel(&self, &message: &u8) -> usize {
        usize::from(self.seed.is_multiple_of(7) && message == 1)
    }
}

#[derive(Debug)]
pub struct Case {
    whims: Whims,
    is_ordered: bool,
    is_lossy: bool,
    is_duplicating: bool,
    /// How many actors may crash, and how many at once.
    crashes: (usize, usize),
    restarts: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct World {
    locals: [Local; ACTORS],
    timers: [BTreeSet<bool>; ACTORS],
    crashed: [bool; ACTORS],
    /// Senders, receivers and messages.
    flight: Vec<(usize, usize, u8)>,
    history: u8,
}

pub struct Expected {
    pub states: u64,
    pub edges: u64,
    pub dead_ends: u64,
    pub depths: Vec<Option<usize>>,
}

impl Case {
    pub fn new(seed: u64, is_ring: bool) -> Self {
        let mut random = Rng::with_seed(seed);
        let may_crash = if is_ring { ACTORS } else { random.usize(1..=ACTORS) };
        Self {
            whims: Whims { seed, is_ring },
            is_ordered: random.bool(),
            is_lossy: random.u8(0..3) == 0,
            is_duplicating: random.u8(0..3) == 0,
            crashes: (may_crash, random.usize(0..6).saturating_sub(3)),
            restarts: random.bool(),
        }
    }

    pub fn actors(&self) -> Actors<Whims> {
        let network = if self.is_ordered { Network::ordered() } else { Network::unordered() };
        let network = if self.is_lossy { network.lossy() } else { network };
        let network = if self.is_duplicating { network.duplicating() } else { network };
        let actors = Actors::new(self.whims, network).crashes(0..self.crashes.0, self.crashes.1);
        if self.restarts { actors.restarts() } else { actors }
    }

    fn queue(&self, &(from, to, message): &(usize, usize, u8)) -> (usize, usize, usize) {
        (from, to, if self.is_ordered { self.whims.channel(&message) } else { message.into() })
    }

    /// The worlds after `actor` handles `input`, each with whether an assertion fails and whether anything was done.
    fn handle(&self, world: &World, actor: usize, input: Input) -> Vec<(World, bool, bool)> {
        let deeds = self.whims.deeds(actor, world.locals[actor], input).into_iter().filter(|deed| !deed.defers);
        let after = |deed: Deed| {
            let mut next = world.clone();
            next.locals[actor] = burn(world.locals[actor], &deed);
            match deed.timer {
                Some((timer, true)) => _ = next.timers[actor].insert(timer),
                Some((timer, false)) => _ = next.timers[actor].remove(&timer),
                None => {}
            }
            next.history = deed.record.map_or(next.history, |event| record(next.history, event));
            next.flight.extend(deed.sends.iter().map(|&(to, message)| (actor, to, message)));
            next.flight.sort_by_key(|letter| self.queue(letter));
            if self.is_duplicating && !self.is_ordered {
                next.flight.dedup();
            }
            (next, deed.fails, world.locals[actor].fuel > 0)
        };
        deeds.map(after).collect()
    }

    fn steps(&self, world: &World) -> Vec<(World, bool, bool)> {
        let mut steps = Vec::new();
        for (position, letter @ &(from, to, message)) in world.flight.iter().enumerate() {
            if world.flight[..position].iter().any(|ahead| self.queue(ahead) == self.queue(letter)) {
                continue;
            }
            let mut without = world.clone();
            without.flight.remove(position);
            let input = Input::Message((from + ACTORS - to) % ACTORS, message);
            if !world.crashed[to] && (self.is_ordered || !self.is_duplicating) {
                steps.extend(self.handle(&without, to, input));
            }
            if !world.crashed[to] && self.is_duplicating {
                steps.extend(self.handle(world, to, input).into_iter().filter(|&(.., did_anything)| did_anything));
            }
            steps.extend(self.is_lossy.then_some((without, false, true)));
        }
        for actor in 0..ACTORS {
            for &timer in &world.timers[actor] {
                let mut next = world.clone();
                next.timers[actor].remove(&timer);
                steps.extend(self.handle(&next, actor, Input::Timer(timer)));
            }
            let mut next = world.clone();
            next.crashed[actor] ^= true;
            if world.crashed[actor] && self.restarts {
                steps.extend(self.handle(&next, actor, Input::Start));
            } else if next.crashed[actor]
                && actor < self.crashes.0
                && next.crashed.iter().filter(|&&down| down).count() <= self.crashes.1
            {
                next.timers[actor].clear();
                next.locals[actor].mood = 0;
                steps.push((next, false, true));
            }
        }
        steps
    }

    /// `None` if there are too many states.
    pub fn search(&self) -> Option<Expected> {
        let locals = [self.whims.fresh(); ACTORS];
        let mut initial = vec![World {
            locals,
            timers: Default::default(),
            crashed: [false; ACTORS],
            flight: Vec::new(),
            history: 0,
        }];
        for actor in 0..ACTORS {
            initial =
                initial.iter().flat_map(|world| self.handle(world, actor, Input::Start)).map(|step| step.0).collect();
        }
        let mut depth_of: HashMap<World, usize> = initial.into_iter().map(|world| (world, 0)).collect();
        let mut pending: VecDeque<_> = depth_of.keys().cloned().collect();
        let mut expected = Expected { states: 0, edges: 0, dead_ends: 0, depths: vec![None; 7] };
        while let Some(world) = pending.pop_front() {
            let depth = depth_of[&world];
            let steps = self.steps(&world);
            let has_mood = |mood| world.locals.iter().any(|local| local.mood == mood);
            let findings = [
                world.history == 2,
                has_mood(2),
                has_mood(0) && has_mood(2),
                world.locals.iter().all(|local| local.fuel == 0),
                world.flight.iter().any(|&(from, to, message)| from == to && message == 1),
                steps.is_empty(),
                steps.iter().any(|&(_, fails, _)| fails),
            ];
            for (first, is_found) in expected.depths.iter_mut().zip(findings) {
                *first = first.or(is_found.then_some(depth));
            }
            expected.states += 1;
            expected.edges += steps.len() as u64;
            expected.dead_ends += u64::from(steps.is_empty());
            for (next, ..) in steps {
                depth_of.entry(next).or_insert_with_key(|next| {
                    pending.push_back(next.clone());
                    depth + 1
                });
            }
            if depth_of.len() > MOST_STATES {
                return None;
            }
        }
        Some(expected)
    }
}
