//! PNML, as the standard and the common editors write it.
//!
//! An element or attribute that is not known to be harmless is refused: ignoring it could mean checking another net.

use std::collections::{BTreeMap, HashMap};

use roxmltree::Node;
use tstate::Error;

use super::structure::{Link, MAX_TOKENS, Structure};
use crate::source::excerpt;
use crate::xml::{self, Xml, elements, tag, text};

/// The last parts of the net types that mean a P/T net, in lower case. Arcs that they add are judged one by one.
const PLAIN_TYPES: &[&str] =
    &["ptnet", "ptnetb", "pnmlcoremodel", "t net", "inhibitorptnet", "resetptnet", "resetinhibitorptnet", ""];
const COLOURED_TYPES: &[&str] = &["symmetricnet", "highlevelnet", "pt-hlpng", "hlpn", "snnet"];

/// Drawing, notes, rates and what analyses aim for.
#[rustfmt::skip]
const HARMLESS_ELEMENTS: &[&str] = &[
    "name", "graphics", "toolspecific", "label", "labels", "description", "comment", "note", "arcpath", "orientation",
    "tagged", "rate", "infiniteServer", "definition", "stategroup", "finalmarkings", "query", "k-bound",
    "feature",
];
#[rustfmt::skip]
const HARMLESS_ATTRIBUTES: &[&str] = &[
    "id", "name", "displayName", "x", "y", "positionX", "positionY", "nameOffsetX", "nameOffsetY", "markingOffsetX",
    "markingOffsetY", "angle", "infiniteServer", "player",
];

pub(super) fn parse(name: &str, bytes: &[u8]) -> Result<Structure, Error> {
    let source = xml::decode(name, bytes)?;
    let xml = Xml::parse(&source)?;
    let mut reader = NetReader {
        xml: &xml,
        net: Structure::default(),
        nodes: HashMap::new(),
        references: Vec::new(),
        arcs: Vec::new(),
        token_class: None,
        priority: None,
        is_timed: None,
    };
    reader.read_pages(only_net(&xml)?)?;
    reader.resolve_references()?;
    reader.connect()
}

fn only_net<'a>(xml: &'a Xml<'a>) -> Result<Node<'a, 'a>, Error> {
    let root = xml.root("pnml")?;
    let mut nets = elements(root).filter(|&node| tag(node) == "net");
    let net = nets.next().ok_or_else(|| xml.invalid(root, "the document holds no <net>"))?;
    if let Some(other) = nets.next().or(elements(root).find(|&node| tag(node) != "net" && !is_harmless(node))) {
        return Err(refuse(xml, other));
    }
    let kind = net.attribute("type").unwrap_or_default().trim().trim_end_matches('/');
    let short = kind.rsplit('/').next().unwrap_or_default().to_ascii_lowercase();
    if COLOURED_TYPES.contains(&short.as_str()) {
        return Err(xml.unsupported(net, format!("coloured nets are not supported (the net type is `{short}`)")));
    }
    if !PLAIN_TYPES.contains(&short.as_str()) {
        return Err(xml.unsupported(net, format!("the net type {} is not supported, only P/T nets", excerpt(kind))));
    }
    Ok(net)
}

fn is_harmless(node: Node) -> bool {
    HARMLESS_ELEMENTS.contains(&tag(node))
}

/// The error for an element that is not read.
fn refuse(xml: &Xml, node: Node) -> Error {
    let feature = match tag(node) {
        "hlinitialMarking" | "hlinscription" | "declaration" | "condition" | "type" => "coloured nets",
        "net" | "module" | "shared-place" | "shared-transition" => "several nets in one file",
        "delay" | "interval" => "time intervals",
        "transportArc" => "transport arcs",
        other => {
            return xml.unsupported(node, format!("<{other}> is not supported, and might change what the net does"));
        }
    };
    xml.unsupported(node, format!("{feature} are not supported (found <{}>)", tag(node)))
}

#[derive(Clone, Copy, PartialEq)]
enum Target<'a> {
    Place(usize),
    Transition(usize),
    Reference(&'a str),
}

/// A label's text, and the element to blame for it.
type Label<'a> = (String, Node<'a, 'a>);

