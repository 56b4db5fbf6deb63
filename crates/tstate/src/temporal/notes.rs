//! What a reader must know beside the verdict on a formula.

use tstate_analysis::state_graph::StateGraph;
use tstate_core::summary::counted;

use super::plan::{Compiled, Plan, Question, Space};

/// What a verdict rests on, since a model can declare fairness that whoever runs it never sees.
pub(super) fn assumed(plan: &Plan, question: &Question) -> Option<String> {
    const MOST_NAMED: usize = 4;
    let fairness = &plan.formulas.fairness;
    let mut terms = fairness.iter().take(MOST_NAMED).cloned().collect::<Vec<_>>();
    terms.extend(fairness.get(MOST_NAMED).map(|_| format!("{} more", fairness.len() - MOST_NAMED)));
    terms.extend((plan.job.stutter && matches!(question.compiled, Compiled::Ltl(_))).then(|| "stuttering".into()));
    (!terms.is_empty()).then(|| format!("with {}", terms.join(", ")))
}

/// Which graph gave a verdict under a reduction, since the run's counts are not of that graph.
pub(super) fn reduced(plan: &Plan, space: &Space, question: &Question, graph: &StateGraph) -> Option<String> {
    const COUNTS: &str = "; the counts are of the search for the other properties";
    if !plan.job.reductions.any() {
        return None;
    } else if plan.job.cluster.is_some() {
        return Some(format!("checked on an unreduced search, as formulas always are on a cluster{COUNTS}"));
    }
    let first = if graph.stopped_by.is_some() { "the first " } else { "" };
    let parts = plan.parts[question.formula].len();
    let subject = if parts > 1 { format!("checked in {parts} parts, one") } else { "checked".into() };
    let mut words = format!("{subject} on {first}{}", counted(graph.states as u64, "state"));
    words += match (&space.folding, &space.ample) {
        (None, None) => " of an unreduced search",
        (Some(_), None) => " under symmetry",
        (None, Some(_)) => " under partial order",
        (Some(_), Some(_)) => " under symmetry and partial order",
    };
    if let Some(ids) = &space.singled_out {
        words += &format!(", with {ids} set apart");
    } else if space.folding.is_none() && plan.job.reductions.symmetry {
        words += ", since it tells all ids apart";
    }
    words.extend(question.unreduced.map(|what| format!(", since partial order cannot serve with {what}")));
    Some(words + COUNTS)
}
