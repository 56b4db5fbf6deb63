//! What the commands that need the whole state graph have in common.

use std::cell::RefCell;

use tstate::{ErrorKind, Value};
use tstate_analysis::digraph::{Digraph, Vertex};
use tstate_analysis::state_graph::{Annotations, StateGraph};
use tstate_core::model::{Cursor, describe};
use tstate_core::search::Run;
use tstate_core::summary::grouped;
use tstate_core::{Budget, Error, Stop};

use crate::failure::Status;
use crate::html::Answer;
use crate::output::Output;
use crate::report::text::brief;
use crate::session::Session;

/// A command that answers a question about the graph.
pub trait GraphCommand {
    /// The JSON fields of the answer, which are null if there is none.
    const FIELDS: &[&str];

    /// Whether it needs the action of each edge.
    fn needs_labels(&self) -> bool {
        false
    }

    /// Prints the answer. Whatever a limit can cut short is worked out first, or is a list that says it was cut.
    fn answer(&self, analysis: &Analysis, out: &mut Output) -> Result<Status, Error>;
}

pub struct Analysis<'a> {
    pub graph: &'a StateGraph,
    pub run: &'a Run<'a>,
    session: &'a Session<'a>,
    cursor: RefCell<Box<dyn Cursor + 'a>>,
}

pub fn run<C: GraphCommand>(command: &C, session: &Session, out: &mut Output) -> Result<Status, Error> {
    let job = session.job()?;
    let run = job.start(session.model)?;
    let (mut outcome, graph) =
        job.graph(&run, &Annotations { labels: command.needs_labels(), ..Annotations::default() })?;
    let answer = graph.as_ref().map(|graph| {
        session.progress.announce("analysing the graph");
        command.answer(&Analysis { graph, run: &run, session, cursor: session.model.cursor(false).into() }, out)
    });
    let status = match answer {
        Some(Ok(status)) => status,
        Some(Err(error)) => {
            let ErrorKind::Incomplete(stop) = error.kind() else { return Err(error) };
            outcome.stopped_by = Some(stop);
            outcome.warnings.push("every state was found, but the analysis did not finish".into());
            Status::Open
        }
        None => {
            outcome.warnings.push(format!("`{}` gives no answer without the whole state graph", session.app.command));
            Status::Open
        }
    };
    if out.is_json() && !out.has_keys() {
        C::FIELDS.iter().for_each(|field| _ = out.key(field).value("null"));
    }
    run.stamp(&mut outcome);
    Ok(session.conclude(&job, &outcome, out)?.or(status))
}

impl Analysis<'_> {
    /// Runs `pass` on the run's threads and budget.
    pub fn compute<T: Send>(&self, pass: impl FnOnce(&Digraph, &Budget) -> Result<T, Stop> + Send) -> Result<T, Error> {
        let digraph = &self.graph.digraph;
        let budget = &self.run.budget;
        Ok(self.run.threads.pool()?.install(|| pass(digraph, budget))?)
    }

    /// Makes way for the answer.
    pub fn begin_answer(&self) {
        self.session.progress.clear();
    }

    pub fn state(&self, vertex: Vertex) -> Result<Value, Error> {
        describe(&mut **self.cursor.borrow_mut(), self.graph.key(vertex))
    }

    /// Adds an attractor, cycle or orbit to the page, if there is one.
    pub fn add_to_page(&self, noun: &'static str, members: &[Vertex]) -> Result<(), Error> {
        let add = |answer: &mut Answer| answer.add(noun, members, |vertex| self.state(vertex));
        self.session.answer.borrow_mut().as_mut().map_or(Ok(()), add)
    }

    /// Gives the page, if there is one, the answer in a line.
    pub fn head_page(&self, headline: impl FnOnce() -> String, truncated: bool) {
        if let Some(answer) = self.session.answer.borrow_mut().as_mut() {
            answer.conclude(headline(), truncated);
        }
    }

    /// The states as a JSON list.
    pub fn write_states(&self, vertices: &[Vertex], out: &mut Output) -> Result<(), Error> {
        out.list();
        for &vertex in vertices {
            out.value(self.state(vertex)?.to_json());
        }
        out.close();
        Ok(())
    }

    /// The first `most` states as text under a heading: on one line if they are short, else on one each.
    pub fn list_states(
        &self,
        vertices: &[Vertex],
        most: usize,
        separator: &str,
        out: &mut Output,
    ) -> Result<(), Error> {
        const SHORT: usize = 100;
        let shown = &vertices[..vertices.len().min(most)];
        let more = (1..vertices.len()).contains(&shown.len()).then(|| vertices.len() - shown.len());
        let more = more.map(|more| Ok(format!("and {} more", grouped(more as u64))));
        let texts = shown.iter().map(|&vertex| self.state(vertex).map(|state| brief(&state))).chain(more);
        if (1..SHORT).contains(&shown.len()) {
            let line = texts.clone().collect::<Result<Vec<_>, _>>()?.join(separator);
            if line.len() <= SHORT {
                out.line(format_args!("  {line}"));
                return Ok(());
            }
        }
        for text in texts {
            out.line(format_args!("  {}", text?));
        }
        Ok(())
    }
}

/// A count, or `all`.
pub fn parse_most(text: &str) -> Result<usize, String> {
    let count = if text.eq_ignore_ascii_case("all") { Ok(u64::MAX) } else { crate::units::parse_count(text) };
    count.map(|count| count.try_into().unwrap_or(usize::MAX)).map_err(|_| "write a whole number, or `all`".into())
}
