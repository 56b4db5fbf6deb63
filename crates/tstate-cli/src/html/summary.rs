//! The top of the page: the answer, how far it can be trusted, and each verdict with its evidence.

use tstate::{PropertyKind, Verdict};

use super::answer::GraphAnswer;
use super::markup::{Markup, clipped, put, when};
use super::{state, trace};
use crate::failure::{Status, is_open};
use crate::report::text::{cost, kind_suffix, measure, tally};
use crate::report::{Property, RunReport, advice, unbounded};
use crate::units::grouped;

const MOST_PROPERTIES: usize = 2000;
const MOST_TRACES: usize = 20;
const NAME_CHARACTERS: usize = 1000;

pub fn write(page: &mut Markup, run: &RunReport, answer: Option<&GraphAnswer>) {
    let report = run.report;
    let properties = run.verdicts();
    let answer = answer.filter(|answer| !answer.headline.is_empty());
    let is_cut = is_open(report) || answer.is_some_and(|answer| answer.truncated);
    let is_qualified = report.collision_probability().is_some() || report.dropped_by_constraint() > 0;
    let tone = match properties {
        [_, ..] if Status::of(report) == Status::Violated => "bad",
        _ if is_cut || is_qualified => "open",
        [] => "plain",
        _ => "good",
    };
    let headline = match (answer, properties) {
        (Some(answer), _) => answer.headline.clone(),
        (None, []) => report.size_line(),
        (None, [only]) => format!("{}: {}{}", verdict(only), clipped(claim(only), 120), kind_suffix(only)),
        (None, _) => format!("{} properties: {}", grouped(properties.len() as u64), tally(properties)),
    };
    page.headline(tone, format_args!("{headline}{}", when(is_cut && tone != "bad", " (incomplete)")));

    put!(page, "<ul id='caveats'>");
    answer.iter().flat_map(|answer| &answer.details).for_each(|detail| put!(page, "<li>{}</li>", detail));
    for (index, caveat) in report.caveats().iter().enumerate() {
        put!(page, "<li class='{}'>{}</li>", when(index > 0 || is_open(report), "doubt"), caveat);
    }
    run.loaded.update_remark().iter().for_each(|remark| put!(page, "<li>{}</li>", remark));
    let warnings = run.loaded.warnings.iter().chain(report.warnings());
    warnings.for_each(|warning| put!(page, "<li class='doubt'>Note: {}</li>", warning));
    advice::what_to_try(run).iter().for_each(|advice| put!(page, "<li>Try {}</li>", advice));
    put!(page, "</ul>\n");
    write_figures(page, run);
    if !properties.is_empty() {
        page.section("verdicts", "Verdicts", |page| write_properties(page, properties));
    }
    if let Some(pump) = run.pump {
        page.section("unbounded", "The net is unbounded", |page| {
            put!(page, "<p>That is because {}.</p>", unbounded::summary(pump));
            trace::write_alone(page, pump.trace());
        });
    }
}

fn write_figures(page: &mut Markup, run: &RunReport) {
    let report = run.report;
    let figures = match (report.walks(), report.seed()) {
        (Some(walks), _) => vec![("walks", walks), ("steps", report.edges())],
        (_, Some(seed)) => vec![("states looked at", report.states()), ("seed", seed)],
        _ => vec![
            ("states", report.states()),
            ("edges", report.edges()),
            ("depth", report.depth()),
            ("dead ends", report.dead_ends()),
        ],
    };
    put!(page, "<dl id='figures'>");
    for (name, figure) in figures {
        let name = if figure == 1 { name.trim_end_matches('s') } else { name };
        put!(page, "<div><dt>{}</dt><dd>{}</dd></div>", name, grouped(figure));
    }
    put!(page, "</dl>\n");
    let measures = run.measures().iter().map(measure);
    page.aside(measures.chain([cost(run)]).collect::<Vec<_>>().join(" · "));
}

