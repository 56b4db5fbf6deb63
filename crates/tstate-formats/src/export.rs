//! Writes a state graph for other tools: DOT, Aldebaran or JSON lines.
//!
//! States are numbered from 0 in the order given, and the initial ones come first, as a breadth-first search meets
//! them. [`Graph::fields`](tstate::Graph::fields) gives a state in the form that is wanted here. An edge is its source,
//! its label if it has one, and its target. No state or edge is held in memory, and output is buffered.
//!
//! ```
//! let edges = [(0, Some("open"), 1), (1, Some("close"), 0)];
//! let mut file = Vec::new();
//! tstate_formats::export::aut(&mut file, 1, 2, 2, edges)?;
//! assert_eq!(file, b"des (0,2,2)\n(0,\"open\",1)\n(1,\"close\",0)\n");
//! # Ok::<(), std::io::Error>(())
//! ```

use std::collections::{HashMap, HashSet};
use std::fmt::Display;
use std::io::{self, BufWriter, ErrorKind, Write};

use tstate::Value;

use crate::source::excerpt;

/// Writes a Graphviz digraph. The first `initial_count` states have a double border.
///
/// # Errors
/// Those of `out`.
pub fn dot<L: Display>(
    out: impl Write,
    initial_count: u64,
    states: impl IntoIterator<Item = Value>,
    edges: impl IntoIterator<Item = (u64, Option<L>, u64)>,
) -> io::Result<()> {
    let mut out = BufWriter::new(out);
    writeln!(out, "digraph states {{\n  node [shape=box];")?;
    for (id, state) in (0..).zip(states) {
        let label = match state {
            Value::Struct(fields) => {
                fields.iter().map(|(name, value)| format!("{name}: {value}")).collect::<Vec<_>>().join("\n")
            }
            other => other.to_string(),
        };
        let border = if id < initial_count { ", peripheries=2" } else { "" };
        writeln!(out, "  {id} [label=\"{}\"{border}];", dot_text(&label))?;
    }
    for (source, label, target) in edges {
        match label {
            Some(label) => writeln!(out, "  {source} -> {target} [label=\"{}\"];", dot_text(&label.to_string()))?,
            None => writeln!(out, "  {source} -> {target};")?,
        }
    }
    writeln!(out, "}}")?;
    out.flush()
}

/// Graphviz gives a meaning to backslashes and to HTML entities, even in a quoted label.
fn dot_text(text: &str) -> String {
    let escaped = text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;").replace('\n', "\\n");
    escaped.replace(char::is_control, "\u{fffd}")
}

/// Writes an Aldebaran file, which keeps no state's fields. An edge without a label is written as `tau`.
///
/// The format has no escapes, and other tools end a label at its first double quote. So each is written as `'`, and a
/// label that would then read as another gets more of those at its end.
///
/// The format has exactly one initial state. Unless `initial_count` is 1, the file therefore gets one more state,
/// numbered `state_count`, with an edge `init` to each initial state. Tell your user, since that changes the counts.
///
/// # Errors
/// Those of `out`, or `InvalidInput` if a label has a line break or `edges` are not `edge_count` many.
pub fn aut<L: Display>(
    out: impl Write,
    initial_count: u64,
    state_count: u64,
    edge_count: u64,
    edges: impl IntoIterator<Item = (u64, Option<L>, u64)>,
) -> io::Result<()> {
    let invalid = |cause: String| Err(io::Error::new(ErrorKind::InvalidInput, cause));
    let mut out = BufWriter::new(out);
    if initial_count == 1 {
        writeln!(out, "des (0,{edge_count},{state_count})")?;
    } else {
        writeln!(out, "des ({state_count},{},{})", edge_count + initial_count, state_count + 1)?;
        (0..initial_count).try_for_each(|initial| writeln!(out, "({state_count},\"init\",{initial})"))?;
    }
    let mut written = 0;
    let mut spellings = Spellings::default();
    for (source, label, target) in edges {
        let label = label.map_or_else(|| "tau".into(), |label| label.to_string());
        if label.contains(['\n', '\r']) {
            return invalid(format!("the action {} has a line break, which `.aut` cannot hold", excerpt(&label)));
        }
        writeln!(out, "({source},\"{}\",{target})", spellings.of(&label))?;
        written += 1;
    }
    if written != edge_count {
        return invalid(format!("{edge_count} edges were announced, but {written} were given"));
    }
    out.flush()
}

/// How the labels that have quotes of either kind are written.
#[derive(Default)]
struct Spellings {
    by_label: HashMap<String, String>,
    taken: HashSet<String>,
}

impl Spellings {
    fn of<'a>(&'a mut self, label: &'a str) -> &'a str {
        if !label.contains(['"', '\'']) {
            return label;
        }
        self.by_label.entry(label.into()).or_insert_with(|| {
            let mut spelling = label.replace('"', "'");
            while !self.taken.insert(spelling.clone()) {
                spelling.push('\'');
            }
            spelling
        })
    }
}

/// Writes a line `{"id":0,"initial":true,"state":{…}}` for each state, then `{"from":0,"action":"a","to":1}` for each
/// edge. An edge without a label has a null action.
///
/// # Errors
/// Those of `out`.
pub fn json_lines<L: Display>(
    out: impl Write,
    initial_count: u64,
    states: impl IntoIterator<Item = Value>,
    edges: impl IntoIterator<Item = (u64, Option<L>, u64)>,
) -> io::Result<()> {
    let mut out = BufWriter::new(out);
    for (id, state) in (0..).zip(states) {
        writeln!(out, r#"{{"id":{id},"initial":{},"state":{}}}"#, id < initial_count, state.to_json())?;
    }
    for (source, label, target) in edges {
        let action = label.map_or(Value::Null, |label| Value::Text(label.to_string()));
        writeln!(out, r#"{{"from":{source},"action":{},"to":{target}}}"#, action.to_json())?;
    }
    out.flush()
}