/// The weights of the arcs between one transition and one place.
#[derive(Default)]
struct Weights {
    taken: u64,
    given: u64,
    read: u64,
    inhibitor: Option<u64>,
}

struct NetReader<'a> {
    xml: &'a Xml<'a>,
    net: Structure,
    nodes: HashMap<&'a str, (Target<'a>, Node<'a, 'a>)>,
    references: Vec<&'a str>,
    arcs: Vec<Node<'a, 'a>>,
    /// PIPE's name for the one kind of token.
    token_class: Option<String>,
    /// The priority that all transitions so far have.
    priority: Option<String>,
    /// Whether all transitions so far are timed, as opposed to immediate.
    is_timed: Option<bool>,
}

impl<'a> NetReader<'a> {
    fn read_pages(&mut self, net: Node<'a, 'a>) -> Result<(), Error> {
        let mut pending: Vec<Node> = elements(net).rev().collect();
        while let Some(node) = pending.pop() {
            match tag(node) {
                "page" => pending.extend(elements(node).rev()),
                "place" => self.read_place(node)?,
                "transition" => self.read_transition(node)?,
                "arc" | "inputArc" | "outputArc" | "inhibitorArc" => self.arcs.push(node),
                "referencePlace" | "referenceTransition" => {
                    self.admit(node, &["ref"])?;
                    let id = self.define(node, Target::Reference(self.required(node, "ref")?))?;
                    self.references.push(id);
                }
                // PIPE's token classes. The counts that use them show whether there is more than one.
                "token" | "tokenclass" => {}
                _ if is_harmless(node) => {}
                _ => return Err(refuse(self.xml, node)),
            }
        }
        Ok(())
    }

    fn read_place(&mut self, node: Node<'a, 'a>) -> Result<(), Error> {
        self.admit(node, &["initialMarking", "capacity", "invariant"])?;
        let id = self.define(node, Target::Place(self.net.places.len()))?;
        let tokens = self.label(node, &["initialMarking"])?.map_or(Ok(0), |label| self.count(label, "marking"))?;
        self.require_neutral(node, "capacity", &["0", "inf"], "place capacities")?;
        self.require_neutral(node, "invariant", &["<inf"], "age invariants of timed-arc nets")?;
        self.net.places.push(id.into());
        self.net.initial.push(tokens);
        Ok(())
    }

    fn read_transition(&mut self, node: Node<'a, 'a>) -> Result<(), Error> {
        self.admit(node, &["priority", "timed", "urgent"])?;
        let id = self.define(node, Target::Transition(self.net.transitions.len()))?;
        self.require_neutral(node, "urgent", &["false"], "urgent transitions")?;
        let priority = self.label(node, &["priority"])?.map_or("none".into(), |(priority, _)| priority);
        let usual = self.priority.get_or_insert_with(|| priority.clone());
        if *usual != priority {
            let [id, priority, usual] = [id, &priority, usual].map(excerpt);
            let cause = format!("priorities are not supported: {id} has {priority}, and earlier transitions {usual}");
            return Err(self.xml.unsupported(node, cause));
        }
        let is_timed = self.label(node, &["timed"])?.is_some_and(|(timed, _)| timed.eq_ignore_ascii_case("true"));
        if *self.is_timed.get_or_insert(is_timed) != is_timed {
            let cause = "a mix of timed and immediate transitions is not supported, since immediate ones fire first";
            return Err(self.xml.unsupported(node, cause));
        }
        self.net.transitions.push(id.into());
        Ok(())
    }

