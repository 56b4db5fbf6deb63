//! The built-in models by name, for the command line. It is not public API.

use std::ops::RangeInclusive;

use tstate::{AnyModel, Error, ErrorKind, System};

use crate::alternating_bit::{self, AlternatingBit};
use crate::chain::Chain;
use crate::chang_roberts::{ChangRoberts, MAX_PROCESSES};
use crate::dijkstra::{Dijkstra, MAX_VALUES};
use crate::ewd840::{self, Ewd840};
use crate::filter::Filter;
use crate::flicker::Flicker;
use crate::lamport_mutex::{self, LamportMutex};
use crate::landing_gear::LandingGear;
use crate::leader::Leader;
use crate::pairs::Pairs;
use crate::paxos::{MAX_CHOICES, Paxos};
use crate::paxos_commit::{self, PaxosCommit};
use crate::privileges::Privileges;
use crate::robot::Robot;
use crate::two_phase::TwoPhase;

/// What a model is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Measuring speed.
    Benchmark,
    /// Showing one idea.
    Textbook,
}

/// A number in a model's name.
#[derive(Debug)]
pub struct Parameter {
    /// Its letter in the pattern.
    pub name: &'static str,
    /// The values that it may take.
    pub range: RangeInclusive<u32>,
    /// A value that gives a quick run.
    pub sample: u32,
}

/// A family of models.
#[derive(Debug)]
pub struct Entry {
    /// The name before the colon.
    pub name: &'static str,
    /// The numbers after the colon.
    pub parameters: &'static [Parameter],
    /// One line about it.
    pub description: &'static str,
    /// What it is for.
    pub kind: Kind,
    build: fn(&[u32], Receiver),
}

type Receiver<'a> = &'a mut dyn FnMut(&AnyModel);

fn lend(system: impl System, receive: Receiver) {
    receive(&AnyModel::new(&system));
}

/// Builds a model whose one parameter is a const generic. Each size listed is compiled separately.
macro_rules! sized {
    ($system:ident: $($size:literal)*) => {
        |numbers, receive| match numbers[0] {
            $($size => lend($system::<$size>, receive),)*
            size => unreachable!("{size} is outside the parameter's range"),
        }
    };
}

const fn parameter(name: &'static str, range: RangeInclusive<u32>, sample: u32) -> Parameter {
    Parameter { name, range, sample }
}

/// Every built-in model.
pub static ENTRIES: &[Entry] = &[
    Entry {
        name: "two-phase",
        parameters: &[parameter("N", 1..=20, 3)],
        description: "two-phase commit with N resource managers",
        kind: Kind::Benchmark,
        build: sized!(TwoPhase: 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20),
    },
    Entry {
        name: "filter",
        parameters: &[parameter("N", 2..=7, 3)],
        description: "Peterson's filter lock for N processes",
        kind: Kind::Benchmark,
        build: sized!(Filter: 2 3 4 5 6 7),
    },
    Entry {
        name: "paxos",
        parameters: &[parameter("B", 1..=MAX_CHOICES as u32, 2), parameter("V", 1..=MAX_CHOICES as u32, 2)],
        description: "single-decree Paxos with three acceptors, B ballots and V values",
        kind: Kind::Benchmark,
        build: |numbers, receive| lend(Paxos::new(numbers[0] as u8, numbers[1] as u8), receive),
    },
    Entry {
        name: "chain",
        parameters: &[parameter("N", 1..=u32::MAX, 100)],
        description: "N states in a line, one a level",
        kind: Kind::Benchmark,
        build: |numbers, receive| lend(Chain::new(numbers[0]), receive),
    },
    Entry {
        name: "paxos-commit",
        parameters: &[
            parameter("M", 1..=paxos_commit::MAX_MANAGERS as u32, 1),
            parameter("A", 1..=paxos_commit::MAX_ACCEPTORS as u32, 3),
            parameter("B", 1..=paxos_commit::MAX_BALLOTS as u32, 2),
        ],
        description: "Paxos Commit with M resource managers, A acceptors and B ballots",
        kind: Kind::Benchmark,
        build: |numbers, receive| {
            lend(PaxosCommit::new(numbers[0] as usize, numbers[1] as usize, numbers[2] as usize), receive)
        },
    },
    Entry {
        name: "lamport-mutex",
        parameters: &[
            parameter("N", 1..=lamport_mutex::MAX_PROCESSES as u32, 2),
            parameter("C", 1..=lamport_mutex::MAX_CLOCK as u32, 6),
        ],
        description: "Lamport's mutual exclusion for N processes, with clocks up to C",
        kind: Kind::Benchmark,
        build: |numbers, receive| lend(LamportMutex::new(numbers[0] as usize, numbers[1] as i32), receive),
    },
    Entry {
        name: "ewd840",
        parameters: &[parameter("N", 1..=ewd840::MAX_NODES as u32, 3)],
        description: "Dijkstra's termination detection on a ring of N nodes",
        kind: Kind::Textbook,
        build: |numbers, receive| lend(Ewd840::new(numbers[0] as usize), receive),
    },
    Entry {
        name: "alternating-bit",
        parameters: &[
            parameter("V", 1..=alternating_bit::MAX_VALUES as u32, 2),
            parameter("Q", 1..=alternating_bit::MAX_QUEUE as u32, 2),
        ],
        description: "the alternating bit protocol with V values, on lossy queues of up to Q messages",
        kind: Kind::Textbook,
        build: |numbers, receive| lend(AlternatingBit::new(numbers[0] as usize, numbers[1] as usize), receive),
    },
    Entry {
        name: "robot",
        parameters: &[],
        description: "a robot on an endless grid, which no search can prove safe",
        kind: Kind::Textbook,
        build: |_, receive| lend(Robot, receive),
    },
    Entry {
        name: "pairs",
        parameters: &[parameter("N", 0..=u16::MAX as u32, 10)],
        description: "two nested loops over the pairs below N, as a control-flow graph",
        kind: Kind::Textbook,
        build: |numbers, receive| lend(Pairs::new(numbers[0] as u16), receive),
    },
    Entry {
        name: "pairs-off-by-one",
        parameters: &[parameter("N", 0..=u16::MAX as u32, 10)],
        description: "the same program with a wrong bound, which fails its assertion",
        kind: Kind::Textbook,
        build: |numbers, receive| lend(Pairs::off_by_one(numbers[0] as u16), receive),
    },
    Entry {
        name: "leader",
        parameters: &[],
        description: "three voters and one leader",
        kind: Kind::Textbook,
        build: |_, receive| lend(Leader, receive),
    },
    Entry {
        name: "flicker",
        parameters: &[],
        description: "three states on which LTL's F G p and CTL's AF AG p differ",
        kind: Kind::Textbook,
        build: |_, receive| lend(Flicker, receive),
    },
    Entry {
        name: "landing-gear",
        parameters: &[],
        description: "a pilot composed with gear that can always come down, and may never",
        kind: Kind::Textbook,
        build: |_, receive| lend(LandingGear::default(), receive),
    },
    Entry {
        name: "chang-roberts",
        parameters: &[parameter("N", 1..=MAX_PROCESSES as u32, 4)],
        description: "leader election on a ring of N, from every arrangement of ids",
        kind: Kind::Textbook,
        build: |numbers, receive| lend(ChangRoberts::new(numbers[0] as u8), receive),
    },
    Entry {
        name: "dijkstra",
        parameters: &[parameter("N", 2..=16, 4), parameter("K", 2..=MAX_VALUES as u32, 4)],
        description: "Dijkstra's self-stabilising ring of N processes with K values",
        kind: Kind::Textbook,
        build: |numbers, receive| lend(Dijkstra::new(numbers[0] as u8, numbers[1] as u8), receive),
    },
    Entry {
        name: "privileges",
        parameters: &[parameter("N", 1..=32, 8)],
        description: "that ring between two moves of process 0, as a word of N letters",
        kind: Kind::Textbook,
        build: |numbers, receive| lend(Privileges::new(numbers[0] as u8), receive),
    },
];

