//! An outcome in words.

use std::fmt::{self, Display, Formatter};

use crate::outcome::{Finding, Hunted, Outcome, PropertyKind, Verdict};
use crate::trace::changes;

/// `number` with its thousands set apart, as in `10,340,352`.
pub fn grouped(number: u64) -> String {
    grouped_wide(number.into())
}

fn grouped_wide(number: u128) -> String {
    let digits = number.to_string();
    let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    groups.collect::<Vec<_>>().join(",")
}

/// `number` and its noun, as in `1 state` or `1,024 states`.
pub fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}

/// The verdict in one line, then any evidence. The alternate form `{:#}` shows all of a long trace.
impl<S> Display for Finding<S> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{}: {}", self.verdict.to_string().replace('-', " "), self.name)?;
        if let Some(value) = self.value {
            write!(f, " is {}{value}", if self.verdict == Verdict::Unknown { "at least " } else { "" })?;
        }
        // The same name and verdict mean opposite things for an invariant and for a goal.
        let is_goal = self.kind == PropertyKind::Reachable;
        let is_invariant = matches!(self.kind, PropertyKind::Invariant | PropertyKind::StepInvariant);
        let kind = (is_goal || is_invariant).then(|| self.kind.to_string().replace('-', " "));
        let is_missed = is_goal && matches!(self.verdict, Verdict::Violated | Verdict::ProbablyViolated);
        let note = self.note.as_deref().or(is_missed.then_some("no such state was reached"));
        let remarks = Vec::from_iter(kind.as_deref().into_iter().chain(note));
        if !remarks.is_empty() {
            write!(f, " ({})", remarks.join("; "))?;
        }
        if let Some(trace) = &self.trace {
            let steps = counted(trace.steps().len().saturating_sub(1) as u64, "step");
            writeln!(f, ", by this {} of {steps}:", if trace.loop_start().is_some() { "lasso" } else { "trace" })?;
            trace.fmt(f)?;
            if let Some((last, next)) = trace.steps().last().zip(self.failing_step.as_ref()) {
                let changes = changes(&last.fields().changes(next.fields()));
                write!(f, "\n  It fails in the next step:  {}  {changes}", next.label())?;
            }
        }
        self.state.iter().try_for_each(|state| write!(f, "\n  in state {state}"))
    }
}

impl Outcome {
    /// The size of what was explored, in one line.
    pub fn size_line(&self) -> String {
        if let Some(walks) = self.walks {
            return format!("{}, {}", counted(walks, "random walk"), counted(self.edges, "step"));
        }
        if let Some(Hunted { seed, searches, states }) = self.hunt {
            let noun = if searches == 1 { "search" } else { "searches" };
            return format!("{} {noun} with seed {seed}, {} in all", grouped(searches), counted(states, "state"));
        }
        let states = counted(self.levels.states(), "state");
        let edges = counted(self.edges, "edge");
        format!("{states}, {edges}, depth {}, {}", grouped(self.levels.depth()), counted(self.dead_ends, "dead end"))
    }

    /// How far the figures and verdicts can be trusted, a sentence for each point.
    pub fn caveats(&self) -> Vec<String> {
        let mut caveats = vec![match self.stopped_by {
            _ if self.walks.is_some() => {
                "This was a simulation: it can find a violation, but never rule one out.".into()
            }
            _ if self.hunt.is_some() => "This was a hunt: it can find a violation, but never rule one out.".into(),
            None => "The search is complete.".into(),
            Some(stop) => format!("The search is incomplete: it {}.", stop.reason()),
        }];
        caveats.extend(
            self.collision_probability.map(|chance| {
                format!("It stored fingerprints: the chance that one hid a state is at most {chance:.1e}.")
            }),
        );
        caveats.extend(self.skipped_last_level.then(|| {
            "The last level was not expanded, so its edges were not counted, nor its deadlocks and assertions checked.".into()
        }));
        caveats.extend((self.dropped > 0).then(|| {
            format!(
                "A constraint dropped {}, so all this covers only the states within it.",
                counted(self.dropped, "step")
            )
        }));
        caveats.extend(self.reductions.symmetry.then(|| {
            let whole = self.unreduced_states.map(|states| format!(", which hold {} in all", grouped_wide(states)));
            format!("Symmetry reduced the counts: they are of classes of states{}.", whole.unwrap_or_default())
        }));
        caveats.extend(self.reductions.partial_order.then(|| {
            "Partial order reduced the counts. A trace may not be shortest, and a panic or range error may lie in a \
             state that was skipped."
                .into()
        }));
        caveats.extend(self.cluster_line());
        let named = |names: &[String]| names.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ");
        caveats.extend((!self.hidden.is_empty()).then(|| {
            format!(
                "A view reduced the counts: states that differ only in {} count as one. The verdicts assume that \
                 nothing depends on what it hides, which a test can refute but not prove.",
                named(&self.hidden)
            )
        }));
        caveats.extend((!self.replaced.is_empty()).then(|| {
            format!("The properties given replace the model's own, so it did not check {}.", named(&self.replaced))
        }));
        caveats.extend((!self.ignored.is_empty()).then(|| {
            format!("`count` checks nothing, so it did not check {}; call `run` instead.", named(&self.ignored))
        }));
        caveats
    }

    fn cluster_line(&self) -> Option<String> {
        let memory = self.processes.iter().map(|process| process.peak_memory_bytes).max()?;
        let sent: u64 = self.processes.iter().map(|process| process.bytes_sent).sum();
        let count = self.processes.len();
        let an_edge = sent as f64 / self.edges.max(1) as f64;
        (count > 1).then(|| {
            let memory = grouped(memory);
            let sent = grouped(sent);
            format!("{count} processes held at most {memory} bytes each, and sent {sent} bytes ({an_edge:.1} an edge).")
        })
    }
}

impl Display for Outcome {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        for finding in &self.findings {
            finding.fmt(f)?;
            writeln!(f)?;
        }
        write!(f, "{}\n{}", self.size_line(), self.caveats().join("\n"))?;
        self.warnings.iter().try_for_each(|warning| write!(f, "\nnote: {warning}"))
    }
}
