//! One run on one model, from loading it to writing the result. All its phases share one budget.

use clap::parser::ValueSource;
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate};
use tstate::{AnyModel, AnyState, Budget, Error, ErrorKind, Explorer, Phase, Report, Stop};

use crate::cluster::ClusterProcess;
use crate::failure::Status;
use crate::html::{self, GraphAnswer};
use crate::invocation::Invocation;
use crate::loader::{CHOOSE_INITIAL_STATES, LoadedModel};
use crate::options::SearchOptions;
use crate::output::Output;
use crate::progress::ProgressDisplay;
use crate::reader_watch::ReaderWatch;
use crate::report::{RunReport, phases, text, unbounded};
use crate::terminal::{Tone, remark};
use crate::units::grouped;

/// For what the engine does not count: code that has yet to be paged in, the allocator's slack, and the report.
const MARGIN_BYTES: u64 = 3 << 20;

/// For the part of a thread's stack and allocator arena that gets used.
const THREAD_MARGIN_BYTES: u64 = 192 << 10;

/// A file that needs no more than this is read under any budget, so that the report can say what else was too small.
const SMALL_FILE_BYTES: u64 = 2 << 20;

/// No store keeps a state in less.
const LEAST_STATE_BYTES: u64 = 4;

pub type AnyExplorer<'a> = Explorer<'a, AnyModel<'a>>;

pub struct Run<'a> {
    pub invocation: &'a Invocation<'a>,
    pub loaded: &'a LoadedModel<'a>,
    pub options: &'a SearchOptions,
    pub out: &'a Output,
    pub budget: &'a Budget,
    pub progress: &'a ProgressDisplay,
    /// What the program and the loaded model leave for the engine.
    pub engine_bytes: u64,
    threads: usize,
}

impl<'a> Run<'a> {
    /// Starts the clock, loads the model that `texts` stand for, and calls `work`.
    pub fn start<R>(
        invocation: &Invocation,
        options: &SearchOptions,
        texts: &[String],
        mut work: impl FnMut(&Run) -> Result<R, Error>,
    ) -> Result<R, Error> {
        // The explorer narrows the memory, once it is known how much the model takes.
        let budget = &Budget::new(options.timeout, invocation.cancel.clone(), Some(options.memory.unwrap_or(u64::MAX)));
        let _watch = (invocation.reports() && invocation.host.is_none()).then(|| ReaderWatch::start(budget.clone()));
        let is_shown = !options.quiet && invocation.reports();
        let progress = &if is_shown { ProgressDisplay::start(budget.clone()) } else { ProgressDisplay::default() };
        if let Some(directory) = options.checkpoint.as_ref().filter(|_| options.resume && invocation.reports()) {
            let exists = tstate::has_checkpoint(directory);
            let news = if exists { "resuming from the checkpoint" } else { "starting afresh: no checkpoint yet" };
            remark(Tone::Heading, "note:", &format!("{news} in {}", directory.display()));
        }
        let host_bytes = invocation.host.map_or(0, |host| host.resident_bytes);
        let room_bytes = options
            .memory
            .map_or_else(Budget::default_memory_bytes, |whole| left_for_the_engine(whole, host_bytes, 1, None));
        let mut has_started = false;
        let result = invocation.load(texts, &budget.narrowed(None, Some(room_bytes.max(SMALL_FILE_BYTES))), |loaded| {
            loaded
                .warnings
                .iter()
                .filter(|_| invocation.reports())
                .for_each(|warning| remark(Tone::Doubtful, "warning:", warning));
            let cluster = invocation.cluster.as_ref();
            let neighbours = cluster.map_or(1, ClusterProcess::processes_on_this_machine);
            let cores = std::thread::available_parallelism().map_or(1, usize::from);
            let threads = affordable_threads(options, (cores / neighbours).max(1));
            let engine_bytes = match options.memory {
                Some(whole) => left_for_the_engine(whole, host_bytes, threads, cluster),
                None => Budget::default_memory_bytes() / neighbours as u64,
            };
            let run = Run { invocation, loaded, options, out: invocation.out, budget, progress, engine_bytes, threads };
            run.require_room_for_valuations()?;
            has_started = true;
            work(&run)
        });
        if let (Err(ErrorKind::Incomplete(stop)), false) = (result.as_ref().map_err(Error::kind), has_started)
            && invocation.out.is_json()
            && invocation.command != "sweep"
        {
            let out = invocation.out.field("model", texts.join(" "));
            ["states", "edges", "depth", "dead_ends"].iter().for_each(|count| _ = out.field(count, 0));
            out.field("exact", true).field("complete", false).field("stopped_by", stop.to_string());
        }
        result
    }

