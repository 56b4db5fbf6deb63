//! The formula files of the Model Checking Contest, translated into tstate's expression language.
//!
//! The translation recurses on the nesting of elements, which the XML reader has bounded.

use std::collections::HashMap;
use std::path::Path;

use roxmltree::Node;
use tstate::{Budget, Error};

use crate::meter::Meter;
use crate::net::{Net, chain, quote};
use crate::source::{self, Parse, excerpt};
use crate::xml::{self, Xml, elements, tag, text};

/// What a [`Formula`] asks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FormulaKind {
    /// The expression is true in every reachable marking.
    Invariant,
    /// The expression is true in some reachable marking.
    Reachable,
    /// The greatest value of the expression over the reachable markings.
    Maximum,
    /// The LTL formula is true on every run.
    Ltl,
    /// The CTL formula is true in the initial marking.
    Ctl,
}

/// A named property of a [`Net`], from a formula file of the Model Checking Contest.
///
/// ```
/// use tstate_formats::{Formula, FormulaKind, Net};
///
/// let net = Net::from_bytes("n.pnml", r#"<pnml><net><place id="p"/></net></pnml>"#)?;
/// let xml = "<property-set><property><id>most</id>
///     <formula><place-bound><place>p</place></place-bound></formula>
/// </property></property-set>";
/// let formula = Formula::all_from_bytes("bounds.xml", xml, &net)?.remove(0);
/// assert_eq!((formula.name(), formula.kind(), formula.text()), ("most", FormulaKind::Maximum, r#"("p")"#));
/// # Ok::<(), tstate::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Formula {
    name: String,
    kind: FormulaKind,
    text: String,
}

impl Formula {
    /// Reads the file at `path`. Errors are those of [`Self::all_from_bytes`], or say why the file cannot be read.
    pub fn all_from_path(path: impl AsRef<Path>, net: &Net) -> Result<Vec<Self>, Error> {
        source::read(path.as_ref(), Self::parser(net))
    }

    /// As [`Self::all_from_path`], but within the time and memory of `budget`. If that runs out or is cancelled, the
    /// error is [`Incomplete`](tstate::ErrorKind::Incomplete).
    pub fn all_from_path_within(path: impl AsRef<Path>, net: &Net, budget: &Budget) -> Result<Vec<Self>, Error> {
        source::read_within(path.as_ref(), budget, Self::parser(net))
    }

    /// The formulas in the contents of a file, which errors call `name`, in file order.
    ///
    /// # Errors
    /// An unknown element, a place or transition that `net` lacks, an id used twice, a file with no formula, or a
    /// formula that is neither LTL nor CTL, or that could be either with different answers.
    pub fn all_from_bytes(name: &str, contents: impl AsRef<[u8]>, net: &Net) -> Result<Vec<Self>, Error> {
        source::parse(name, contents.as_ref(), Self::parser(net))
    }

    fn parser(net: &Net) -> impl Parse<Vec<Self>> + Send + 'static {
        let places = ids(net.places(), net.place_names());
        let transitions = ids(net.transitions(), net.transition_names());
        move |name: &str, bytes: &[u8], meter: &Meter| Self::parse(name, bytes, meter, places, transitions)
    }

    fn parse(name: &str, bytes: &[u8], meter: &Meter, places: Ids, transitions: Ids) -> Result<Vec<Self>, Error> {
        let source = xml::decode(name, bytes, meter)?;
        let xml = Xml::parse(&source)?;
        let properties = properties(&xml)?;
        let hints: Vec<FormulaKind> = properties.iter().filter_map(Property::logic).collect();
        let file_logic = hints.first().copied().filter(|first| hints.iter().all(|logic| logic == first));
        let translator = Translator { xml: &xml, places, transitions };
        let translate = |property: Property| {
            let (kind, text) = translator.formula(property.formula, property.logic().or(file_logic))?;
            meter.hold(text.len())?;
            Ok(Self { name: property.id, kind, text })
        };
        properties.into_iter().map(translate).collect()
    }

    /// Its id in the file.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What it asks.
    pub fn kind(&self) -> FormulaKind {
        self.kind
    }

    /// The expression or temporal formula, in tstate's own syntax.
    pub fn text(&self) -> &str {
        &self.text
    }
}

/// The id of each place or transition, by that id and by its unique name.
type Ids = HashMap<String, String>;

fn ids(ids: &[String], names: &[(String, String)]) -> Ids {
    let by_name = names.iter().map(|(id, name)| (name.clone(), id.clone()));
    ids.iter().map(|id| (id.clone(), id.clone())).chain(by_name).collect()
}

struct Property<'a> {
    id: String,
    formula: Node<'a, 'a>,
}

