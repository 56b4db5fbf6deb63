//! What to try after a run that left something open.

use tstate::{Stop, Store, Verdict};
use tstate_core::spec::Claim;

use super::Report;

pub fn what_to_try(report: &Report) -> Vec<String> {
    let Report { settings, outcome, job, .. } = *report;
    let Some(stop) = outcome.stopped_by else { return Vec::new() };
    let has_unknown = outcome.findings.iter().any(|finding| finding.verdict == Verdict::Unknown);
    let mut advice: Vec<String> = match stop {
        Stop::Violation if has_unknown => vec!["--keep-going, to decide the other properties".into()],
        Stop::Memory if job.options.memory_limit_bytes == Some(0) => {
            vec!["a larger --memory: the program and the model take all of this one".into()]
        }
        _ if !stop.is_limit() => return Vec::new(),
        _ if outcome.walks.is_some() => vec!["more --walks or --steps, another --seed, or `check` for a proof".into()],
        Stop::MaxStates => vec!["a larger --max-states".into()],
        Stop::MaxDepth => vec!["a larger --max-depth".into()],
        Stop::Time => vec!["a longer --timeout".into()],
        Stop::Memory => save_memory(report),
        _ => Vec::new(),
    };
    match &settings.checkpoint {
        Some(directory) if stop.is_limit() && tstate_core::has_checkpoint(directory) => {
            advice.push(format!("--resume, to continue from the checkpoint in {}", directory.display()));
        }
        None if matches!(stop, Stop::Time | Stop::Cancelled) && outcome.walks.is_none() => {
            advice.push("--checkpoint DIR, so that a later run can --resume".into());
        }
        _ => {}
    }
    advice
}

fn save_memory(report: &Report) -> Vec<String> {
    let settings = report.settings;
    let is_temporal = |claim: &Claim| matches!(claim, Claim::Ltl(_) | Claim::Ctl(_));
    let needs_graph = match report.command {
        "explore" => false,
        "check" => report.properties.iter().any(|property| is_temporal(&property.claim)),
        _ => true,
    };
    let options = [
        (true, if settings.memory.is_some() { "a larger --memory" } else { "a machine with more memory" }),
        (needs_graph, "a smaller model: this answer needs the whole state graph in memory"),
        (!needs_graph && settings.spill.is_none(), "--spill DIR, to go on with states on disk"),
        (
            !needs_graph && report.job.options.store == Store::Exact,
            "--store fingerprint, which takes less for wide states but makes verdicts only probable",
        ),
        (!needs_graph && !settings.symmetry && !settings.por, "--symmetry or --por, if the model supports them"),
        (!settings.stats, "--stats, to see which fields make the space so big"),
        (!needs_graph && report.command == "check", "`simulate`, which looks for violations and stores no states"),
    ];
    options.into_iter().filter(|(applies, _)| *applies).map(|(_, advice)| advice.into()).collect()
}
