//! `sweep`: one model over a range of a parameter, a row as each run ends.

use std::ops::RangeInclusive;

use clap::Args;
use serde::Serialize;
use tstate::{AnyState, Error, Report, Stop, Verdict};

use crate::failure::{Status, bad_input};
use crate::html::SweepPage;
use crate::invocation::Invocation;
use crate::options::SearchOptions;
use crate::output::Output;
use crate::properties::PropertyOptions;
use crate::report::Property;
use crate::report::text::kind_suffix;
use crate::run::Run;
use crate::terminal::{Tone, aligned, remark};
use crate::units::{self, grouped};

#[derive(Args)]
pub struct Sweep {
    /// Also check the model's own properties at each size
    #[arg(long, help_heading = "Sweep")]
    check: bool,
    /// Print CSV instead of a table
    #[arg(long, conflicts_with = "json", help_heading = "Sweep")]
    csv: bool,
    #[command(flatten)]
    properties: PropertyOptions,
    #[command(flatten)]
    options: SearchOptions,
}

/// The texts that choose a model, with a range in one of them.
struct ModelRange {
    texts: Vec<String>,
    /// Which text has the range, and what stands before and after it there.
    place: (usize, String, String),
    values: RangeInclusive<u64>,
}

#[derive(Serialize)]
struct Row<'a> {
    model: &'a str,
    value: u64,
    #[serde(flatten)]
    report: &'a Report<AnyState>,
    bytes_per_state: f64,
    /// The states of this run over those of the one before, if both are complete.
    growth: Option<f64>,
    /// An empty list, for a run that checks nothing. Otherwise the report has them.
    #[serde(rename = "properties", skip_serializing_if = "Option::is_none")]
    no_properties: Option<[(); 0]>,
}

const TITLES: [&str; 8] = ["value", "states", "edges", "depth", "time", "bytes a state", "growth", "verdicts"];
const WIDTHS: [usize; 8] = [5, 13, 15, 7, 10, 13, 7, 0];

impl Sweep {
    pub fn run(&self, invocation: &Invocation) -> Result<Status, Error> {
        let out = invocation.out;
        let range = ModelRange::find(invocation.model_texts())?;
        // A range that the model does not have is refused now, not hours in.
        invocation.load(&range.member(*range.values.end()), &invocation.default_budget(), |_| Ok(()))?;
        let checks = self.check || PropertyOptions::any(invocation.matches);

        let mut status = Status::Success;
        let mut previous = None;
        let mut stop = None;
        let mut last = 0;
        let mut warnings = Vec::new();
        let mut caveats = Vec::new();
        let mut page = SweepPage::default();
        for value in range.values.clone() {
            let report = Run::start(invocation, &self.options, &range.member(value), |run| {
                let report = run.watch(|| if checks { self.decide(run) } else { run.explorer().count() })?;
                let states = report.is_complete().then(|| report.states() as f64);
                let before = std::mem::replace(&mut previous, states).filter(|&before| before > 0.0);
                let row = Row {
                    model: run.loaded.name,
                    value,
                    report: &report,
                    bytes_per_state: report.peak_memory_bytes() as f64 / report.states().max(1) as f64,
                    growth: states.zip(before).map(|(states, before)| states / before),
                    no_properties: (!checks).then_some([]),
                };
                run.begin_writing();
                self.print(&row, value == *range.values.start(), out);
                page.add(&row.cells(), &report);
                Ok(report)
            })?;
            status = status.or(Status::of(&report));
            stop = report.stopped_by().or(stop);
            last = value;
            // Without the first, and this one run's count of unreduced states, they speak for every row.
            let general =
                |caveat: &String| caveat.split_once(", which hold ").map_or(caveat.clone(), |(it, _)| format!("{it}."));
            caveats = report.caveats().iter().skip(1).map(general).collect();
            let news: Vec<_> =
                report.warnings().iter().filter(|&warning| !warnings.contains(warning)).cloned().collect();
            warnings.extend(news);
            // A larger model would meet the same limit.
            if report.stopped_by().is_some_and(|stop| stop != Stop::MaxDepth) || out.is_closed() {
                break;
            }
        }
        if last != *range.values.end() {
            status = status.or(Status::Open);
        }
        if !invocation.reports() {
            return Ok(status);
        }

        let scope = format!("This covers only the values {} to {last}.", range.values.start());
        if out.is_json() {
            out.field("complete", stop.is_none()).field("stopped_by", stop.map(|stop| stop.to_string()));
        } else if self.csv {
            caveats.iter().chain(&warnings).for_each(|note| remark(Tone::Doubtful, "note:", note));
        } else {
            out.line(format_args!("\n{scope}"));
            caveats.iter().for_each(|caveat| out.line(caveat));
            warnings.iter().for_each(|warning| out.marked(Tone::Doubtful, "note:", format_args!(" {warning}")));
        }
        if let Some(path) = &self.options.html {
            let notes: Vec<_> = [scope].into_iter().chain(caveats).chain(warnings).collect();
            page.write(path, &range.texts.join(" "), &TITLES, status, &notes)?;
        }
        Ok(status)
    }

