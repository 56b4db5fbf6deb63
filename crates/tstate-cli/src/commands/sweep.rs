//! `sweep`: one model over a range of a parameter, a row as each run ends.

use std::ops::RangeInclusive;

use clap::Args;
use tstate::internal::Job;
use tstate::{Stop, Verdict};
use tstate_core::Error;
use tstate_core::budget::stop_reason;
use tstate_core::outcome::Outcome;
use tstate_core::summary::grouped;

use crate::app::App;
use crate::failure::{Status, bad_input};
use crate::html::SweepPage;
use crate::output::{Output, Tone, aligned, quoted, remark};
use crate::questions::Questions;
use crate::report::json::{write_figures, write_properties};
use crate::session::Session;
use crate::settings::Settings;
use crate::units;

#[derive(Args)]
pub struct Sweep {
    /// Also check the model's own properties at each size
    #[arg(long, help_heading = "Sweep")]
    check: bool,
    /// Print CSV instead of a table
    #[arg(long, conflicts_with = "json", help_heading = "Sweep")]
    csv: bool,
    #[command(flatten)]
    questions: Questions,
    #[command(flatten)]
    settings: Settings,
}

/// A choice of model with a range in it.
struct Family {
    choice: Vec<String>,
    /// Which text has the range, and what stands before and after it there.
    place: (usize, String, String),
    values: RangeInclusive<u64>,
}

struct Row<'a> {
    model: &'a str,
    value: u64,
    outcome: &'a Outcome,
    /// The states of this run over those of the one before, if both are complete.
    growth: Option<f64>,
}

const TITLES: [&str; 8] = ["value", "states", "edges", "depth", "time", "bytes a state", "growth", ""];
const WIDTHS: [usize; 8] = [5, 13, 15, 7, 10, 13, 7, 0];

impl Sweep {
    pub fn run(&self, app: &App, out: &mut Output) -> Result<Status, Error> {
        let family = Family::find(app.source.choice(app.matches))?;
        // A range that the model does not have is refused now, not hours in.
        app.open(&family.member(*family.values.end()), |_| Ok(()))?;

        let mut status = Status::Success;
        let mut previous = None;
        let mut stop = None;
        let mut last = 0;
        let mut warnings = Vec::new();
        let mut caveats = Vec::new();
        let mut page = SweepPage::default();
        for value in family.values.clone() {
            let outcome = app.open(&family.member(value), |subject| {
                let session = Session::new(app, subject, &self.settings);
                let (job, outcome) = self.measure(&session)?;
                let states = outcome.stopped_by.is_none().then(|| outcome.levels.states() as f64);
                let before = std::mem::replace(&mut previous, states).filter(|&before| before > 0.0);
                let growth = states.zip(before).map(|(states, before)| states / before);
                session.progress.clear();
                let is_first = value == *family.values.start();
                let row = Row { model: subject.name, value, outcome: &outcome, growth };
                self.print(&row, &job, is_first, out);
                app.team.iter().for_each(|team| team.has_printed(out));
                page.add(&row.cells());
                Ok(outcome)
            })?;
            (status, stop, last) = (status.or(Status::of(&outcome)), outcome.stopped_by.or(stop), value);
            // Without this one run's figure, they speak for every row.
            caveats = Outcome { unreduced_states: None, ..outcome.clone() }.caveats();
            let news: Vec<_> = outcome.warnings.into_iter().filter(|warning| !warnings.contains(warning)).collect();
            warnings.extend(news);
            // A larger model would meet the same limit.
            if outcome.stopped_by.is_some_and(|stop| stop != Stop::MaxDepth) || out.is_closed() {
                break;
            }
        }
        if last != *family.values.end() {
            status = status.or(Status::Open);
        }

        if !app.reports() {
            return Ok(status);
        }

        let scope = format!("This covers only the values {} to {last}.", family.values.start());
        if out.is_json() {
            out.close().key("complete").value(stop.is_none()).key("stopped_by").optional(stop.map(quoted));
        } else if self.csv {
            caveats.iter().skip(1).chain(&warnings).for_each(|note| remark(Tone::Doubtful, "note:", note));
        } else {
            out.line(format_args!("\n{scope}"));
            caveats.iter().skip(1).for_each(|caveat| out.line(caveat));
            warnings.iter().for_each(|warning| out.marked(Tone::Doubtful, "note:", format_args!(" {warning}")));
        }
        if let Some(path) = &self.settings.html {
            let notes: Vec<_> = [scope].into_iter().chain(caveats.into_iter().skip(1)).chain(warnings).collect();
            page.write(path, &family.choice.join(" "), &TITLES, status, &notes)?;
        }
        Ok(status)
    }

