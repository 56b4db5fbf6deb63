//! A trace to step through. The steps are one group of radio buttons, so the arrow keys move along it, and the style
//! sheet shows the state beside the one that is checked.

use tstate::{Action, Trace, Value};

use super::markup::{Markup, clipped, put, when};
use super::sequence;
use crate::units::{counted, grouped};

/// A trace of more than three times this many steps shows so many at its start, around its loop's start and at its end.
const STRETCH: usize = 100;

/// What the states of all traces share, and the least and the most that one gets. The ends of a trace get the most.
const ALL_STATES_BYTES: usize = 2 << 20;
const STATE_BYTES: [usize; 2] = [512, 48 << 10];
const FIELD_MARKUP_BYTES: usize = 32;

const NAME_CHARACTERS: usize = 200;
const VALUE_CHARACTERS: usize = 2000;
const SUMMARY_CHARACTERS: usize = 80;

struct Field<'a> {
    path: String,
    value: &'a Value,
    /// Its value a step earlier, if that differs.
    before: Option<&'a Value>,
}

pub fn length<S>(trace: &Trace<S>) -> String {
    counted(trace.steps().len().saturating_sub(1) as u64, "step")
}

pub fn labelled(action: &Action, contents: Option<&Value>) -> String {
    contents.map_or_else(|| action.to_string(), |contents| format!("{action} {contents}"))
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
    write(page, 0, trace, step_bytes([trace].into_iter()));
}

