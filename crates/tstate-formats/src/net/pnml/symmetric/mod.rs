//! The labels of a symmetric net, which is the standard's coloured net over finite sorts.

mod declarations;
mod expressions;

use roxmltree::Node;
use tstate::Error;

use self::declarations::Declarations;
use self::expressions::Compiler;
use super::labels::{Labels, is_harmless};
use super::pages::{Arc, Elements};
use super::plain;
use crate::net::coloured::{self, Bag, Colouring, Domain, Fault, Inscribed, Role, Template, Term};
use crate::net::structure::{MAX_TOKENS, Structure};
use crate::source::excerpt;
use crate::xml::{elements, tag};

fn child<'a>(node: Node<'a, 'a>, name: &str) -> Option<Node<'a, 'a>> {
    elements(node).find(|&child| tag(child) == name)
}

pub(super) fn is_coloured(found: &Elements) -> bool {
    let has_sort = |&place: &Node| child(place, "type").is_some_and(|label| child(label, "structure").is_some());
    let has = |node: Node, name| child(node, name).is_some() || node.has_attribute(name);
    found.places.iter().any(|place| has_sort(place) || has(*place, "hlinitialMarking"))
        || found.transitions.iter().any(|&transition| has(transition, "condition"))
        || found.arcs.iter().any(|arc| has(arc.node, "hlinscription"))
}

/// What the label `name` of `node` holds. Its `<text>` is only for people, so its `<structure>` must be there.
fn structure<'a>(labels: &Labels, node: Node<'a, 'a>, name: &str) -> Result<Option<Node<'a, 'a>>, Error> {
    let mut found = elements(node).filter(|&child| tag(child) == name);
    match (found.next(), found.next(), node.has_attribute(name)) {
        (None, _, false) => Ok(None),
        (Some(label), None, false) => contents(labels, label).map(Some),
        _ => Err(labels.xml.invalid(node, format!("the `{name}` must be given once, as an element"))),
    }
}

fn contents<'a>(labels: &Labels, label: Node<'a, 'a>) -> Result<Node<'a, 'a>, Error> {
    let parts: Vec<Node> = elements(label).filter(|&part| tag(part) != "text" && !is_harmless(part)).collect();
    match parts[..] {
        [structure] if tag(structure) == "structure" => labels.xml.operands(structure).map(|[only]| only),
        _ => {
            let cause = format!("a coloured net's <{}> is read only from a <structure>, not from text", tag(label));
            Err(labels.xml.unsupported(label, cause))
        }
    }
}

/// `count` tokens without colour, as a label of a place/transition net gives them.
fn dots(labels: &Labels, node: Node, count: u64, domain: &Domain, wanted: &str) -> Result<Bag, Error> {
    match count {
        0 => Ok(Bag::Sum(Vec::new())),
        _ if domain.is_empty() => Ok(Bag::Scaled(Term::Constant(count), Box::new(Bag::One(Term::Constant(0))))),
        _ => Err(labels.xml.invalid(node, format!("the place has colours, so this needs an <{wanted}>"))),
    }
}

/// Unfolds the net into `net`, which has the file's ids and ranks. There is no colouring if only dots are used.
pub(super) fn read<'a>(
    labels: &'a Labels<'a>,
    found: &Elements<'a>,
    net: &mut Structure,
) -> Result<Option<Colouring>, Error> {
    let xml = labels.xml;
    let lists = found.declarations.iter().filter(|&&label| child(label, "structure").is_some());
    let lists = lists.map(|&label| contents(labels, label)).collect::<Result<Vec<_>, _>>()?;
    let mut compiler = Compiler::new(xml, Declarations::read(xml, &lists)?);

    let mut places = Vec::new();
    for &place in &found.places {
        if plain::capacity(labels, place)?.is_some() {
            return Err(xml.unsupported(place, "capacities are not supported in a coloured net"));
        }
        let sort = structure(labels, place, "type")?;
        let domain = sort.map_or(Ok(Domain::new()), |sort| compiler.declarations.domain(sort))?;
        let marking = match structure(labels, place, "hlinitialMarking")? {
            Some(term) => compiler.tokens(term, &domain)?,
            None => dots(labels, place, labels.initial_tokens(place)?, &domain, "hlinitialMarking")?,
        };
        if !marking.variables().is_empty() {
            return Err(xml.invalid(place, "an initial marking cannot use a variable"));
        }
        places.push((domain, marking));
    }
    let mut transitions = Vec::new();
    for &transition in &found.transitions {
        let guard = structure(labels, transition, "condition")?.map(|term| compiler.condition(term)).transpose()?;
        transitions.push((guard.unwrap_or(Term::Constant(1)), Vec::new()));
    }
    for &Arc { node, place, transition, is_input } in &found.arcs {
        let domain = &places[place].0;
        let weight = plain::weight(labels, node)?;
        let bag = match structure(labels, node, "hlinscription")? {
            Some(term) => compiler.tokens(term, domain)?,
            None => dots(labels, node, weight, domain, "hlinscription")?,
        };
        let role = match (plain::kind(labels, node)?.as_str(), is_input) {
            ("normal", true) => Role::Takes,
            ("normal", false) => Role::Gives,
            ("inhibitor", true) if domain.is_empty() && child(node, "hlinscription").is_none() => Role::Inhibits,
            (kind, _) => {
                let cause = format!("arcs of type {} are not supported in a coloured net", excerpt(kind));
                return Err(xml.unsupported(node, cause));
            }
        };
        transitions[transition].1.push(Inscribed { place, role, bag });
    }

    let (sorts, variables) = compiler.declarations.finish();
    let template = Template { sorts, variables, places, transitions };
    coloured::unfold(template, net, xml.meter()).map_err(|fault| {
        let above = format!("more tokens of one colour than the limit of {MAX_TOKENS}");
        match fault {
            Fault::Stopped(stop) => stop.into(),
            Fault::Marking(place) => xml.unsupported(found.places[place], format!("the place starts with {above}")),
            Fault::Weight(transition) => {
                xml.unsupported(found.transitions[transition], format!("an arc moves {above}"))
            }
            Fault::Size(transition) => {
                let cause = format!("the net unfolds to more than the limit of {} arcs", coloured::MAX_ARCS);
                xml.unsupported(found.transitions[transition], cause)
            }
        }
    })
}