impl Property<'_> {
    /// LTL or CTL, if the formula's shape or else its id says which.
    fn logic(&self) -> Option<FormulaKind> {
        let named = |part: &str| match part.get(..3)?.to_ascii_uppercase().as_str() {
            "LTL" => Some(FormulaKind::Ltl),
            "CTL" => Some(FormulaKind::Ctl),
            _ => None,
        };
        match (is_ltl(self.formula), is_ctl(self.formula)) {
            (true, false) => Some(FormulaKind::Ltl),
            (false, true) if state_question(self.formula).is_none() => Some(FormulaKind::Ctl),
            _ => self.id.rsplit(['-', '_', ' ']).find_map(named),
        }
    }
}

fn properties<'a>(xml: &'a Xml<'a>) -> Result<Vec<Property<'a>>, Error> {
    let root = xml.root("property-set")?;
    let mut properties = Vec::new();
    let mut seen = HashMap::new();
    for node in elements(root) {
        let known = ["id", "formula", "description", "tags", "expected-result"];
        let stray =
            if tag(node) == "property" { elements(node).find(|&n| !known.contains(&tag(n))) } else { Some(node) };
        if let Some(stray) = stray {
            return Err(unexpected(xml, stray, "a <property> with an <id> and a <formula>"));
        }
        let only = |name: &str| match elements(node).filter(|&part| tag(part) == name).collect::<Vec<_>>()[..] {
            [part] => Ok(part),
            _ => Err(xml.invalid(node, format!("a <property> needs exactly one <{name}>"))),
        };
        let id = text(only("id")?);
        let [formula] = xml.operands(only("formula")?)?;
        if let Some(first) = seen.insert(id.clone(), node) {
            return Err(xml.reused(&id, first, node));
        }
        properties.push(Property { id, formula });
    }
    if properties.is_empty() {
        return Err(xml.invalid(root, "the file holds no <property>"));
    }
    Ok(properties)
}

fn unexpected(xml: &Xml, node: Node, wanted: &str) -> Error {
    xml.invalid(node, format!("expected {wanted}, found <{}>", tag(node)))
}

fn is_quantifier(node: Node) -> bool {
    matches!(tag(node), "all-paths" | "exists-path")
}

fn is_temporal(node: Node) -> bool {
    matches!(tag(node), "next" | "finally" | "globally" | "until")
}

fn is_ltl(formula: Node) -> bool {
    tag(formula) == "all-paths" && !formula.descendants().skip(1).any(is_quantifier)
}

fn is_ctl(formula: Node) -> bool {
    let mut nodes = formula.descendants().filter(Node::is_element);
    nodes.all(|node| is_temporal(node) == node.parent().is_some_and(is_quantifier))
}

/// For a formula that needs no state graph, its kind and the element that is asked about each marking.
fn state_question<'a>(formula: Node<'a, 'a>) -> Option<(FormulaKind, Node<'a, 'a>)> {
    let only_child = |node| elements(node).next().filter(|_| elements(node).count() == 1);
    if tag(formula) == "place-bound" {
        return Some((FormulaKind::Maximum, formula));
    }
    let kind = match (tag(formula), tag(only_child(formula)?)) {
        ("all-paths", "globally") => FormulaKind::Invariant,
        ("exists-path", "finally") => FormulaKind::Reachable,
        _ => return None,
    };
    let body = only_child(only_child(formula)?)?;
    (!body.descendants().any(|node| is_temporal(node) || is_quantifier(node))).then_some((kind, body))
}

/// Every binary operator gets parentheses, so each text that it gives can be an operand as it is.
struct Translator<'a> {
    xml: &'a Xml<'a>,
    places: Ids,
    transitions: Ids,
}

type Translate<'a> = fn(&Translator<'a>, Node<'a, 'a>) -> Result<String, Error>;

impl<'a> Translator<'a> {
    fn formula(&self, formula: Node<'a, 'a>, logic: Option<FormulaKind>) -> Result<(FormulaKind, String), Error> {
        match state_question(formula) {
            Some((FormulaKind::Maximum, bound)) => return Ok((FormulaKind::Maximum, self.tokens(bound)?)),
            Some((kind, body)) => return Ok((kind, self.condition(body)?)),
            None => {}
        }
        // First, so that an unknown element is named as such.
        let text = self.condition(formula)?;
        let is_next = elements(formula).any(|node| tag(node) == "next");
        match (is_ltl(formula), is_ctl(formula), logic) {
            (true, false, _) | (true, true, Some(FormulaKind::Ltl)) => {
                let [path] = self.xml.operands(formula)?;
                let text = if is_temporal(path) { self.temporal("", path) } else { self.condition(path) };
                Ok((FormulaKind::Ltl, text?))
            }
            (true, true, None) if is_next => {
                let cause = "this formula could be LTL or CTL, which differ at a deadlock; put LTL or CTL in its id";
                Err(self.xml.invalid(formula, cause))
            }
            (_, true, _) => Ok((FormulaKind::Ctl, text)),
            (false, false, _) => Err(self.xml.unsupported(formula, "this formula is neither LTL nor CTL")),
        }
    }

