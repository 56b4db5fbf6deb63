//! Why the space is so big, and whether the run tested anything: levels, coverage and the values of each field.

use std::cmp::Reverse;
use std::fmt::Display;

use tstate::{AnyState, FieldValues, Report};

use super::markup::{Markup, clipped, put, when};
use crate::report::RunReport;
use crate::report::tables::{self, MOST_POSSIBLE};
use crate::units::{counted, grouped};

const MOST_ROWS: usize = 500;
const FIRST_NAMES: usize = 12;
const NAME_CHARACTERS: usize = 200;

pub fn write(page: &mut Markup, run: &RunReport) {
    put!(page, "<div class='pair'>");
    if run.report.depth() > 0 {
        page.section("levels", "States per level", |page| write_levels(page, run.report));
    }
    page.section("coverage", "Coverage", |page| match run.report.has_coverage() {
        true => write_coverage(page, run),
        _ if run.report.is_reduced() => page.aside("Left out: a reduction skips steps that the model can take."),
        _ => page.aside("This run did not count actions. Add --coverage to count them."),
    });
    if let Some(fields) = run.report.field_values() {
        page.section("fields", "Distinct values per field", |page| write_fields(page, fields, run));
    }
    put!(page, "</div>\n");
}

fn write_levels(page: &mut Markup, report: &Report<AnyState>) {
    let top = report.levels().max().unwrap_or(0);
    let peak = grouped(report.levels().position(|states| states == top).unwrap_or(0) as u64);
    let cut = when(report.stopped_by().is_some(), " The search ended early, so the space may go on.");
    page.aside(format_args!("The widest level has {}, at depth {peak}.{cut}", counted(top, "state")));
    let levels = tables::levels(report);
    let greatest = levels.iter().map(|level| level.states).max().unwrap_or(0);
    // The shape is the point, so no row is folded away.
    put!(page, "<table class='bars'><thead><tr><th>depth<th>states<th>growth<th><tbody>");
    for level in levels {
        put!(page, "<tr>");
        write_bar(page, &Bar::new(level.depths, level.states, level.growth), greatest);
    }
    put!(page, "</table>\n");
}

fn write_coverage(page: &mut Markup, run: &RunReport) {
    let (taken, never) = run.coverage();
    if never.is_empty() {
        page.aside(run.coverage_remark().replace('`', ""));
    } else {
        let saw_all = run.report.is_complete() && run.report.walks().is_none();
        let how = if saw_all { "never taken" } else { "not taken in this run" };
        let actions = counted(never.len() as u64, "action");
        put!(page, "<div id='never' class='open'><b>{} {}</b><p class='chips'>", actions, how);
        for (index, action) in never.iter().take(MOST_ROWS).enumerate() {
            if index == FIRST_NAMES {
                let rest = grouped((never.len().min(MOST_ROWS) - index) as u64);
                put!(page, "</p><details><summary>{} more</summary><p class='chips'>", rest);
            }
            put!(page, "<code>{}</code> ", clipped(action, NAME_CHARACTERS));
        }
        put!(page, "</p>");
        if never.len() > FIRST_NAMES {
            put!(page, "</details>");
        }
        put!(page, "</div>\n");
    }
    let rows: Vec<_> =
        taken.iter().map(|&(action, count)| Bar::new(action, count, run.share_of_edges(count))).collect();
    write_bars(page, &["action", "taken", "of edges", ""], &rows);
    let unlisted = never.len().saturating_sub(MOST_ROWS) + taken.len().saturating_sub(MOST_ROWS);
    page.left_out(unlisted, "action", "--coverage --json gives them all.");
}

fn write_fields(page: &mut Markup, fields: &[FieldValues], run: &RunReport) {
    if run.fields_are_partial() {
        page.aside("These are lower bounds: they cover only the states that this process expanded.");
    } else {
        page.aside("In the states that the run expanded, and out of how many the type allows.");
    }
    let bar = |field: &FieldValues| {
        let possible = field.possible.filter(|&count| count <= MOST_POSSIBLE).map(grouped);
        Bar { is_exact: field.exact, ..Bar::new(&field.name, field.distinct, possible.unwrap_or_default()) }
    };
    let mut rows: Vec<_> = fields.iter().map(bar).collect();
    rows.sort_by_key(|row| Reverse(row.count));
    write_bars(page, &["field", "values seen", "possible", ""], &rows);
    page.left_out(rows.len().saturating_sub(MOST_ROWS), "field", "--stats --json gives them all.");
}

/// A row of a table: a count, a second figure to judge it by, and a bar.
struct Bar {
    name: String,
    count: u64,
    is_exact: bool,
    beside: String,
}

impl Bar {
    fn new(name: impl Display, count: u64, beside: String) -> Self {
        Self { name: clipped(name, NAME_CHARACTERS), count, is_exact: true, beside }
    }
}

/// The greatest of `rows` is the first.
fn write_bars(page: &mut Markup, titles: &[&str], rows: &[Bar]) {
    let Some(first) = rows.first() else { return };
    page.folded_table(titles, &rows[..rows.len().min(MOST_ROWS)], |page, bar| write_bar(page, bar, first.count));
}

fn write_bar(page: &mut Markup, bar: &Bar, greatest: u64) {
    let percent = (100.0 * bar.count as f64 / greatest.max(1) as f64).ceil();
    put!(page, "<td><code>{}</code><td>{}{}", bar.name, when(!bar.is_exact, "about "), grouped(bar.count));
    put!(page, "<td>{}<td><i style='width:{}%'></i>", bar.beside, percent);
}
