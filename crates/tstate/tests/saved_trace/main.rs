//! Saved traces: the frozen format, the reader, and both kinds of replay.

use std::collections::BTreeMap;

use tstate::{ErrorKind, Explorer, Pack, SavedTrace, Sink, System};

/// Never edit these: files like them are in users' repositories.
const VERSION_1: &str = include_str!("version-1.json");
const VERSION_2: &str = include_str!("version-2.json");

const SERIAL: i128 = 1 << 100;

#[derive(Clone, Debug, PartialEq, Pack)]
enum Door {
    Shut,
    Open(u8),
    Broken,
}

#[derive(Clone, Debug, PartialEq, Pack)]
struct Hall {
    serial: i128,
    door: Door,
    seen: BTreeMap<u8, String>,
}

#[derive(Clone, Copy, PartialEq)]
enum House {
    AsSaved,
    SkipsASerial,
    Unbreakable,
    Repairable,
    Panics,
}

impl System for House {
    type State = Hall;

    fn init(&self, out: &mut Sink<Hall>) {
        out.push(Hall { serial: SERIAL, door: Door::Shut, seen: BTreeMap::new() });
    }

    fn succ(&self, hall: &Hall, out: &mut Sink<Hall>) {
        let with = |door| Hall { door, ..hall.clone() };
        match hall.door {
            Door::Shut => {
                out.step(("open \"wide\"", 1), Hall { seen: [(1, "é".into())].into(), ..with(Door::Open(1)) })
            }
            Door::Open(_) if hall.serial == SERIAL => {
                out.push(Hall { serial: SERIAL + 1 + i128::from(*self == Self::SkipsASerial), ..hall.clone() });
            }
            Door::Open(_) if *self == Self::Panics => panic!("stuck"),
            Door::Open(_) if *self == Self::Unbreakable => out.step("creak", hall.clone()),
            Door::Open(_) => out.step("break", with(Door::Broken)),
            Door::Broken if *self == Self::Repairable => out.step("repair", with(Door::Shut)),
            Door::Broken => {}
        }
    }
}

fn read(text: &str) -> SavedTrace {
    SavedTrace::from_bytes("t.json", text).unwrap()
}

