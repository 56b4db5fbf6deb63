//! `export`: the state graph, for other tools.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use tstate::{Budget, Error, ErrorKind, Phase, StateId, Value};
use tstate_formats::export;

use super::graph::{self, Analysis, GraphCommand};
use crate::failure::{Status, bad_input};
use crate::options::SearchOptions;
use crate::output::Output;
use crate::run::Run;
use crate::terminal::{Tone, has_colour, remark};
use crate::units::counted;

#[derive(Args)]
#[command(next_help_heading = "Export")]
pub struct Export {
    /// Write to this file, not to standard output
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The format [default: the file's ending, or dot on standard output]
    #[arg(long, ignore_case = true)]
    format: Option<Format>,
    #[command(flatten)]
    pub options: SearchOptions,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    #[value(alias = "gv")]
    Dot,
    Aut,
    #[value(alias = "ndjson")]
    Jsonl,
}

impl Export {
    pub fn run(&self, run: &Run) -> Result<Status, Error> {
        self.format()?;
        match &self.output {
            Some(_) => {}
            None if run.out.is_json() => {
                return Err(bad_input("--json and the graph cannot share standard output; add --output FILE"));
            }
            None => run.out.divert(io::stderr(), has_colour(io::stderr())),
        }
        graph::run(self, run)
    }

    fn format(&self) -> Result<Format, Error> {
        let (None, Some(path)) = (self.format, &self.output) else { return Ok(self.format.unwrap_or(Format::Dot)) };
        Format::from_str(&path.extension().unwrap_or_default().to_string_lossy(), true).map_err(|_| {
            bad_input(format!("{}: end the name in .dot, .aut or .jsonl, or give --format", path.display()))
        })
    }
}

impl GraphCommand for Export {
    const FIELDS: &[&str] = &["output"];

    fn needs_labels(&self) -> bool {
        true
    }

    fn answer(&self, analysis: &Analysis, out: &Output) -> Result<Status, Error> {
        let graph = analysis.graph;
        let format = self.format()?;
        let name = self.output.as_ref().map_or("standard output".into(), |path| path.display().to_string());
        let failed = |cause: io::Error| {
            let kind = if cause.kind() == io::ErrorKind::InvalidInput { ErrorKind::Input } else { ErrorKind::Machine };
            cause.downcast().unwrap_or_else(|cause| Error::new(kind, format!("cannot write {name}: {cause}")))
        };
        analysis.run.budget.enter(Phase::Writing);
        let initial = graph.initial().len() as u64;
        let states = analysis.states(graph.ids());
        let number = |id: StateId| id.index() as u64;
        let edges =
            graph.ids().flat_map(|from| graph.steps(from).map(move |(action, to)| (number(from), action, number(to))));
        let marked = |mut state: Value| {
            if let (Value::Struct(places), Some(_)) = (&mut state, analysis.run.loaded.net) {
                places.retain(|(_, tokens)| *tokens != Value::Int(0) && *tokens != Value::Struct(Vec::new()));
            }
            state
        };
        let write = |to: &mut dyn Write| {
            let to = WithinBudget { to, budget: analysis.run.budget };
            match format {
                Format::Dot => export::dot(to, initial, states.map(marked), edges),
                Format::Aut => export::aut(to, initial, graph.states(), graph.edges(), edges),
                Format::Jsonl => export::json_lines(to, initial, states, edges),
            }?;
            analysis.check().map_err(io::Error::other)
        };
        let written = match &self.output {
            Some(path) => tstate::write_whole(path, |file| write(file)),
            None => {
                analysis.run.begin_writing();
                write(&mut io::stdout())
            }
        };
        let written =
            written.or_else(|cause| if cause.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(cause) });
        analysis.run.begin_writing();
        written.map_err(failed).inspect_err(|_| {
            remark(Tone::Doubtful, "note:", &format!("the graph was not written in full to {name}"));
        })?;

        if format == Format::Aut && initial != 1 {
            let added = format!(
                "a .aut file has one start, so a state was added before the {}",
                counted(initial, "initial state")
            );
            remark(Tone::Doubtful, "note:", &added);
        }
        match &self.output {
            Some(_) if out.is_json() => _ = out.field("output", &name),
            Some(_) => out.marked(Tone::Heading, "wrote", format_args!(" {name}")),
            None => {}
        }
        Ok(Status::Success)
    }
}

/// Lets a time limit or a signal end a long export.
struct WithinBudget<'a> {
    to: &'a mut dyn Write,
    budget: &'a Budget,
}

impl Write for WithinBudget<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.budget.check().map_err(|stop| io::Error::other(Error::from(stop)))?;
        self.to.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.to.flush()
    }
}