    /// Ends a search at once if not even the initial states of its Boolean network can fit.
    fn require_room_for_valuations(&self) -> Result<(), Error> {
        let fit = self.engine_bytes.max(SMALL_FILE_BYTES) / LEAST_STATE_BYTES;
        let Some(count) = self.loaded.valuations.filter(|&count| count > fit) else { return Ok(()) };
        let count = if count == u64::MAX { "2^64 or more".into() } else { grouped(count) };
        let news =
            format!("{}: its {count} initial states cannot fit in memory; {CHOOSE_INITIAL_STATES}", self.loaded.name);
        let stores_all = ["explore", "check", "attractors", "cycles", "symmetries", "export", "tests"];
        let may_end =
            self.options.max_states.is_some() || self.options.spill.is_some() || self.invocation.cluster.is_some();
        if stores_all.contains(&self.invocation.command) && !may_end {
            return Err(Error::new(ErrorKind::Incomplete(Stop::Memory), news));
        }
        remark(Tone::Doubtful, "warning:", &news);
        Ok(())
    }

    /// The explorer that the options ask for, with no properties yet.
    pub fn explorer(&self) -> AnyExplorer<'a> {
        let options = self.options;
        let for_page = self.page_wants_statistics();
        let progress = self.progress;
        let explorer = Explorer::new(self.loaded.model).within(self.budget).memory_limit_bytes(self.engine_bytes);
        explorer
            .threads(self.threads)
            .store(options.store.unwrap_or_default())
            .with_each(&options.constraint, Explorer::constraint_text)
            .with_each(options.max_states, Explorer::max_states)
            .with_each(options.max_depth, Explorer::max_depth)
            .with_if(options.skip_last_level, Explorer::skip_last_level)
            // No disk can make up for a process that is over its budget before it starts.
            .with_each(options.spill.as_ref().filter(|_| self.engine_bytes > 0), Explorer::spill)
            .with_each(&options.checkpoint, Explorer::checkpoint)
            .with_each(options.checkpoint_every, Explorer::checkpoint_every)
            .with_each(&self.invocation.cluster, |explorer, cluster| cluster.join(explorer))
            .with_if(self.invocation.command == "check", |own| own.on_violation(|violation| progress.tell(violation)))
            .with_if(options.resume, Explorer::resume)
            .with_if(options.symmetry, Explorer::symmetry)
            .with_if(options.por, Explorer::partial_order)
            .with_if(options.audit, Explorer::full_audit)
            .with_if(options.coverage || options.stats || for_page, Explorer::coverage)
            .with_if(
                options.stats || for_page && !matches!(self.invocation.command, "simulate" | "hunt"),
                Explorer::field_values,
            )
            .with_if(options.stats, Explorer::exhaustive)
    }

    /// Whether to gather statistics for the page, unasked. A checkpoint must resume with or without a page, and a
    /// reduction would add its warnings about them to the printed report.
    fn page_wants_statistics(&self) -> bool {
        let SearchOptions { html, checkpoint, symmetry, por, .. } = self.options;
        // A host has a page by default, which must not slow its search.
        let is_asked_for =
            html.is_some() && self.invocation.matches.value_source("html") == Some(ValueSource::CommandLine);
        is_asked_for && self.invocation.command != "sweep" && checkpoint.is_none() && !symmetry && !por
    }

    /// Calls `search`, which runs an [`explorer`](Self::explorer). If a cluster fails meanwhile, the process ends even
    /// when the search is too busy to notice.
    pub fn watch<R>(&self, search: impl FnOnce() -> R) -> R {
        match &self.invocation.cluster {
            Some(cluster) => cluster.watch(search),
            None => search(),
        }
    }

    /// Makes way for the result on standard output.
    pub fn begin_writing(&self) {
        self.progress.end();
        self.budget.enter(Phase::Writing);
    }

    /// Writes `report`, after whatever the command has printed itself, and gives the exit status.
    pub fn conclude(&self, report: &Report<AnyState>, answer: Option<&GraphAnswer>) -> Result<Status, Error> {
        self.begin_writing();
        let options = self.options;
        let asked_for = self.page_wants_statistics().then(|| {
            let report = report.clone().with_if(!options.stats, Report::without_field_values);
            report.with_if(!options.stats && !options.coverage, Report::without_coverage)
        });
        let pump = unbounded::find(self.loaded, options, report);
        let whole = RunReport {
            command: self.invocation.command,
            loaded: self.loaded,
            options,
            report,
            pump: pump.as_ref(),
            engine_bytes: self.engine_bytes,
            is_shared: self.invocation.cluster.is_some(),
        };
        let printed = RunReport { report: asked_for.as_ref().unwrap_or(report), ..whole };
        if self.out.is_json() {
            self.out.field("model", self.loaded.name).fields(printed.report);
            pump.iter().for_each(|pump| unbounded::write(pump, self.out));
            self.invocation.host.iter().for_each(|host| text::write(&printed, &host.text));
        }
        if options.stats {
            phases::write(self.budget, self.out);
        }
        if !self.out.is_json() {
            text::write(&printed, self.out);
        }
        let has_own_page = self.invocation.command == "tests";
        if let Some(path) = options.html.as_ref().filter(|_| self.invocation.reports() && !has_own_page) {
            self.out.flush();
            html::write_report(path, &whole, answer, &self.invocation.cancel)?;
        }
        Ok(Status::of(report))
    }
}

