//! A report for people. What matters most comes last, where a terminal leaves it in view.

use tstate::{PropertyKind, Value, Verdict};

use super::{Property, RunReport, advice, tables, unbounded};
use crate::failure::is_open;
use crate::output::Output;
use crate::terminal::Tone;
use crate::units::{self, counted};

/// With more fields than this, as in a Petri net, a state is shown without those that are zero.
const SHOWN_FIELDS: usize = 12;

pub fn write(run: &RunReport, out: &Output) {
    let report = run.report;
    tables::write(run, out);
    write_properties(run.verdicts(), out);
    out.marked(Tone::Heading, run.loaded.name, format_args!(": {}", report.size_line()));
    if !run.measures().is_empty() {
        out.line(run.measures().iter().map(measure).collect::<Vec<_>>().join(", "));
    }
    out.line(cost(run));
    for (index, caveat) in report.caveats().iter().enumerate() {
        if index == 0 && is_open(report) { out.marked(Tone::Doubtful, caveat, "") } else { out.line(caveat) }
    }
    run.loaded.update_remark().iter().for_each(|remark| out.line(remark));
    report.warnings().iter().for_each(|warning| out.marked(Tone::Doubtful, "note:", format_args!(" {warning}")));
    run.pump.iter().for_each(|pump| unbounded::write(pump, out));
    advice::what_to_try(run).iter().for_each(|advice| out.marked(Tone::Heading, "try:", format_args!(" {advice}")));
}

fn write_properties(properties: &[Property], out: &Output) {
    for (index, property) in properties.iter().enumerate() {
        let text = property.to_string();
        let (verdict, rest) = text.split_at(property.verdict().to_string().len());
        match property.value().filter(|_| property.verdict() == Verdict::Holds) {
            Some(_) => out.marked(Tone::Good, "maximum", rest),
            None => out.marked(tone(property.verdict()), verdict, rest),
        }
        if rest.contains('\n') || index + 1 == properties.len() {
            out.line("");
        }
    }
    if properties.len() > 2 || properties.len() == 2 && properties.iter().any(|property| property.trace().is_some()) {
        out.marked(Tone::Heading, &format!("{} properties", properties.len()), format_args!(": {}", tally(properties)));
    }
}

/// What follows a name where its verdict could be misread, as a property displays it.
pub fn kind_suffix(property: &Property) -> String {
    match property.kind() {
        kind @ (PropertyKind::Invariant | PropertyKind::StepInvariant | PropertyKind::Reachable) => {
            format!(" ({})", kind.to_string().replace('-', " "))
        }
        _ => String::new(),
    }
}

/// How many properties have each verdict, as in `2 hold, 1 violated`.
pub fn tally(properties: &[Property]) -> String {
    let words = [
        (Verdict::Holds, "holds", "hold"),
        (Verdict::ProbablyHolds, "probably holds", "probably hold"),
        (Verdict::Violated, "violated", "violated"),
        (Verdict::ProbablyViolated, "probably violated", "probably violated"),
        (Verdict::Unknown, "unknown", "unknown"),
    ];
    let part = |(verdict, one, many)| match properties.iter().filter(|property| property.verdict() == verdict).count() {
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

pub fn measure(property: &Property) -> String {
    match (property.value(), property.verdict()) {
        (None, _) => format!("{} is unknown", property.name()),
        (Some(value), Verdict::Holds) => format!("{} is {value}", property.name()),
        (Some(value), _) => format!("{} is at least {value}", property.name()),
    }
}

/// Below this many states, a rate or a size per state would only measure the start-up.
const ENOUGH_TO_AVERAGE: u64 = 100_000;

pub fn cost(run: &RunReport) -> String {
    let report = run.report;
    let elapsed = report.elapsed();
    let peak_memory_bytes = report.peak_memory_bytes();
    let mut text = format!("{} on {}", units::time(elapsed), counted(report.threads() as u64, "thread"));
    let (count, noun) = if report.walks().is_some() { (report.edges(), "steps") } else { (report.states(), "states") };
    if report.is_resumed() {
        text += " since the checkpoint";
    } else if count >= ENOUGH_TO_AVERAGE {
        text += &format!(" ({} {noun} a second)", units::rate(count, elapsed));
    }
    if report.walks().is_none() {
        text += &format!(", {}", units::bytes(peak_memory_bytes));
        if let spills @ 1.. = report.spills() {
            text += &format!(" and {} to disk", counted(spills, "spill"));
        } else if count >= ENOUGH_TO_AVERAGE && report.seed().is_none() {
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
