//! PNML, as the standard and the common editors write it.

mod finals;
mod labels;
mod pages;
mod plain;
mod priorities;
mod symmetric;

use std::collections::{HashMap, HashSet};

use roxmltree::Node;
use tstate::Error;

pub(super) use self::finals::FinalMarking;
use self::labels::{Labels, is_harmless, shown_name};
use self::pages::Elements;
use super::coloured::Colouring;
use super::structure::Structure;
use crate::meter::Meter;
use crate::source::excerpt;
use crate::xml::{self, Xml, elements, tag};

/// The last parts of the net types that are read, in lower case. What a type adds is judged element by element.
#[rustfmt::skip]
const NET_TYPES: &[&str] = &[
    "", "ptnet", "ptnetb", "t net", "pnmlcoremodel", "inhibitorptnet", "resetptnet", "resetinhibitorptnet",
    "inhibitornet", "resetnet", "resetinhibitornet", "petrinet", "petri net", "pt", "pt-net", "pt net", "t-net", "basicpnml",
    "epnml-1.1", "epnml11", "epnml-2.0", "symmetricnet", "highlevelnet", "pt-hlpng", "hlpn", "snnet",
];

/// How TAPAAL writes the delay of a transition. Like a rate, it says how likely a step is, not whether it is possible.
#[rustfmt::skip]
const DISTRIBUTION_ATTRIBUTES: &[&str] = &[
    "distribution", "distributionName", "value", "a", "b", "c", "rate", "mean", "stddev", "shape", "scale", "logMean",
    "logStddev",
];

/// The proposition that is true in a final marking.
pub(super) const FINAL: &str = "final";

/// All that a file says of its net.
pub(super) struct Document {
    pub structure: Structure,
    pub colouring: Option<Colouring>,
    pub annotations: Annotations,
}

/// What a file says that changes no step.
#[derive(Clone, Debug)]
pub(super) struct Annotations {
    /// Each id that has another name, with that name.
    pub place_names: Vec<(String, String)>,
    pub transition_names: Vec<(String, String)>,
    pub finals: Vec<FinalMarking>,
    pub warnings: Vec<String>,
}

pub(super) fn parse(name: &str, bytes: &[u8], meter: &Meter) -> Result<Document, Error> {
    let scratch = meter.scratch();
    let source = xml::decode(name, bytes, &scratch)?;
    let xml = Xml::parse(&source)?;
    let labels = Labels::new(&xml);
    let root = xml.root("pnml")?;
    let (net, declarations) = only_net(&labels, root)?;
    let mut found = Elements::of(&labels, net)?;
    found.declarations.extend(declarations);
    admit(&labels, &found)?;

    let ids = |nodes: &[Node]| nodes.iter().filter_map(|node| node.attribute("id")).map(str::to_owned).collect();
    let mut structure = Structure {
        places: ids(&found.places),
        transitions: ids(&found.transitions),
        ranks: priorities::ranks(&labels, &found.transitions)?,
        ..Structure::default()
    };
    let mut annotations = Annotations {
        place_names: unique_names(&found.places),
        transition_names: unique_names(&found.transitions),
        finals: Vec::new(),
        warnings: Vec::new(),
    };
    let colouring = if symmetric::is_coloured(&found) {
        symmetric::read(&labels, &found, &mut structure)?
    } else {
        plain::read(&labels, &found, &mut structure)?;
        None
    };
    if colouring.is_some() {
        let unfolded: HashSet<&String> = structure.places.iter().collect();
        annotations.place_names.retain(|(_, name)| !unfolded.contains(name));
    }
    // A net means the same without its final markings, so a fault in them does not keep it from being checked.
    let without = |why: &str| format!("{why}, so there is no proposition `{FINAL}`");
    match finals::read(&labels, root, &found) {
        Ok(finals) if finals.is_empty() => {}
        Ok(_) if found.place(FINAL).is_some() => {
            annotations.warnings.push(without(&format!("{name}: a place has the id `{FINAL}`")));
        }
        Ok(_) if colouring.is_some() => {
            annotations.warnings.push(without(&format!("{name}: the final markings do not give colours")));
        }
        Ok(finals) => annotations.finals = finals,
        Err(error) => annotations.warnings.push(without(error.message())),
    }
    Ok(Document { structure, colouring, annotations })
}

