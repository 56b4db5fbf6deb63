//! A trace as a sequence diagram, if its steps name messages: a line down the page for each process, and a row for each
//! step. A message is drawn where it arrives.

use std::collections::BTreeSet;

use tstate::{Action, Step, Trace, Value};

use super::markup::{Markup, clipped, put, when, wrapped};
use crate::units::counted;

/// More would be too wide to follow.
const MAX_PROCESSES: usize = 32;

/// In pixels.
const MARGIN: usize = 24;
const COLUMN: [usize; 2] = [60, 170];
const ROW: usize = 30;
const LINE: usize = 13;
const CHARACTER: usize = 7;

const MOST_LINES: usize = 6;
/// The actors are named again after so many steps, since the top is then out of view.
const STEPS_PER_HEADING: usize = 16;

const TITLE_CHARACTERS: usize = 1000;

/// The sender and the message, if the step's contents have the fields `from` and `message`.
fn message<S>(step: &Step<S>) -> Option<(usize, &Value)> {
    let Value::Struct(fields) = step.contents()? else { return None };
    let field = |wanted: &str| fields.iter().find(|(name, _)| name == wanted).map(|(_, value)| value);
    let &Value::Int(from) = field("from")? else { return None };
    Some((from.try_into().ok()?, field("message")?))
}

fn caption<S>(step: &Step<S>, action: &Action) -> String {
    match (message(step), step.contents()) {
        (Some((_, message)), _) => message.to_string(),
        (None, Some(contents)) => format!("{} {contents}", action.name()),
        (None, None) => action.name().into(),
    }
}

/// Draws the steps `shown`.
pub fn write<S>(page: &mut Markup, trace: &Trace<S>, shown: &[usize]) {
    let acted = |&index: &usize| {
        let step = &trace.steps()[index];
        Some((index, step, step.action()?, step.action()?.process()?))
    };
    let steps: Vec<_> = shown.iter().filter_map(acted).collect();
    let senders: BTreeSet<_> = steps.iter().filter_map(|(_, step, ..)| Some(message(step)?.0)).collect();
    if senders.is_empty() {
        return;
    }
    let processes = Vec::from_iter(&senders | &steps.iter().map(|&(.., process)| process).collect());
    if processes.len() > MAX_PROCESSES {
        let processes = counted(processes.len() as u64, "actor");
        return page.aside(format_args!("The sequence diagram is left out: it would have {processes}."));
    }
    // No wider than the captions need, so that a diagram of short messages fits a phone.
    let longest = steps.iter().map(|&(_, step, action, _)| caption(step, action).chars().count()).max().unwrap_or(0);
    let spacing = (longest * CHARACTER + 4).clamp(COLUMN[0], COLUMN[1]);
    let column = |process: usize| MARGIN + spacing / 2 + spacing * processes.partition_point(|&other| other < process);
    // The height is known only after the rows.
    let mut rows = Markup::default();
    let mut y = 0;
    for (row, &(index, step, action, process)) in steps.iter().enumerate() {
        if row % STEPS_PER_HEADING == 0 {
            y += if row == 0 { LINE } else { ROW };
            for &process in &processes {
                put!(rows, "<text class='actor' x='{}' y='{}'>actor {}</text>", column(process), y, process);
            }
        }
        let end = column(process);
        let start = message(step).map_or(end, |(from, _)| column(from));
        let is_lost = action.name() == "lose";
        let text = caption(step, action);
        let lines = wrapped(&text, start.abs_diff(end).max(spacing) / CHARACTER, MOST_LINES);
        y += ROW + LINE * (lines.len() - 1);
        let in_loop = trace.loop_start().is_some_and(|start| index > start);
        put!(rows, "<g class='event{}{}'>", when(is_lost, " lost"), when(in_loop, " loop"));
        put!(
            rows,
            "<title>{}</title><text class='number' y='{}'>{}</text>",
            clipped(&text, TITLE_CHARACTERS),
            y,
            index
        );
        let tip = if start < end { -8 } else { 8 };
        match (message(step), start == end) {
            (None, _) => put!(rows, "<path d='M{} {}m-6 0h12", end, y),
            (_, true) => put!(rows, "<path d='M{} {}h24v8h-24", end, y),
            (_, false) => put!(rows, "<path d='M{} {}H{}", start, y, end),
        }
        match (message(step), is_lost) {
            (None, _) => put!(rows, "'/>"),
            (_, true) => put!(rows, "m-5 -5l10 10m0 -10l-10 10'/>"),
            (_, false) => put!(rows, "m{0} -4l{1} 4l{0} 4'/>", tip, -tip),
        }
        for (above, line) in (0..lines.len()).rev().zip(&lines) {
            put!(rows, "<text x='{}' y='{}'>{}</text>", start.midpoint(end), y - 6 - LINE * above, line);
        }
        put!(rows, "</g>\n");
    }
    let width = MARGIN + spacing * processes.len();
    let height = y + ROW / 2;
    put!(page, "<div class='sequence wide'><svg role='img' aria-label='Sequence diagram' ");
    put!(page, "width='{}' height='{}'>", width, height);
    processes.iter().for_each(|&process| put!(page, "<path class='life' d='M{} 22V{}'/>", column(process), height));
    page.0 += &rows.0;
    put!(page, "</svg></div>\n");
    page.aside("Each message is drawn at the step where it arrives, or with a cross where it is lost.");
}

#[cfg(test)]
mod tests {
    use tstate::actors::{Actors, Context, Network, Protocol};
    use tstate::{Explorer, Pack};

    use super::*;

    /// Actor 1 sends markup to actor 0, which answers.
    struct Echo;

    #[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Pack)]
    struct Say(String);

    impl Protocol for Echo {
        type Local = bool;
        type Message = Say;
        type Timer = ();
        type History = ();

        fn actor_count(&self) -> usize {
            2
        }

        fn start(&self, out: &mut Context<Self>) -> bool {
            if out.actor() == 1 {
                out.set_timer(());
            }
            false
        }

        fn on_timer(&self, _: &mut bool, (): &(), out: &mut Context<Self>) {
            out.send(0, Say("<b>".into()));
        }

        fn on_message(&self, has_heard: &mut bool, from: usize, message: &Say, out: &mut Context<Self>) {
            *has_heard = true;
            out.send(from, message.clone());
        }
    }

    #[test]
    fn messages_are_arrows_and_stay_text() {
        let actors = Actors::new(Echo, Network::ordered().lossy());
        let report = Explorer::new(&actors).invariant_text("lost", "!(actors[0] && dead)").run().unwrap();
        let mut page = Markup::default();
        write(&mut page, report.assert_violated("lost"), &[0, 1, 2, 3]);
        let lines: Vec<_> = page.0.split("'life' d='M").skip(1).filter_map(|rest| rest.split(' ').next()).collect();
        let delivered = format!("d='M{} 73H{}m8 -4l-8 4l8 4'", lines[1], lines[0]);
        let lost = format!("d='M{} 103H{}m-5", lines[0], lines[1]);
        for part in [">timeout", &delivered, "event lost", &lost, "&lt;b&gt;"] {
            assert!(page.0.contains(part), "{part} is not in {}", page.0);
        }
        assert!(!page.0.contains("<b>"));
    }
}
