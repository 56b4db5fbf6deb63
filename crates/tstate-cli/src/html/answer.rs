//! What a graph command found. The command streams its answer, so the page keeps the start of it here.

use tstate::{AnyState, Trace};

use super::markup::{Markup, clipped, put, when};
use super::trace;
use crate::units::{counted, grouped};

const MOST_ENTRIES: usize = 1000;
const MOST_TRACES: usize = 20;
/// For the states of all entries, and of one.
const ALL_BYTES: usize = 1 << 20;
const ENTRY_BYTES: usize = 64 << 10;
const STATE_CHARACTERS: usize = 1000;
/// A longer list shows the rest on request.
const FIRST_ENTRIES: usize = 10;

/// An attractor, closed set, cycle, orbit or generator.
#[derive(Default)]
pub struct Entry {
    /// Its kind or size, as in `cyclic, 3 states`.
    pub what: String,
    /// How many states it has, shown or not.
    pub size: usize,
    /// Whether each state leads to the next.
    pub is_path: bool,
    pub remark: Option<String>,
    pub trace: Option<Trace<AnyState>>,
}

struct List {
    /// What an entry is, as in `cycle`.
    noun: &'static str,
    /// Each has its first states.
    entries: Vec<(Entry, Vec<String>)>,
    left_out: usize,
}

#[derive(Default)]
pub struct GraphAnswer {
    pub(super) headline: String,
    /// Sentences to go under the headline.
    pub(super) details: Vec<String>,
    /// Whether a limit cut the answer short.
    pub(super) truncated: bool,
    lists: Vec<List>,
    bytes: usize,
    traces: usize,
}

impl GraphAnswer {
    /// Adds to the list of `noun`s, with as many of `states` as there is room for.
    pub fn add(&mut self, noun: &'static str, mut entry: Entry, states: impl Iterator<Item = String>) {
        if self.bytes >= ALL_BYTES || self.list(noun).entries.len() >= MOST_ENTRIES {
            return self.leave_out(noun, 1);
        }
        self.traces += usize::from(entry.trace.is_some());
        entry.trace = entry.trace.filter(|_| self.traces <= MOST_TRACES);
        let start = self.bytes;
        let mut texts = Vec::new();
        for state in states {
            let text = clipped(state, STATE_CHARACTERS);
            self.bytes += text.len() + "<code></code> ".len();
            texts.push(text);
            if self.bytes - start >= ENTRY_BYTES {
                break;
            }
        }
        self.list(noun).entries.push((entry, texts));
    }

    pub fn leave_out(&mut self, noun: &'static str, count: usize) {
        self.list(noun).left_out += count;
    }

    pub fn explain(&mut self, sentence: String) {
        self.details.push(sentence);
    }

    pub fn conclude(&mut self, headline: &str, truncated: bool) {
        self.headline = headline.into();
        self.truncated = truncated;
    }

    fn list(&mut self, noun: &'static str) -> &mut List {
        let known = self.lists.iter().position(|list| list.noun == noun);
        let index = known.unwrap_or_else(|| {
            self.lists.push(List { noun, entries: Vec::new(), left_out: 0 });
            self.lists.len() - 1
        });
        &mut self.lists[index]
    }

    pub(super) fn write(&self, page: &mut Markup) {
        let entries = self.lists.iter().flat_map(|list| &list.entries);
        let step_bytes = trace::step_bytes(entries.filter_map(|(entry, _)| entry.trace.as_ref()));
        let mut traces = 0;
        for List { noun, entries, left_out } in self.lists.iter().filter(|it| it.entries.len() + it.left_out > 0) {
            page.section(&noun.replace(' ', "-"), &format!("{noun}s"), |page| {
                let traces_before = traces;
                for (index, (entry, states)) in entries.iter().enumerate() {
                    if index == FIRST_ENTRIES {
                        let rest = counted((entries.len() - index) as u64, &format!("more {noun}"));
                        put!(page, "<details class='more'><summary>{}</summary>", rest);
                    }
                    put!(page, "<h3>{} {} <small>{}</small></h3>", noun, index + 1, entry.what);
                    write_states(page, entry, states);
                    if let Some(trace) = &entry.trace {
                        put!(page, "<details class='way' {}>", when(traces == 0 && trace.steps().len() > 1, "open"));
                        put!(page, "<summary>Reached in {}</summary>", trace::length(trace));
                        trace::write(page, traces, trace, step_bytes);
                        put!(page, "</details>\n");
                        traces += 1;
                    }
                }
                if entries.len() > FIRST_ENTRIES {
                    put!(page, "</details>\n");
                }
                page.left_out(*left_out, noun, "The printed report can list them all.");
                if traces > traces_before {
                    page.left_out(self.traces - traces, "trace", "The printed report has them all.");
                }
            });
        }
    }
}

fn write_states(page: &mut Markup, entry: &Entry, states: &[String]) {
    put!(page, "<p class='chips'>");
    for (index, state) in states.iter().enumerate() {
        put!(page, "{}<code>{}</code> ", when(entry.is_path && index > 0, "→ "), state);
    }
    if entry.size > states.len() {
        put!(page, "and {} more", grouped((entry.size - states.len()) as u64));
    }
    put!(page, "</p>\n");
    entry.remark.iter().for_each(|remark| put!(page, "<p class='remark'>{}</p>\n", remark));
}
