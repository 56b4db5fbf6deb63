//! Checkpoints hold a net's identity and its packed markings, so neither may ever change.

use tstate_core::model::Model;
use tstate_core::typed::Typed;
use tstate_formats::Net;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// Places in a circle, with `tokens` in the first. The step that closes the circle gives `gain` tokens for one.
fn ring(places: usize, tokens: u32, gain: u32) -> Net {
    let stage = |index: usize| {
        let next = (index + 1) % places;
        let tokens = if index == 0 { tokens } else { 0 };
        let gain = if next == 0 { gain } else { 1 };
        format!(
            "<place id='p{index}'><initialMarking><text>{tokens}</text></initialMarking></place>\
             <transition id='t{index}'/><arc source='p{index}' target='t{index}'/>\
             <arc source='t{index}' target='p{next}'><inscription><text>{gain}</text></inscription></arc>"
        )
    };
    Net::from_bytes("ring.pnml", format!("<pnml><net>{}</net></pnml>", (0..places).map(stage).collect::<String>()))
        .unwrap()
}

/// A digest of the identity, and of the keys along a run that always takes the last step.
fn digest(net: &Net, steps: usize) -> u64 {
    let typed = Typed::new(net);
    let typed = typed.portable_twin().unwrap_or(typed);
    let step = |marking: &_| tstate::successors(net, marking).pop().map(|(_, next)| next);
    let run = std::iter::successors(tstate::initial_states(net).pop(), step).take(steps);
    let heads = run.map(|marking| typed.key(&marking).unwrap().key().head());
    let identity = xxh3_64_with_seed(typed.declared().identity.as_bytes(), 0);
    heads.fold(identity, |digest, head| xxh3_64_with_seed(&head.to_le_bytes(), digest))
}

#[test]
fn every_form_of_a_marking_keeps_its_bits() {
    let grouped = digest(&ring(9, 1, 1), 20);
    let one_word = digest(&ring(9, 5, 1), 20);
    let squeezed = digest(&ring(30, 5, 1), 100);
    let many_words = digest(&ring(150, 5, 1), 200);
    let outgrown = digest(&ring(2, 1, 2), 150_000);
    assert_eq!(
        [grouped, one_word, squeezed, many_words, outgrown],
        [4233506137853133462, 15919466723084482859, 6939213352138508418, 16752067191356074287, 9113019728306809249]
    );
}
