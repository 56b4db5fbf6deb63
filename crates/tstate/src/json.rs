//! A report as JSON. Scripts rely on these names, so fields may be added but never changed.

use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::json;
use tstate_core::options::Store;
use tstate_core::pack::Value;

use crate::pipeline::Purpose;
use crate::report::{PropertyReport, Report};

impl<S> Report<S> {
    /// The object that `--json` prints, but for the name of the model.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a report has a JSON form")
    }
}

/// The object of [`Report::to_json`].
impl<S> Serialize for Report<S> {
    fn serialize<W: Serializer>(&self, out: W) -> Result<W::Ok, W::Error> {
        let outcome = &self.outcome;
        let mut map = out.serialize_map(None)?;
        map.serialize_entry("states", &self.states())?;
        map.serialize_entry("edges", &outcome.edges)?;
        map.serialize_entry("depth", &self.depth())?;
        map.serialize_entry("dead_ends", &outcome.dead_ends)?;
        map.serialize_entry("exact", &(outcome.store == Store::Exact && outcome.hunt.is_none()))?;
        map.serialize_entry("complete", &self.is_complete())?;
        map.serialize_entry("stopped_by", &outcome.stopped_by.map(|stop| stop.to_string()))?;
        map.serialize_entry("collision_probability", &outcome.collision_probability)?;
        map.serialize_entry("dropped_by_constraint", &outcome.dropped)?;
        map.serialize_entry("seconds", &outcome.elapsed.as_secs_f64())?;
        map.serialize_entry("memory_bytes", &outcome.peak_memory_bytes)?;
        map.serialize_entry("threads", &outcome.threads)?;
        map.serialize_entry("spills", &outcome.spills)?;
        map.serialize_entry("symmetry", &outcome.reductions.symmetry)?;
        map.serialize_entry("por", &outcome.reductions.partial_order)?;
        if outcome.reductions.symmetry {
            map.serialize_entry("unreduced_states", &outcome.unreduced_states.map(|states| states.to_string()))?;
        }
        if outcome.skipped_last_level {
            map.serialize_entry("skipped_last_level", &true)?;
        }
        if !outcome.hidden.is_empty() {
            map.serialize_entry("hidden_by_view", &outcome.hidden)?;
        }
        outcome.walks.iter().try_for_each(|walks| map.serialize_entry("walks", walks))?;
        if let Some(hunt) = outcome.hunt {
            map.serialize_entry("seed", &hunt.seed)?;
            map.serialize_entry("searches", &hunt.searches)?;
        }
        if !outcome.processes.is_empty() {
            let used = outcome.processes.iter();
            let used = used.map(|used| json!({"memory_bytes": used.peak_memory_bytes, "bytes_sent": used.bytes_sent}));
            map.serialize_entry("processes", &Vec::from_iter(used))?;
        }
        map.serialize_entry("warnings", &outcome.warnings)?;
        match self.purpose {
            purpose if purpose.has_verdicts() => {
                map.serialize_entry("properties", self.properties())?;
                map.serialize_entry("not_checked", &outcome.replaced)?;
            }
            Purpose::Count if !self.properties().is_empty() => {
                let measures = self.properties().iter();
                let measures =
                    measures.map(|measure| (measure.name().into(), measure.value().map_or(Value::Null, Value::Int)));
                map.serialize_entry("measures", &Value::Struct(measures.collect()))?;
            }
            _ => {}
        }
        if outcome.coverage.is_some() {
            let counts = self.coverage().map(|(action, count)| json!({"action": action.to_string(), "count": count}));
            map.serialize_entry("coverage", &Vec::from_iter(counts))?;
            let never = self.coverage().filter(|(_, count)| *count == 0).map(|(action, _)| action.to_string());
            map.serialize_entry("never_taken", &Vec::from_iter(never))?;
        }
        if let Some(fields) = self.field_values() {
            let fields = fields.iter().map(|field| {
                json!({"name": field.name, "distinct": field.distinct, "exact": field.exact, "possible": field.possible})
            });
            map.serialize_entry("fields", &Vec::from_iter(fields))?;
            let is_partial = outcome.resumed || !outcome.processes.is_empty() || self.is_reduced();
            map.serialize_entry("fields_partial", &is_partial)?;
            map.serialize_entry("levels", &Vec::from_iter(self.levels()))?;
        }
        map.serialize_entry("resumed", &outcome.resumed)?;
        outcome.advanced.iter().try_for_each(|advanced| map.serialize_entry("advanced", advanced))?;
        map.end()
    }
}

/// An item of `properties` in [`Report::to_json`].
impl<S> Serialize for PropertyReport<S> {
    fn serialize<W: Serializer>(&self, out: W) -> Result<W::Ok, W::Error> {
        let mut map = out.serialize_map(None)?;
        map.serialize_entry("name", self.name())?;
        map.serialize_entry("kind", &self.kind().to_string())?;
        map.serialize_entry("verdict", &self.verdict().to_string())?;
        map.serialize_entry("trace", &self.trace())?;
        self.failing_step().iter().try_for_each(|step| map.serialize_entry("failing_step", step))?;
        map.serialize_entry("value", &self.value())?;
        map.serialize_entry("note", &self.note())?;
        map.serialize_entry("state", &self.0.state)?;
        map.end()
    }
}