/// The net, and the declarations beside it. ProM may wrap it in a `<module>`.
fn only_net<'a>(labels: &Labels<'a>, root: Node<'a, 'a>) -> Result<(Node<'a, 'a>, Vec<Node<'a, 'a>>), Error> {
    let mut net = None;
    let mut declarations = Vec::new();
    let unwrap = |node| if tag(node) == "module" { elements(node).collect() } else { vec![node] };
    for node in elements(root).flat_map(unwrap) {
        match tag(node) {
            "net" if net.is_none() => net = Some(node),
            "declaration" => declarations.push(node),
            "toolspecific" => labels.admit_notes(node, &[])?,
            _ if is_harmless(node) => {}
            _ => return Err(labels.refuse(node)),
        }
    }
    let net = net.ok_or_else(|| labels.xml.invalid(root, "the document holds no <net>"))?;
    let kind = net.attribute("type").unwrap_or_default().trim().trim_end_matches('/');
    let short = kind.rsplit('/').next().unwrap_or_default().to_ascii_lowercase();
    if !NET_TYPES.contains(&short.trim_end_matches(".pntd").trim_end_matches(".rng")) {
        let cause = format!("the net type {} is not supported, only P/T nets and symmetric nets", excerpt(kind));
        return Err(labels.xml.unsupported(net, cause));
    }
    Ok((net, declarations))
}

/// Refuses the labels that no kind of net may have.
fn admit<'a>(labels: &Labels<'a>, found: &Elements<'a>) -> Result<(), Error> {
    let meter = labels.xml.meter();
    for &place in &found.places {
        meter.work(100)?;
        labels.admit(place, &["initialMarking", "capacity", "invariant", "type", "hlinitialMarking"])?;
        labels.require_neutral(place, "invariant", &["<inf"], "age invariants of timed-arc nets")?;
    }
    let usual = [&priorities::LABELS[..], &["urgent", "guard", "type", "condition", "weight", "firingMode"]].concat();
    let with_delay = [&usual, DISTRIBUTION_ATTRIBUTES].concat();
    for &transition in &found.transitions {
        meter.work(100)?;
        labels.admit(transition, if transition.has_attribute("distribution") { &with_delay } else { &usual })?;
        labels.require_neutral(transition, "urgent", &["false"], "urgent transitions")?;
        labels.require_neutral(transition, "guard", &["true"], "conditions on data in a `guard`")?;
        // Only Yasper gives a transition a type, and other tools' notes use the word freely.
        if transition.has_attribute("type") || elements(transition).any(|child| tag(child) == "type") {
            labels.require_neutral(transition, "type", &["and"], "special kinds of transition")?;
        }
    }
    for arc in &found.arcs {
        meter.work(100)?;
        // A tool's own mark for a special arc may repeat the type that is read.
        let kind = plain::kind(labels, arc.node)?;
        let read = ["source", "target", "inscription", "weight", "type", "arctype", "hlinscription", &kind];
        labels.admit(arc.node, &read)?;
    }
    Ok(())
}

/// The id and name of each node whose name is no other node's name or id.
fn unique_names(nodes: &[Node]) -> Vec<(String, String)> {
    let ids = || nodes.iter().filter_map(|node| node.attribute("id"));
    let names: Vec<Option<String>> = nodes.iter().map(|&node| shown_name(node)).collect();
    let mut uses = HashMap::<&str, usize>::new();
    names.iter().flatten().map(String::as_str).chain(ids()).for_each(|word| *uses.entry(word).or_default() += 1);
    let named = ids().zip(&names).filter_map(|(id, name)| Some((id, name.as_deref()?)));
    named.filter(|(_, name)| uses[name] == 1).map(|(id, name)| (id.into(), name.into())).collect()
}
