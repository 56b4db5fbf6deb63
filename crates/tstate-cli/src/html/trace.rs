//! A trace to step through. The steps are one group of radio buttons, so the arrow keys move along it, and the style
//! sheet shows the state beside the one that is checked.

use tstate::{Action, Trace, Value};

use super::markup::{Markup, clipped, put, when};
use super::{sequence, state};
use crate::units::{counted, grouped};

/// A trace of more than three times this many steps shows so many at its start, around its loop's start and at its end.
const STRETCH: usize = 100;

/// What the states of all traces share, and the least and the most that one gets. The ends of a trace get the most.
const ALL_STATES_BYTES: usize = 2 << 20;
const STATE_BYTES: [usize; 2] = [512, state::MOST_BYTES];

/// The id of the one trace of a page that is in no list. No list is that long.
const ALONE: usize = u32::MAX as usize;

const ACTION_CHARACTERS: usize = 1000;
const SUMMARY_CHARACTERS: usize = 300;

pub fn length<S>(trace: &Trace<S>) -> String {
    counted(trace.steps().len().saturating_sub(1) as u64, "step")
}

pub fn labelled(action: &Action, contents: Option<&Value>) -> String {
    let label = contents.map_or_else(|| action.to_string(), |contents| format!("{action} {contents}"));
    clipped(label, ACTION_CHARACTERS)
}

fn shown_steps<S>(trace: &Trace<S>) -> Vec<usize> {
    let count = trace.steps().len();
    let is_near_loop = |index: usize| trace.loop_start().is_some_and(|start| start.abs_diff(index) < STRETCH / 2);
    let is_shown = |&index: &usize| index < STRETCH || index + STRETCH >= count || is_near_loop(index);
    (0..count).filter(|index| count <= 3 * STRETCH || is_shown(index)).collect()
}

/// The room for each state, when `traces` share a page.
pub fn step_bytes<'a, S: 'a>(traces: impl Iterator<Item = &'a Trace<S>>) -> usize {
    let steps: usize = traces.map(|trace| shown_steps(trace).len()).sum();
    (ALL_STATES_BYTES / steps.max(1)).clamp(STATE_BYTES[0], STATE_BYTES[1])
}

pub fn write_alone<S>(page: &mut Markup, trace: &Trace<S>) {
    write(page, ALONE, trace, step_bytes([trace].into_iter()));
}

/// `id` sets the trace apart from the others on the page.
pub fn write<S>(page: &mut Markup, id: usize, trace: &Trace<S>, step_bytes: usize) {
    let steps = trace.steps();
    let shown = shown_steps(trace);
    let Some(&last) = shown.last() else { return };
    let number = |index: usize| grouped(index as u64);
    let rows = state::rows(&state::fields(None, steps[last].fields()));
    put!(page, "<div class='stepper' style='--rows:{}'><div class='steps' role='radiogroup' aria-label='Steps'>", rows);
    for (position, &index) in shown.iter().enumerate() {
        let step = trace.shown_step(index);
        let step_before = index.checked_sub(1).map(|before| trace.shown_step(before));
        let fields = state::fields(step_before.as_ref().map(|before| before.fields()), step.fields());
        let previous = position.checked_sub(1).map(|position| shown[position]);
        if let Some(skipped @ 1..) = previous.map(|previous| index - previous - 1) {
            put!(page, "<p class='gap'>{} left out; --json has them all</p>", counted(skipped as u64, "step"));
        }
        let action = match step.action() {
            Some(action) => labelled(action, step.contents()),
            None => if index == 0 { "(start)" } else { "–" }.into(),
        };
        let in_loop = when(trace.loop_start().is_some_and(|start| index > start), " loop");
        put!(page, "<div class='step{}'>", in_loop);
        put!(page, "<input type='radio' name='t{0}' id='t{0}s{1}' {2}>", id, index, when(index == last, "checked"));
        put!(page, "<label for='t{}s{}'><i>{}</i><span><b>{}</b> ", id, index, number(index), action);
        if index > 0 {
            state::write_changes(page, &fields, SUMMARY_CHARACTERS);
        }
        put!(page, "</span></label><div class='state'><nav><h4>Step {} of {}</h4>", number(index), number(last));
        let after_loop = trace.loop_start().map(|start| start + 1).filter(|next| shown.contains(next));
        let next = shown.get(position + 1).map(|&next| (next, "Next ›")).or(after_loop.map(|next| (next, "Again ↻")));
        for (class, button) in [("back", previous.map(|previous| (previous, "‹ Back"))), ("next", next)] {
            match button {
                Some((to, text)) => put!(page, "<label class='{}' for='t{}s{}'>{}</label>", class, id, to, text),
                None => put!(page, "<span></span>"),
            }
        }
        put!(page, "</nav><p class='action'>{}</p>", action);
        state::write(page, &fields, if index == 0 || index == last { STATE_BYTES[1] } else { step_bytes });
        write_cue(page);
        put!(page, "</div></div>\n");
        if trace.loop_start() == Some(index) {
            put!(page, "<p class='turn'>The loop starts here</p>");
        }
    }
    let up_to = when(trace.closes_up_to_view(), " up to the view");
    trace
        .loop_start()
        .into_iter()
        .for_each(|start| put!(page, "<p class='turn'>↻ Back at step {}{}, for ever</p>", number(start), up_to));
    write_cue(page);
    put!(page, "</div></div>\n");
    if shown.len() > 1 {
        page.aside("Choose a step, then move with the arrow keys. The fields that a step changed are marked.");
    }
    sequence::write(page, trace, &shown);
}

/// Ends a pane that scrolls. The style sheet covers it when there is nothing below.
fn write_cue(page: &mut Markup) {
    put!(page, "<p class='cue' aria-hidden='true'></p>");
}
