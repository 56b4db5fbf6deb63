//! `attractors`: the sets of states that no edge leaves.

use clap::Args;
use tstate_analysis::attractors::{self, AttractorKind, Basin, Basins, ClosedSets};
use tstate_analysis::components::{Groups, components};
use tstate_analysis::digraph::{Digraph, Vertex};
use tstate_analysis::shortest::ShortestPaths;
use tstate_core::summary::{counted, grouped};
use tstate_core::{Budget, Error, Reservation, Stop};

use super::graph::{Analysis, GraphCommand, parse_most};
use crate::failure::Status;
use crate::output::{Output, Tone};
use crate::report::json::write_trace;
use crate::settings::Settings;

const SHOWN_MINIMAL: usize = 10;
const LISTED_CLOSED_SETS: usize = 1000;

#[derive(Args)]
#[command(next_help_heading = "Attractors")]
pub struct Attractors {
    /// List every closed set of states, not only the minimal ones
    #[arg(long)]
    all: bool,
    /// How many to list, or `all` [default: 10 minimal ones as text and every one as JSON; with --all, 1000]
    #[arg(long, value_name = "N", value_parser = parse_most)]
    limit: Option<usize>,
    /// How many states to show of each, or `all`
    #[arg(long, value_name = "N", value_parser = parse_most, default_value = "8")]
    members: usize,
    /// Show a shortest trace into each minimal attractor
    #[arg(long)]
    traces: bool,
    /// Count the states that can reach each minimal attractor, can reach no other, and must reach it
    #[arg(long)]
    basins: bool,
    #[command(flatten)]
    pub settings: Settings,
}

/// The minimal attractors, and what was asked about the first `listed` of them.
struct Minimal {
    members: Groups,
    listed: usize,
    paths: Option<ShortestPaths>,
    /// Possible, exclusive and inevitable.
    basins: Option<(Vec<[u64; 3]>, Reservation)>,
}

impl GraphCommand for Attractors {
    const FIELDS: &[&str] = &["components", "attractors"];

    fn answer(&self, analysis: &Analysis, out: &mut Output) -> Result<Status, Error> {
        let components = analysis.compute(components)?;
        let graph = analysis.graph;
        let members = analysis.compute(|digraph, budget| attractors::minimal(digraph, &components, budget))?;
        let limit = self.limit.filter(|_| !self.all);
        let listed = limit.unwrap_or(if out.is_json() { usize::MAX } else { SHOWN_MINIMAL }).min(members.count());
        let paths = self.traces.then(|| ShortestPaths::new(graph, &analysis.run.budget)).transpose()?;
        let basins = || analysis.compute(|digraph, budget| basin_sizes(digraph, &members, listed, budget));
        let basins = self.basins.then(basins).transpose()?;
        let closed = || analysis.compute(|digraph, budget| ClosedSets::new(digraph, &components, budget));
        let closed = self.all.then(closed).transpose()?;
        let minimal = Minimal { members, listed, paths, basins };

        analysis.begin_answer();
        let mut truncated = out.is_json() && listed < minimal.members.count();
        if out.is_json() {
            out.key("components").value(components.count()).key("minimal_count").value(minimal.members.count());
            self.write_minimal(&minimal, analysis, out)?;
        } else {
            self.list_minimal(&minimal, analysis, out)?;
        }
        let listing = closed.map_or(Ok(false), |closed| self.list_closed_sets(closed, analysis, out));
        truncated |= listing != Ok(false);
        if out.is_json() {
            out.close_to_top();
            out.key("truncated").value(truncated);
        } else {
            summarise(&minimal.members, components.count(), &graph.digraph, out);
        }
        minimal.members.iter().try_for_each(|members| analysis.add_to_page("attractor", members))?;
        analysis.head_page(|| counted(minimal.members.count() as u64, "minimal attractor"), false);
        listing.map(|_| if truncated { Status::Open } else { Status::Success })
    }
}

impl Attractors {
    fn write_minimal(&self, minimal: &Minimal, analysis: &Analysis, out: &mut Output) -> Result<(), Error> {
        out.key("attractors").list();
        for (index, members) in minimal.members.iter().enumerate().take(minimal.listed) {
            out.object().key("kind").text(attractors::kind(&analysis.graph.digraph, members));
            self.write_members(members, analysis, out)?;
            if let Some(paths) = &minimal.paths {
                let trace = paths.trace(analysis.graph, analysis.run.model, members[0])?;
                write_trace(out.key("trace"), Some(&trace));
            }
            if let Some([possible, exclusive, inevitable]) = minimal.basins.as_ref().map(|basins| basins.0[index]) {
                out.key("basin").object().key("possible").value(possible).key("exclusive").value(exclusive);
                out.key("inevitable").value(inevitable).close();
            }
            out.close();
        }
        out.close();
        Ok(())
    }

