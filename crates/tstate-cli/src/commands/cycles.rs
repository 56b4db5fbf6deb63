//! `cycles`: the simple cycles, printed as they are found.

use clap::Args;
use tstate_analysis::components::components;
use tstate_analysis::cycles::{self, CycleOptions};
use tstate_core::Error;
use tstate_core::summary::counted;

use super::graph::{Analysis, GraphCommand, parse_most};
use crate::failure::Status;
use crate::output::{Output, Tone};
use crate::settings::Settings;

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
    pub settings: Settings,
}

impl GraphCommand for Cycles {
    const FIELDS: &[&str] = &["cycles", "truncated"];

    fn answer(&self, analysis: &Analysis, out: &mut Output) -> Result<Status, Error> {
        let max_count = self.limit.or((!out.is_json()).then_some(SHOWN_CYCLES)).map(|most| most as u64);
        let options = CycleOptions { self_loops: self.self_loops, max_length: self.max_length, max_count };
        let mut cycles = analysis
            .compute(|digraph, budget| cycles::Cycles::new(digraph, &components(digraph, budget)?, options, budget))?;

        analysis.begin_answer();
        if out.is_json() {
            out.key("cycles").list();
        }
        let mut listed = 0;
        let mut stop = None;
        while let Some(cycle) = cycles.next().filter(|_| !out.is_closed()) {
            // Printing takes far longer than finding, so the search's own looks at the clock are too far apart.
            let Ok(cycle) = analysis.run.budget.check().and(cycle).inspect_err(|&limit| stop = Some(limit)) else {
                break;
            };
            listed += 1;
            analysis.add_to_page("cycle", &cycle[..cycle.len() - 1])?;
            if out.is_json() {
                analysis.write_states(&cycle, out)?;
            } else {
                let steps = counted(cycle.len() as u64 - 1, "step");
                out.marked(Tone::Heading, &format!("cycle {listed}"), format_args!(": {steps}"));
                analysis.list_states(&cycle, usize::MAX, " -> ", out)?;
            }
        }
        let truncated = cycles.is_truncated() || stop.is_some() || out.is_closed();
        let length = self.max_length.map(|most| format!(" of at most {}", counted(most as u64, "step")));
        let head = counted(listed, "simple cycle") + &length.unwrap_or_default();
        analysis.head_page(|| head.clone(), truncated);
        if out.is_json() {
            out.close().key("truncated").value(truncated);
        } else {
            let rest = match (cycles.is_truncated(), truncated) {
                (true, _) => " listed, and there are more; --limit N lists more",
                (_, true) => " listed, and there may be more",
                _ if self.self_loops => ", counting self-loops",
                _ => ", not counting self-loops",
            };
            if listed > 0 {
                out.line("");
            }
            out.marked(Tone::Heading, &head, rest);
        }
        stop.map_or(Ok(if truncated { Status::Open } else { Status::Success }), |stop| Err(stop.into()))
    }
}
