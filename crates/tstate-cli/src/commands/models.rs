//! `models`: the list of built-in models.

use clap::Args;
use serde_json::{Value, json};
use tstate::{AnyModel, Error};
use tstate_models::catalogue::{ENTRIES, Entry, Kind, Parameter, with_model};

use crate::failure::Status;
use crate::output::Output;

#[derive(Args)]
pub struct Models {
    /// Print one JSON object instead of text, with each model's properties and propositions
    #[arg(long)]
    json: bool,
}

impl Models {
    pub fn run(&self, out: &Output) -> Result<Status, Error> {
        if self.json {
            out.list("models");
            for entry in ENTRIES {
                out.item(with_model(&entry.sample(), |model| describe(entry, model))?);
            }
        } else {
            let rows: Vec<_> = ENTRIES.iter().map(|entry| vec![entry.pattern(), entry.description.into()]).collect();
            out.table(&["model", "what it is"], &rows, |_| true);
            out.line("\nPut numbers for the letters, as in `tstate check two-phase:5`.");
            out.line("A .pnml, .bnet, .aut or .m file is a model too.");
        }
        Ok(Status::Success)
    }
}

fn describe(entry: &Entry, model: &AnyModel) -> Value {
    let parameter = |Parameter { name, range, .. }: &_| json!({"name": name, "min": range.start(), "max": range.end()});
    json!({
        "name": entry.name,
        "pattern": entry.pattern(),
        "sample": entry.sample(),
        "kind": if entry.kind == Kind::Benchmark { "benchmark" } else { "textbook" },
        "description": entry.description,
        "parameters": Vec::from_iter(entry.parameters.iter().map(parameter)),
        "properties": Vec::from_iter(model.properties().map(|(name, _)| name)),
        "propositions": Vec::from_iter(model.propositions()),
    })
}