    fn write_members(&self, members: &[Vertex], analysis: &Analysis, out: &mut Output) -> Result<(), Error> {
        out.key("size").value(members.len()).key("members");
        analysis.write_states(&members[..members.len().min(self.members)], out)
    }

    fn list_minimal(&self, minimal: &Minimal, analysis: &Analysis, out: &mut Output) -> Result<(), Error> {
        for (index, members) in minimal.members.iter().enumerate().take(minimal.listed) {
            let what = match attractors::kind(&analysis.graph.digraph, members) {
                AttractorKind::DeadEnd => "a dead end".into(),
                AttractorKind::FixedPoint => "a fixed point".into(),
                _ => format!("cyclic, {}", counted(members.len() as u64, "state")),
            };
            out.marked(Tone::Heading, &format!("attractor {}", index + 1), format_args!(": {what}"));
            analysis.list_states(members, self.members, ", ", out)?;
            if let Some([possible, exclusive, inevitable]) = minimal.basins.as_ref().map(|basins| basins.0[index]) {
                let possible = counted(possible, "state");
                let only = grouped(exclusive);
                let must = grouped(inevitable);
                out.line(format_args!(
                    "  basin: {possible} can reach it, {only} can reach no other, {must} must reach it"
                ));
            }
            if let Some(paths) = &minimal.paths {
                let trace = paths.trace(analysis.graph, analysis.run.model, members[0])?;
                out.line(format_args!("  reached in {}:", counted(trace.steps().len() as u64 - 1, "step")));
                out.line(format_args!("  {}", trace.to_string().replace('\n', "\n  ")));
            }
        }
        if let more @ 1.. = minimal.members.count() - minimal.listed {
            let advice = if self.all { "" } else { "; --limit N lists more" };
            out.line(format_args!("and {} more{advice}", grouped(more as u64)));
        }
        Ok(())
    }

    /// Says whether some were left out.
    fn list_closed_sets(&self, mut sets: ClosedSets, analysis: &Analysis, out: &mut Output) -> Result<bool, Error> {
        if out.is_json() {
            out.key("all_attractors").list();
        } else {
            out.line("");
        }
        let mut listed = 0;
        while let Some(members) = sets.next(&analysis.graph.digraph) {
            analysis.run.budget.check()?;
            if listed == self.limit.unwrap_or(LISTED_CLOSED_SETS) || out.is_closed() {
                if !out.is_json() {
                    out.marked(Tone::Doubtful, "There are more closed sets;", " --limit N lists more.");
                }
                return Ok(true);
            }
            listed += 1;
            if out.is_json() {
                self.write_members(&members, analysis, out.object())?;
                out.close();
            } else {
                let size = counted(members.len() as u64, "state");
                out.marked(Tone::Heading, &format!("closed set {listed}"), format_args!(": {size}"));
                analysis.list_states(&members, self.members, ", ", out)?;
            }
        }
        Ok(false)
    }
}

fn basin_sizes(
    digraph: &Digraph,
    minimal: &Groups,
    listed: usize,
    budget: &Budget,
) -> Result<(Vec<[u64; 3]>, Reservation), Stop> {
    let memory = budget.reserve((listed * size_of::<[u64; 3]>()) as u64)?;
    let reversed = digraph.reversed(budget)?;
    let basins = Basins::new(digraph, &reversed, minimal, budget)?;
    let sizes = |attractor| {
        let size = |basin| basins.of(attractor, basin, &reversed, budget).map(|states| states.len() as u64);
        Ok([size(Basin::Possible)?, size(Basin::Exclusive)?, size(Basin::Inevitable)?])
    };
    Ok(((0..listed as u32).map(sizes).collect::<Result<_, Stop>>()?, memory))
}

fn summarise(minimal: &Groups, components: usize, digraph: &Digraph, out: &mut Output) {
    let count = |kind| minimal.iter().filter(|members| attractors::kind(digraph, members) == kind).count() as u64;
    let kinds = [
        counted(count(AttractorKind::DeadEnd), "dead end"),
        counted(count(AttractorKind::FixedPoint), "fixed point"),
        format!("{} cyclic", grouped(count(AttractorKind::Cyclic))),
    ];
    let components = counted(components as u64, "strongly connected component");
    let head = counted(minimal.count() as u64, "minimal attractor");
    out.line("");
    out.marked(Tone::Heading, &head, format_args!(" ({}) in {components}", kinds.join(", ")));
}