#[test]
fn version_1_is_written_and_read_for_ever() {
    let report = Explorer::new(&House::AsSaved).ltl("closes", "G F door == Shut").run().unwrap();
    let lasso = report.assert_violated("closes");
    assert_eq!(SavedTrace::new(lasso).to_json(), VERSION_1);
    assert_eq!(read(VERSION_1).replay(&House::AsSaved).unwrap(), *lasso);

    let path = tempfile::NamedTempFile::new().unwrap();
    read(VERSION_1).stutter().save(&path).unwrap();
    assert_eq!(SavedTrace::from_path(&path).unwrap(), SavedTrace::new(lasso).stutter());
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let variants = [
        format!("\u{feff}{VERSION_1}"),
        VERSION_1.replace('\n', "\r\n"),
        format!("\n\n{}\n\n", VERSION_1.replace(':', " : ").replace(',', " ,\n\t")),
        VERSION_1.replace('é', "\\u00e9"),
        VERSION_1.replace(r#""door":"Shut","seen":[]"#, r#""seen":[],"door":"Shut""#),
        VERSION_1.replace(r#""stutter":false"#, r#""comment":"found on Monday""#),
    ];
    variants.iter().for_each(|variant| assert_eq!(read(variant), read(VERSION_1), "{variant}"));
}

#[test]
fn a_malformed_file_is_refused_with_the_cause() {
    let deep = format!("{}{}", "[".repeat(100_000), "]".repeat(100_000));
    let edits = [
        ("]}\n", "", "line 7"),
        ("tstate-trace", "other", "not a saved trace"),
        (r#""version":1"#, r#""version":3"#, "its version is 3"),
        (r#""loop_start":3"#, r#""loop_start":2"#, "same state as the last"),
        (r#""loop_start":3"#, r#""loop_start":9"#, "an earlier step"),
        (r#""process":1"#, r#""process":-1"#, "step 1: `process`"),
        (r#""action":"break""#, r#""action":7"#, "step 3: `action`"),
        (r#""action":null"#, r#""action":"go""#, "step 0: the first step"),
        (r#""state""#, r#""status""#, "step 0: `state`"),
        (r#""steps""#, r#""stops""#, "`steps`"),
        (r#""stutter":false"#, r#""stutter":0"#, "`stutter`"),
        (r#"{"Open":1}"#, "1.5", "1.5 is not a whole number"),
        ("[]", &deep, "nests more than"),
    ];
    for (old, new, cause) in edits {
        let error = SavedTrace::from_bytes("t.json", VERSION_1.replacen(old, new, 1)).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Input);
        assert!(error.message().starts_with("t.json: ") && error.message().contains(cause), "{error}");
    }
    assert!(SavedTrace::from_bytes("t.json", b"\xff\xfe{\0").unwrap_err().message().contains("UTF-8"));
}

#[test]
fn a_changed_model_is_caught_at_the_first_step_that_differs() {
    let changes = [
        (House::SkipsASerial, 2, format!("serial is {} where the trace has {}", SERIAL + 2, SERIAL + 1)),
        (House::Unbreakable, 3, "only creak".into()),
        (House::Panics, 3, "panicked: stuck".into()),
        (House::Repairable, 4, "only repair".into()),
    ];
    for (house, step, cause) in changes {
        let divergence = read(VERSION_1).replay(&house).unwrap_err();
        assert!(divergence.step() == step && divergence.to_string().contains(&cause), "{divergence}");
    }
    assert!(read(VERSION_1).stutter().replay(&House::Repairable).is_ok());
}

#[test]
fn an_implementation_is_driven_step_by_step() {
    let drive = |broken: Result<Door, &str>| {
        let mut hall = tstate::initial_states(&House::AsSaved).remove(0);
        read(VERSION_1).replay_with(|index, step| {
            match step.action().map(|action| action.process()) {
                Some(Some(by)) => (hall.door, hall.seen) = (Door::Open(by as u8), [(by as u8, "é".into())].into()),
                Some(None) => hall.door = broken.clone()?,
                None => hall.serial += i128::from(index == 2),
            }
            Ok::<_, &str>(hall.clone())
        })
    };
    drive(Ok(Door::Broken)).unwrap();
    let message = |broken| drive(broken).unwrap_err().to_string();
    assert_eq!(message(Ok(Door::Shut)), "step 3 (break) differs: door is Shut where the trace has Broken");
    assert_eq!(message(Err("no hammer")), "step 3 (break) differs: it failed: no hammer");
}

#[test]
fn a_state_with_no_named_fields_is_the_field_state() {
    let saved = read(r#"{"format":"tstate-trace","version":1,"steps":[{"state":{"state":4}}]}"#);
    saved.replay_with(|_, _| Ok::<_, String>(4u8)).unwrap();
    let divergence = saved.replay_with(|_, _| Ok::<_, String>(5u8)).unwrap_err();
    assert_eq!(divergence.to_string(), "step 0 (the start) differs: state is 5 where the trace has 4");
}

#[derive(Clone, Debug, PartialEq, Pack)]
struct Post {
    held: bool,
    rounds: u8,
}

/// Delivers a message with this number, and counts rounds in a field that its view hides, if it has one.
struct Courier(u8, bool);

impl System for Courier {
    type State = Post;

    fn init(&self, out: &mut Sink<Post>) {
        out.push(Post { held: false, rounds: 0 });
    }

    fn succ(&self, &Post { held, rounds }: &Post, out: &mut Sink<Post>) {
        match held {
            false => out.step_with(("deliver", 0), Post { held: true, rounds }, || Door::Open(self.0).value()),
            true => out.step_with("drop", Post { held: false, rounds: rounds.wrapping_add(1) }, || None::<u8>.value()),
        }
    }

    fn declare<'a>(&'a self, spec: &mut tstate::Spec<'a, Post>) {
        if self.1 {
            spec.view(["rounds"], |post| Post { rounds: 0, ..*post });
        }
    }
}

#[test]
fn version_2_keeps_contents_and_a_loop_up_to_a_view() {
    let report = Explorer::new(&Courier(7, true)).ltl("keeps", "F G held").run().unwrap();
    let lasso = report.assert_violated("keeps");
    assert_eq!(SavedTrace::new(lasso).to_json(), VERSION_2);
    assert_eq!(read(VERSION_2).replay(&Courier(7, true)).unwrap(), *lasso);
    assert!(lasso.to_string().contains("deliver(0) Open(7)") && lasso.to_string().contains("step 0 up to the view"));

    let cause = |system| read(VERSION_2).replay(&system).unwrap_err().to_string();
    assert!(cause(Courier(8, true)).contains("step 1 (deliver(0)) differs: it has the contents Open(8)"));
    assert!(cause(Courier(7, false)).contains("declares no view"));
    // A trace from before the model had contents still replays, and gains them.
    let bare = VERSION_2.replace(r#""contents":{"Open":7},"#, "");
    assert_eq!(read(&bare).replay(&Courier(7, true)).unwrap(), *lasso);
}
