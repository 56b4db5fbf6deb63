//! `attractors`: the sets of states that no edge leaves.

use std::fmt::{self, Display, Formatter};

use clap::Args;
use serde::Serialize;
use tstate::{AnyState, Attractor, AttractorKind, Basin, Error, StateId, Trace};

use super::graph::{Analysis, GraphCommand};
use crate::failure::Status;
use crate::html::Entry;
use crate::options::SearchOptions;
use crate::output::Output;
use crate::terminal::Tone;
use crate::units::{counted, grouped, parse_most};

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
    pub options: SearchOptions,
}

/// How many states lead into an attractor, in each sense.
#[derive(Clone, Copy, Serialize)]
struct BasinSizes {
    possible: u64,
    exclusive: u64,
    inevitable: u64,
}

impl Display for BasinSizes {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let possible = counted(self.possible, "state");
        let only = grouped(self.exclusive);
        write!(f, "{possible} can reach it, {only} can reach no other, {} must reach it", grouped(self.inevitable))
    }
}

#[derive(Serialize)]
struct MinimalJson<M> {
    kind: String,
    #[serde(flatten)]
    members: M,
    #[serde(skip_serializing_if = "Option::is_none")]
    trace: Option<Trace<AnyState>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    basin: Option<BasinSizes>,
}

impl GraphCommand for Attractors {
    const FIELDS: &[&str] = &["components", "attractors"];

    fn answer(&self, analysis: &Analysis, out: &Output) -> Result<Status, Error> {
        let attractors = analysis.graph.attractors_by_id()?;
        let components = analysis.graph.components()?.count() as u64;
        let count = attractors.minimal().len();
        let limit = self.limit.filter(|_| !self.all);
        let listed = limit.unwrap_or(if out.is_json() { usize::MAX } else { SHOWN_MINIMAL }).min(count);
        // The first trace finds the shortest paths for all.
        attractors.minimal().take(1).try_for_each(|first| self.trace_into(&first, analysis).map(drop))?;
        let with_basin = if self.basins { listed } else { 0 };
        let _memory = analysis.run.budget.reserve((with_basin * size_of::<BasinSizes>()) as u64)?;
        let basins: Vec<_> = attractors.minimal().take(with_basin).map(basin_sizes).collect::<Result<_, _>>()?;
        let closed_sets = self.all.then(|| attractors.try_all()).transpose()?;

        analysis.run.begin_writing();
        if out.is_json() {
            out.field("components", components).field("minimal_count", count).list("attractors");
        }
        let mut written = 0;
        let mut limit = Ok(());
        for attractor in attractors.minimal().take(listed).take_while(|_| !out.is_closed()) {
            limit = analysis.run.budget.check();
            if limit.is_err() {
                break;
            }
            self.write_minimal(written, &attractor, basins.get(written).copied(), analysis)?;
            written += 1;
        }
        let listed = written;
        if listed < count && !out.is_json() {
            let advice = if self.all || limit.is_err() { "" } else { "; --limit N lists more" };
            out.line(format_args!("and {} more{advice}", grouped((count - listed) as u64)));
        }
        let has_more = closed_sets.map_or(Ok(false), |sets| self.write_closed_sets(sets, analysis, out));
        let truncated = out.is_json() && listed < count || has_more != Ok(false);
        let head = counted(count as u64, "minimal attractor");
        let of_kind = |kind| attractors.minimal().filter(|attractor| attractor.kind() == kind).count() as u64;
        let kinds = || {
            let dead_ends = counted(of_kind(AttractorKind::DeadEnd), "dead end");
            let fixed_points = counted(of_kind(AttractorKind::FixedPoint), "fixed point");
            format!("{dead_ends}, {fixed_points}, {} cyclic", grouped(of_kind(AttractorKind::Cyclic)))
        };
        let components = counted(components, "strongly connected component");
        if out.is_json() {
            out.field("truncated", truncated);
        } else {
            out.line("");
            out.marked(Tone::Heading, &head, format_args!(" ({}) in {components}", kinds()));
        }
        analysis.head_page(&head, false);
        analysis.on_page(|page| {
            page.leave_out("attractor", count - listed);
            page.explain(format!("By kind: {}. The graph has {components}.", kinds()));
            match has_more {
                Ok(false) => {}
                Ok(true) => page.explain("There are more closed sets than are listed; --limit N lists more.".into()),
                Err(_) => page.explain("There may be more closed sets than are listed.".into()),
            }
        })?;
        limit?;
        has_more.map(|_| if truncated { Status::Open } else { Status::Success })
    }
}

impl Attractors {
    fn trace_into(
        &self,
        attractor: &Attractor<StateId>,
        analysis: &Analysis,
    ) -> Result<Option<Trace<AnyState>>, Error> {
        attractor.members().next().filter(|_| self.traces).map(|first| analysis.graph.trace_to(first)).transpose()
    }

    fn write_minimal(
        &self,
        index: usize,
        attractor: &Attractor<StateId>,
        basin: Option<BasinSizes>,
        analysis: &Analysis,
    ) -> Result<(), Error> {
        let out = analysis.run.out;
        let trace = self.trace_into(attractor, analysis)?;
        let what = || match attractor.kind() {
            AttractorKind::DeadEnd => "a dead end".into(),
            AttractorKind::FixedPoint => "a fixed point".into(),
            _ => format!("cyclic, {}", counted(attractor.size() as u64, "state")),
        };
        analysis.on_page(|page| {
            let remark = basin.map(|basin| format!("Basin: {basin}."));
            let entry = Entry { what: what(), size: attractor.size(), is_path: false, remark, trace: trace.clone() };
            page.add("attractor", entry, analysis.for_page(attractor.members(), self.members));
        })?;
        if out.is_json() {
            let members = analysis.set_as_json(attractor.members(), self.members);
            return analysis.write_item(MinimalJson { kind: attractor.kind().to_string(), members, trace, basin });
        }
        out.marked(Tone::Heading, &format!("attractor {}", index + 1), format_args!(": {}", what()));
        analysis.list_states(attractor.members(), self.members, ", ")?;
        if let Some(basin) = basin {
            out.line(format_args!("  basin: {basin}"));
        }
        if let Some(trace) = trace {
            out.line(format_args!("  reached in {}:", counted(trace.steps().len() as u64 - 1, "step")));
            out.line(format_args!("  {}", trace.to_string().replace('\n', "\n  ")));
        }
        Ok(())
    }

    /// Says whether some were left out.
    fn write_closed_sets(
        &self,
        sets: impl Iterator<Item = Result<Vec<StateId>, Error>>,
        analysis: &Analysis,
        out: &Output,
    ) -> Result<bool, Error> {
        if out.is_json() {
            out.list("all_attractors")
        } else {
            out.line("")
        }
        for (listed, members) in sets.enumerate() {
            let members = members?;
            if listed == self.limit.unwrap_or(LISTED_CLOSED_SETS) || out.is_closed() {
                if !out.is_json() {
                    out.marked(Tone::Doubtful, "There are more closed sets;", " --limit N lists more.");
                }
                return Ok(true);
            }
            analysis.write_set(&format!("closed set {}", listed + 1), &members, self.members)?;
            analysis.add_set_to_page("closed set", &members, self.members)?;
        }
        Ok(false)
    }
}

fn basin_sizes(attractor: Attractor<StateId>) -> Result<BasinSizes, Error> {
    let size = |basin| attractor.basin_size(basin);
    Ok(BasinSizes {
        possible: size(Basin::Possible)?,
        exclusive: size(Basin::Exclusive)?,
        inevitable: size(Basin::Inevitable)?,
    })
}
