//! `symmetries`: the automorphism group of the state graph.

use clap::Args;
use tstate::{Error, Preserve};

use super::graph::{Analysis, GraphCommand, Streamed};
use crate::failure::Status;
use crate::html::Entry;
use crate::options::SearchOptions;
use crate::output::Output;
use crate::report::text::brief;
use crate::run::Builder;
use crate::terminal::Tone;
use crate::units::{counted, grouped, parse_most};

const SHOWN_ORBITS: usize = 5;

#[derive(Args)]
#[command(next_help_heading = "Symmetries")]
pub struct Symmetries {
    /// Count only the symmetries that keep each edge's action
    #[arg(long)]
    keep_labels: bool,
    /// Count only the symmetries that map initial states to initial states
    #[arg(long)]
    keep_initial: bool,
    /// Show symmetries that generate the group, as the states that each moves
    #[arg(long)]
    generators: bool,
    /// How many orbits of several states to list, or `all` [default: 5 as text, none as JSON]
    #[arg(long, value_name = "N", value_parser = parse_most)]
    orbits: Option<usize>,
    /// How many states to show of each orbit, or `all`
    #[arg(long, value_name = "N", value_parser = parse_most, default_value = "8")]
    members: usize,
    #[command(flatten)]
    pub options: SearchOptions,
}

impl GraphCommand for Symmetries {
    const FIELDS: &[&str] = &["order", "orbits"];

    fn needs_labels(&self) -> bool {
        self.keep_labels
    }

    fn answer(&self, analysis: &Analysis, out: &Output) -> Result<Status, Error> {
        let preserve = Preserve::new().with_if(self.keep_labels, Preserve::labels);
        let group = analysis.graph.symmetries_by_id(preserve.with_if(self.keep_initial, Preserve::initial_states))?;
        let orbits = group.orbits().len() as u64;
        let order = group.order().to_string();

        analysis.run.begin_writing();
        if out.is_json() {
            out.field("order", &order).field("orbits", orbits);
            self.orbits.inspect(|_| out.list("orbit_list"));
        }
        let most = self.orbits.unwrap_or(if out.is_json() { 0 } else { SHOWN_ORBITS });
        let mut shared = 0;
        for orbit in group.orbits().filter(|orbit| orbit.len() > 1) {
            shared += 1;
            if shared <= most {
                analysis.write_set(&format!("orbit {shared}"), &orbit, self.members)?;
            }
            analysis.add_set_to_page("orbit", &orbit, self.members)?;
        }
        let head = format!("symmetry group of order {}", order.parse().map_or(order, grouped));
        let sizes = format!("{}, {}", counted(orbits, "orbit"), counted(group.generators().len() as u64, "generator"));
        let generators = || group.generators().take(if self.generators { usize::MAX } else { 0 });
        analysis.head_page(&head, false);
        analysis.on_page(|page| {
            page.explain(format!("It has {sizes}."));
            for moves in generators() {
                let what = format!("moves {}", counted(moves.len() as u64, "state"));
                let entry = Entry { what, size: moves.len(), ..Entry::default() };
                let pair = |(from, to)| Vec::from_iter(analysis.for_page([from, to].into_iter(), 2)).join(" ⇒ ");
                page.add("generator", entry, moves.into_iter().map(pair));
            }
        })?;
        if out.is_json() {
            self.generators.then(|| out.list("generators"));
            for moves in generators() {
                let pairs = moves.into_iter().map(|(from, to)| analysis.states_as_json([from, to]));
                analysis.write_item(Streamed(Some(pairs).into()))?;
            }
            return Ok(Status::Success);
        }

        if let more @ 1.. = shared.saturating_sub(most) {
            out.line(format_args!("and {} more of several states; --orbits N lists more", grouped(more as u64)));
        }
        for (number, moves) in (1..).zip(generators()) {
            let size = counted(moves.len() as u64, "state");
            out.marked(Tone::Heading, &format!("generator {number}"), format_args!(": moves {size}"));
            for (from, to) in moves {
                out.line(format_args!("  {} => {}", brief(&analysis.state(from)?), brief(&analysis.state(to)?)));
            }
        }
        if shared > 0 {
            out.line("");
        }
        out.marked(Tone::Heading, &head, format_args!(": {sizes}"));
        Ok(Status::Success)
    }
}
