//! What a graph command found. The command streams its answer, so the page keeps the start of it here.

use tstate::Value;
use tstate_analysis::digraph::Vertex;
use tstate_core::Error;
use tstate_core::summary::{counted, grouped};

use super::left_out;
use super::markup::{Markup, clipped, put};
use crate::report::text::brief;

const MOST_GROUPS: usize = 20;
const MOST_MEMBERS: usize = 24;
const STATE_CHARACTERS: usize = 400;

#[derive(Default)]
pub struct Answer {
    pub(super) headline: String,
    /// Whether a limit cut the answer short.
    pub(super) truncated: bool,
    /// What a group of states is, as in `cycle`.
    noun: &'static str,
    /// The first groups, each with its size and its first states.
    groups: Vec<(usize, Vec<String>)>,
    count: usize,
}

impl Answer {
    /// Adds an attractor, cycle or orbit.
    pub fn add(
        &mut self,
        noun: &'static str,
        members: &[Vertex],
        state: impl Fn(Vertex) -> Result<Value, Error>,
    ) -> Result<(), Error> {
        (self.noun, self.count) = (noun, self.count + 1);
        if self.groups.len() < MOST_GROUPS {
            let text = |&vertex: &Vertex| state(vertex).map(|state| clipped(brief(&state), STATE_CHARACTERS));
            self.groups.push((members.len(), members.iter().take(MOST_MEMBERS).map(text).collect::<Result<_, _>>()?));
        }
        Ok(())
    }

    pub fn conclude(&mut self, headline: String, truncated: bool) {
        (self.headline, self.truncated) = (headline, truncated);
    }

    pub(super) fn write(&self, page: &mut Markup) {
        if self.groups.is_empty() {
            return;
        }
        page.section("answer", &format!("{}s", self.noun), |page| {
            for (number, (size, states)) in (1..).zip(&self.groups) {
                let counted = counted(*size as u64, "state");
                put!(page, "<h3>{} {} <small>{}</small></h3><p class='chips'>", self.noun, number, counted);
                states.iter().for_each(|state| put!(page, "<code>{}</code> ", state));
                if *size > states.len() {
                    put!(page, "and {} more", grouped((size - states.len()) as u64));
                }
                put!(page, "</p>\n");
            }
            left_out(page, self.count - self.groups.len(), self.noun, "The printed report can list them all.");
        });
    }
}
