//! Runs a program in a directory of its own, and looks at what it printed.

use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub const TSTATE: &str = env!("CARGO_BIN_EXE_tstate");

pub struct Desk {
    program: PathBuf,
    directory: TempDir,
}

#[derive(Debug)]
pub struct Ran {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Desk {
    pub fn new() -> Self {
        Self::of(TSTATE)
    }

    pub fn of(program: impl Into<PathBuf>) -> Self {
        Self { program: program.into(), directory: TempDir::new().unwrap() }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    pub fn file(self, name: &str, contents: impl AsRef<[u8]>) -> Self {
        std::fs::write(self.path(name), contents).unwrap();
        self
    }

    /// With the graph of `edges` as `g.aut`. Each edge is labelled `a`.
    pub fn graph(self, edges: impl IntoIterator<Item = (u32, u32)>) -> Self {
        let edges: Vec<_> = edges.into_iter().collect();
        let states = edges.iter().map(|&(from, to)| from.max(to) + 1).max().unwrap_or(1);
        let lines: String = edges.iter().map(|(from, to)| format!("({from},\"a\",{to})\n")).collect();
        self.file("g.aut", format!("des (0,{},{states})\n{lines}", edges.len()))
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// The command for `line`, which is split at spaces, except between single quotes.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(&self.program);
        for (index, part) in line.split('\'').enumerate() {
            command.args(if index % 2 == 1 { vec![part] } else { part.split_whitespace().collect() });
        }
        command.current_dir(&self.directory).env_remove("RUST_BACKTRACE");
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    #[track_caller]
    pub fn run(&self, line: &str, status: i32) -> Ran {
        let ran = Ran::from(self.command(line).output().unwrap());
        assert_eq!(ran.status, Some(status), "`{line}` printed:\n{}{}", ran.stdout, ran.stderr);
        ran
    }

    #[track_caller]
    pub fn json(&self, line: &str, status: i32) -> Value {
        self.run(&format!("{line} --json"), status).json()
    }
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { status: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl Ran {
    /// Fails unless standard output is exactly one object.
    #[track_caller]
    pub fn json(&self) -> Value {
        let json: Value = serde_json::from_str(&self.stdout).unwrap_or_else(|cause| panic!("{cause} in {self:?}"));
        assert!(json.is_object(), "{json}");
        json
    }

    #[track_caller]
    pub fn prints(&self, passages: &[&str]) -> &Self {
        contains(&self.stdout, passages);
        self
    }

    #[track_caller]
    pub fn remarks(&self, passages: &[&str]) -> &Self {
        contains(&self.stderr, passages);
        self
    }
}

/// Asserts that `text` has each of `passages`, whatever the spacing.
#[track_caller]
fn contains(text: &str, passages: &[&str]) {
    let words = text.split_whitespace().collect::<Vec<_>>().join(" ");
    for passage in passages {
        assert!(words.contains(passage), "`{passage}` is not in:\n{text}");
    }
}

/// Asserts that `actual` has each field of `expected`, with that value.
#[track_caller]
pub fn has(actual: &Value, expected: Value) {
    for (name, value) in expected.as_object().unwrap() {
        assert_eq!(actual.get(name), Some(value), "`{name}` in {actual}");
    }
}

/// The value at `pointer` in each item of `list`.
pub fn each(list: &Value, pointer: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item.pointer(pointer).unwrap().clone()).collect()
}

/// A file of the corpus, if there is one. Under CI there must be.
pub fn corpus(name: &str) -> Option<PathBuf> {
    use std::io::Write;
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/corpus").join(name);
    if !path.exists() {
        assert!(!std::env::var("CI").is_ok_and(|ci| ci == "true"), "CI needs {}", path.display());
        // Unlike `eprintln!`, this is not captured by the test harness.
        _ = writeln!(std::io::stderr(), "skipped: there is no {}", path.display());
    }
    path.exists().then_some(path)
}

/// `move` takes the two tokens of `a` to `b`, one at a time. `never` needs a token that `c` never has.
pub const NET: &str = r#"<pnml><net id="n" type="http://www.pnml.org/version-2009/grammar/ptnet"><page id="page">
    <place id="a"><initialMarking><text>2</text></initialMarking></place> <place id="b"/> <place id="c"/>
    <transition id="move"/> <transition id="never"/>
    <arc id="1" source="a" target="move"/> <arc id="2" source="move" target="b"/> <arc id="3" source="c" target="never"/>
</page></net></pnml>"#;

/// Two genes that repress each other.
pub const SWITCH: &str = "targets, factors\nx, !y\ny, !x\n";
