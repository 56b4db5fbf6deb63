//! Names lead to models, and bad names to advice.

use tstate::ErrorKind;
use tstate_models::catalogue::{ENTRIES, with_model};

fn identity(text: &str) -> String {
    with_model(text, |model| model.identity().to_owned()).unwrap()
}

#[test]
fn every_model_is_built_throughout_its_ranges_and_knows_its_name() {
    for entry in ENTRIES {
        assert_eq!(identity(&entry.sample()), entry.sample());
        for (position, parameter) in entry.parameters.iter().enumerate() {
            for number in parameter.range.clone().take(32).chain([*parameter.range.end()]) {
                let mut words: Vec<_> = entry.parameters.iter().map(|other| other.sample.to_string()).collect();
                words[position] = number.to_string();
                let text = format!("{}:{}", entry.name, words.join(","));
                assert_eq!(identity(&text), text);
            }
        }
    }
}

#[test]
fn letter_case_and_spaces_do_not_matter() {
    assert_eq!(identity(" Paxos: 3, 2"), "paxos:3,2");
}

#[test]
fn a_bad_name_says_what_to_write() {
    for (text, advice) in [
        ("twophase:3", "did you mean `two-phase:N`?"),
        ("raft", "the models are two-phase:N, filter:N, paxos:B,V"),
        ("", "the models are"),
        ("filter", "write it as `filter:N`, such as `filter:3`"),
        ("paxos:3", "write it as `paxos:B,V`"),
        ("paxos:3,2,1", "write it as `paxos:B,V`"),
        ("paxos:3,x", "V must be a whole number from 1 to 8, not `x`"),
        ("two-phase:21", "N must be a whole number from 1 to 20, not `21`"),
        ("two-phase:-1", "from 1 to 20"),
        ("two-phase:", "from 1 to 20"),
        ("chain:99999999999999999999", "from 1 to 4294967295"),
    ] {
        let error = with_model(text, |_| ()).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Input);
        assert!(error.message().contains(advice), "{text}: {error}");
    }
}
