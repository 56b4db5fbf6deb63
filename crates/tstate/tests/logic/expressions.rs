//! What expressions mean, on one state that has a field of every kind.

use std::collections::{BTreeMap, BTreeSet};

use tstate::{Error, ErrorKind, Pack, Sink, Spec, System};
use tstate_analysis::expression::{Expr, Expression, MAX_NESTING};
use tstate_core::model::{self, Model, Successors};
use tstate_core::typed::Typed;

#[derive(Clone, Pack)]
enum Phase {
    Idle,
    Busy { job: u8 },
    Done(u8),
}

#[derive(Clone, Pack)]
struct Process {
    level: u8,
    phase: Phase,
}

#[derive(Clone, Pack)]
#[allow(non_snake_case, reason = "names that are also operators")]
struct Everything {
    x: i32,
    zero: u8,
    flag: bool,
    p: [Process; 4],
    pair: (u8, bool),
    nothing: Option<u8>,
    three: Option<u8>,
    nested: Option<Option<u8>>,
    holder: Option<Process>,
    queue: Vec<u8>,
    other: Vec<u8>,
    set: BTreeSet<u8>,
    map: BTreeMap<u8, u8>,
    name: String,
    letter: char,
    big: u64,
    huge: Option<u128>,
    F: u8,
    M: u8,
    not: u8,
    A: [u8; 1],
}

struct Sample {
    declares_actions: bool,
}

fn state() -> Everything {
    let process = |level, phase| Process { level, phase };
    let busy = |job| process(2, Phase::Busy { job });
    Everything {
        x: -4,
        zero: 0,
        flag: true,
        p: [process(1, Phase::Idle), busy(7), busy(8), busy(7)],
        pair: (9, false),
        nothing: None,
        three: Some(3),
        nested: Some(None),
        holder: Some(process(5, Phase::Done(6))),
        queue: vec![4, 5],
        other: vec![6, 7],
        set: [8, 2].into(),
        map: [(10, 1), (3, 2)].into(),
        name: "abc".into(),
        letter: 'q',
        big: u64::MAX,
        huge: Some(u128::MAX),
        F: 1,
        M: 6,
        not: 7,
        A: [2],
    }
}

impl System for Sample {
    type State = Everything;

    fn init(&self, out: &mut Sink<Everything>) {
        out.push(state());
    }

    fn succ(&self, state: &Everything, out: &mut Sink<Everything>) {
        out.step(("prepare", 2), state.clone());
        for label in ["tick", "fill small", "r1(d1, d2)", "a(2)", "odd)\"\\"] {
            out.step(label, state.clone());
        }
    }

    fn declare<'a>(&'a self, spec: &mut Spec<'a, Everything>) {
        spec.proposition("negative", |s| s.x < 0).proposition("an odd-\"id\"\\", |_| true);
        if self.declares_actions {
            spec.action(("prepare", 2)).action("a(2)").action("never");
        }
    }
}

type Bind = fn(&dyn Model, &str) -> Result<Expression, Error>;

fn evaluate(system: &Sample, bind: Bind, text: &str) -> Result<(i128, Vec<String>), Error> {
    let model = Typed::new(system);
    let expression = bind(&model, text)?;
    let probe = expression.probe();
    let mut cursor = model.cursor(true);
    let mut successors = Successors::default();
    model::expand(&mut *cursor, model.key(&state())?.key(), &mut successors)?;
    let value = model::guard(|| (probe.eval)(&*cursor, &successors))?;
    Ok((value, expression.warnings().collect()))
}

fn truth(text: &str) -> Result<bool, Error> {
    evaluate(&Sample { declares_actions: false }, Expression::condition, text).map(|(value, _)| value == 1)
}

fn number(text: &str) -> Result<i128, Error> {
    evaluate(&Sample { declares_actions: false }, Expression::number, text).map(|(value, _)| value)
}

fn assert_all(expected: bool, texts: &[&str]) {
    for text in texts {
        assert_eq!(truth(text), Ok(expected), "{text}");
    }
}

#[test]
fn operators_bind_as_documented() {
    for (text, value) in [("1 + 2 * 3", 7), ("10 - 3 - 2", 5), ("-2 * -3 - -1", 7), ("-x + 1", 5), ("(1 + 2) * 3", 9)] {
        assert_eq!(number(text), Ok(value), "{text}");
    }
    assert_all(true, &["!x == 3", "true || false && false", "false -> false -> false", "x<-3", "!!flag"]);
    assert_all(false, &["!false && false", "true || true -> false", "false -> true <-> false", "x <-> zero"]);
    assert_all(true, &["false <-> false <-> true", "\u{feff} x ==\r\n\t-4 ", "x <= -4 && x >= -4 && x != 4"]);
}