/// `id` sets the trace apart from the others on the page.
pub fn write<S>(page: &mut Markup, id: usize, trace: &Trace<S>, step_bytes: usize) {
    let steps = trace.steps();
    let shown = shown_steps(trace);
    let Some(&last) = shown.last() else { return };
    let number = |index: usize| grouped(index as u64);
    let rows = (shown.len() + 2 * usize::from(trace.loop_start().is_some())).max(fields(None, steps[0].fields()).len());
    put!(page, "<div class='stepper' style='--rows:{}'><div class='steps' role='radiogroup' aria-label='Steps'>", rows);
    for (position, &index) in shown.iter().enumerate() {
        let step = trace.shown_step(index);
        let step_before = index.checked_sub(1).map(|before| trace.shown_step(before));
        let state = step.fields();
        let before = step_before.as_ref().map(|before| before.fields());
        let previous = position.checked_sub(1).map(|position| shown[position]);
        if let Some(skipped @ 1..) = previous.map(|previous| index - previous - 1) {
            put!(page, "<p class='gap'>{} left out; --json has them all</p>", counted(skipped as u64, "step"));
        }
        let action = match step.action() {
            Some(action) => clipped(labelled(action, step.contents()), NAME_CHARACTERS),
            None => if index == 0 { "(start)" } else { "–" }.into(),
        };
        let in_loop = when(trace.loop_start().is_some_and(|start| index > start), " loop");
        put!(page, "<div class='step{}'>", in_loop);
        put!(page, "<input type='radio' name='t{0}' id='t{0}s{1}' {2}>", id, index, when(index == last, "checked"));
        put!(page, "<label for='t{}s{}'><i>{}</i><b>{}</b>", id, index, number(index), action);
        put!(page, "<span>{}</span></label>", before.map(|before| changes(before, state)).unwrap_or_default());

        put!(
            page,
            "<div class='state'><nav><h4>Step {} of {} <code>{}</code></h4>",
            number(index),
            number(last),
            action
        );
        let after_loop = trace.loop_start().map(|start| start + 1).filter(|next| shown.contains(next));
        let next = shown.get(position + 1).map(|&next| (next, "Next ›")).or(after_loop.map(|next| (next, "Again ↻")));
        for (class, button) in [("back", previous.map(|previous| (previous, "‹ Back"))), ("next", next)] {
            match button {
                Some((to, text)) => put!(page, "<label class='{}' for='t{}s{}'>{}</label>", class, id, to, text),
                None => put!(page, "<span></span>"),
            }
        }
        put!(page, "</nav>");
        write_fields(
            page,
            &fields(before, state),
            if index == 0 || index == last { STATE_BYTES[1] } else { step_bytes },
        );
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
    put!(page, "</div></div>\n");
    page.aside("Choose a step, then move with the arrow keys. The fields that a step changed are marked.");
    sequence::write(page, trace, &shown);
}

/// A state that has no trace.
pub fn write_state(page: &mut Markup, state: &Value) {
    write_fields(page, &fields(None, state), STATE_BYTES[1]);
}

fn changes(before: &Value, after: &Value) -> String {
    let changes: Vec<_> = before.changes(after).iter().take(SUMMARY_CHARACTERS).map(ToString::to_string).collect();
    if changes.is_empty() { "no change".into() } else { clipped(changes.join(", "), SUMMARY_CHARACTERS) }
}

/// Writes as many fields as fit in `bytes`: first those that changed, then those that are not zero.
fn write_fields(page: &mut Markup, fields: &[Field], bytes: usize) {
    let mut by_interest: Vec<_> = fields.iter().enumerate().collect();
    by_interest.sort_by_key(|(_, field)| (field.before.is_none(), is_zero(field.value)));
    let mut rows = Vec::new();
    let mut used = 0;
    let most = VALUE_CHARACTERS.min(bytes / 3);
    for &(position, field) in &by_interest {
        let path = clipped(&field.path, NAME_CHARACTERS);
        let value = clipped(field.value, most);
        let change = field.before.map(|before| match (before, &before.changes(field.value)[..]) {
            (Value::Set(_), [items]) => clipped(items.to_string().trim_start_matches([':', ' ']), most),
            _ => format!("was {}", clipped(before, most)),
        });
        used += FIELD_MARKUP_BYTES + path.len() + value.len() + change.as_ref().map_or(0, String::len);
        rows.push((position, path, value, change));
        if used >= bytes {
            break;
        }
    }
    // A short state keeps its order, so that nothing moves between steps. In a long one a change would be out of view.
    if fields.len() <= 16 {
        rows.sort_unstable();
    }
    put!(page, "<table class='fields'>");
    for (_, path, value, change) in &rows {
        match change {
            Some(change) => {
                put!(page, "<tr class='changed'><th>{}<td><b>{}</b> <small>{}</small>", path, value, change)
            }
            None => put!(page, "<tr><th>{}<td>{}", path, value),
        }
    }
    put!(page, "</table>");
    if let rest @ [(_, first), ..] = &by_interest[rows.len()..] {
        let what = match rest.iter().filter(|(_, field)| field.before.is_some()).count() {
            0 if is_zero(first.value) => "all unchanged and zero or false".into(),
            0 => "all unchanged".into(),
            changed => format!("of which {} changed", grouped(changed as u64)),
        };
        page.aside(format_args!("Left out: {}, {what}.", counted(rest.len() as u64, "field")));
    }
}

pub fn is_zero(value: &Value) -> bool {
    matches!(value, Value::Int(0) | Value::Bool(false))
}

fn fields<'a>(before: Option<&'a Value>, state: &'a Value) -> Vec<Field<'a>> {
    let mut fields = Vec::new();
    flatten(String::new(), before.unwrap_or(state), state, &mut fields);
    fields
}

/// Splits a value as far as both steps have the same parts, so that a list that grew or shrank is one changed field.
fn flatten<'a>(path: String, before: &'a Value, value: &'a Value, fields: &mut Vec<Field<'a>>) {
    let dot = when(!path.is_empty(), ".");
    match (before, value) {
        (Value::Struct(old), Value::Struct(new)) if old.iter().map(|f| &f.0).eq(new.iter().map(|f| &f.0)) => {
            old.iter()
                .zip(new)
                .for_each(|(old, (name, new))| flatten(format!("{path}{dot}{name}"), &old.1, new, fields));
        }
        (Value::List(old), Value::List(new)) if old.len() == new.len() && !new.is_empty() => {
            (0..new.len()).for_each(|index| flatten(format!("{path}[{index}]"), &old[index], &new[index], fields));
        }
        _ => fields.push(Field { path, value, before: Some(before).filter(|&before| before != value) }),
    }
}
