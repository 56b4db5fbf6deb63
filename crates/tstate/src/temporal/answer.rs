//! What a graph says to one question, and the saving of that beside a checkpoint.

use std::collections::BTreeMap;

use tstate_analysis::state_graph::Stage;
use tstate_analysis::temporal::Walk;
use tstate_core::{Error, Run, Stop};

pub(super) enum Answer {
    Holds(Option<Walk>),
    Violated(Option<Walk>),
    /// Which of several initial vertices breaks a formula that no path can refute.
    ViolatedAt(usize),
    HoldsWithinConstraint,
    Unknown(&'static str),
    /// This limit kept it open.
    Stopped(Stop),
}

pub(super) const CUT_SHORT: &str = "the constraint dropped steps, so the states that are left cannot settle this";
pub(super) const NO_RUN: &str = "no fair run stays within the constraint, so there is none to judge";

const REASONS: [&str; 2] = [CUT_SHORT, NO_RUN];

/// By the number of their question.
pub(super) type Answers = BTreeMap<usize, Answer>;

impl Answer {
    /// Its kind and what goes with that, unless it is still open.
    fn encode(&self) -> Option<Vec<u64>> {
        let optional = |number: &Option<usize>| number.map_or(0, |number| number as u64 + 1);
        let with_walk = |kind: u64, walk: &Option<Walk>| {
            let numbers = walk.iter().flat_map(|Walk { start, choices, loop_start }| {
                [*start as u64, optional(loop_start)].into_iter().chain(choices.iter().map(optional))
            });
            [kind].into_iter().chain(numbers).collect()
        };
        Some(match self {
            Self::Holds(walk) => with_walk(0, walk),
            Self::Violated(walk) => with_walk(1, walk),
            Self::ViolatedAt(start) => vec![2, *start as u64],
            Self::HoldsWithinConstraint => vec![3],
            Self::Unknown(why) => vec![4, REASONS.iter().position(|reason| reason == why)? as u64],
            Self::Stopped(_) => return None,
        })
    }

    fn decode(numbers: &[u64]) -> Option<Self> {
        let optional = |number: &u64| (*number as usize).checked_sub(1);
        let walk = numbers.get(1..)?.split_first_chunk().map(|([start, loop_start], choices)| Walk {
            start: *start as usize,
            choices: choices.iter().map(optional).collect(),
            loop_start: optional(loop_start),
        });
        Some(match *numbers {
            [0, ..] => Self::Holds(walk),
            [1, ..] => Self::Violated(walk),
            [2, start] => Self::ViolatedAt(start as usize),
            [3] => Self::HoldsWithinConstraint,
            [4, reason] => Self::Unknown(REASONS.get(reason as usize)?),
            _ => return None,
        })
    }
}

fn name(graph: &Stage) -> String {
    format!("{}-answers", graph.name)
}

/// The answers that earlier runs had from the `graph`.
pub(super) fn load(run: &Run, graph: &Stage) -> Result<Answers, Error> {
    let Some(mut saved) = run.load_stage(&name(graph), &graph.question)? else { return Ok(Answers::new()) };
    let questions = saved.numbers()?;
    let read = |question| Ok((question as usize, Answer::decode(&saved.numbers()?).ok_or_else(|| saved.malformed())?));
    questions.into_iter().map(read).collect()
}

/// Saves those of `answers` that are not open, if they are more than were `loaded`.
pub(super) fn save(run: &Run, graph: &Stage, answers: &Answers, loaded: usize) -> Result<(), Error> {
    let (questions, lists): (Vec<_>, Vec<_>) =
        answers.iter().filter_map(|(&question, answer)| Some((question as u64, answer.encode()?))).unzip();
    if questions.len() <= loaded {
        return Ok(());
    }
    run.save_stage(&name(graph), &graph.question, |out| {
        out.numbers(questions)?;
        lists.into_iter().try_for_each(|list| out.numbers(list))
    })
}
