//! Why the space is so big, and whether the run tested anything: levels, coverage and the values of each field.

use std::cmp::Reverse;
use std::fmt::Display;

use tstate::{AnyState, FieldValues, Report};

use super::markup::{Markup, clipped, put, when};
use crate::report::RunReport;
use crate::report::tables::MOST_POSSIBLE;
use crate::units::{counted, grouped};

const MOST_BARS: u64 = 200;
const MOST_ROWS: usize = 500;
const NAME_CHARACTERS: usize = 200;

pub fn write(page: &mut Markup, run: &RunReport) {
    if run.report.depth() > 0 {
        page.section("levels", "States per level", |page| write_levels(page, run.report));
    }
    put!(page, "<div class='pair'>");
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
    let span = (report.depth() + 1).div_ceil(MOST_BARS);
    let mut bars = vec![(0, 0); (report.depth() / span) as usize + 1];
    for (depth, states) in (0..).zip(report.levels()) {
        let (widest, sum) = &mut bars[(depth / span) as usize];
        *widest = states.max(*widest);
        *sum += states;
    }
    let top = bars.iter().map(|bar| bar.0).max().unwrap_or(1);
    put!(page, "<div class='plot' style='--bars:{}'>", bars.len());
    put!(page, "<div class='y'><span>{}</span><span>0</span></div>", grouped(top));
    put!(page, "<svg viewBox='0 0 {} 1000' preserveAspectRatio='none' role='img' ", bars.len() * 10);
    put!(page, "aria-label='States per level'>");
    for (index, &(widest, sum)) in (0..).zip(&bars) {
        let first = index * span;
        let last = (index * span + span - 1).min(report.depth());
        let depths = if first == last { grouped(first) } else { format!("{} to {}", grouped(first), grouped(last)) };
        let height = ((1000.0 * widest as f64 / top as f64) as u32).max(6);
        put!(page, "<rect x='{}.5' y='{}' width='9' height='{}'>", index * 10, 1000 - height, height);
        put!(page, "<title>depth {}: {}</title></rect>", depths, counted(sum, "state"));
    }
    put!(page, "</svg><div class='x'><span>0</span><span>depth</span>");
    put!(page, "<span>{}</span></div></div>\n", grouped(report.depth()));
    let peak = grouped(report.levels().position(|states| states == top).unwrap_or(0) as u64);
    let binned = (span > 1).then(|| format!(" Each bar stands for {}, and shows the widest.", counted(span, "level")));
    let cut = when(report.stopped_by().is_some(), " The search ended early, so the space may go on.");
    let top = counted(top, "state");
    page.aside(format_args!("The widest level has {top}, at depth {peak}.{}{cut}", binned.unwrap_or_default()));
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
        for action in never.iter().take(MOST_ROWS) {
            put!(page, "<code>{}</code> ", clipped(action, NAME_CHARACTERS));
        }
        put!(page, "</p></div>\n");
    }
    let rows: Vec<_> = taken.iter().map(|&(action, count)| (action, count, grouped(count))).collect();
    write_bars(page, ["action", "times taken"], &rows);
    let unlisted = never.len().saturating_sub(MOST_ROWS) + taken.len().saturating_sub(MOST_ROWS);
    page.left_out(unlisted, "action", "--coverage --json gives them all.");
}

fn write_fields(page: &mut Markup, fields: &[FieldValues], run: &RunReport) {
    if run.fields_are_partial() {
        page.aside("These are lower bounds: they cover only the states that this process expanded.");
    } else {
        page.aside("In the states that the run expanded, and out of how many the type allows.");
    }
    let figure = |field: &FieldValues| {
        let possible = field.possible.filter(|&count| count <= MOST_POSSIBLE);
        let possible = possible.map(|count| format!(" of {}", grouped(count))).unwrap_or_default();
        format!("{}{}{possible}", when(!field.exact, "about "), grouped(field.distinct))
    };
    let mut rows: Vec<_> = fields.iter().map(|field| (&*field.name, field.distinct, figure(field))).collect();
    rows.sort_by_key(|row| Reverse(row.1));
    write_bars(page, ["field", "values seen"], &rows);
    page.left_out(rows.len().saturating_sub(MOST_ROWS), "field", "--stats --json gives them all.");
}

/// A table of names, sizes and the sizes in words, with the greatest first.
fn write_bars(page: &mut Markup, titles: [&str; 2], rows: &[(impl Display, u64, String)]) {
    let Some(&(_, greatest, _)) = rows.first() else { return };
    put!(page, "<div class='scroll'><table class='bars'><thead><tr><th>{}<th>{}<th><tbody>", titles[0], titles[1]);
    for (name, size, figure) in rows.iter().take(MOST_ROWS) {
        let name = clipped(name, NAME_CHARACTERS);
        let percent = (100.0 * *size as f64 / greatest.max(1) as f64).ceil();
        put!(page, "<tr><td><code>{}</code><td>{}<td><i style='width:{}%'></i>", name, figure, percent);
    }
    put!(page, "</table></div>\n");
}