    fn measure<'s>(&self, session: &'s Session) -> Result<(Job<'s>, Outcome), Error> {
        let mut job = session.job()?;
        if !self.check && !Questions::any(session.app.matches) {
            let outcome = Outcome { findings: Vec::new(), ..job.explore(session.model)? };
            return Ok((job, outcome));
        }
        let warnings = self.questions.ask(&mut job, session.subject, session.app.matches)?;
        job.options.keep_going = true;
        let mut outcome = job.check(session.model)?;
        // The sizes are wanted too, and a search that has every verdict stops short of them.
        if outcome.stopped_by == Some(Stop::Decided) {
            outcome = Outcome { findings: outcome.findings, warnings: outcome.warnings, ..job.explore(session.model)? };
        }
        outcome.warnings.extend(warnings);
        Ok((job, outcome))
    }

    fn print(&self, row: &Row, job: &Job, is_first: bool, out: &mut Output) {
        match (out.is_json(), self.csv) {
            (true, _) => row.write_json(job, is_first, out),
            (_, true) => row.write_csv(is_first, out),
            _ => row.write_text(is_first, out),
        }
        out.flush();
    }
}

impl Row<'_> {
    fn bytes_per_state(&self) -> f64 {
        self.outcome.peak_memory_bytes as f64 / self.outcome.levels.states().max(1) as f64
    }

    /// `all hold`, or the properties that do not and the maxima. It starts with a word of ours, as a CSV cell must.
    fn verdicts(&self) -> String {
        let findings = &self.outcome.findings;
        let notable = findings.iter().filter_map(|finding| match (finding.verdict, finding.value) {
            (Verdict::Holds, None) => None,
            (Verdict::Holds, Some(value)) => Some(format!("maximum: {} is {value}", finding.name)),
            (verdict, _) => Some(format!("{verdict}: {}", finding.name)),
        });
        let notable = notable.collect::<Vec<_>>().join("; ");
        if notable.is_empty() && !findings.is_empty() { "all hold".into() } else { notable }
    }

    fn write_json(&self, job: &Job, is_first: bool, out: &mut Output) {
        if is_first {
            out.key("runs").list();
        }
        out.object().key("model").text(self.model).key("value").value(self.value);
        write_figures(job, self.outcome, out);
        out.key("bytes_per_state").value(self.bytes_per_state()).key("growth").optional(self.growth);
        write_properties(&self.outcome.findings, out);
        out.close();
    }

    fn write_csv(&self, is_first: bool, out: &mut Output) {
        if is_first {
            out.line("value,states,edges,depth,seconds,bytes_per_state,growth,exact,complete,verdicts");
        }
        let Outcome { levels, edges, elapsed, stopped_by, .. } = self.outcome;
        let sizes = format!("{},{},{edges},{}", self.value, levels.states(), levels.depth());
        let cost = format!("{:.6},{:.1}", elapsed.as_secs_f64(), self.bytes_per_state());
        let growth = self.growth.map(|growth| format!("{growth:.3}")).unwrap_or_default();
        let exact = self.outcome.collision_probability.is_none();
        let complete = stopped_by.is_none();
        let verdicts = self.verdicts().replace('"', "\"\"");
        out.line(format_args!("{sizes},{cost},{growth},{exact},{complete},\"{verdicts}\""));
    }

    fn write_text(&self, is_first: bool, out: &mut Output) {
        let line = |cells: &[String]| aligned(cells, &WIDTHS, &|column| column + 1 == WIDTHS.len());
        if is_first {
            out.marked(Tone::Heading, &line(&TITLES.map(String::from)), "");
        }
        out.line(line(&self.cells()));
    }

    fn cells(&self) -> [String; 8] {
        let Outcome { levels, edges, elapsed, stopped_by, .. } = self.outcome;
        let cut = stopped_by.map(|stop| format!("incomplete: it {}", stop_reason(stop)));
        let remarks: Vec<_> = cut.into_iter().chain([self.verdicts()]).filter(|remark| !remark.is_empty()).collect();
        [
            self.value.to_string(),
            grouped(levels.states()),
            grouped(*edges),
            grouped(levels.depth()),
            units::time(*elapsed),
            format!("{:.1}", self.bytes_per_state()),
            self.growth.map(|growth| format!("x{growth:.2}")).unwrap_or_default(),
            remarks.join("; "),
        ]
    }
}

impl Family {
    fn find(choice: Vec<String>) -> Result<Self, Error> {
        let is_digit = |c: char| c.is_ascii_digit();
        let mut ranges = Vec::new();
        for (position, text) in choice.iter().enumerate() {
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
            Ok([(place, values)]) => Ok(Self { choice, place, values }),
            Err(_) => Err(bad_input("a sweep needs exactly one parameter that is a range, such as 2..6 (6 included)")),
        }
    }

    fn member(&self, value: u64) -> Vec<String> {
        let (position, before, after) = &self.place;
        let mut choice = self.choice.clone();
        choice[*position] = format!("{before}{value}{after}");
        choice
    }
}
