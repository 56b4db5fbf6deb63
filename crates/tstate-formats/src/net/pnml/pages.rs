//! Flattens a document's pages, reference nodes and subprocesses into one list each of places, transitions and arcs.

use std::collections::{BTreeSet, HashMap};

use roxmltree::Node;
use tstate::Error;

use super::labels::{Labels, is_harmless};
use crate::source::excerpt;
use crate::xml::{Xml, elements, tag};

/// What is kept for one place, transition or arc while a net is read.
const NODE_BYTES: usize = 160;

/// The elements of a net, in file order.
#[derive(Default)]
pub(super) struct Elements<'a> {
    pub places: Vec<Node<'a, 'a>>,
    pub transitions: Vec<Node<'a, 'a>>,
    pub arcs: Vec<Arc<'a>>,
    pub declarations: Vec<Node<'a, 'a>>,
    targets: HashMap<&'a str, (Target<'a>, Node<'a, 'a>)>,
}

#[derive(Clone, Copy)]
pub(super) struct Arc<'a> {
    pub node: Node<'a, 'a>,
    pub place: usize,
    pub transition: usize,
    pub is_input: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Target<'a> {
    Place(usize),
    Transition(usize),
    Reference(&'a str),
}

/// WoPeD's refinement of a transition: a net inside a page that has the transition's id.
struct Subprocess<'a> {
    page: Node<'a, 'a>,
    transition: usize,
    /// The outer places that it repeats, as its entry and its exit.
    borrowed: BTreeSet<usize>,
}

impl<'a> Elements<'a> {
    pub fn of(labels: &'a Labels<'a>, net: Node<'a, 'a>) -> Result<Self, Error> {
        let (found, references, arcs, inner_nets) = Default::default();
        let mut reader = PageReader { labels, xml: labels.xml, found, references, arcs, inner_nets };
        reader.read(net, None)?;
        let subprocesses = reader.read_subprocesses()?;
        reader.resolve_references()?;
        reader.connect()?;
        reader.replace_transitions(&subprocesses)?;
        Ok(reader.found)
    }

    /// The place that `id` names, itself or through a reference.
    pub fn place(&self, id: &str) -> Option<usize> {
        if let Target::Place(place) = self.targets.get(id)?.0 { Some(place) } else { None }
    }
}

struct PageReader<'a> {
    labels: &'a Labels<'a>,
    xml: &'a Xml<'a>,
    found: Elements<'a>,
    references: Vec<&'a str>,
    arcs: Vec<Node<'a, 'a>>,
    inner_nets: Vec<Node<'a, 'a>>,
}

impl<'a> PageReader<'a> {
    fn read(&mut self, net: Node<'a, 'a>, mut within: Option<&mut Subprocess>) -> Result<(), Error> {
        let outer_places = self.found.places.len();
        let mut pages = vec![elements(net)];
        while let Some(page) = pages.last_mut() {
            let Some(node) = page.next() else {
                pages.pop();
                continue;
            };
            self.xml.meter().hold(NODE_BYTES)?;
            match tag(node) {
                "page" => pages.push(elements(node)),
                "net" if node.parent().is_some_and(|page| tag(page) == "page") => self.inner_nets.push(node),
                "place" => match (&mut within, self.found.place(self.xml.required(node, "id")?)) {
                    (Some(subprocess), Some(place)) if place < outer_places => {
                        self.admit_copy(node, place)?;
                        subprocess.borrowed.insert(place);
                    }
                    _ => {
                        self.define(node, Target::Place(self.found.places.len()))?;
                        self.found.places.push(node);
                    }
                },
                "transition" => {
                    self.define(node, Target::Transition(self.found.transitions.len()))?;
                    self.found.transitions.push(node);
                }
                "arc" | "inputArc" | "outputArc" | "inhibitorArc" => self.arcs.push(node),
                "referencePlace" | "referenceTransition" => {
                    self.labels.admit(node, &["ref"])?;
                    let id = self.define(node, Target::Reference(self.xml.required(node, "ref")?))?;
                    self.references.push(id);
                }
                "declaration" => self.found.declarations.push(node),
                "toolspecific" => self.labels.admit_notes(node, &[])?,
                // PIPE's token classes. The counts that use them show whether there is more than one.
                "token" | "tokenclass" => {}
                _ if is_harmless(node) => {}
                _ => return Err(self.labels.refuse(node)),
            }
        }
        Ok(())
    }

    /// A subprocess's copy of an outer place may repeat its tokens, and say nothing else.
    fn admit_copy(&self, copy: Node<'a, 'a>, place: usize) -> Result<(), Error> {
        self.labels.admit(copy, &["initialMarking"])?;
        let tokens = self.labels.initial_tokens(copy)?;
        if tokens > 0 && tokens != self.labels.initial_tokens(self.found.places[place])? {
            return Err(self.xml.invalid(copy, "this place has other tokens in the subprocess than outside it"));
        }
        Ok(())
    }

