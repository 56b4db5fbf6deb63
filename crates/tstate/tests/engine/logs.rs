//! Validating logs, against a naive set of states.

use std::collections::{BTreeMap, BTreeSet};

use tstate::{Action, ErrorKind, Explorer, Pack, Sink, Stop, System};

use crate::systems::{Node, Random, bits, modular};

/// What a line gives of a step.
struct Line {
    name: Option<String>,
    process: Option<usize>,
    id: Option<u16>,
    padding: Option<Vec<u8>>,
}

impl Line {
    fn json(&self) -> String {
        let id = self.id.map(|id| format!(r#""id": {id}"#));
        let padding = self.padding.as_ref().map(|padding| format!(r#""padding": {padding:?}"#));
        let state = format!(r#""state": {{{}}}"#, Vec::from_iter(id.into_iter().chain(padding)).join(", "));
        let name = self.name.as_ref().map(|name| format!(r#""action": "{name}""#));
        let process = self.process.map(|process| format!(r#""process": {process}"#));
        format!("{{{}}}\n", Vec::from_iter(name.into_iter().chain(process).chain([state])).join(", "))
    }

    fn matches(&self, (action, node): &(Option<Action>, Node)) -> bool {
        self.name.as_ref().is_none_or(|name| action.as_ref().is_some_and(|action| action.name() == name))
            && self.process.is_none_or(|process| action.as_ref().and_then(Action::process) == Some(process))
            && self.id.is_none_or(|id| id == node.id)
            && self.padding.as_ref().is_none_or(|padding| *padding == node.padding)
    }
}

fn first_mismatch(system: &Random, log: &[Line], unlogged: u64) -> Option<u64> {
    let steps = |nodes: &BTreeSet<Node>| Vec::from_iter(nodes.iter().flat_map(|node| tstate::successors(system, node)));
    let mut possible = BTreeSet::from_iter(tstate::initial_states(system));
    for (number, line) in (1..).zip(log) {
        for _ in 0..unlogged {
            possible.extend(steps(&possible).into_iter().map(|(_, node)| node));
        }
        possible = steps(&possible).into_iter().filter(|step| line.matches(step)).map(|(_, node)| node).collect();
        if possible.is_empty() {
            return Some(number);
        }
    }
    None
}

#[test]
fn the_first_mismatch_is_the_one_that_a_naive_set_finds() {
    let mut answers = [0, 0];
    for seed in 0..150 {
        let system = Random::new(seed, 60);
        let mut random = fastrand::Rng::with_seed(seed);
        let mut at = random.choice(tstate::initial_states(&system)).unwrap();
        let mut log = Vec::new();
        while log.len() < 25
            && let Some((action, next)) = random.choice(tstate::successors(&system, &at))
        {
            at = next;
            let line = Line {
                name: action.as_ref().filter(|_| random.bool()).map(|action| action.name().into()),
                process: action.and_then(|action| action.process()).filter(|_| random.bool()),
                id: random.bool().then_some(at.id + u16::from(random.u8(..40) == 0)),
                padding: (random.u8(..4) == 0).then(|| at.padding.clone()),
            };
            log.extend((random.u8(..6) > 0).then_some(line));
        }
        let text: String = log.iter().map(Line::json).collect();
        for unlogged in 0..3 {
            let answer = Explorer::new(&system).threads(1).validate("log", text.as_bytes(), unlogged).unwrap();
            let expected = first_mismatch(&system, &log, unlogged);
            assert_eq!((answer.differs_at(), answer.is_accepted()), (expected, expected.is_none()), "seed {seed}");
            answers[usize::from(answer.is_accepted())] += 1;
        }
    }
    assert!(answers.iter().all(|&count| count > 50), "{answers:?}");
}

#[derive(Clone, Pack)]
enum Phase {
    Idle,
    Busy { job: u8, tries: u8 },
}

#[derive(Clone, Pack)]
struct Rich {
    phases: [Phase; 2],
    seen: BTreeSet<(u8, bool)>,
    owners: BTreeMap<String, u8>,
    last: Option<Phase>,
    is_up: bool,
}

struct OneStep;

impl System for OneStep {
    type State = Rich;

    fn init(&self, out: &mut Sink<Rich>) {
        let phases = [Phase::Idle, Phase::Idle];
        out.push(Rich { phases, seen: [].into(), owners: [].into(), last: None, is_up: false });
    }

    fn succ(&self, _: &Rich, out: &mut Sink<Rich>) {
        let busy = Phase::Busy { job: 7, tries: 1 };
        let seen = [(1, true), (2, false)].into();
        let owners = [("a".into(), 1), ("b".into(), 2)].into();
        out.step(("go", 1), Rich { phases: [Phase::Idle, busy.clone()], seen, owners, last: Some(busy), is_up: true });
    }
}

fn judge(log: &str) -> Result<bool, String> {
    let answer = Explorer::new(&OneStep).validate("x.log", log.as_bytes(), 0);
    assert!(answer.as_ref().err().is_none_or(|error| error.kind() == ErrorKind::Input));
    answer.map(|answer| answer.is_accepted()).map_err(|error| error.to_string())
}

#[test]
fn a_value_may_be_partial_and_a_set_or_map_in_any_order() {
    for (fields, is_accepted) in [
        (r#""phases": ["Idle", "Busy"], "is_up": true"#, true),
        (r#""phases": ["Idle", {"Busy": {"job": 7}}], "is_up": 1"#, true),
        (r#""seen": [[2, false], [1, true]], "last": {"Busy": {"tries": 1}}"#, true),
        (r#""owners": {"b": 2, "a": 1}"#, true),
        (r#""owners": [["b", 2], ["a", 1]]"#, true),
        (r#""phases": ["Idle", "Idle"]"#, false),
        (r#""phases": ["Idle"]"#, false),
        (r#""phases": ["Idle", {"Busy": {"job": 8}}]"#, false),
        (r#""seen": [[1, true]]"#, false),
        (r#""seen": [[1, true], [1, true]]"#, false),
        (r#""owners": {"a": 1}"#, false),
        (r#""owners": {"a": 2, "b": 1}"#, false),
        (r#""last": null"#, false),
        (r#""is_up": false"#, false),
    ] {
        assert_eq!(judge(&format!(r#"{{"state": {{{fields}}}}}"#)), Ok(is_accepted), "{fields}");
    }
}

#[test]
fn a_log_may_be_untidy_and_a_broken_line_is_named() {
    let untidy = "\u{feff}{\"time\": 1.5e3, \"action\": \"go(1)\"}\r\n\r\n  \n{\"Action\": \"go\", \"state\": null}";
    assert_eq!(judge(untidy), Ok(true));
    assert_eq!(judge(r#"{"Action": "go", "PROCESS": 2}"#), Ok(false));
    for (line, words) in [
        (r#"{"action": "go""#, "not one JSON object"),
        ("[1]", "not one JSON object"),
        (r#"{"action": 3}"#, "`action` must be"),
        (r#"{"process": -1}"#, "`process` must be"),
        (r#"{"state": 1}"#, "`state` must be"),
        (r#"{"action": "goo"}"#, "no action `goo` in any reachable state; did you mean `go`?"),
        (r#"{"state": {"is_upp": true}}"#, "no field `is_upp`; did you mean `is_up`?"),
        (r#"{"state": {"last": {"Busy": {"jab": 7}}}}"#, "no field `jab` in `last`"),
        (&format!(r#"{{"state": {}{}}}"#, "[".repeat(999), "]".repeat(999)), "nests more than"),
    ] {
        let error = judge(&format!("{{}}\n\n{line}\n")).unwrap_err();
        assert!(error.starts_with("x.log: line 3: ") && error.contains(words), "{error}");
    }
}

#[test]
fn a_mismatch_shows_what_the_model_could_do() {
    let log = "{\"action\": \"a\"}\n{\"action\": \"b\", \"state\": {\"state\": 9}}";
    let expected = r#"rejected: no run of the model matches line 2 of x.log, after 1 step:
  {"action": "b", "state": {"state": 9}}
Before it, the model could be in this state:
  state: 1
    b  state: 1 -> 8
      but then state is 8 where the log has 9
    a  state: 1 -> 4"#;
    assert_eq!(Explorer::new(&modular()).validate("x.log", log.as_bytes(), 0).unwrap().to_string(), expected);
}

#[test]
fn memory_does_not_grow_with_the_log_and_a_limit_accepts_nothing() {
    let system = bits(20);
    let explorer = || Explorer::new(&system).memory_limit_bytes(4 << 10);
    let long = "{\"process\": 3}\n".repeat(20_000);
    assert_eq!(explorer().validate("log", long.as_bytes(), 0).unwrap().assert_accepted().steps(), 20_000);
    for (explorer, stop) in [(explorer(), Stop::Memory), (explorer().max_states(9), Stop::MaxStates)] {
        let answer = explorer.validate("log", &b"{}"[..], u64::MAX).unwrap();
        assert_eq!((answer.stopped_by(), answer.is_accepted(), answer.differs_at()), (Some(stop), false, None));
    }
}
