//! A Murphi model on tstate and on Rumur. tstate's time includes reading and compiling the model, and Rumur's does not.

use std::path::Path;

use super::table;
use crate::Result;
use crate::cases::Size;
use crate::generated::rumur;
use crate::measure::Bench;

/// The number of nodes, whether symmetry is used, and the size of the directory protocol's state space.
const CASES: [(u32, bool, Size); 3] = [
    (4, false, Size { states: 1_105_434, edges: Some(5_922_288) }),
    (6, true, Size { states: 536_837, edges: Some(4_303_458) }),
    (5, false, Size { states: 22_031_028, edges: None }),
];

/// Rumur takes minutes for more states than this, so only tstate is run.
const MOST_FOR_RUMUR: u64 = 5_000_000;

pub fn murphi(bench: &Bench, file: &Path) -> Result<()> {
    let text = std::fs::read_to_string(file).map_err(|cause| format!("cannot read {}: {cause}", file.display()))?;
    let (before, rest) = text.split_once("NODES:").ok_or("the model has no constant `NODES`")?;
    let after = rest.trim_start().trim_start_matches(|c: char| c.is_ascii_digit());
    table("Murphi", &["Nodes", "States", "tstate, seconds", "Bytes a state", "Rumur, seconds", "Ratio"]);
    for (nodes, symmetry, size) in CASES {
        let arguments = ["check", &file.to_string_lossy(), "--const", &format!("NODES={nodes}"), "--symmetry"];
        let own = bench.tstate(&arguments[..4 + usize::from(symmetry)], bench.threads, size)?;
        let mut peers = Vec::new();
        for packing in ["on", "off"].into_iter().filter(|_| size.states <= MOST_FOR_RUMUR) {
            let reduction = if symmetry { "heuristic" } else { "off" };
            let options = format!("--symmetry-reduction {reduction} --scalarset-schedules off --pack-state {packing}");
            peers.push(rumur(bench, &format!("{before}NODES: {nodes}{after}"), &options, size)??);
        }
        let fastest = peers.iter().min_by(|one, other| one.seconds().total_cmp(&other.seconds()));
        let peer = fastest.map_or(" | ".into(), |peer| format!("{peer} | {:.1}", peer.seconds() / own.seconds()));
        let reduced = if symmetry { ", under symmetry" } else { "" };
        println!("| {nodes}{reduced} | {} | {own} | {:.1} | {peer} |", size.states, own.bytes_a_state());
    }
    Ok(())
}
