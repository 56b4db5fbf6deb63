//! What to try after a run that left something open.

use tstate::{PropertyKind, Stop, Store, Verdict};

use super::{Property, RunReport, unbounded};

pub fn what_to_try(run: &RunReport) -> Vec<String> {
    let is_deadlock =
        |property: &Property| property.kind() == PropertyKind::DeadlockFree && property.verdict() == Verdict::Violated;
    let end = "--end EXPRESSION, to name the states in which the model is meant to stop";
    run.verdicts().iter().any(is_deadlock).then(|| end.into()).into_iter().chain(after_stop(run)).collect()
}

fn after_stop(run: &RunReport) -> Vec<String> {
    let RunReport { options, report, .. } = *run;
    if let Some(pump) = run.pump {
        return vec![unbounded::advice(pump)];
    }
    let Some(stop) = report.stopped_by() else { return Vec::new() };
    let has_unknown = report.properties().iter().any(|property| property.verdict() == Verdict::Unknown);
    let mut advice: Vec<String> = match stop {
        Stop::Violation if has_unknown => vec!["--keep-going, to decide the other properties".into()],
        Stop::Memory if run.engine_bytes == 0 => {
            vec!["a larger --memory: the program and the model take all of this one".into()]
        }
        _ if !stop.is_limit() => return Vec::new(),
        Stop::Memory if report.seed().is_some() => vec!["a larger --memory".into()],
        _ if report.seed().is_some() => {
            return vec!["a longer --timeout, another --seed, a --guide, or `check` for a proof".into()];
        }
        Stop::MaxDepth if run.command == "tests" => vec!["a larger --max-length, or a --constraint".into()],
        Stop::Memory if run.command == "tests" => vec!["--max-length, --max-states or a --constraint".into()],
        _ if report.walks().is_some() => vec!["more --walks or --steps, another --seed, or `check` for a proof".into()],
        Stop::MaxStates => vec!["a larger --max-states".into()],
        Stop::MaxDepth => vec!["a larger --max-depth".into()],
        Stop::Time => vec!["a longer --timeout".into()],
        Stop::Memory => save_memory(run),
        _ => Vec::new(),
    };
    match &options.checkpoint {
        Some(_) if stop == Stop::Time && report.is_resumed() && report.has_advanced() == Some(false) => {
            advice = vec!["--resume with a longer --timeout: this run was too short to save anything new".into()];
        }
        Some(directory) if stop.is_limit() && tstate::has_checkpoint(directory) => {
            advice.push(format!("--resume, to continue from the checkpoint in {}", directory.display()));
        }
        None if matches!(stop, Stop::Time | Stop::Cancelled) && report.walks().is_none() && run.command != "tests" => {
            advice.push("--checkpoint DIR, so that a later run can --resume".into());
        }
        _ => {}
    }
    advice
}

fn save_memory(run: &RunReport) -> Vec<String> {
    let options = run.options;
    let is_temporal = |property: &Property| matches!(property.kind(), PropertyKind::Ltl | PropertyKind::Ctl);
    let needs_graph = match run.command {
        "explore" => false,
        "check" => run.verdicts().iter().any(is_temporal),
        _ => true,
    };
    let remedies = [
        (true, if options.memory.is_some() { "a larger --memory" } else { "a machine with more memory" }),
        (needs_graph, "a smaller model: this answer needs the whole state graph in memory"),
        (!needs_graph && options.spill.is_none(), "--spill DIR, to go on with states on disk"),
        (
            !needs_graph && options.store != Some(Store::Fingerprint),
            "--store fingerprint, which takes less for wide states but makes verdicts only probable",
        ),
        (!needs_graph && !options.symmetry && !options.por, "--symmetry or --por, if the model supports them"),
        (!options.stats, "--stats, to see which fields make the space so big"),
        (!needs_graph && run.command == "check", "`hunt`, which looks for violations in fixed memory"),
    ];
    remedies.into_iter().filter(|(applies, _)| *applies).map(|(_, advice)| advice.into()).collect()
}
