//! ACTION, the way to name a set of steps in `enabled(..)`, `taken(..)` and fairness.
//!
//! Labels are free text, such as `fill small` or `r1(d1, d2)`, so an ACTION is read as text and not as tokens.

use std::ops::Range;

use ahash::AHashMap;
use tstate_core::Error;
use tstate_core::action::{Action, ActionId, NameId};
use tstate_core::model::Model;

use super::lexer::{quoted, skip_blanks};
use super::names::suggestion;
use super::source::{ExpressionText, excerpt};

/// Which processes' steps an [`ActionPattern`] takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Process {
    /// `prepare`: every step of that name, whether or not it has a process.
    Group,
    /// `prepare(2)`.
    One(usize),
    /// `prepare(*)`: every step of that name that has a process. Fairness treats each process separately.
    Each,
}

/// One ACTION as it was written.
#[derive(Clone, Debug)]
pub(crate) struct Written {
    at: usize,
    text: String,
    /// `None` for `*`.
    name: Option<String>,
    process: Process,
    /// The bytes inside its brackets, if those hold something other than a process.
    argument: Option<Range<usize>>,
}

impl Written {
    /// For `step(i + 1)`, the ACTION `step(*)` and the bytes of `i + 1`.
    pub(super) fn split(&self) -> Option<(Self, Range<usize>)> {
        let inside = self.argument.clone()?;
        let bare = self.text[..inside.start - 1 - self.at].trim_end();
        let name = (bare != "*").then(|| bare.into());
        Some((Self { at: self.at, text: self.text.clone(), name, process: Process::Each, argument: None }, inside))
    }

    /// The same name, for the steps of one process.
    pub(super) fn of_process(&self, process: usize) -> Self {
        let text = format!("{}({process})", self.name.as_deref().unwrap_or("*"));
        Self { text, process: Process::One(process), ..self.clone() }
    }
}

/// One ACTION, bound to a model's names.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ActionPattern {
    /// What the user wrote.
    pub text: String,
    /// The name, or `None` for any.
    pub name: Option<NameId>,
    /// The processes.
    pub process: Process,
    /// `a(2)` also takes a step whose whole name is `a(2)`, as a label from a file may be.
    pub whole_name: Option<NameId>,
    /// Whether the model says that such a step exists, which rules out a misspelling.
    pub declared: bool,
}

impl ActionPattern {
    /// Whether a step with this label belongs. Only a bare `*` takes the steps that have no label.
    #[inline]
    pub fn matches(&self, label: Option<ActionId>) -> bool {
        let Some(ActionId { name, process }) = label else {
            return self.name.is_none() && self.process == Process::Group;
        };
        let by_process = match self.process {
            Process::Group => true,
            Process::One(wanted) => process == Some(wanted),
            Process::Each => process.is_some(),
        };
        by_process && self.name.is_none_or(|wanted| wanted == name) || self.whole_name == Some(name)
    }
}

/// Reads ACTIONs with commas between them from byte `at`, up to the end or an unmatched `)`. Gives where it stopped.
pub(super) fn parse_list(source: ExpressionText, mut at: usize) -> Result<(Vec<Written>, usize), Error> {
    let mut list = Vec::new();
    loop {
        let (written, end) = parse_one(source, skip_blanks(source.0, at))?;
        list.push(written);
        if !source.0[end..].starts_with(',') {
            return Ok((list, end));
        }
        at = end + 1;
    }
}

fn parse_one(source: ExpressionText, at: usize) -> Result<(Written, usize), Error> {
    let in_quotes = source.0[at..].starts_with('"').then(|| quoted(source, at)).transpose()?;
    let bare_start = in_quotes.as_ref().map_or(at, |(_, end)| *end);
    let end = end_of_item(source, bare_start)?;
    let (bare, process) = split_process(source.0[bare_start..end].trim());
    let name = match in_quotes {
        Some((name, _)) if bare.is_empty() => Some(name),
        Some(_) => return Err(source.error(bare_start, "only `(*)` or a process, as in `(2)`, can follow this name")),
        None if bare.is_empty() => return Err(source.error(at, "expected the name of an action")),
        None => (bare != "*").then(|| bare.into()),
    };
    let text = source.0[at..end].trim_end();
    let brackets = text.find('(').filter(|_| process == Process::Group && text.ends_with(')'));
    let argument = brackets.map(|open| at + open + 1..at + text.len() - 1);
    Ok((Written { at, text: text.into(), name, process, argument }, end))
}