    fn condition(&self, node: Node<'a, 'a>) -> Result<String, Error> {
        let comparison = |operator| self.pair(node, operator, Self::integer);
        match tag(node) {
            "true" | "false" => self.xml.operands::<0>(node).map(|_| tag(node).into()),
            "deadlock" => self.xml.operands::<0>(node).map(|_| "dead".into()),
            "is-fireable" => {
                let names = self.names(node, "transition", &self.transitions)?.into_iter();
                Ok(format!("({})", chain(names.map(|name| format!("enabled({name})")), " || ", "false")))
            }
            "negation" => Ok(format!("!{}", self.only_operand(node)?)),
            "conjunction" => self.list(node, " && ", "true", Self::condition),
            "disjunction" => self.list(node, " || ", "false", Self::condition),
            "implication" => self.pair(node, "->", Self::condition),
            "equivalence" => self.pair(node, "<->", Self::condition),
            "integer-le" => comparison("<="),
            "integer-lt" => comparison("<"),
            "integer-ge" => comparison(">="),
            "integer-gt" => comparison(">"),
            "integer-eq" => comparison("=="),
            "integer-ne" => comparison("!="),
            "all-paths" | "exists-path" => match self.xml.operands(node)? {
                [path] if is_temporal(path) => self.temporal(if tag(node) == "all-paths" { "A" } else { "E" }, path),
                [path] => self.condition(path),
            },
            _ if is_temporal(node) => self.temporal("", node),
            _ => Err(unexpected(self.xml, node, "a condition or a temporal operator")),
        }
    }

    fn temporal(&self, quantifier: &str, node: Node<'a, 'a>) -> Result<String, Error> {
        let operator = match tag(node) {
            "next" => 'X',
            "finally" => 'F',
            "globally" => 'G',
            _ => {
                let parts = self.xml.operands::<2>(node)?;
                let part = |name: &str| match parts.iter().find(|&&part| tag(part) == name) {
                    Some(&part) => self.only_operand(part),
                    None => Err(self.xml.invalid(node, format!("the <until> has no <{name}>"))),
                };
                let until = format!("{} U {}", part("before")?, part("reach")?);
                return Ok(if quantifier.is_empty() { format!("({until})") } else { format!("{quantifier}[{until}]") });
            }
        };
        Ok(format!("{quantifier}{operator} {}", self.only_operand(node)?))
    }

    fn integer(&self, node: Node<'a, 'a>) -> Result<String, Error> {
        match tag(node) {
            "tokens-count" => self.tokens(node),
            "integer-constant" => text(node).parse::<i64>().map(|number| number.to_string()).map_err(|_| {
                self.xml.invalid(node, format!("expected an integer of 64 bits, found {}", excerpt(&text(node))))
            }),
            "integer-sum" => self.list(node, " + ", "0", Self::integer),
            "integer-product" => self.list(node, " * ", "1", Self::integer),
            "integer-difference" if elements(node).count() > 2 => self.list(node, " - ", "0", Self::integer),
            "integer-difference" => self.pair(node, "-", Self::integer),
            _ => Err(unexpected(self.xml, node, "an integer constant, a count of tokens or arithmetic on them")),
        }
    }

    fn tokens(&self, node: Node) -> Result<String, Error> {
        Ok(format!("({})", chain(self.names(node, "place", &self.places)?.into_iter(), " + ", "0")))
    }

    /// The quoted ids of the children of `node`, each a `kind` among `known`.
    fn names(&self, node: Node, kind: &str, known: &Ids) -> Result<Vec<String>, Error> {
        if !text(node).is_empty() {
            return Err(self.xml.invalid(node, format!("each name in <{}> must be inside a <{kind}>", tag(node))));
        }
        let name = |child| match text(child) {
            _ if tag(child) != kind => Err(unexpected(self.xml, child, &format!("a <{kind}>"))),
            name if known.contains_key(&name) => Ok(quote(&known[&name])),
            name => Err(self.xml.invalid(child, format!("the net has no {kind} with the id {}", excerpt(&name)))),
        };
        elements(node).map(name).collect()
    }

    fn only_operand(&self, node: Node<'a, 'a>) -> Result<String, Error> {
        self.xml.operands(node).and_then(|[operand]| self.condition(operand))
    }

    fn pair(&self, node: Node<'a, 'a>, operator: &str, operand: Translate<'a>) -> Result<String, Error> {
        let [left, right] = self.xml.operands(node)?;
        Ok(format!("({} {operator} {})", operand(self, left)?, operand(self, right)?))
    }

    fn list(&self, node: Node<'a, 'a>, operator: &str, unit: &str, operand: Translate<'a>) -> Result<String, Error> {
        let terms = elements(node).map(|child| operand(self, child)).collect::<Result<Vec<_>, _>>()?;
        Ok(format!("({})", chain(terms.into_iter(), operator, unit)))
    }
}
