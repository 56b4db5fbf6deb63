//! `models`: the list of built-in models.

use clap::Args;
use tstate_core::Error;
use tstate_core::model::Model;
use tstate_models::catalogue::{ENTRIES, Entry, Kind, Parameter, with_model};

use crate::failure::Status;
use crate::output::{Output, quoted};

#[derive(Args)]
pub struct Models {
    /// Print one JSON object instead of text, with each model's properties and propositions
    #[arg(long)]
    json: bool,
}

impl Models {
    pub fn run(&self, out: &mut Output) -> Result<Status, Error> {
        if self.json {
            out.key("models").list();
            for entry in ENTRIES {
                with_model(&entry.sample(), |model| write_json(entry, model, out))?;
            }
            out.close();
        } else {
            let rows: Vec<_> = ENTRIES.iter().map(|entry| vec![entry.pattern(), entry.description.into()]).collect();
            out.table(&["model", "what it is"], &rows, |_| true);
            out.line("\nPut numbers for the letters, as in `tstate check two-phase:5`.");
            out.line("A .pnml, .bnet or .aut file is a model too.");
        }
        Ok(Status::Success)
    }
}

fn write_json(entry: &Entry, model: &dyn Model, out: &mut Output) {
    out.object().key("name").text(entry.name).key("pattern").text(entry.pattern()).key("sample").text(entry.sample());
    out.key("kind").text(if entry.kind == Kind::Benchmark { "benchmark" } else { "textbook" });
    out.key("description").text(entry.description).key("parameters").list();
    for Parameter { name, range, .. } in entry.parameters {
        out.object().key("name").text(name).key("min").value(range.start()).key("max").value(range.end()).close();
    }
    let declared = model.declared();
    out.close().key("properties").values(declared.properties.iter().map(|property| quoted(&property.name)));
    out.key("propositions").values(declared.propositions.iter().map(|(name, _)| quoted(name))).close();
}
