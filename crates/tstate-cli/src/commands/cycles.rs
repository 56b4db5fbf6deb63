//! `cycles`: the simple cycles, printed as they are found.

use clap::Args;
use tstate::{Error, LimitedCycles};

use super::graph::{Analysis, GraphCommand};
use crate::failure::Status;
use crate::html::Entry;
use crate::options::SearchOptions;
use crate::output::Output;
use crate::run::Builder;
use crate::terminal::Tone;
use crate::units::{counted, parse_most};

const SHOWN_CYCLES: usize = 100;

#[derive(Args)]
#[command(next_help_heading = "Cycles")]
pub struct Cycles {
    /// How many to list, or `all` [default: 100 as text, all as JSON]
    #[arg(long, value_name = "N", value_parser = parse_most)]
    limit: Option<usize>,
    /// Look only for cycles of at most this many steps
    #[arg(long, value_name = "N")]
    max_length: Option<usize>,
    /// Count a step from a state to itself as a cycle
    #[arg(long)]
    self_loops: bool,
    #[command(flatten)]
    pub options: SearchOptions,
}

impl GraphCommand for Cycles {
    const FIELDS: &[&str] = &["cycles", "truncated"];

    fn answer(&self, analysis: &Analysis, out: &Output) -> Result<Status, Error> {
        let limit = self.limit.unwrap_or(if out.is_json() { usize::MAX } else { SHOWN_CYCLES }) as u64;
        let cycles = analysis.graph.cycles_by_id()?.with_if(self.self_loops, LimitedCycles::self_loops);
        let cycles = cycles.with_each(self.max_length, LimitedCycles::max_length);

        analysis.run.begin_writing();
        if out.is_json() {
            out.list("cycles");
        }
        let mut listed = 0;
        // Whether there are more than the limit, unless the budget ends the search for them.
        let mut has_more = Ok(false);
        for cycle in cycles.take_while(|_| !out.is_closed()) {
            // Printing takes far longer than finding, so the search's own looks at the clock are too far apart.
            let cycle = analysis.run.budget.check().map_err(Error::from).and(cycle);
            has_more = cycle.as_ref().map(|_| listed == limit).map_err(Error::clone);
            let (Ok(cycle), Ok(false)) = (cycle, &has_more) else { break };
            listed += 1;
            let steps = || counted(cycle.len() as u64 - 1, "step");
            analysis.on_page(|page| {
                let entry = Entry { what: steps(), size: cycle.len(), is_path: true, ..Entry::default() };
                page.add("cycle", entry, analysis.for_page(cycle.iter().copied(), usize::MAX));
            })?;
            if out.is_json() {
                analysis.write_item(analysis.states_as_json(cycle))?;
            } else {
                out.marked(Tone::Heading, &format!("cycle {listed}"), format_args!(": {}", steps()));
                analysis.list_states(cycle.into_iter(), usize::MAX, " -> ")?;
            }
        }
        let truncated = has_more != Ok(false) || out.is_closed();
        let length = self.max_length.map(|most| format!(" of at most {}", counted(most as u64, "step")));
        let head = counted(listed, "simple cycle") + &length.unwrap_or_default();
        analysis.head_page(&head, truncated);
        let rest = match has_more {
            Ok(true) => " listed, and there are more; --limit N lists more",
            _ if truncated => " listed, and there may be more",
            _ if self.self_loops => ", counting self-loops",
            _ => ", not counting self-loops",
        };
        analysis.on_page(|page| page.explain(format!("{head}{rest}.")))?;
        if out.is_json() {
            out.field("truncated", truncated);
        } else {
            if listed > 0 {
                out.line("");
            }
            out.marked(Tone::Heading, &head, rest);
        }
        has_more.map(|_| if truncated { Status::Open } else { Status::Success })
    }
}
