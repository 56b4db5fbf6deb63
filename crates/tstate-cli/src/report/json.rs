//! A report as JSON. Scripts rely on these names, so fields may be added but never changed.

use tstate::internal::Job;
use tstate::{Store, Trace};
use tstate_core::outcome::{Finding, Outcome};

use super::Report;
use crate::output::{Output, quoted};
use crate::statistics::FieldValues;

pub fn write(report: &Report, out: &mut Output) {
    let Report { outcome, statistics, .. } = *report;
    out.key("model").text(report.model);
    write_figures(report.job, outcome, out);
    if matches!(report.command, "check" | "simulate") {
        write_properties(&outcome.findings, out);
    } else if report.has_measures() && !outcome.findings.is_empty() {
        out.key("measures").object();
        outcome.findings.iter().for_each(|measure| _ = out.key(&measure.name).optional(measure.value));
        out.close();
    }
    if let Some(coverage) = &statistics.coverage {
        out.key("coverage").list();
        for (action, count) in coverage {
            out.object().key("action").text(action).key("count").value(count).close();
        }
        out.close().key("never_taken").values(statistics.never_taken().map(quoted));
    }
    if let Some(fields) = &statistics.fields {
        out.key("fields").list();
        for FieldValues { name, distinct, exact, possible } in fields {
            out.object().key("name").text(name).key("distinct").value(distinct);
            out.key("exact").value(exact).key("possible").optional(*possible).close();
        }
        out.close().key("fields_partial").value(statistics.fields_are_partial);
        out.key("levels").values(outcome.levels.iter());
    }
    out.key("resumed").value(report.resumed);
}

/// The fields that every run has.
pub fn write_figures(job: &Job, outcome: &Outcome, out: &mut Output) {
    out.key("states").value(outcome.levels.states()).key("edges").value(outcome.edges);
    out.key("depth").value(outcome.levels.depth()).key("dead_ends").value(outcome.dead_ends);
    out.key("exact").value(job.options.store == Store::Exact).key("complete").value(outcome.stopped_by.is_none());
    out.key("stopped_by").optional(outcome.stopped_by.map(quoted));
    out.key("collision_probability").optional(outcome.collision_probability.map(|chance| format!("{chance:e}")));
    out.key("dropped_by_constraint").value(outcome.dropped);
    out.key("seconds").value(outcome.elapsed.as_secs_f64()).key("memory_bytes").value(outcome.peak_memory_bytes);
    out.key("threads").optional(job.options.threads).key("spills").value(outcome.spills);
    out.key("symmetry").value(outcome.reductions.symmetry).key("por").value(outcome.reductions.partial_order);
    if outcome.reductions.symmetry {
        out.key("unreduced_states").optional(outcome.unreduced_states.map(quoted));
    }
    if let Some(walks) = outcome.walks {
        out.key("walks").value(walks);
    }
    if !outcome.processes.is_empty() {
        out.key("processes").list();
        for process in &outcome.processes {
            out.object().key("memory_bytes").value(process.peak_memory_bytes);
            out.key("bytes_sent").value(process.bytes_sent).close();
        }
        out.close();
    }
    out.key("warnings").values(outcome.warnings.iter().map(quoted));
}

pub fn write_properties(findings: &[Finding], out: &mut Output) {
    out.key("properties").list();
    for finding in findings {
        out.object().key("name").text(&finding.name).key("verdict").text(finding.verdict);
        write_trace(out.key("trace"), finding.trace.as_ref());
        out.key("value").optional(finding.value).key("note").optional(finding.note.as_ref().map(quoted));
        out.key("state").optional(finding.state.as_ref().map(|state| state.to_json())).close();
    }
    out.close();
}

pub fn write_trace<S>(out: &mut Output, trace: Option<&Trace<S>>) {
    let Some(trace) = trace else {
        out.value("null");
        return;
    };
    out.object().key("steps").list();
    for step in trace.steps() {
        out.object().key("action").optional(step.action().map(quoted));
        out.key("state").value(step.fields().to_json()).close();
    }
    out.close().key("loop_start").optional(trace.loop_start()).close();
}