fn end_of_item(source: ExpressionText, start: usize) -> Result<usize, Error> {
    let mut open = Vec::new();
    for (offset, c) in source.0[start..].char_indices() {
        match c {
            ',' | ')' if open.is_empty() => return Ok(start + offset),
            '(' => open.push(start + offset),
            ')' => _ = open.pop(),
            _ => {}
        }
    }
    open.pop().map_or(Ok(source.0.len()), |at| Err(source.error(at, "this `(` is never closed")))
}

fn split_process(text: &str) -> (&str, Process) {
    let Some((name, inside)) = text.strip_suffix(')').and_then(|text| text.rsplit_once('(')) else {
        return (text, Process::Group);
    };
    match inside.trim() {
        "*" => (name.trim_end(), Process::Each),
        index => index.parse().map_or((text, Process::Group), |index| (name.trim_end(), Process::One(index))),
    }
}

/// Binds ACTIONs to one model.
pub(super) struct ActionBinder<'m> {
    model: &'m dyn Model,
    declared: AHashMap<&'m str, Vec<Option<usize>>>,
    /// The name that each alias stands for.
    aliased: AHashMap<&'m str, &'m str>,
}

impl<'m> ActionBinder<'m> {
    pub fn new(model: &'m dyn Model) -> Self {
        let mut declared = AHashMap::<_, Vec<_>>::new();
        for action in &model.declared().actions {
            declared.entry(action.name()).or_default().push(action.process());
        }
        let aliased = model.declared().aliases.actions.iter().map(|(name, alias)| (&**alias, &**name)).collect();
        Self { model, declared, aliased }
    }

    pub fn is_declared(&self, name: &str) -> bool {
        self.declared.contains_key(name) || self.aliased.contains_key(name)
    }

    pub fn bind(
        &self,
        source: ExpressionText,
        Written { at, text, name, process, .. }: &Written,
    ) -> Result<ActionPattern, Error> {
        let whole_name = (*process != Process::Group && name.is_some()).then_some(text.as_str());
        // An alias such as `pay(2)` must not hide the second process of an action `pay`.
        let is_own = name.as_deref().is_some_and(|name| self.declared.contains_key(name));
        let resolve = |name| self.aliased.get(name).copied().filter(|_| !is_own).unwrap_or(name);
        let whole_name = whole_name.map(resolve);
        let name = name.as_deref().map(resolve);
        let whole_is_declared = whole_name.is_some_and(|name| self.declared.contains_key(name));
        let processes = name.and_then(|name| self.declared.get(name));
        if let (Some(name), None, false, false) = (name, processes, whole_is_declared, self.declared.is_empty()) {
            let advice = suggestion(name, self.model.declared().actions.iter().map(Action::name));
            return Err(source.error(*at, format!("the model has no action `{}`{advice}", excerpt(text))));
        }
        let process_is_declared = processes.into_iter().flatten().any(|declared| match *process {
            Process::Group => true,
            Process::One(index) => *declared == Some(index),
            Process::Each => declared.is_some(),
        });
        let intern = |name: &str| self.model.names().intern(name);
        Ok(ActionPattern {
            text: text.clone(),
            name: name.map(intern),
            process: *process,
            whole_name: whole_name.map(intern),
            declared: whole_is_declared || process_is_declared,
        })
    }
}

/// The ACTIONs in `text`, which has commas between them.
///
/// # Errors
/// If the text is malformed, or the model declares its actions and a name is not among them.
pub fn actions(model: &dyn Model, text: &str) -> Result<Vec<ActionPattern>, Error> {
    Ok(action_lists(model, [text])?.remove(0))
}

/// The [`actions`] of each of `texts`. The model's own actions are indexed only once.
pub fn action_lists<'t>(
    model: &dyn Model,
    texts: impl IntoIterator<Item = &'t str>,
) -> Result<Vec<Vec<ActionPattern>>, Error> {
    let binder = ActionBinder::new(model);
    let bind = |text| {
        let source = ExpressionText(text);
        match parse_list(source, 0)? {
            (list, end) if end == text.len() => list.iter().map(|written| binder.bind(source, written)).collect(),
            (_, end) => Err(source.error(end, "this `)` closes nothing; put such a name in double quotes")),
        }
    };
    texts.into_iter().map(bind).collect()
}
