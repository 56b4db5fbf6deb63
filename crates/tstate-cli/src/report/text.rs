//! A report for people. What matters most comes last, where a terminal leaves it in view.

use tstate::{Value, Verdict};
use tstate_core::outcome::{Finding, Outcome};
use tstate_core::spec::Claim;
use tstate_core::summary::counted;

use super::{Report, advice, tables};
use crate::output::{Output, Tone};
use crate::units;

/// With more fields than this, as in a Petri net, a state is shown without those that are zero.
const SHOWN_FIELDS: usize = 12;

pub fn write(report: &Report, out: &mut Output) {
    let outcome = report.outcome;
    tables::write(report, out);
    if !report.has_measures() {
        write_findings(report, out);
    }
    out.marked(Tone::Heading, report.model, format_args!(": {}", outcome.size_line()));
    if report.has_measures() && !outcome.findings.is_empty() {
        out.line(outcome.findings.iter().map(measure).collect::<Vec<_>>().join(", "));
    }
    out.line(cost(report));
    for (index, caveat) in outcome.caveats().iter().enumerate() {
        if index == 0 && outcome.is_open() { out.marked(Tone::Doubtful, caveat, "") } else { out.line(caveat) }
    }
    outcome.warnings.iter().for_each(|warning| out.marked(Tone::Doubtful, "note:", format_args!(" {warning}")));
    advice::what_to_try(report).iter().for_each(|advice| out.marked(Tone::Heading, "try:", format_args!(" {advice}")));
}

fn write_findings(report: &Report, out: &mut Output) {
    let findings = &report.outcome.findings;
    for (index, finding) in findings.iter().enumerate() {
        let mut text = finding.to_string();
        let is_goal = report.properties.get(index).is_some_and(|asked| matches!(asked.claim, Claim::Reachable(_)));
        if is_goal && tone(finding.verdict) == Tone::Bad && finding.trace.is_none() && finding.note.is_none() {
            text += " (no such state was reached)";
        }
        let (verdict, rest) = text.split_at(finding.verdict.to_string().len());
        match finding.value.filter(|_| finding.verdict == Verdict::Holds) {
            Some(_) => out.marked(Tone::Good, "maximum", rest),
            None => out.marked(tone(finding.verdict), verdict, rest),
        }
        if rest.contains('\n') || index + 1 == findings.len() {
            out.line("");
        }
    }
    if findings.len() > 2 || findings.len() == 2 && findings.iter().any(|finding| finding.trace.is_some()) {
        out.marked(Tone::Heading, &format!("{} properties", findings.len()), format_args!(": {}", tally(findings)));
    }
}

/// How many findings have each verdict, as in `2 hold, 1 violated`.
pub fn tally(findings: &[Finding]) -> String {
    let words = [
        (Verdict::Holds, "holds", "hold"),
        (Verdict::ProbablyHolds, "probably holds", "probably hold"),
        (Verdict::Violated, "violated", "violated"),
        (Verdict::ProbablyViolated, "probably violated", "probably violated"),
        (Verdict::Unknown, "unknown", "unknown"),
    ];
    let part = |(verdict, one, many)| match findings.iter().filter(|finding| finding.verdict == verdict).count() {
        0 => None,
        count => Some(format!("{count} {}", if count == 1 { one } else { many })),
    };
    words.into_iter().filter_map(part).collect::<Vec<_>>().join(", ")
}

fn tone(verdict: Verdict) -> Tone {
    match verdict {
        Verdict::Holds | Verdict::ProbablyHolds => Tone::Good,
        Verdict::Violated | Verdict::ProbablyViolated => Tone::Bad,
        _ => Tone::Doubtful,
    }
}

pub fn measure(finding: &Finding) -> String {
    match (finding.value, finding.verdict) {
        (None, _) => format!("{} is unknown", finding.name),
        (Some(value), Verdict::Holds) => format!("{} is {value}", finding.name),
        (Some(value), _) => format!("{} is at least {value}", finding.name),
    }
}

/// Below this many states, a rate or a size per state would only measure the start-up.
const ENOUGH_TO_AVERAGE: u64 = 100_000;

pub fn cost(report: &Report) -> String {
    let Outcome { elapsed, peak_memory_bytes, edges, walks, spills, .. } = *report.outcome;
    let threads = counted(report.job.options.threads.unwrap_or(1) as u64, "thread");
    let mut text = format!("{} on {threads}", units::time(elapsed));
    let (count, noun) = if walks.is_some() { (edges, "steps") } else { (report.outcome.levels.states(), "states") };
    if report.resumed {
        text += " since the checkpoint";
    } else if count >= ENOUGH_TO_AVERAGE {
        text += &format!(" ({} {noun} a second)", units::rate(count, elapsed));
    }
    if walks.is_none() {
        text += &format!(", {}", units::bytes(peak_memory_bytes));
        if spills > 0 {
            text += &format!(" and {} to disk", counted(spills, "spill"));
        } else if count >= ENOUGH_TO_AVERAGE {
            text += &format!(" ({:.1} bytes a state)", peak_memory_bytes as f64 / count as f64);
        }
    }
    text
}

/// A state in one short line.
pub fn brief(state: &Value) -> String {
    match state {
        Value::Struct(fields) if fields.len() == 1 && fields[0].0 == "state" => fields[0].1.to_string(),
        Value::Struct(fields) if fields.len() > SHOWN_FIELDS => {
            let is_set = |(_, value): &&(String, Value)| !matches!(value, Value::Int(0) | Value::Bool(false));
            let mut shown: Vec<_> =
                fields.iter().filter(is_set).map(|(name, value)| format!("{name}: {value}")).collect();
            shown.extend((shown.len() < fields.len()).then(|| "..".into()));
            format!("{{{}}}", shown.join(", "))
        }
        _ => state.to_string(),
    }
}