    /// The sizes are wanted too, so the search goes on when it has every verdict.
    fn decide(&self, run: &Run) -> Result<Report<AnyState>, Error> {
        let mut report = self.properties.explorer(run)?.keep_going().exhaustive().run()?;
        self.properties.warn(&mut report);
        Ok(report)
    }

    fn print(&self, row: &Row, is_first: bool, out: &Output) {
        let line = |cells: &[String]| aligned(cells, &WIDTHS, &|column| column + 1 == WIDTHS.len());
        if out.is_json() {
            is_first.then(|| out.list("runs"));
            out.item(row);
        } else if self.csv {
            is_first
                .then(|| out.line("value,states,edges,depth,seconds,bytes_per_state,growth,exact,complete,verdicts"));
            out.line(row.csv());
        } else {
            let mut titles = TITLES.map(String::from);
            if row.no_properties.is_some() {
                titles[TITLES.len() - 1].clear();
            }
            is_first.then(|| out.marked(Tone::Heading, &line(&titles), ""));
            out.line(line(&row.cells()));
        }
        out.flush();
    }
}

impl Row<'_> {
    /// `all hold`, or the properties that do not and the maxima. It starts with a word of ours, as a CSV cell must.
    fn verdicts(&self, suffix: fn(&Property) -> String) -> String {
        let properties = if self.no_properties.is_some() { &[] } else { self.report.properties() };
        let notable = properties.iter().filter_map(|property| match (property.verdict(), property.value()) {
            (Verdict::Holds, None) => None,
            (Verdict::Holds, Some(value)) => Some(format!("maximum: {} is {value}", property.name())),
            (verdict, _) => Some(format!("{verdict}: {}{}", property.name(), suffix(property))),
        });
        let notable = notable.collect::<Vec<_>>().join("; ");
        if notable.is_empty() && !properties.is_empty() { "all hold".into() } else { notable }
    }

    fn csv(&self) -> String {
        let report = self.report;
        let sizes = format!("{},{},{},{}", self.value, report.states(), report.edges(), report.depth());
        let cost = format!("{:.6},{:.1}", report.elapsed().as_secs_f64(), self.bytes_per_state);
        let growth = self.growth.map(|growth| format!("{growth:.3}")).unwrap_or_default();
        let exact = report.collision_probability().is_none();
        let verdicts = self.verdicts(|_| String::new()).replace('"', "\"\"");
        format!("{sizes},{cost},{growth},{exact},{},\"{verdicts}\"", report.is_complete())
    }

    fn cells(&self) -> [String; 8] {
        let cut = self.report.stopped_by().map(|stop| format!("incomplete: it {}", stop.reason()));
        let remarks: Vec<_> =
            cut.into_iter().chain([self.verdicts(kind_suffix)]).filter(|remark| !remark.is_empty()).collect();
        [
            self.value.to_string(),
            grouped(self.report.states()),
            grouped(self.report.edges()),
            grouped(self.report.depth()),
            units::time(self.report.elapsed()),
            format!("{:.1}", self.bytes_per_state),
            self.growth.map(|growth| format!("x{growth:.2}")).unwrap_or_default(),
            remarks.join("; "),
        ]
    }
}

impl ModelRange {
    fn find(texts: Vec<String>) -> Result<Self, Error> {
        let is_digit = |c: char| c.is_ascii_digit();
        let mut ranges = Vec::new();
        for (position, text) in texts.iter().enumerate() {
            for (dots, _) in text.match_indices("..") {
                let left = &text[..dots];
                let right = text[dots + 2..].trim_start_matches('=');
                let before = left.trim_end_matches(is_digit);
                let after = right.trim_start_matches(is_digit);
                let ends = (left[before.len()..].parse(), right[..right.len() - after.len()].parse());
                if let (Ok(first), Ok(last)) = ends
                    && !before.ends_with(['-', '.'])
                {
                    ranges.push(((position, before.to_owned(), after.to_owned()), first..=last));
                }
            }
        }
        match <[_; 1]>::try_from(ranges) {
            Ok([(_, values)]) if values.is_empty() => {
                Err(bad_input(format!("the range {}..{} is empty", values.start(), values.end())))
            }
            Ok([(place, values)]) => Ok(Self { texts, place, values }),
            Err(_) => Err(bad_input("a sweep needs exactly one parameter that is a range, such as 2..6 (6 included)")),
        }
    }

    fn member(&self, value: u64) -> Vec<String> {
        let (position, before, after) = &self.place;
        let mut texts = self.texts.clone();
        texts[*position] = format!("{before}{value}{after}");
        texts
    }
}
