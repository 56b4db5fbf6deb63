//! What the commands that need the whole state graph have in common.

use std::cell::{Cell, RefCell};

use serde::{Serialize, Serializer};
use tstate::{AnyModel, Error, ErrorKind, Graph, StateId, Value};

use crate::failure::{self, Status};
use crate::html::{Entry, GraphAnswer};
use crate::output::Output;
use crate::report::text::brief;
use crate::run::Run;
use crate::terminal::Tone;
use crate::units::{counted, grouped};

/// A command that answers a question about the graph.
pub trait GraphCommand {
    /// The JSON fields of the answer, which are null if there is none.
    const FIELDS: &[&str];

    /// Whether it needs the action of each edge.
    fn needs_labels(&self) -> bool {
        false
    }

    /// Prints the answer. Whatever a limit can cut short is worked out first, or is a list that says it was cut.
    fn answer(&self, analysis: &Analysis, out: &Output) -> Result<Status, Error>;
}

pub struct Analysis<'a, 'm> {
    pub graph: &'a Graph<'m, AnyModel<'m>>,
    pub run: &'a Run<'a>,
    /// The start of the answer, if there is a page to show it on.
    page: Option<&'a RefCell<GraphAnswer>>,
    /// What ended a list of [`states`](Self::states) early.
    failure: Cell<Option<Error>>,
}

pub fn run<C: GraphCommand>(command: &C, run: &Run) -> Result<Status, Error> {
    let (mut report, graph) = run.explorer().report_and_graph(command.needs_labels())?;
    let page = run.options.html.as_ref().map(|_| RefCell::default());
    let analysis = graph.as_ref().map(|graph| Analysis { graph, run, page: page.as_ref(), failure: None.into() });
    let mut stop = None;
    let status = match analysis.map(|analysis| command.answer(&analysis, run.out)) {
        Some(Ok(status)) => status,
        Some(Err(error)) => {
            let ErrorKind::Incomplete(limit) = error.kind() else { return Err(error) };
            stop = Some(limit);
            report.warn("every state was found, but the analysis did not finish");
            Status::Open
        }
        None => {
            report.warn(format!("`{}` gives no answer without the whole state graph", run.invocation.command));
            Status::Open
        }
    };
    run.begin_writing();
    if run.out.is_json() && !run.out.has_fields() {
        C::FIELDS.iter().for_each(|field| _ = run.out.field(field, ()));
    }
    report.extend_to(run.budget, stop);
    Ok(run.conclude(&report, page.map(RefCell::into_inner).as_ref())?.or(status))
}

/// Serialises as a list, once, without holding its items.
pub struct Streamed<I>(pub Cell<Option<I>>);

impl<I: Iterator<Item: Serialize>> Serialize for Streamed<I> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(self.0.take().into_iter().flatten())
    }
}

/// An attractor, closed set or orbit in JSON.
#[derive(Serialize)]
struct StateSet<M> {
    size: usize,
    members: M,
}

impl Analysis<'_, '_> {
    pub fn state(&self, id: StateId) -> Result<Value, Error> {
        failure::catch(|| self.graph.fields(id))
    }

    /// Ends at a state that the model fails to describe, so that the output stays well formed. [`check`](Self::check)
    /// then gives the error.
    pub fn states(&self, ids: impl IntoIterator<Item = StateId>) -> impl Iterator<Item = Value> {
        ids.into_iter().map_while(|id| self.state(id).map_err(|error| self.failure.set(Some(error))).ok())
    }

    pub fn check(&self) -> Result<(), Error> {
        self.failure.take().map_or(Ok(()), Err)
    }

    pub fn states_as_json(&self, ids: impl IntoIterator<Item = StateId>) -> impl Serialize {
        Streamed(Some(self.states(ids)).into())
    }

    /// The size of a set, and its first `most` states.
    pub fn set_as_json(&self, ids: impl ExactSizeIterator<Item = StateId>, most: usize) -> impl Serialize {
        StateSet { size: ids.len(), members: self.states_as_json(ids.take(most)) }
    }

    pub fn write_item(&self, item: impl Serialize) -> Result<(), Error> {
        self.run.out.item(item);
        self.check()
    }

    /// A set under its heading: as an item of the JSON list, or as text.
    pub fn write_set(&self, heading: &str, ids: &[StateId], most: usize) -> Result<(), Error> {
        if self.run.out.is_json() {
            return self.write_item(self.set_as_json(ids.iter().copied(), most));
        }
        self.run.out.marked(Tone::Heading, heading, format_args!(": {}", counted(ids.len() as u64, "state")));
        self.list_states(ids.iter().copied(), most, ", ")
    }

    /// The first `most` states as text: on one line if they are short, else on one each.
    pub fn list_states(
        &self,
        ids: impl ExactSizeIterator<Item = StateId>,
        most: usize,
        separator: &str,
    ) -> Result<(), Error> {
        const SHORT: usize = 100;
        let more = (1..ids.len()).contains(&most).then(|| format!("and {} more", grouped((ids.len() - most) as u64)));
        let mut texts = self.states(ids.take(most)).map(|state| brief(&state)).chain(more);
        let first: Vec<_> = texts.by_ref().take(SHORT).collect();
        match first.join(separator) {
            line if (1..SHORT).contains(&first.len()) && line.len() <= SHORT => {
                self.run.out.line(format_args!("  {line}"))
            }
            _ => first.into_iter().chain(texts).for_each(|text| self.run.out.line(format_args!("  {text}"))),
        }
        self.check()
    }

    /// Adds to the page's answer, if there is a page.
    pub fn on_page(&self, fill: impl FnOnce(&mut GraphAnswer)) -> Result<(), Error> {
        self.page.inspect(|page| fill(&mut page.borrow_mut()));
        self.check()
    }

    /// The states of a set as the page lists them. It has room for more than the text's `most`.
    pub fn for_page(&self, ids: impl Iterator<Item = StateId>, most: usize) -> impl Iterator<Item = String> {
        const LEAST: usize = 24;
        self.states(ids.take(most.max(LEAST))).map(|state| brief(&state))
    }

    /// Adds a closed set or an orbit to the page.
    pub fn add_set_to_page(&self, noun: &'static str, ids: &[StateId], most: usize) -> Result<(), Error> {
        self.on_page(|page| {
            let entry = Entry { what: counted(ids.len() as u64, "state"), size: ids.len(), ..Entry::default() };
            page.add(noun, entry, self.for_page(ids.iter().copied(), most));
        })
    }

    /// Gives the page, if there is one, the answer in a line.
    pub fn head_page(&self, headline: &str, truncated: bool) {
        self.page.inspect(|page| page.borrow_mut().conclude(headline, truncated));
    }
}
