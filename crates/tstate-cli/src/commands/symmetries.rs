//! `symmetries`: the automorphism group of the state graph.

use clap::Args;
use tstate_analysis::automorphisms::{Group, Keep, automorphisms};
use tstate_core::Error;
use tstate_core::summary::{counted, grouped};

use super::graph::{Analysis, GraphCommand, parse_most};
use crate::failure::Status;
use crate::output::{Output, Tone};
use crate::report::text::brief;
use crate::settings::Settings;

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
    pub settings: Settings,
}

impl GraphCommand for Symmetries {
    const FIELDS: &[&str] = &["order", "orbits"];

    fn needs_labels(&self) -> bool {
        self.keep_labels
    }

    fn answer(&self, analysis: &Analysis, out: &mut Output) -> Result<Status, Error> {
        let labels = &analysis.graph.labels;
        let label = |edge: usize| u64::from(labels[edge]);
        let initial_count = if self.keep_initial { analysis.graph.initial } else { 0 };
        let keep = Keep { labels: self.keep_labels.then_some(&label), initial_count, colours: None };
        let group = analysis.compute(|digraph, budget| automorphisms(digraph, keep, budget))?;
        analysis.begin_answer();
        if out.is_json() { self.write(&group, analysis, out) } else { self.list(&group, analysis, out) }?;
        let mut shared = group.orbits().iter().filter(|orbit| orbit.len() > 1);
        shared.try_for_each(|orbit| analysis.add_to_page("orbit", orbit))?;
        analysis.head_page(|| format!("symmetry group of order {}", group.order()), false);
        Ok(Status::Success)
    }
}

impl Symmetries {
    fn write(&self, group: &Group, analysis: &Analysis, out: &mut Output) -> Result<(), Error> {
        out.key("order").text(group.order()).key("orbits").value(group.orbits().count());
        if let Some(most) = self.orbits {
            out.key("orbit_list").list();
            for orbit in group.orbits().iter().filter(|orbit| orbit.len() > 1).take(most) {
                out.object().key("size").value(orbit.len()).key("members");
                analysis.write_states(&orbit[..orbit.len().min(self.members)], out)?;
                out.close();
            }
            out.close();
        }
        if self.generators {
            out.key("generators").list();
            for moves in group.generators() {
                out.list();
                moves.iter().try_for_each(|&(from, to)| analysis.write_states(&[from, to], out))?;
                out.close();
            }
            out.close();
        }
        Ok(())
    }

    fn list(&self, group: &Group, analysis: &Analysis, out: &mut Output) -> Result<(), Error> {
        let shared = group.orbits().iter().filter(|orbit| orbit.len() > 1);
        let most = self.orbits.unwrap_or(SHOWN_ORBITS);
        for (number, orbit) in (1..).zip(shared.clone().take(most)) {
            let size = counted(orbit.len() as u64, "state");
            out.marked(Tone::Heading, &format!("orbit {number}"), format_args!(": {size}"));
            analysis.list_states(orbit, self.members, ", ", out)?;
        }
        if let more @ 1.. = shared.clone().count().saturating_sub(most) {
            out.line(format_args!("and {} more of several states; --orbits N lists more", grouped(more as u64)));
        }
        for (number, moves) in (1..).zip(group.generators().filter(|_| self.generators)) {
            let size = counted(moves.len() as u64, "state");
            out.marked(Tone::Heading, &format!("generator {number}"), format_args!(": moves {size}"));
            for &(from, to) in moves {
                out.line(format_args!("  {} => {}", brief(&analysis.state(from)?), brief(&analysis.state(to)?)));
            }
        }
        if shared.count() > 0 {
            out.line("");
        }
        let order = group.order().to_u128().and_then(|order| order.try_into().ok());
        let head = format!("symmetry group of order {}", order.map_or_else(|| group.order().to_string(), grouped));
        let orbits = group.orbits().count() as u64;
        let generators = group.generators().len() as u64;
        out.marked(
            Tone::Heading,
            &head,
            format_args!(": {}, {}", counted(orbits, "orbit"), counted(generators, "generator")),
        );
        Ok(())
    }
}