    /// Gives those that have a transition. Any other has yet to be drawn, and its own transition stands for it.
    fn read_subprocesses(&mut self) -> Result<Vec<Subprocess<'a>>, Error> {
        let mut subprocesses = Vec::new();
        let mut refined = BTreeSet::new();
        let mut next = 0;
        while let Some(&net) = self.inner_nets.get(next) {
            next += 1;
            let page = net.parent().expect("an inner net is in a page");
            let transition = match page.attribute("id").and_then(|id| self.found.targets.get(id)) {
                Some(&(Target::Transition(transition), _)) if refined.insert(transition) => transition,
                _ => return Err(self.labels.refuse(net)),
            };
            let mut subprocess = Subprocess { page, transition, borrowed: BTreeSet::new() };
            let before = self.found.transitions.len();
            self.read(net, Some(&mut subprocess))?;
            subprocesses.extend((self.found.transitions.len() > before).then_some(subprocess));
        }
        Ok(subprocesses)
    }

    fn replace_transitions(&mut self, subprocesses: &[Subprocess]) -> Result<(), Error> {
        let Elements { transitions, arcs, .. } = &mut self.found;
        let mut neighbours: HashMap<usize, BTreeSet<usize>> =
            subprocesses.iter().map(|subprocess| (subprocess.transition, BTreeSet::new())).collect();
        // What is replaced may say nothing that would be lost with it.
        subprocesses.iter().try_for_each(|own| self.labels.admit(transitions[own.transition], &[]))?;
        for arc in arcs.iter() {
            let Some(places) = neighbours.get_mut(&arc.transition) else { continue };
            places.insert(arc.place);
            if tag(arc.node) == "inhibitorArc" {
                return Err(self.labels.refuse(arc.node));
            }
            self.labels.admit(arc.node, &["source", "target", "inscription"])?;
            self.labels.require_neutral(arc.node, "inscription", &["1"], "weights on the arcs of a subprocess")?;
        }
        arcs.retain(|arc| !neighbours.contains_key(&arc.transition));
        if let Some(wrong) = subprocesses.iter().find(|own| own.borrowed != neighbours[&own.transition]) {
            let cause = "a subprocess must share with the outer net just the places that its transition has arcs with";
            return Err(self.xml.invalid(wrong.page, cause));
        }
        let mut numbers = Vec::new();
        for (old, node) in std::mem::take(transitions).into_iter().enumerate() {
            numbers.push(transitions.len());
            transitions.extend((!neighbours.contains_key(&old)).then_some(node));
        }
        arcs.iter_mut().for_each(|arc| arc.transition = numbers[arc.transition]);
        Ok(())
    }

    fn define(&mut self, node: Node<'a, 'a>, target: Target<'a>) -> Result<&'a str, Error> {
        let id = self.xml.required(node, "id")?;
        self.found.targets.insert(id, (target, node)).map_or(Ok(id), |(_, first)| Err(self.xml.reused(id, first, node)))
    }

    /// Points each reference at the place or transition at the end of its chain.
    fn resolve_references(&mut self) -> Result<(), Error> {
        let targets = &mut self.found.targets;
        for &start in &self.references {
            let mut chain = Vec::new();
            let mut id = start;
            while let (Target::Reference(next), node) = targets[id] {
                if !targets.contains_key(next) {
                    let cause = format!("the reference is to {}, which no node is", excerpt(next));
                    return Err(self.xml.invalid(node, cause));
                }
                if chain.len() > self.references.len() {
                    return Err(self.xml.invalid(node, format!("the references from {} form a cycle", excerpt(id))));
                }
                chain.push((id, node));
                id = next;
            }
            let target = targets[id].0;
            for (link, node) in chain {
                if (tag(node) == "referencePlace") != matches!(target, Target::Place(_)) {
                    let cause = format!("the <{}> leads to {}, a node of the other kind", tag(node), excerpt(id));
                    return Err(self.xml.invalid(node, cause));
                }
                targets.insert(link, (target, node));
            }
        }
        Ok(())
    }

    fn end(&self, arc: Node<'a, 'a>, end: &str) -> Result<Target<'a>, Error> {
        let id = self.xml.required(arc, end)?;
        let missing = || self.xml.invalid(arc, format!("the arc's {end} {} is no place or transition", excerpt(id)));
        Ok(self.found.targets.get(id).ok_or_else(missing)?.0)
    }

    fn connect(&mut self) -> Result<(), Error> {
        for node in std::mem::take(&mut self.arcs) {
            let (transition, place, is_input) = match (self.end(node, "source")?, self.end(node, "target")?) {
                (Target::Place(place), Target::Transition(transition)) => (transition, place, true),
                (Target::Transition(transition), Target::Place(place)) => (transition, place, false),
                (Target::Place(_), _) => return Err(self.xml.invalid(node, "the arc joins two places")),
                _ => return Err(self.xml.invalid(node, "the arc joins two transitions")),
            };
            self.found.arcs.push(Arc { node, place, transition, is_input });
        }
        Ok(())
    }
}
