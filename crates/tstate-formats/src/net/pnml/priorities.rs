//! Priorities and immediate transitions, as one rank for each transition.
//!
//! PIPE and ProM agree on the rule: immediate transitions come before timed ones, and among themselves the highest
//! priority first. Timed transitions race, whatever their priority.

use roxmltree::Node;
use tstate::Error;

use super::labels::{Label, Labels};
use crate::source::excerpt;

/// The labels that [`ranks`] reads.
pub(super) const LABELS: [&str; 4] = ["priority", "timed", "immediate", "distributionType"];

/// What a file says of when one transition fires.
struct Timing<'a> {
    priority: Option<Label<'a>>,
    /// PIPE's label. Without it a transition is immediate.
    timed: Option<bool>,
    /// What other tools say. In a net that has any of these, a transition without one is timed.
    immediate: Option<bool>,
}

impl<'a> Timing<'a> {
    fn of(labels: &Labels<'a>, node: Node<'a, 'a>) -> Result<Self, Error> {
        let timed = labels.flag(node, "timed")?;
        let distribution = labels.label(node, &["distributionType"])?;
        let by_distribution = distribution.map(|(name, _)| name.eq_ignore_ascii_case("immediate"));
        let by_flag = labels.flag(node, "immediate")?;
        let claims = [by_distribution, by_flag, timed.map(|timed| !timed)];
        if claims.contains(&Some(true)) && claims.contains(&Some(false)) {
            return Err(labels.xml.invalid(node, "the transition is said to be both immediate and timed"));
        }
        Ok(Self { priority: labels.label(node, &["priority"])?, timed, immediate: by_distribution.or(by_flag) })
    }

    fn written(&self) -> (Option<&str>, Option<bool>, Option<bool>) {
        (self.priority.as_ref().map(|(text, _)| text.as_str()), self.timed, self.immediate)
    }

    fn priority(&self, labels: &Labels) -> Result<i64, Error> {
        // PIPE's priorities start from 1.
        let Some((text, at)) = &self.priority else { return Ok(self.timed.is_some().into()) };
        let whole = text.strip_suffix(".0").unwrap_or(text).parse();
        whole
            .map_err(|_| labels.xml.invalid(*at, format!("the priority must be a whole number, not {}", excerpt(text))))
    }
}

/// For each of `transitions`, a number that is higher if it comes first. Empty if none comes before another.
pub(super) fn ranks<'a>(labels: &Labels<'a>, transitions: &[Node<'a, 'a>]) -> Result<Vec<u32>, Error> {
    let timings = transitions.iter().map(|&node| Timing::of(labels, node)).collect::<Result<Vec<_>, _>>()?;
    if timings.iter().all(|timing| timing.written() == timings[0].written()) {
        return Ok(Vec::new());
    }
    let is_stochastic = timings.iter().any(|timing| timing.immediate.is_some());
    let mut priority_of_timed = None;
    let mut levels = Vec::new();
    for timing in &timings {
        let is_immediate = timing.immediate.or(timing.timed.map(|timed| !timed)).unwrap_or(!is_stochastic);
        let priority = timing.priority(labels)?;
        if let (Some((_, at)), false, None) = (&timing.priority, is_immediate, timing.timed)
            && *priority_of_timed.get_or_insert(priority) != priority
        {
            let cause = "differing priorities of timed transitions are not supported, since tools disagree on them";
            return Err(labels.xml.unsupported(*at, cause));
        }
        levels.push(is_immediate.then_some(priority));
    }
    let mut distinct = levels.clone();
    distinct.sort_unstable();
    distinct.dedup();
    let rank = |level| distinct.partition_point(|lower| lower < level) as u32;
    Ok(if distinct.len() > 1 { levels.iter().map(rank).collect() } else { Vec::new() })
}