fn write_properties(page: &mut Markup, properties: &[Property]) {
    // When not everything fits, what went wrong matters most.
    let mut by_urgency: Vec<_> = (0..properties.len()).collect();
    by_urgency.sort_by_key(|&index| ["bad", "open", "good"].iter().position(|&it| it == tone(&properties[index])));
    by_urgency.truncate(MOST_PROPERTIES);
    let has_evidence = |&index: &usize| properties[index].state().is_some();
    let with_evidence: Vec<_> = by_urgency.iter().copied().filter(has_evidence).take(MOST_TRACES).collect();
    let step_bytes = trace::step_bytes(with_evidence.iter().filter_map(|&index| properties[index].trace()));
    by_urgency.sort_unstable();

    let has = |kind| properties.iter().any(|property| property.kind() == kind);
    let meanings = [
        (PropertyKind::Invariant, "An invariant holds if it is true in every reachable state."),
        (PropertyKind::StepInvariant, "A step invariant holds if it is true of every step."),
        (PropertyKind::Reachable, "A goal holds if it is true in some reachable state."),
    ];
    let meanings: Vec<_> = meanings.into_iter().filter(|(kind, _)| has(*kind)).map(|(_, meaning)| meaning).collect();
    if !meanings.is_empty() {
        page.aside(meanings.join(" "));
    }

    for index in by_urgency {
        let property = &properties[index];
        let is_shown = with_evidence.contains(&index);
        if is_shown {
            put!(page, "<details class='finding' {}><summary>", when(with_evidence[0] == index, "open"));
        } else {
            put!(page, "<div class='finding'><p>");
        }
        let claim = clipped(claim(property), NAME_CHARACTERS);
        put!(page, "<b class='verdict {}'>{}</b> ", tone(property), verdict(property));
        kind(property).iter().for_each(|kind| put!(page, "<span class='kind'>{}</span> ", kind));
        put!(page, "<code>{}</code>", claim);
        property.note().iter().for_each(|note| put!(page, " <small>({})</small>", clipped(note, NAME_CHARACTERS)));
        if property.kind() == PropertyKind::Reachable && tone(property) == "bad" && property.note().is_none() {
            put!(page, " <small>(no such state was reached)</small>");
        }
        if let Some(trace) = property.trace() {
            let kind = if trace.loop_start().is_some() { "lasso" } else { "trace" };
            put!(page, " <small>by a {} of {}</small>", kind, trace::length(trace));
        }
        if !is_shown {
            put!(page, "</p></div>\n");
            continue;
        }
        put!(page, "</summary>\n");
        match property.trace() {
            Some(trace) => trace::write(page, index, trace, step_bytes),
            None => property.state().iter().for_each(|state| state::write_alone(page, state)),
        }
        if let Some((step, action)) = property.failing_step().and_then(|step| Some((step, step.action()?))) {
            let label = trace::labelled(action, step.contents());
            put!(page, "<p>It fails in the next step: <code><b>{}</b> ", label);
            state::write_changes(page, &state::fields(property.state(), step.fields()), NAME_CHARACTERS);
            put!(page, "</code></p>");
        }
        put!(page, "</details>\n");
    }
    let remedy = "--json gives them all.";
    page.left_out((0..properties.len()).filter(has_evidence).count() - with_evidence.len(), "trace", remedy);
    page.left_out(properties.len().saturating_sub(MOST_PROPERTIES), "verdict", remedy);
}

fn verdict(property: &Property) -> String {
    match (property.value(), property.verdict()) {
        (Some(_), Verdict::Holds) => "maximum".into(),
        (_, verdict) => verdict.to_string().replace('-', " "),
    }
}

/// None if the verdict or the name says it already.
fn kind(property: &Property) -> Option<String> {
    match property.kind() {
        PropertyKind::Maximum if property.verdict() == Verdict::Holds => None,
        PropertyKind::Ltl | PropertyKind::Ctl => Some(property.kind().to_string().to_uppercase()),
        kind if kind.to_string() == property.name() => None,
        kind => Some(kind.to_string().replace('-', " ")),
    }
}

fn claim(property: &Property) -> String {
    if property.value().is_some() { measure(property) } else { property.name().into() }
}

pub(super) fn tone(property: &Property) -> &'static str {
    match property.verdict() {
        Verdict::Holds => "good",
        Verdict::Violated | Verdict::ProbablyViolated => "bad",
        _ => "open",
    }
}