#[test]
fn paths_reach_every_kind_of_field() {
    assert_all(true, &["x", "!zero", "flag == true", "flag == 1", "flag + pair.1 == 1", "negative == flag"]);
    assert_all(true, &["p[0].level == 1", "p[0].phase == Idle", "Busy == p[1].phase", "p[1].phase.Busy.job == 7"]);
    assert_all(true, &["pair.0 == 9", "nothing == None", "three == Some", "three == 3", "three.Some + 1 == 4"]);
    assert_all(true, &["nested != None", "nested.Some == None", "holder.phase.Done == 6", "holder.phase == Done"]);
    assert_all(true, &["queue[1] == 5", "set[0] == 2", "map.keys[0] == 3", "map.values[1] == 1", "letter == \"q\""]);
    assert_all(true, &["len(queue) + len(set) + len(map) + len(name) + len(p) == 13", "\"F\" == 1", "A[0] == 2"]);
    assert_all(true, &["count(x, zero, negative, x > 0) == 2", r#""an odd-\"id\"\\""#, "!dead"]);
}

#[test]
fn whole_values_are_compared_in_full_or_refused() {
    assert_all(true, &["p[1] == p[3]", "p == p", "nothing == nothing", "holder != p[1]"]);
    assert_all(false, &["p[1] == p[2]", "p[1].phase == p[2].phase", "nothing == three", "three == zero"]);
    assert_all(
        true,
        &["name == name", "name == \"abc\"", "\"x\" != name", "map == map", "set == {8, 2, 2}", "set != {}"],
    );
    assert_all(
        true,
        &["queue == [4, 5]", "queue != []", "[] != queue", "pair == (9, false)", "A == [1 + 1]", "A != queue"],
    );
    assert_all(
        false,
        &["queue == other", "name == \"abd\"", "name == \"ab\"", "set == {2}", "set == {2, 8, 9}", "map == {}"],
    );
    for text in
        ["name == abc", "name < name", "set == 2", "set == queue", "set == [2, 8]", "pair == p[0]", "A == [1, 2]"]
    {
        assert_eq!(truth(text).map_err(|error| error.kind()), Err(ErrorKind::Input), "{text}");
    }
}

#[test]
fn a_missing_value_equals_nothing_and_cannot_be_used() {
    assert_all(false, &["nothing == 0", "queue[2] == 0", "p[0].phase.Busy.job == 0", "nothing != None && nothing > 0"]);
    assert_all(true, &["nothing != 0", "len(queue) > 2 -> queue[2] > 0"]);
    for text in ["nothing > 0", "!(queue[2] > 0)", "!queue[2]", "nothing + 1 != 0", "huge != 0", "big * big * 2 > 0"] {
        assert_eq!(truth(text).map_err(|error| error.kind()), Err(ErrorKind::OutOfRange), "{text}");
    }
    assert!(truth("queue[2] > 0").unwrap_err().message().contains("`queue[2]`"));
    assert_eq!(number("big + big"), Ok(2 * i128::from(u64::MAX)));
}

#[test]
fn quantifiers_indexes_and_keys() {
    for (text, value) in [
        ("sum(i in 0..4, p[i].level)", 7),
        ("sum(q in p, q.level) + sum(k in map, k * map[k]) + sum(v in map.values, v)", 7 + 16 + 3),
        ("count(i in 0..=3, p[i].phase == Busy) + count((x in set), 2 in set)", 4),
        ("sum(i in x..len(queue), i) + sum(x in 1..3, x)", -6),
        ("p[three].level + queue[A[zero] - 1] + map[three] + map.keys[flag]", 2 + 5 + 2 + 10),
        ("7 / 2 * 2 + 7 % 4 * 2", 12),
        ("x / 3 * 10 + x % 3", -18),
    ] {
        assert_eq!(number(text), Ok(value), "{text}");
    }
    assert_all(true, &["8 in set", "3 not in set", "three in map", "2 in map.values", "holder not in p", "x in -4..0"]);
    assert_all(true, &["p[0].phase in {Idle, Done}", "map[4] != 0", "p[x].level != 1", "queue[x] == queue[-x]"]);
    assert_all(
        true,
        &["forall(i in 0..4, i < 3 -> p[i].level <= p[i + 1].level)", "exists(i in 0..9, enabled(prepare(i)))"],
    );
    assert_all(true, &["forall(i in set, enabled(prepare(i)) == (i == 2))", "forall(i in 0..0, false)"]);
    assert_all(false, &["x in 0..4", "x in {}", "nothing in queue", "exists(q in p, q.phase.Busy.job == 9)"]);
    for text in ["x / zero > 0", "x % 0 > 0", "map[4] > 0", "p[x].level > 0", "forall(i in 0..big, true)"] {
        assert_eq!(truth(text).map_err(|error| error.kind()), Err(ErrorKind::OutOfRange), "{text}");
    }
}

#[test]
fn other_tools_spellings_yield_to_names() {
    assert_all(
        true,
        &["flag & x = -4 | false", r"flag /\ ~zero \/ FALSE", "zero => false", "flag <=> not zero", "x /= 0"],
    );
    assert_all(true, &["flag and not (zero or deadlock)", "¬⊥ ∧ x ≤ −4 ∧ x ≠ 0 → 2 ∈ set ∧ 3 ∉ set ⇔ ⊤", r"2 \in set"]);
    assert_all(true, &["M == 6", "6 == M", "not == 7", "not - 1 == M", "not and M"]);
    assert_all(true, &["A[zero] == 2", "A[M - 6] == 2", "not not flag", "not not == 8"]);
}

#[test]
fn a_comparison_of_a_value_with_itself_is_called_out() {
    let warnings = |text| evaluate(&Sample { declares_actions: true }, Expression::condition, text).unwrap().1;
    for text in ["x >= x", "x <= 1 + x", "p[0].level - p[ 0 ].level == 0", "forall(i in 0..2, queue[i] == queue[i])"] {
        assert!(matches!(&warnings(text)[..], [only] if only.contains("'`")), "{text}");
    }
    for text in ["x >= -x", "1 == 1", "x * x >= x", "forall(i in 0..2, forall(j in 0..2, queue[i] >= queue[j]))"] {
        assert_eq!(warnings(text), [""; 0], "{text}");
    }
}

#[test]
fn enabled_names_groups_processes_and_free_text() {
    let enabled = |action: &str| truth(&format!("enabled({action})"));
    let present = ["prepare", "prepare(2)", "prepare( * )", "*", "*(2)", "\"prepare\"(2)", "fill small", "r1(d1, d2)"];
    for action in present.into_iter().chain(["a(2)", "\"a(2)\"", r#""odd)\"\\""#, "other, tick"]) {
        assert_eq!(enabled(action), Ok(true), "{action}");
    }
    for action in ["prepare(1)", "tick(*)", "*(0)", "a", "r1", "\"*\""] {
        assert_eq!(enabled(action), Ok(false), "{action}");
    }
}

#[test]
fn a_misspelt_action_is_an_error_or_a_warning() {
    let run = |declares_actions, text| evaluate(&Sample { declares_actions }, Expression::condition, text);
    assert!(run(true, "enabled(prepar)").unwrap_err().message().contains("did you mean `prepare`?"));
    assert_eq!(run(true, "enabled(never) || enabled(a(2))"), Ok((1, vec![])));
    assert_eq!(run(true, "enabled(prepare(7))").unwrap().1.len(), 1);
    let warnings = run(false, "true || enabled(tick) || enabled(tock)").unwrap().1;
    assert!(matches!(&warnings[..], [only] if only.contains("tock")), "{warnings:?}");
}

#[test]
fn errors_give_the_column_and_the_cause() {
    let cases = [
        ("", 1, "found the end"),
        ("x == ", 6, "found the end"),
        ("(x == 1", 8, "expected `)`"),
        ("x == 1)", 7, "found `)`"),
        ("0 < x < 3", 7, "do not chain"),
        ("\"é\" == 1 && é $", 15, "unexpected `$`"),
        ("flag && \"open", 9, "never closed"),
        ("flag && negtive", 9, "did you mean `negative`?"),
        ("p[0].levl", 6, "did you mean `level`?"),
        ("p[0].phase == idle", 15, "did you mean `Idle`?"),
        ("p[4].level", 3, "only 4 items"),
        ("p[2 + 2].level", 3, "only 4 items"),
        ("pair[x]", 6, "constant index"),
        ("map.key[0] == 2", 5, "m[k]"),
        ("x' > x", 1, "step invariant"),
        ("taken(tick)", 1, "step invariant"),
        ("letter == 'q'", 11, "double quotes"),
        ("forall(i, true)", 1, "forall(i in 0..3, E)"),
        ("∀ i ∈ set: true", 1, "forall(i in 0..3, E)"),
        ("forall(i in x, true)", 13, "neither a collection"),
        ("forall(i in 0..2, j > 0)", 19, "did you mean `i`?"),
        ("forall(i in 0..2, true) && i > 0", 28, "no field"),
        ("forall(i in 0..0, nonsense)", 19, "no field"),
        ("count(x in set, zero in set) == 0", 1, "in brackets"),
        ("Idel in p", 1, "no field"),
        ("flag ~> flag ~> flag", 14, "does not chain"),
        ("x == 0..3", 7, "only after `in`"),
        ("x + 1", 1, "not a condition"),
        ("1 + (x > 0) == 1", 6, "not a number"),
        ("x == true", 1, "compared with a condition"),
        ("p[0].phase < 1", 1, "is an enum"),
        ("three", 1, "is an option"),
        ("len(x) > 0", 5, "no length"),
        ("F == 1", 1, "\"F\""),
        ("flag && G flag", 9, "an LTL formula"),
        ("enabled()", 9, "name of an action"),
        ("x < 999999999999999999999999999999999999999999", 5, "128-bit"),
    ];
    for (text, column, cause) in cases {
        let error = truth(text).unwrap_err();
        let message = error.message();
        assert!(message.starts_with(&format!("column {column}:")) && message.contains(cause), "{text}: {message}");
        assert_eq!(error.kind(), ErrorKind::Input);
    }
    assert!(truth("x > 0 &&\n  y").unwrap_err().message().starts_with("line 2, column 3:"));
}

#[test]
fn long_chains_work_and_deep_nesting_is_refused() {
    let chain = |term: &str, operator: &str| vec![term; 100_000].join(operator);
    assert_all(true, &[&chain("flag", " && "), &format!("{} || flag", chain("zero", " || "))]);
    assert_eq!(number(&chain("x", " + ")), Ok(-400_000));
    for (open, close) in
        [("(", ")"), ("!(", ")"), ("(flag && ", ")"), ("(", " || zero)"), ("flag -> ", ""), ("", " <-> flag")]
    {
        let nested = |depth: usize| format!("{}flag{}", open.repeat(depth), close.repeat(depth));
        assert_eq!(truth(&nested(MAX_NESTING)), Ok(true), "{open}");
        let error = truth(&nested(100_000)).unwrap_err();
        assert!(error.message().contains("nested more than 256") && error.message().len() < 400, "{error}");
    }
    let nested = |open: &str, close: &str, depth| format!("{}0{} >= 0", open.repeat(depth), close.repeat(depth));
    assert_all(true, &[&nested("A[0 * ", "]", MAX_NESTING / 2 - 1), &nested("sum(i in 0..1, ", ")", MAX_NESTING - 2)]);
    assert_all(true, &[&nested("A[", "] - 2", MAX_NESTING / 2 - 1), &nested("map[3 + 0 * ", "]", 12)]);
    for (open, close) in [("count(", " in {1, 2})"), ("count(", " in 1..2)")] {
        assert!(truth(&nested(open, close, 60)).unwrap_err().message().contains("grow"));
    }
}

#[test]
fn no_text_panics() {
    let pieces =
        "x p [ ] 0 . ( ) \" \\ é enabled len count , * - ! == <-> && U E A G three phase Idle queue 1 ' { } .. ∈ forall(i∈ i map GF not".split(' ');
    let pieces = pieces.collect::<Vec<_>>();
    let mut random = fastrand::Rng::with_seed(1);
    let mut valid = 0;
    for _ in 0..5_000 {
        let text: String = (0..random.usize(1..7)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        let kind = truth(&text).err().map(|error| error.kind());
        assert_ne!(kind, Some(ErrorKind::Panic), "{text}");
        valid += usize::from(kind.is_none());
    }
    assert!(valid > 0);
}

#[test]
fn the_tree_tells_what_is_read() {
    let model = Typed::new(&Sample { declares_actions: false });
    let expression = Expression::condition(&model, "p[1].level > x || negative && enabled(tick)").unwrap();
    let leaves: Vec<_> = expression.tree().leaves().collect();
    let [Expr::Field(level), Expr::Field(x), Expr::Proposition(0), Expr::Enabled(_)] = leaves[..] else {
        panic!("{leaves:?}")
    };
    assert_eq!((&*level.path, &*x.path), (&[3, 1, 0][..], &[0][..]));
}
