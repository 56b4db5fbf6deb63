//! Faults at every kind of write. A run gives the right answer or an error, and never loses what was saved before.
//!
//! The test runs itself in another process, in which `shim.rs` stands between it and the C library.

// Only so that rustfmt finds it.
#[cfg(any())]
mod shim;

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::Command;

use tstate::{Error, Explorer};

use crate::systems::bits;

const EIO: &str = "5";
const EACCES: &str = "13";
const EINVAL: &str = "22";
const ENOSPC: &str = "28";
const ENOSYS: &str = "38";

const EARLIER: &str = "an earlier result";

/// Spills, saves a checkpoint and a trace beside it, and writes the answer to a file, all within `place`.
fn job(place: &Path, depth: u64) -> Result<String, Error> {
    let system = bits(13);
    let explorer = Explorer::new(&system).threads(1).memory_limit_bytes(48 << 10).spill(place.join("disk"));
    let explorer = explorer.checkpoint(place.join("saved")).resume().max_depth(depth);
    let report = explorer.invariant("few", |x| x.count_ones() < 9).run()?;
    Ok(format!("{}\n{}", report.size_line(), report.properties()[0]))
}

fn child() {
    let place = Path::new(".");
    match job(place, 99) {
        Ok(answer) => match tstate::write_whole("answer", |file| file.write_all(answer.as_bytes())) {
            Ok(()) => println!("DONE"),
            Err(cause) => println!("Machine: {cause}"),
        },
        Err(error) => println!("{error:?}"),
    }
}

#[test]
fn a_fault_gives_the_right_answer_or_an_error() {
    if std::env::var_os("FAULT").is_some() {
        return child();
    }
    let tools = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let shim = tools.path().join("shim.so");
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/engine/writes/shim.rs");
    let compiled =
        Command::new("rustc").args(["--edition=2024", "--crate-type=cdylib", "-o"]).args([&shim, &source]).status();
    assert!(compiled.unwrap().success());
    let expected = job(tools.path(), 99).unwrap();
    assert!(expected.contains("trace of 9 steps"), "{expected}");

    let mut random = fastrand::Rng::with_seed(14);
    let mut faults = Vec::new();
    for kind in ["flip", "torn", "short", ENOSPC, "kill"] {
        faults.extend((0..6).map(|_| ("pwrite64", "/disk/", random.u32(..40), kind)));
        // The first draft is a manifest, and the second a stage.
        faults.extend([("write", ".part-", 0, kind), ("write", ".draft", 0, kind), ("write", ".draft", 1, kind)]);
        // Nothing reads a result back, so only the faults that a write reports can be seen there.
        faults.extend((!matches!(kind, "flip" | "torn")).then_some(("write", "/.tstate-", 0, kind)));
    }
    for kind in [EIO, "kill"] {
        faults.extend([".part-", ".draft", "/saved$", "/.tstate-"].map(|file| ("fsync", file, 0, kind)));
        faults.extend([("fsync", "/saved$", 1, kind), ("rename", ".draft", 0, kind), ("rename", ".draft", 1, kind)]);
    }
    faults.extend([("read", ".part-", 0, EIO), ("read", "/tstate-checkpoint$", 0, EACCES)]);
    faults.extend([("flock", ".lock", 0, ENOSYS), ("fsync", "/saved$", 0, EINVAL)]);

    let mut spill_damage_seen = 0;
    for (call, file, number, kind) in faults {
        let fault = format!("{call} {file} {number} {kind}");
        let place = tempfile::tempdir_in(tools.path()).unwrap();
        let place = place.path();
        job(place, 3).unwrap();
        fs::write(place.join("answer"), EARLIER).unwrap();
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args(["a_fault_gives_the_right_answer_or_an_error", "--nocapture"]).current_dir(place);
        let output = command.env("LD_PRELOAD", &shim).env("FAULT", &fault).output().unwrap();
        let printed = String::from_utf8(output.stdout).unwrap();
        assert!(place.join("struck").exists(), "`{fault}` never struck: {printed}");

        let is_silent = matches!(kind, "flip" | "torn");
        let is_done = printed.contains("DONE");
        match kind {
            "kill" => assert_eq!(output.status.code(), None, "{fault}"),
            "short" | ENOSYS | EINVAL => assert!(is_done, "{fault}: {printed}"),
            _ => assert!(printed.contains("Machine: ") || is_silent && is_done, "{fault}: {printed}"),
        }
        assert!(!printed.contains("damaged") && !printed.contains("remove"), "{fault}: {printed}");
        assert_eq!(
            fs::read_to_string(place.join("answer")).unwrap(),
            if is_done { &expected } else { EARLIER },
            "{fault}"
        );
        spill_damage_seen += u32::from(is_silent && printed.contains("cannot read the spill file"));

        match job(place, 99) {
            Ok(answer) => assert_eq!(answer, expected, "{fault}"),
            Err(error) => {
                assert!(is_silent && call == "write" && error.message().contains("damaged"), "{fault}: {error}")
            }
        }
    }
    assert!(spill_damage_seen >= 8, "{spill_damage_seen}");
}
