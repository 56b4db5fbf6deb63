//! The statistics as text. A long table is cut to its largest rows; JSON has them all.

use std::cmp::Reverse;

use tstate::{Action, AnyState, FieldValues, Report};

use super::RunReport;
use crate::output::Output;
use crate::terminal::Tone;
use crate::units::{counted, grouped};

const ROWS: usize = 30;
const BAR_WIDTH: f64 = 30.0;

/// A field that may have more values than this has no bound worth showing.
pub const MOST_POSSIBLE: u64 = 1 << 16;

pub fn write(run: &RunReport, out: &Output) {
    if let Some(fields) = run.report.field_values() {
        write_levels(run.report, out);
        write_fields(fields, run, out);
    }
    if run.report.has_coverage() {
        write_coverage(run, out);
    }
}

/// One level, or in a deep search the sum of several.
pub struct LevelRow {
    pub depths: String,
    pub states: u64,
    /// Over the row before.
    pub growth: String,
}

pub fn levels(report: &Report<AnyState>) -> Vec<LevelRow> {
    let span = (report.depth() + 1).div_ceil(ROWS as u64);
    let mut sums = vec![0; (report.depth() / span) as usize + 1];
    (0..).zip(report.levels()).for_each(|(depth, states)| sums[(depth / span) as usize] += states);
    let row = |(index, &states): (usize, &u64)| {
        let first = index as u64 * span;
        let last = (first + span - 1).min(report.depth());
        let depths = if first == last { grouped(first) } else { format!("{}-{}", grouped(first), grouped(last)) };
        // A last row of fewer levels cannot be compared with the one before.
        let before = index.checked_sub(1).filter(|_| last - first + 1 == span).map(|before| sums[before]);
        let growth = before.map(|before| format!("x{:.2}", states as f64 / before as f64));
        LevelRow { depths, states, growth: growth.unwrap_or_default() }
    };
    sums.iter().enumerate().map(row).collect()
}

fn write_levels(report: &Report<AnyState>, out: &Output) {
    let levels = levels(report);
    let widest = levels.iter().map(|level| level.states).max().unwrap_or(0).max(1);
    let row = |LevelRow { depths, states, growth }| {
        let bar = "#".repeat((BAR_WIDTH * states as f64 / widest as f64).round() as usize);
        vec![depths, grouped(states), growth, bar]
    };
    let rows: Vec<_> = levels.into_iter().map(row).collect();
    out.table(&["depth", "states", "growth", ""], &rows, |column| column == 3);
    out.line("");
}

fn write_fields(fields: &[FieldValues], run: &RunReport, out: &Output) {
    let mut sorted: Vec<_> = fields.iter().collect();
    sorted.sort_by_key(|field| Reverse(field.distinct));
    let row = |field: &&FieldValues| {
        let distinct = format!("{}{}", if field.exact { "" } else { "about " }, grouped(field.distinct));
        let possible = field.possible.filter(|&count| count <= MOST_POSSIBLE).map(grouped);
        vec![field.name.clone(), distinct, possible.unwrap_or_default()]
    };
    let rows: Vec<_> = sorted.iter().take(ROWS).map(row).collect();
    out.table(&["field", "values seen", "possible"], &rows, |column| column == 0);
    if let Some(next) = sorted.get(ROWS) {
        let more = counted((sorted.len() - ROWS) as u64, "more field");
        let most = counted(next.distinct, "value");
        out.line(format_args!("  and {more}, with at most {most} each"));
    }
    if run.fields_are_partial() {
        out.line("  These are lower bounds: they cover only the states that this process expanded.");
    }
    out.line("");
}

fn write_coverage(run: &RunReport, out: &Output) {
    let (taken, never) = run.coverage();
    let row = |(action, count): &(&Action, u64)| vec![action.to_string(), grouped(*count), run.share_of_edges(*count)];
    if !taken.is_empty() {
        let rows: Vec<_> = taken.iter().take(ROWS).map(row).collect();
        out.table(&["action", "taken", "of edges"], &rows, |column| column == 0);
    }
    if let Some((_, most)) = taken.get(ROWS) {
        let more = counted((taken.len() - ROWS) as u64, "more action");
        let most = counted(*most, "time");
        out.line(format_args!("  and {more}, taken at most {most} each"));
    }
    if !never.is_empty() {
        let head = if run.report.stopped_by().is_none() { "  never taken:" } else { "  not taken so far:" };
        let more = never.len().checked_sub(ROWS).filter(|&more| more > 0).map(|more| format!(" and {more} more"));
        let shown = Vec::from_iter(never.iter().take(ROWS).map(ToString::to_string)).join(", ");
        out.marked(Tone::Doubtful, head, format_args!(" {shown}{}", more.unwrap_or_default()));
    } else {
        out.line(format_args!("  {}", run.coverage_remark()));
    }
    out.line("");
}