impl Entry {
    /// The name with its parameters' letters, such as `paxos:B,V`.
    pub fn pattern(&self) -> String {
        self.spell(|parameter| parameter.name.into())
    }

    /// The name of a small member, such as `paxos:2,2`.
    pub fn sample(&self) -> String {
        self.spell(|parameter| parameter.sample.to_string())
    }

    fn spell(&self, word: impl Fn(&Parameter) -> String) -> String {
        let words: Vec<_> = self.parameters.iter().map(word).collect();
        if words.is_empty() { self.name.into() } else { format!("{}:{}", self.name, words.join(",")) }
    }

    fn numbers(&self, arguments: Option<&str>) -> Result<Vec<u32>, String> {
        let words: Vec<_> = arguments.into_iter().flat_map(|arguments| arguments.split(',')).map(str::trim).collect();
        if words.len() != self.parameters.len() {
            return Err(match self.parameters {
                [] => format!("it takes no parameter; write `{}`", self.name),
                _ => format!("write it as `{}`, such as `{}`", self.pattern(), self.sample()),
            });
        }
        let read = |(word, Parameter { name, range, .. }): (&str, &Parameter)| {
            word.parse().ok().filter(|number| range.contains(number)).ok_or_else(|| {
                format!("{name} must be a whole number from {} to {}, not `{word}`", range.start(), range.end())
            })
        };
        words.into_iter().zip(self.parameters).map(read).collect()
    }
}

/// The family that `text` names, whatever its parameters are.
pub fn find(text: &str) -> Option<&'static Entry> {
    ENTRIES.iter().find(|entry| entry.name.eq_ignore_ascii_case(split(text).0))
}

/// Calls `run` with the model that `text` names, such as `two-phase:9`.
///
/// An unknown name, or a missing or bad parameter, is an [`ErrorKind::Input`].
pub fn with_model<R>(text: &str, run: impl FnOnce(&AnyModel) -> R) -> Result<R, Error> {
    let (name, arguments) = split(text);
    let entry = find(text).ok_or_else(|| unknown(name))?;
    let numbers =
        entry.numbers(arguments).map_err(|cause| Error::new(ErrorKind::Input, format!("model `{text}`: {cause}")))?;
    let mut run = Some(run);
    let mut result = None;
    (entry.build)(&numbers, &mut |model| result = run.take().map(|run| run(model)));
    Ok(result.expect("an entry builds one model"))
}

fn split(text: &str) -> (&str, Option<&str>) {
    text.split_once(':').map_or((text.trim(), None), |(name, arguments)| (name.trim(), Some(arguments)))
}

fn unknown(name: &str) -> Error {
    const MOST_TYPOS: usize = 2;
    let typos = |entry: &&Entry| strsim::damerau_levenshtein(entry.name, &name.to_lowercase());
    let advice = match ENTRIES.iter().min_by_key(typos).filter(|entry| typos(entry) <= MOST_TYPOS) {
        Some(entry) => format!("did you mean `{}`?", entry.pattern()),
        None => format!("the models are {}", ENTRIES.iter().map(Entry::pattern).collect::<Vec<_>>().join(", ")),
    };
    Error::new(ErrorKind::Input, format!("no built-in model is named `{name}`; {advice}"))
}
