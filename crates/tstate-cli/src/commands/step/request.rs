//! The commands that `step` reads, one a line.

use tstate::Error;

use crate::failure::bad_input;
use crate::units::parse_count;

pub const HELP: &str = "\
list           show the steps that can be taken, with what each changes
N, take N      take the step with that number
take ACTION    take the one step with that action, such as prepare(2)
back [N]       take back one step, or N
until E        go by a shortest way to a state in which the expression E is true
print [E]      show the value of an expression or a field, or the whole state
trace          show the steps so far
start [N]      list the initial states, or begin again in the one with that number
save FILE      save the steps so far as a trace
load FILE      replace them with a saved trace
help, quit";

/// Positions count from 0, where the user's numbers count from 1.
#[derive(Clone, Copy)]
pub enum Request<'a> {
    List,
    Take(usize),
    TakeAction(&'a str),
    Back(usize),
    Until(&'a str),
    State,
    Print(&'a str),
    Trace,
    Starts,
    Start(usize),
    Save(&'a str),
    Load(&'a str),
    Help,
    Quit,
}

impl<'a> Request<'a> {
    /// `line` is not blank, and has no blanks around it.
    pub fn parse(line: &'a str) -> Result<Self, Error> {
        let (word, rest) = line.split_once(char::is_whitespace).map_or((line, ""), |(word, rest)| (word, rest.trim()));
        let is_number = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
        let count = |text| parse_count(text).map(|count| count.try_into().unwrap_or(usize::MAX)).map_err(bad_input);
        let position = |text| count(text)?.checked_sub(1).ok_or_else(|| bad_input("the numbers of a list start at 1"));
        let path = rest.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(rest);
        Ok(match (&*word.to_lowercase(), rest) {
            (_, "") if is_number(word) => Self::Take(position(word)?),
            ("list" | "l", "") => Self::List,
            ("back" | "b", "") => Self::Back(1),
            ("print" | "p", "") => Self::State,
            ("trace", "") => Self::Trace,
            ("start", "") => Self::Starts,
            ("help" | "?", _) => Self::Help,
            ("quit" | "q" | "exit", "") => Self::Quit,
            ("take" | "t" | "until" | "u" | "save" | "load", "") => {
                return Err(bad_input(format!("`{word}` needs something after it; `help` shows what")));
            }
            ("take" | "t", _) if is_number(rest) => Self::Take(position(rest)?),
            ("take" | "t", _) => Self::TakeAction(rest),
            ("back" | "b", _) => Self::Back(count(rest)?),
            ("until" | "u", _) => Self::Until(rest),
            ("print" | "p", _) => Self::Print(rest),
            ("start", _) => Self::Start(position(rest)?),
            ("save", _) => Self::Save(path),
            ("load", _) => Self::Load(path),
            _ => {
                let line: String = line.chars().take(50).collect();
                let commands = "list, take, back, until, print, trace, start, save, load, help and quit";
                return Err(bad_input(format!("`{line}` is no command; there are {commands}")));
            }
        })
    }
}
