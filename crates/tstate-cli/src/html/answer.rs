//! What a graph command found. The command streams its answer, so the page keeps the start of it here.

use tstate::Value;

use super::markup::{Markup, clipped, put};
use crate::report::text::brief;
use crate::units::{counted, grouped};

const MOST_SETS: usize = 20;
const MOST_MEMBERS: usize = 24;
const STATE_CHARACTERS: usize = 400;

#[derive(Default)]
pub struct GraphAnswer {
    pub(super) headline: String,
    /// Whether a limit cut the answer short.
    pub(super) truncated: bool,
    /// What a set of states is, as in `cycle`.
    noun: &'static str,
    /// The first sets, each with its size and its first states.
    sets: Vec<(usize, Vec<String>)>,
    count: usize,
}

impl GraphAnswer {
    /// Adds an attractor, cycle or orbit.
    pub fn add(&mut self, noun: &'static str, size: usize, members: impl Iterator<Item = Value>) {
        self.noun = noun;
        self.count += 1;
        if self.sets.len() < MOST_SETS {
            let texts = members.take(MOST_MEMBERS).map(|state| clipped(brief(&state), STATE_CHARACTERS));
            self.sets.push((size, texts.collect()));
        }
    }

    pub fn conclude(&mut self, headline: &str, truncated: bool) {
        self.headline = headline.into();
        self.truncated = truncated;
    }

    pub(super) fn write(&self, page: &mut Markup) {
        if self.sets.is_empty() {
            return;
        }
        page.section("answer", &format!("{}s", self.noun), |page| {
            for (number, (size, states)) in (1..).zip(&self.sets) {
                let counted = counted(*size as u64, "state");
                put!(page, "<h3>{} {} <small>{}</small></h3><p class='chips'>", self.noun, number, counted);
                states.iter().for_each(|state| put!(page, "<code>{}</code> ", state));
                if *size > states.len() {
                    put!(page, "and {} more", grouped((size - states.len()) as u64));
                }
                put!(page, "</p>\n");
            }
            page.left_out(self.count - self.sets.len(), self.noun, "The printed report can list them all.");
        });
    }
}
