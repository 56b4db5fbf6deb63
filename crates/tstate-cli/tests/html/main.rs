//! `--html`, through the real binary: what the file says, and what a browser makes of it.

mod browser;
mod contents;
mod files;
mod in_browser;

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use tempfile::TempDir;

/// A directory to run `tstate` in.
struct Desk(TempDir);

impl Desk {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn file(self, name: &str, text: &str) -> Self {
        fs::write(self.path(name), text).unwrap();
        self
    }

    fn run(&self, arguments: &[&str]) -> Output {
        Command::new(env!("CARGO_BIN_EXE_tstate")).current_dir(&self.0).args(arguments).output().unwrap()
    }

    /// The page of a run that must end with `status`.
    fn page(&self, arguments: &[&str], status: i32) -> String {
        let output = self.run(&[arguments, &["--html", "page.html"]].concat());
        assert_eq!(output.status.code(), Some(status), "{arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
        fs::read_to_string(self.path("page.html")).unwrap()
    }
}

/// The page of a run that needs no files, from arguments with no spaces in them.
fn page(arguments: &str, status: i32) -> String {
    Desk::new().page(&arguments.split(' ').collect::<Vec<_>>(), status)
}

#[track_caller]
fn assert_says(page: &str, phrases: &[&str]) {
    let body = page.split_once("<body>").map_or(page, |(_, body)| body);
    for phrase in phrases {
        assert!(body.contains(phrase), "no `{phrase}` in {}", body.chars().take(4000).collect::<String>());
    }
}

/// A net whose one token moves along `places` by `transitions`. Those left over wait on the empty place `idle`.
fn relay(places: &[String], transitions: &[String]) -> String {
    let quote = |text: &String| html_escape::encode_quoted_attribute(text).into_owned();
    let places: Vec<_> = places.iter().map(quote).collect();
    let mut body = String::from("<place id='idle'/>");
    for (index, place) in places.iter().enumerate() {
        let tokens = u8::from(index == 0);
        body += &format!("<place id='{place}'><initialMarking><text>{tokens}</text></initialMarking></place>");
    }
    for (index, name) in transitions.iter().map(quote).enumerate() {
        let (from, to) = places.get(index + 1).map_or(("idle", "idle"), |to| (&places[index], to));
        body += &format!("<transition id='{name}'/><arc id='in{index}' source='{from}' target='{name}'/>");
        body += &format!("<arc id='out{index}' source='{name}' target='{to}'/>");
    }
    let kind = "http://www.pnml.org/version-2009/grammar/ptnet";
    format!("<pnml><net id='relay' type='{kind}'><page id='page'>{body}</page></net></pnml>")
}

/// 0 → 1 → 2 → 3 → 1, with a way out to 4, which repeats.
const LASSO: &str =
    "des (0, 6, 5)\n(0, \"a\", 1)\n(1, \"b\", 2)\n(2, \"c\", 3)\n(3, \"d\", 1)\n(3, \"e\", 4)\n(4, \"f\", 4)\n";
