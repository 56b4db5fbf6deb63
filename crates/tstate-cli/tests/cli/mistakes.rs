//! Bad usage and bad input end with status 2 and a message that names the cause.

use crate::harness::{Desk, NET};

#[test]
fn each_mistake_is_named_in_text_and_in_json() {
    let desk =
        Desk::new().file("n.pnml", NET).file("bad.aut", "des (0,1,2)\n(0,a\n").file("m.txt", "").file("t.json", "{");
    let mistakes = [
        ("explore", "<MODEL>"),
        ("explor leader", "explor"),
        ("explore two-fase:3", "did you mean `two-phase:N`"),
        ("explore two-phase", "two-phase:N"),
        ("explore two-phase:1.5", "whole number"),
        ("explore missing.pnml", "missing.pnml"),
        ("explore m.txt", ".pnml, .bnet, .aut, .m or .murphi"),
        ("explore bad.aut", "bad.aut:2"),
        ("explore n.pnml --update sync", "--update is for Boolean networks"),
        ("explore leader --deadlock", "--deadlock"),
        ("explore leader --threads 0", "threads must be"),
        ("explore leader --memory lots", "512MiB"),
        ("explore leader --timeout soon", "90s"),
        ("explore leader --store tree", "tree"),
        ("explore leader --resume", "--checkpoint"),
        ("explore leader --audit", "--symmetry"),
        ("check n.pnml --invariant 'a +'", "column"),
        ("check n.pnml --invariant 'd > 0'", "`d`"),
        ("check n.pnml --property safe", "one-safe"),
        ("check n.pnml --formulas missing.xml", "missing.xml"),
        ("check leader --formulas f.xml", "--formulas is for nets"),
        ("check n.pnml --ltl 'F dead' --store fingerprint", "exact store"),
        ("check n.pnml --save-trace no/t.json", "its directory does not exist"),
        ("attractors two-phase:3 --symmetry", "symmetry"),
        ("export leader -o g.png", "--format"),
        ("simulate leader --spill d", "--spill does not apply to `simulate`"),
        ("sweep chain:2..3 --checkpoint c", "--checkpoint does not apply to `sweep`"),
        ("sweep chain:3", "range"),
        ("sweep paxos:1..2,1..2", "exactly one"),
        ("sweep chain:5..2", "empty"),
        ("sweep filter:2..99", "from 2 to"),
        ("replay leader t.json", "t.json: it is not JSON"),
        ("replay leader missing.json", "missing.json"),
    ];
    for (line, cause) in mistakes {
        assert_eq!(desk.run(line, 2).remarks(&["error:", cause]).stdout, "", "{line}");
        let error = &desk.json(line, 2)["error"];
        assert!(error["message"].as_str().unwrap().contains(cause), "{line}: {error}");
    }
    desk.run("export leader --json", 2).remarks(&["--output"]);
}

#[test]
fn no_output_replaces_an_input_or_another_output() {
    let desk = Desk::new().graph([(0, 1), (2, 3)]);
    let model = desk.read("g.aut");
    for line in [
        "export g.aut -o ./g.aut",
        "check g.aut --deadlock --save-trace g.aut",
        "simulate g.aut --deadlock --save-trace g.aut",
        "check g.aut --deadlock --save-trace new --html new",
    ] {
        desk.run(line, 2).remarks(&["another use for that file"]);
    }
    assert!(desk.read("g.aut") == model && !desk.path("new").exists());
    assert_eq!(desk.run(&format!("check g.aut --deadlock --save-trace {}", "long".repeat(100)), 2).stdout, "");
}

#[test]
fn help_is_no_mistake_unless_nothing_else_was_asked() {
    let desk = Desk::new();
    desk.run("", 2).remarks(&["Usage", "Examples"]);
    desk.run("--version", 0).prints(&[env!("CARGO_PKG_VERSION")]);
    desk.run("check --help", 0).prints(&["--invariant", "--memory"]);
    assert!(!desk.run("simulate --help", 0).stdout.contains("--spill"));
}
