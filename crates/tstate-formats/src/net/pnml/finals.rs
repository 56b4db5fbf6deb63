//! Final markings, which process-mining tools list beside the net or write into its places.

use std::collections::BTreeMap;

use roxmltree::Node;
use tstate::Error;

use super::labels::Labels;
use super::pages::Elements;
use crate::source::excerpt;
use crate::xml::{elements, tag, text};

/// The places that have tokens, and how many.
pub(crate) type FinalMarking = Vec<(usize, u64)>;

pub(super) fn read<'a>(
    labels: &Labels<'a>,
    root: Node<'a, 'a>,
    net: &Elements<'a>,
) -> Result<Vec<FinalMarking>, Error> {
    let mut markings = Vec::new();
    for list in root.descendants().filter(|&node| tag(node).eq_ignore_ascii_case("finalmarkings")) {
        for marking in elements(list) {
            markings.push(listed(labels, marking, net)?);
        }
    }
    let mut in_places = None;
    for (place, &node) in net.places.iter().enumerate() {
        if let Some(label) = labels.label(node, &["finalMarking", "finalmarking"])? {
            in_places.get_or_insert_with(Vec::new).push((place, labels.count(label, "final marking")?));
        }
    }
    markings.extend(in_places);
    markings.iter_mut().for_each(|marking| marking.retain(|&(_, tokens)| tokens > 0));
    Ok(markings)
}

fn listed<'a>(labels: &Labels<'a>, marking: Node<'a, 'a>, net: &Elements) -> Result<FinalMarking, Error> {
    let xml = labels.xml;
    if tag(marking) != "marking" {
        return Err(xml.invalid(marking, format!("expected a <marking>, found <{}>", tag(marking))));
    }
    let mut tokens = BTreeMap::new();
    for entry in elements(marking) {
        let id = xml.required(entry, "idref")?;
        let place = net.place(id).ok_or_else(|| xml.invalid(entry, format!("{} is no place", excerpt(id))))?;
        let holder = elements(entry).find(|&part| matches!(tag(part), "text" | "value")).unwrap_or(entry);
        if tokens.insert(place, labels.count((text(holder), holder), "final marking")?).is_some() {
            return Err(xml.invalid(entry, format!("the marking lists {} twice", excerpt(id))));
        }
    }
    Ok(tokens.into_iter().collect())
}
