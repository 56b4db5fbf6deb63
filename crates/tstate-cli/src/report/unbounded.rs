//! Says that a net is unbounded, where that is why a limit ended its search.

use serde::Serialize;
use tstate::{AnyState, Report, Stop, Trace};
use tstate_formats::{Marking, Pump};

use crate::loader::LoadedModel;
use crate::options::SearchOptions;
use crate::output::Output;
use crate::terminal::Tone;

pub fn find(loaded: &LoadedModel, options: &SearchOptions, report: &Report<AnyState>) -> Option<Pump> {
    let was_limited = matches!(report.stopped_by(), Some(Stop::MaxStates | Stop::MaxDepth | Stop::Time | Stop::Memory));
    // Walks and hunts always end at a limit, and a constraint may bound what the net does not.
    loaded
        .net
        .filter(|_| {
            was_limited && report.walks().is_none() && report.seed().is_none() && options.constraint.is_empty()
        })?
        .pump()
}

pub fn summary(pump: &Pump) -> String {
    let round = match (pump.repeat_from() + 1, pump.trace().steps().len() - 1) {
        (first, last) if first == last => format!("step {last}"),
        (first, last) => format!("steps {first} to {last}"),
    };
    format!("{round} of this run can repeat for ever, with more tokens in `{}` each time", pump.place().escape_debug())
}

pub fn advice(pump: &Pump) -> String {
    let place = pump.place().escape_debug();
    format!(
        "--constraint '\"{place}\" <= 100', to search a bounded part: the net is unbounded, so no whole search ends"
    )
}

pub fn write(pump: &Pump, out: &Output) {
    #[derive(Serialize)]
    struct Json<'a> {
        place: &'a str,
        trace: &'a Trace<Marking>,
        repeat_from: usize,
    }
    if out.is_json() {
        out.field("unbounded", Json { place: pump.place(), trace: pump.trace(), repeat_from: pump.repeat_from() });
    } else {
        out.marked(Tone::Bad, "the net is unbounded", format_args!(": {}\n{}", summary(pump), pump.trace()));
    }
}