/// Applies a builder's methods for the options that were given.
pub trait Builder: Sized {
    fn with_each<T>(self, values: impl IntoIterator<Item = T>, set: impl FnMut(Self, T) -> Self) -> Self {
        values.into_iter().fold(self, set)
    }

    fn with_if(self, is_given: bool, set: impl FnOnce(Self) -> Self) -> Self {
        if is_given { set(self) } else { self }
    }
}

impl<B> Builder for B {}

/// The threads that were asked for, or else `usual`, unless their margins would take much of the memory.
fn affordable_threads(options: &SearchOptions, usual: usize) -> usize {
    let most = options.memory.map_or(u64::MAX, |whole| whole / (8 * THREAD_MARGIN_BYTES)).max(1);
    let threads = (options.threads.unwrap_or(usual) as u64).min(most) as usize;
    if let Some(asked) = options.threads.filter(|&asked| asked > threads) {
        remark(Tone::Doubtful, "note:", &format!("--memory has room for only {threads} of the {asked} threads"));
    }
    threads
}

fn left_for_the_engine(whole_bytes: u64, host_bytes: u64, threads: usize, cluster: Option<&ClusterProcess>) -> u64 {
    let connections = cluster.map_or(0, ClusterProcess::buffer_bytes);
    let margin = MARGIN_BYTES + whole_bytes / 100 + connections;
    let rest = whole_bytes.saturating_sub(resident_bytes().unwrap_or(MARGIN_BYTES).saturating_sub(host_bytes) + margin);
    rest.saturating_sub(THREAD_MARGIN_BYTES.saturating_mul(threads as u64))
}

pub fn resident_bytes() -> Option<u64> {
    let mut system = sysinfo::System::new().ok()?;
    let pid = sysinfo::get_current_pid().ok()?;
    let memory_alone = ProcessRefreshKind::nothing().without_tasks().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, memory_alone);
    Some(system.process(pid)?.memory())
}
