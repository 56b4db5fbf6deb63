//! One command on one model. Here the options become a [`Job`], and the job's outcome is reported.

use std::cell::RefCell;

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate};
use tstate::internal::Job;
use tstate_core::Error;
use tstate_core::model::{Model, Needs, Probe};
use tstate_core::options::{CheckpointOptions, Options};
use tstate_core::outcome::Outcome;
use tstate_core::reductions::Reductions;
use tstate_core::threads::Threads;

use crate::app::App;
use crate::cluster::Team;
use crate::failure::Status;
use crate::fields::FieldCounter;
use crate::html::{self, Answer};
use crate::output::{Output, Tone, remark};
use crate::progress::ProgressDisplay;
use crate::report::{self, Report};
use crate::settings::Settings;
use crate::source::Subject;
use crate::statistics::Statistics;

/// For what the engine does not count: code that has yet to be paged in, the allocator's slack, and the report.
const MARGIN_BYTES: u64 = 3 << 20;

/// For the part of a thread's stack and allocator arena that gets used.
const THREAD_MARGIN_BYTES: u64 = 192 << 10;

pub struct Session<'a> {
    pub app: &'a App<'a>,
    pub subject: &'a Subject<'a>,
    pub model: &'a dyn Model,
    pub settings: &'a Settings,
    pub progress: ProgressDisplay,
    /// What a graph command has found, if there is a page to show it on.
    pub answer: RefCell<Option<Answer>>,
    fields: Option<FieldCounter>,
    /// Whether the search continues from a checkpoint.
    resumed: bool,
}

impl<'a> Session<'a> {
    pub fn new(app: &'a App, subject: &'a Subject, settings: &'a Settings) -> Self {
        let resumed = settings.resume && settings.checkpoint.as_deref().is_some_and(tstate_core::has_checkpoint);
        if let Some(directory) = settings.checkpoint.as_ref().filter(|_| settings.resume && app.reports()) {
            let news = if resumed { "resuming from the checkpoint" } else { "starting afresh: no checkpoint yet" };
            remark(Tone::Heading, "note:", &format!("{news} in {}", directory.display()));
        }
        let page_wants_fields = settings.page_wants_statistics(app.command) && app.command != "simulate";
        let answer = RefCell::new((settings.html.is_some() && app.reports()).then(Answer::default));
        let fields = (settings.stats || page_wants_fields).then(|| FieldCounter::new(&subject.model.shape()));
        let progress = ProgressDisplay::new(settings.quiet || !app.reports(), app.cancel.clone());
        Self { app, subject, model: subject.model, settings, progress, answer, fields, resumed }
    }

    /// The job that the settings ask for, with no properties yet.
    pub fn job(&self) -> Result<Job<'_>, Error> {
        let settings = self.settings;
        let team = self.app.team.as_ref();
        let threads = Threads::new(settings.threads.or_else(|| team?.default_threads()))?.count();
        let memory_limit_bytes = settings.memory.map(|whole| self.left_for_the_engine(whole, threads));
        let options = Options {
            threads: Some(threads),
            store: settings.store.unwrap_or_default(),
            max_states: settings.max_states,
            max_depth: settings.max_depth,
            timeout: settings.timeout,
            memory_limit_bytes: memory_limit_bytes.or_else(|| team?.default_memory_bytes()),
            cancel: self.app.cancel.clone(),
            keep_going: false,
            traces_in_budget: true,
            coverage: settings.coverage || settings.stats || settings.page_wants_statistics(self.app.command),
            passive_visitor: !settings.stats && self.fields.is_some(),
            // No disk can make up for a process that is over its budget before it starts.
            spill: settings.spill.clone().filter(|_| memory_limit_bytes != Some(0)),
            checkpoint: CheckpointOptions {
                directory: settings.checkpoint.clone(),
                every: settings.checkpoint_every,
                resume: settings.resume,
            },
        };
        let visitor = self.fields.as_ref().map(|fields| {
            Probe::new(Needs::State, |cursor, _| {
                fields.visit(cursor);
                0
            })
        });
        let progress = Box::new(|progress: &_| self.progress.update(progress));
        let reductions =
            Reductions { symmetry: settings.symmetry, partial_order: settings.por, full_audit: settings.audit };
        Ok(Job {
            cluster: team.map(|team| team as _),
            options,
            reductions,
            visitor,
            progress: Some(progress),
            ..Job::default()
        })
    }

    fn left_for_the_engine(&self, whole_bytes: u64, threads: usize) -> u64 {
        let statistics = self.fields.as_ref().map_or(0, FieldCounter::most_bytes);
        let connections = self.app.team.as_ref().map_or(0, Team::buffer_bytes);
        let margin = MARGIN_BYTES + threads as u64 * THREAD_MARGIN_BYTES + whole_bytes / 100 + statistics + connections;
        whole_bytes.saturating_sub(resident_bytes().unwrap_or(MARGIN_BYTES) + margin)
    }

    /// Reports `outcome`, after whatever the command has printed itself, and gives the exit status.
    pub fn conclude(&self, job: &Job, outcome: &Outcome, out: &mut Output) -> Result<Status, Error> {
        self.progress.clear();
        let is_partial = self.resumed || job.cluster.is_some() || job.reductions.any();
        let gather = |fields| Statistics::gather(self.model, job, outcome, fields, is_partial);
        let mut statistics = gather(self.fields.as_ref().filter(|_| self.settings.stats));
        statistics.coverage.take_if(|_| !self.settings.coverage && !self.settings.stats);
        let report = Report {
            command: self.app.command,
            model: self.subject.name,
            settings: self.settings,
            job,
            properties: &job.properties(self.model)?,
            outcome,
            statistics: &statistics,
            resumed: self.resumed,
        };
        report::print(&report, out);
        if let Some(path) = self.settings.html.as_ref().filter(|_| self.app.reports()) {
            let report = Report { statistics: &gather(self.fields.as_ref()), ..report };
            html::write_report(path, &report, self.model, self.answer.take(), out)?;
        }
        Ok(Status::of(outcome))
    }
}

fn resident_bytes() -> Option<u64> {
    let mut system = sysinfo::System::new().ok()?;
    let pid = sysinfo::get_current_pid().ok()?;
    let memory_alone = ProcessRefreshKind::nothing().without_tasks().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, memory_alone);
    Some(system.process(pid)?.memory())
}
