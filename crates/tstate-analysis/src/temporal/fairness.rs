//! Fairness assumptions, and the sets of edges that they come to in one graph.

use std::collections::BTreeMap;

use tstate_core::model::Model;
use tstate_core::{Budget, Error, ErrorKind, Reservation, Stop};

use super::Labels;
use crate::digraph::{Digraph, Vertex, reserve};
use crate::expression::{ActionPattern, Process, actions};

/// Fairness of some actions, bound to a model.
#[derive(Clone, Debug)]
pub struct Assumption {
    strong: bool,
    patterns: Vec<ActionPattern>,
}

impl Assumption {
    /// Reads ACTIONs with commas between them, which form one group. If they end in `(*)`, each process has a group.
    ///
    /// # Errors
    /// As [`actions`], and if only some of the list end in `(*)`.
    pub fn parse(model: &dyn Model, strong: bool, text: &str) -> Result<Self, Error> {
        let patterns = actions(model, text)?;
        if patterns.windows(2).any(|pair| (pair[0].process == Process::Each) != (pair[1].process == Process::Each)) {
            let problem =
                "a list is one group or one for each process, so all or none of its actions must end in `(*)`";
            return Err(Error::new(ErrorKind::Input, problem));
        }
        Ok(Self { strong, patterns })
    }
}

/// Numbered sets of edges, each weakly or strongly fair. They are handled 64 to a word.
#[derive(Debug)]
pub struct Fairness<'a> {
    labels: Labels<'a>,
    /// For each row of the labels, the sets that hold its edges.
    sets_of_labels: Vec<u64>,
    /// The strongly fair sets.
    pub(super) strong: Vec<u64>,
    warnings: Vec<String>,
    _memory: Option<Reservation>,
}

impl<'a> Fairness<'a> {
    /// Every run counts.
    pub const NONE: Self = Self {
        labels: Labels { actions: &[], of_edges: &[], dropped: &[] },
        sets_of_labels: Vec::new(),
        strong: Vec::new(),
        warnings: Vec::new(),
        _memory: None,
    };

    /// What `assumptions` mean in the graph that has `labels`. Judging an edge takes a word for every 64 sets.
    pub fn new(assumptions: &[Assumption], labels: Labels<'a>, budget: &Budget) -> Result<Self, Stop> {
        let mut sets = Vec::new();
        let mut warnings = Vec::new();
        for Assumption { strong, patterns } in assumptions {
            let mut groups = BTreeMap::<Option<usize>, Vec<usize>>::new();
            for pattern in patterns {
                budget.check()?;
                let mut matching = labels.matching(pattern).peekable();
                if matching.peek().is_none() {
                    let lacks_processes = pattern.process != Process::Group
                        && labels.actions.iter().all(|action| action.process.is_none());
                    let why = if lacks_processes { ", since no step has a process; name each action" } else { "" };
                    warnings.push(format!("fairness names the action `{}`, which is never enabled{why}", pattern.text));
                }
                for (row, label) in matching {
                    let process = label.and_then(|label| label.process).filter(|_| pattern.process == Process::Each);
                    groups.entry(process).or_default().push(row);
                }
            }
            sets.extend(groups.into_values().map(|rows| (*strong, rows)));
        }
        let words = sets.len().div_ceil(64);
        let memory = reserve::<u64>(budget, words * labels.rows())?;
        let mut sets_of_labels = vec![0; words * labels.rows()];
        let mut strong = vec![0; words];
        for (set, (is_strong, rows)) in sets.into_iter().enumerate() {
            strong[set / 64] |= u64::from(is_strong) << (set % 64);
            rows.into_iter().for_each(|row| sets_of_labels[row * words + set / 64] |= 1 << (set % 64));
        }
        Ok(Self { labels, sets_of_labels, strong, warnings, _memory: Some(memory) })
    }

    /// One for each named action that is never enabled.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    #[inline]
    pub(super) fn words(&self) -> usize {
        self.strong.len()
    }

    /// One word of the sets that `edge` is in.
    #[inline]
    pub(super) fn taken(&self, edge: usize, word: usize) -> u64 {
        self.sets_of_labels[self.labels.row(self.labels.of_edges[edge]) * self.words() + word]
    }

    /// One word of the sets that are enabled in `vertex`.
    #[inline]
    pub(super) fn enabled(&self, graph: &Digraph, vertex: Vertex, word: usize) -> u64 {
        self.labels.enabled(graph, vertex).fold(0, |sets, row| sets | self.sets_of_labels[row * self.words() + word])
    }
}
