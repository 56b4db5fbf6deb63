//! The top of the page: the answer, how far it can be trusted, and each verdict with its evidence.

use tstate::Verdict;
use tstate_core::outcome::Finding;
use tstate_core::summary::grouped;

use super::markup::{Markup, clipped, put, when};
use super::{Answer, left_out, trace};
use crate::report::text::{cost, measure, tally};
use crate::report::{Report, advice};

const MOST_FINDINGS: usize = 2000;
const MOST_TRACES: usize = 20;
const NAME_CHARACTERS: usize = 1000;

pub fn write(page: &mut Markup, report: &Report, answer: Option<&Answer>) {
    let outcome = report.outcome;
    let findings = if report.has_measures() { &[] } else { &outcome.findings[..] };
    let answer = answer.filter(|answer| !answer.headline.is_empty());
    let is_open = outcome.is_open() || answer.is_some_and(|answer| answer.truncated);
    let is_qualified = outcome.collision_probability.is_some() || outcome.dropped > 0;
    let tone = match findings {
        [_, ..] if outcome.any_violated() => "bad",
        _ if is_open || is_qualified => "open",
        [] => "plain",
        _ => "good",
    };
    let headline = match (answer, findings) {
        (Some(answer), _) => answer.headline.clone(),
        (None, []) => outcome.size_line(),
        (None, [only]) => format!("{}: {}", verdict(only), clipped(claim(only), 120)),
        (None, _) => format!("{} properties: {}", grouped(findings.len() as u64), tally(findings)),
    };
    page.headline(tone, format_args!("{headline}{}", when(is_open && tone != "bad", " (incomplete)")));

    put!(page, "<ul id='caveats'>");
    for (index, caveat) in outcome.caveats().iter().enumerate() {
        put!(page, "<li class='{}'>{}</li>", when(index > 0 || outcome.is_open(), "doubt"), caveat);
    }
    outcome.warnings.iter().for_each(|warning| put!(page, "<li class='doubt'>Note: {}</li>", warning));
    advice::what_to_try(report).iter().for_each(|advice| put!(page, "<li>Try {}</li>", advice));
    put!(page, "</ul>\n");
    write_figures(page, report);
    if !findings.is_empty() {
        page.section("verdicts", "Verdicts", |page| write_findings(page, findings));
    }
}

fn write_figures(page: &mut Markup, report: &Report) {
    let outcome = report.outcome;
    let levels = &report.outcome.levels;
    let figures = match outcome.walks {
        Some(walks) => vec![("walks", walks), ("steps", outcome.edges)],
        None => vec![
            ("states", levels.states()),
            ("edges", outcome.edges),
            ("depth", levels.depth()),
            ("dead ends", outcome.dead_ends),
        ],
    };
    put!(page, "<dl id='figures'>");
    for (name, figure) in figures {
        let name = if figure == 1 { name.trim_end_matches('s') } else { name };
        put!(page, "<div><dt>{}</dt><dd>{}</dd></div>", name, grouped(figure));
    }
    put!(page, "</dl>\n");
    let measures = outcome.findings.iter().filter(|_| report.has_measures()).map(measure);
    page.aside(measures.chain([cost(report)]).collect::<Vec<_>>().join(" · "));
}

fn write_findings(page: &mut Markup, findings: &[Finding]) {
    // When not everything fits, what went wrong matters most.
    let mut by_urgency: Vec<_> = (0..findings.len()).collect();
    by_urgency.sort_by_key(|&index| ["bad", "open", "good"].iter().position(|&it| it == tone(&findings[index])));
    by_urgency.truncate(MOST_FINDINGS);
    let has_evidence = |&index: &usize| findings[index].trace.is_some() || findings[index].state.is_some();
    let with_evidence: Vec<_> = by_urgency.iter().copied().filter(has_evidence).take(MOST_TRACES).collect();
    let step_bytes = trace::step_bytes(with_evidence.iter().filter_map(|&index| findings[index].trace.as_ref()));
    by_urgency.sort_unstable();

    for index in by_urgency {
        let finding = &findings[index];
        let is_shown = with_evidence.contains(&index);
        if is_shown {
            put!(page, "<details class='finding' {}><summary>", when(with_evidence[0] == index, "open"));
        } else {
            put!(page, "<div class='finding'><p>");
        }
        let claim = clipped(claim(finding), NAME_CHARACTERS);
        put!(page, "<b class='verdict {}'>{}</b> <code>{}</code>", tone(finding), verdict(finding), claim);
        finding.note.iter().for_each(|note| put!(page, " <small>{}</small>", clipped(note, NAME_CHARACTERS)));
        if let Some(trace) = &finding.trace {
            let kind = if trace.loop_start().is_some() { "lasso" } else { "trace" };
            put!(page, " <small>by a {} of {}</small>", kind, trace::length(trace));
        }
        if !is_shown {
            put!(page, "</p></div>\n");
            continue;
        }
        put!(page, "</summary>\n");
        finding.trace.iter().for_each(|trace| trace::write(page, index, trace, step_bytes));
        finding.state.iter().for_each(|state| trace::write_state(page, state));
        put!(page, "</details>\n");
    }
    let remedy = "--json gives them all.";
    left_out(page, (0..findings.len()).filter(has_evidence).count() - with_evidence.len(), "trace", remedy);
    left_out(page, findings.len().saturating_sub(MOST_FINDINGS), "verdict", remedy);
}

fn verdict(finding: &Finding) -> String {
    match (finding.value, finding.verdict) {
        (Some(_), Verdict::Holds) => "maximum".into(),
        (_, verdict) => verdict.to_string().replace('-', " "),
    }
}

fn claim(finding: &Finding) -> String {
    if finding.value.is_some() { measure(finding) } else { finding.name.clone() }
}

fn tone(finding: &Finding) -> &'static str {
    match finding.verdict {
        Verdict::Holds => "good",
        Verdict::Violated | Verdict::ProbablyViolated => "bad",
        _ => "open",
    }
}