    fn required(&self, node: Node<'a, 'a>, attribute: &str) -> Result<&'a str, Error> {
        let value = node.attribute(attribute).filter(|value| !value.is_empty());
        value.ok_or_else(|| self.xml.invalid(node, format!("the <{}> has no `{attribute}`", tag(node))))
    }

    fn define(&mut self, node: Node<'a, 'a>, target: Target<'a>) -> Result<&'a str, Error> {
        let id = self.required(node, "id")?;
        let Some((_, first)) = self.nodes.insert(id, (target, node)) else { return Ok(id) };
        Err(self.xml.invalid(node, format!("the id {} is already used on line {}", excerpt(id), self.xml.line(first))))
    }

    /// Refuses any child or attribute of `node` that is neither harmless nor about to be `read`.
    fn admit(&self, node: Node, read: &[&str]) -> Result<(), Error> {
        if let Some(child) = elements(node).find(|&child| !is_harmless(child) && !read.contains(&tag(child))) {
            return Err(refuse(self.xml, child));
        }
        let mut names = node.attributes().filter(|attribute| attribute.namespace().is_none()).map(|a| a.name());
        names.find(|name| !HARMLESS_ATTRIBUTES.contains(name) && !read.contains(name)).map_or(Ok(()), |name| {
            let cause = format!("the attribute `{name}` is not supported, and might change what the net does");
            Err(self.xml.unsupported(node, cause))
        })
    }

    /// The label of `node` that goes by one of `names`. Tools write it as an attribute, as a child, or as a child of
    /// their `<toolspecific>`; and a child's text is in `<text>`, `<value>`, a `value` attribute or the child itself.
    fn label(&self, node: Node<'a, 'a>, names: &[&str]) -> Result<Option<Label<'a>>, Error> {
        let attributes = names.iter().filter_map(|&name| node.attribute(name));
        let mut found: Vec<Label> = attributes.map(|value| (value.trim().to_owned(), node)).collect();
        let tools = elements(node).filter(|&child| tag(child) == "toolspecific").flat_map(elements);
        for label in elements(node).chain(tools).filter(|&child| names.contains(&tag(child))) {
            found.push((text(label), label));
            found.extend(label.attribute("value").map(|value| (value.trim().to_owned(), label)));
            for part in elements(label).filter(|&part| !is_harmless(part)) {
                if !matches!(tag(part), "text" | "value") || elements(part).next().is_some() {
                    return Err(refuse(self.xml, elements(part).next().unwrap_or(part)));
                }
                found.push((text(part), part));
            }
        }
        found.retain(|(value, _)| !value.is_empty() && !is_any_age(value));
        if let Some((other, at)) = found.iter().find(|(value, _)| *value != found[0].0) {
            let cause = format!("the {} is given as both {} and {}", names[0], excerpt(&found[0].0), excerpt(other));
            return Err(self.xml.invalid(*at, cause));
        }
        Ok(found.pop())
    }

    /// Refuses a label unless it has one of the values that editors write to mean that `feature` is not in use.
    fn require_neutral(&self, node: Node<'a, 'a>, name: &str, neutral: &[&str], feature: &str) -> Result<(), Error> {
        match self.label(node, &[name])? {
            Some((value, at)) if !neutral.contains(&value.replace(' ', "").as_str()) => {
                Err(self.xml.unsupported(at, format!("{feature} are not supported (found {})", excerpt(&value))))
            }
            _ => Ok(()),
        }
    }

    /// A number of tokens: `3`, or PIPE's `Default,3`.
    fn count(&mut self, (value, at): Label, what: &str) -> Result<u64, Error> {
        let unsupported = |cause: &str| Err(self.xml.unsupported(at, format!("{cause} (found {})", excerpt(&value))));
        if value.starts_with(['[', '(']) && value.contains(',') {
            return unsupported("the time guards of timed-arc nets are not supported");
        }
        let digits = match value.split_once(',') {
            Some((class, rest)) if class.contains(char::is_alphabetic) => {
                if rest.contains(',') || self.token_class.get_or_insert_with(|| class.into()) != class {
                    return unsupported("coloured nets, with several token classes, are not supported");
                }
                rest.trim()
            }
            _ => &value,
        };
        match digits.parse::<u64>() {
            Ok(count) if count <= MAX_TOKENS => Ok(count),
            Err(error) if *error.kind() != std::num::IntErrorKind::PosOverflow => {
                Err(self.xml.invalid(at, format!("the {what} must be a whole number, not {}", excerpt(&value))))
            }
            _ => unsupported(&format!("the {what} is above the limit of {MAX_TOKENS}")),
        }
    }

    /// Points each reference at the place or transition at the end of its chain.
    fn resolve_references(&mut self) -> Result<(), Error> {
        for &start in &self.references {
            let mut chain = Vec::new();
            let mut id = start;
            while let (Target::Reference(next), node) = self.nodes[id] {
                if !self.nodes.contains_key(next) {
                    return Err(self
                        .xml
                        .invalid(node, format!("the reference is to {}, which no node is", excerpt(next))));
                }
                if chain.len() > self.references.len() {
                    return Err(self.xml.invalid(node, format!("the references from {} form a cycle", excerpt(id))));
                }
                chain.push((id, node));
                id = next;
            }
            let target = self.nodes[id].0;
            for (link, node) in chain {
                if (tag(node) == "referencePlace") != matches!(target, Target::Place(_)) {
                    let cause = format!("the <{}> leads to {}, a node of the other kind", tag(node), excerpt(id));
                    return Err(self.xml.invalid(node, cause));
                }
                self.nodes.insert(link, (target, node));
            }
        }
        Ok(())
    }

    fn end(&self, arc: Node<'a, 'a>, end: &str) -> Result<Target<'a>, Error> {
        let id = self.required(arc, end)?;
        let missing = || self.xml.invalid(arc, format!("the arc's {end} {} is no place or transition", excerpt(id)));
        Ok(self.nodes.get(id).ok_or_else(missing)?.0)
    }

    fn read_arc(&mut self, arc: Node<'a, 'a>, all: &mut BTreeMap<(usize, usize), Weights>) -> Result<(), Error> {
        self.admit(arc, &["source", "target", "inscription", "weight", "type", "arctype"])?;
        let (transition, place, is_input) = match (self.end(arc, "source")?, self.end(arc, "target")?) {
            (Target::Place(place), Target::Transition(transition)) => (transition, place, true),
            (Target::Transition(transition), Target::Place(place)) => (transition, place, false),
            (Target::Place(_), _) => return Err(self.xml.invalid(arc, "the arc joins two places")),
            _ => return Err(self.xml.invalid(arc, "the arc joins two transitions")),
        };
        // TAPAAL gives each output arc the inscription 1, whatever its weight.
        let is_tapaal = arc.has_attribute("weight") && arc.attribute("inscription") == Some("1");
        let names: &[&str] = if is_tapaal { &["weight"] } else { &["weight", "inscription"] };
        let weight = self.label(arc, names)?.map_or(Ok(1), |label| self.count(label, "weight"))?;
        let kind = self.label(arc, &["type", "arctype"])?.map(|(kind, _)| kind.to_ascii_lowercase());
        let kind = if tag(arc) == "inhibitorArc" { "inhibitor" } else { kind.as_deref().unwrap_or("normal") };

        let weights = all.entry((transition, place)).or_default();
        match (kind, is_input) {
            ("normal" | "timed", true) => weights.taken += weight,
            ("normal" | "timed", false) => weights.given += weight,
            ("read" | "test", true) => weights.read = weights.read.max(weight),
            ("inhibitor" | "tapninhibitor", true) => {
                weights.inhibitor = Some(weights.inhibitor.map_or(weight, |other| other.min(weight)));
            }
            ("read" | "test" | "inhibitor" | "tapninhibitor", false) => {
                return Err(self.xml.invalid(arc, format!("an arc of type `{kind}` must start at a place")));
            }
            _ => return Err(self.xml.unsupported(arc, format!("arcs of type {} are not supported", excerpt(kind)))),
        }
        if weight == 0 {
            return Err(self.xml.invalid(arc, "the weight of an arc must be at least 1"));
        }
        if weights.taken.max(weights.given) > MAX_TOKENS {
            return Err(self.xml.unsupported(arc, format!("parallel arcs weigh more than the limit of {MAX_TOKENS}")));
        }
        Ok(())
    }

    fn connect(mut self) -> Result<Structure, Error> {
        let mut all = BTreeMap::new();
        for arc in std::mem::take(&mut self.arcs) {
            self.read_arc(arc, &mut all)?;
        }
        self.net.links = vec![Vec::new(); self.net.transitions.len()];
        for ((transition, place), Weights { taken, given, read, inhibitor }) in all {
            self.net.links[transition].push(Link {
                place,
                at_least: taken.max(read),
                at_most: inhibitor.map_or(u64::MAX, |weight| weight - 1),
                change: given as i64 - taken as i64,
            });
        }
        Ok(self.net)
    }
}

/// Whether `inscription` is the guard that TAPAAL writes on an arc that has none.
fn is_any_age(inscription: &str) -> bool {
    inscription.chars().filter(|&c| c != ' ').eq("[0,inf)".chars())
}
