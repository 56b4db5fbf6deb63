//! `step`: walks the model by commands from a terminal or a pipe.

mod request;
mod session;

use std::io::{self, BufRead, IsTerminal, Read, Write};

use tstate::{Error, ErrorKind, Explorer, Stop};

use self::request::Request;
use self::session::{Session, moves};
use crate::failure::{self, Status, bad_input};
use crate::html::AnswerPage;
use crate::incoming::Incoming;
use crate::run::{Builder, Run};
use crate::units::counted;

/// Where `until` gives up, if there is no limit on states or time.
const UNTIL_STATES: u64 = 10_000_000;

const MOST_LINE_BYTES: u64 = 1 << 20;

pub fn run(run: &Run) -> Result<Status, Error> {
    let is_limited = run.options.max_states.is_some() || run.options.timeout.is_some();
    let stepper = run.explorer().with_each((!is_limited).then_some(UNTIL_STATES), Explorer::max_states).stepper()?;
    run.progress.end();
    let mut session = Session { run, stepper };
    if run.out.is_json() {
        run.out.field("model", run.loaded.name).list("commands");
    }
    let ended = converse(&mut session);
    if run.out.is_json() {
        let stop = ended.as_ref().err().and_then(limit_of);
        run.out.field("trace", session.stepper.trace()?).field("stopped_by", stop.map(|stop| stop.to_string()));
    }
    if let (Some(path), Ok(status)) = (&run.options.html, &ended) {
        let headline = format!("A walk of {}", counted(session.stepper.depth() as u64, "step"));
        let page = AnswerPage::new(run.invocation.command, run.loaded.name, *status, headline);
        page.trace("Trace", &session.stepper.trace()?).save(path)?;
    }
    ended
}

fn limit_of(error: &Error) -> Option<Stop> {
    if let ErrorKind::Incomplete(stop) = error.kind() { Some(stop) } else { None }
}

/// At a terminal, a command that fails is only reported. A script ends there, since its later commands rely on it.
fn converse(session: &mut Session) -> Result<Status, Error> {
    let Run { out, budget, .. } = *session.run;
    let is_interactive = io::stdin().is_terminal() && !out.is_json();
    let mut input = Incoming::new(|| Ok(io::stdin()), budget)?;
    if !out.is_json() {
        carry_out(session, "print", is_interactive)?;
    }
    if is_interactive {
        _ = carry_out(session, "list", true).map_err(|error| failure::report(&error, out));
        out.line("Type the number of a step, or `help`.");
    }
    for number in 1u64.. {
        if is_interactive {
            out.write(|to| to.write_all(b"> "));
        }
        out.flush();
        let mut bytes = Vec::new();
        let read = input.by_ref().take(MOST_LINE_BYTES + 1).read_until(b'\n', &mut bytes);
        budget.check().map_err(|stop| Error::new(ErrorKind::Incomplete(stop), format!("the run {}", stop.reason())))?;
        let in_line = |why: &str| format!("line {number}: {why}");
        match read.map_err(|cause| bad_input(format!("cannot read standard input: {cause}")))? as u64 {
            0 => break,
            1..=MOST_LINE_BYTES if out.is_closed() => break,
            1..=MOST_LINE_BYTES => {}
            _ => return Err(bad_input(in_line("it is longer than 1 MiB"))),
        }
        let line = String::from_utf8_lossy(&bytes);
        let line = line.trim_start_matches('\u{feff}').trim();
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        match carry_out(session, line, is_interactive) {
            Ok(None) => {}
            Ok(Some(Status::Violated)) if is_interactive => {}
            Ok(Some(status)) => return Ok(status),
            Err(error) if is_interactive && budget.check().is_ok() => _ = failure::report(&error, out),
            Err(error) if error.state().is_some() => return Err(error),
            Err(error) => return Err(Error::new(error.kind(), in_line(error.message()))),
        }
    }
    Ok(Status::Success)
}

/// Gives a status if the command is a reason to end.
fn carry_out(session: &mut Session, line: &str, is_interactive: bool) -> Result<Option<Status>, Error> {
    let request = Request::parse(line)?;
    let before = session.stepper.current();
    let depth = session.stepper.depth();
    let reply = session.obey(line, request)?;
    match session.run.out.is_json() {
        true => session.run.out.item(&reply),
        false => session.show(request, &reply, &before, depth)?,
    }
    match request {
        Request::Quit => Ok(Some(Status::Success)),
        _ if reply.refusal.is_some() => Ok(Some(Status::Violated)),
        _ if is_interactive && moves(request) && !session.stepper.steps()?.is_empty() => {
            carry_out(session, "list", true)
        }
        _ => Ok(None),
    }
}
