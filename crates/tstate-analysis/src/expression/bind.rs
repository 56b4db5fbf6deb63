//! Gives the names in an expression their meaning in one model, and checks the types.

use ahash::AHashMap;
use tstate_core::Error;
use tstate_core::model::Model;
use tstate_core::pack::Shape;

use super::actions::ActionBinder;
use super::place::{Place, describe, way_in};
use super::source::{ExpressionText, excerpt, suggestion};
use super::syntax::{Kind, Node};
use super::tree::{Comparison, Expr};

pub(crate) struct Binder<'a> {
    pub source: ExpressionText<'a>,
    model: &'a dyn Model,
    fields: &'a [(String, Shape)],
    positions: AHashMap<&'a str, usize>,
    propositions: AHashMap<&'a str, usize>,
    actions: ActionBinder<'a>,
}

/// The name that `node` is, if it is no more than that.
fn bare_name(node: &Node) -> Option<&str> {
    match &node.kind {
        Kind::Path(name, steps) if steps.is_empty() => Some(name),
        _ => None,
    }
}

fn pair(left: Expr, right: Expr) -> Box<[Expr; 2]> {
    Box::new([left, right])
}

impl<'a> Binder<'a> {
    /// `shape` is that of `model`.
    pub fn new(model: &'a dyn Model, shape: &'a Shape, source: ExpressionText<'a>) -> Self {
        let fields = if let Shape::Struct(fields) = shape { &fields[..] } else { &[] };
        let positions = fields.iter().enumerate().map(|(position, (name, _))| (name.as_str(), position)).collect();
        let propositions = model.declared().propositions.iter().map(|(name, observer)| (&**name, *observer)).collect();
        Self { source, model, fields, positions, propositions, actions: ActionBinder::new(model) }
    }

    /// An error that starts with the text of `node`.
    #[cold]
    pub fn error(&self, node: &Node, problem: &str) -> Error {
        self.source.error(node.span.start, format!("`{}` {problem}", excerpt(&self.source.0[node.span.clone()])))
    }

    fn each(&self, node: &Node, bind: fn(&Self, &Node) -> Result<Expr, Error>) -> Result<Vec<Expr>, Error> {
        let mut bound = Vec::with_capacity(node.operands.len());
        for operand in &node.operands {
            bound.push(bind(self, operand)?);
        }
        Ok(bound)
    }

    pub fn condition(&self, node: &Node) -> Result<Expr, Error> {
        match &node.kind {
            Kind::Not | Kind::And | Kind::Or | Kind::Implies | Kind::Iff => {
                self.each(node, Self::condition).map(|operands| connect(&node.kind, operands))
            }
            Kind::Compare(comparison) => self.comparison(node, *comparison),
            _ => self.simple_condition(node),
        }
    }

    #[inline(never)]
    fn simple_condition(&self, node: &Node) -> Result<Expr, Error> {
        if let Some(&observer) = bare_name(node).and_then(|name| self.propositions.get(name)) {
            return Ok(Expr::Proposition(observer));
        }
        match &node.kind {
            Kind::Truth(value) => Ok(Expr::Constant((*value).into())),
            Kind::Dead => Ok(Expr::Dead),
            Kind::Enabled(list) => self.actions.bind(self.source, list).map(Expr::Enabled),
            Kind::Temporal(..) => Err(self.misplaced_temporal(node)),
            Kind::Path(..) => match self.place(node)? {
                Some(place) if place.contents().is_some() => {
                    Err(self.error(node, "is an option, not a condition; compare it, as in `x != None` or `x == true`"))
                }
                _ => match self.scalar(node, "a condition")? {
                    (field, Shape::Bool) => Ok(field),
                    (field, _) => Ok(Expr::Compare(Comparison::NotEqual, pair(field, Expr::Constant(0)))),
                },
            },
            _ => Err(self.error(node, "is a number, not a condition; compare it with something")),
        }
    }

    fn misplaced_temporal(&self, node: &Node) -> Error {
        let logic = if matches!(node.kind, Kind::Temporal(None, _)) { "an LTL" } else { "a CTL" };
        self.error(node, &format!("is {logic} formula, but only an expression over one state can stand here"))
    }

    pub fn number(&self, node: &Node) -> Result<Expr, Error> {
        match &node.kind {
            Kind::Integer(value) => Ok(Expr::Constant(*value)),
            Kind::Negate => self.number(&node.operands[0]).map(|operand| Expr::Negate(Box::new(operand))),
            Kind::Sum => self.each(node, Self::number).map(Expr::Sum),
            Kind::Product => self.each(node, Self::number).map(Expr::Product),
            Kind::Count => self.each(node, Self::condition).map(Expr::Sum),
            Kind::Len => self.length(&node.operands[0]),
            Kind::Temporal(..) => Err(self.misplaced_temporal(node)),
            _ if self.is_condition(node) => {
                Err(self.error(node, "is a condition, not a number; `count(..)` makes it one"))
            }
            _ => self.scalar(node, "a number").map(|(field, _)| field),
        }
    }

    /// Whether `node` can only be a condition. A `bool` field can be a number too.
    fn is_condition(&self, node: &Node) -> bool {
        match &node.kind {
            Kind::Integer(_) | Kind::Negate | Kind::Sum | Kind::Product | Kind::Count | Kind::Len => false,
            Kind::Path(..) => bare_name(node)
                .is_some_and(|name| self.propositions.contains_key(name) && !self.positions.contains_key(name)),
            _ => true,
        }
    }

    /// The integer or `bool` that the path `node` leads to.
    #[inline(never)]
    fn scalar(&self, node: &Node, wanted: &str) -> Result<(Expr, &'a Shape), Error> {
        let place = self.place(node)?.ok_or_else(|| self.unknown(node, None))?.innermost();
        match place.shape {
            Shape::Bool | Shape::Int { .. } => Ok((place.read(), place.shape)),
            shape => Err(self.error(node, &format!("is {}, not {wanted}; {}", describe(shape), way_in(shape)))),
        }
    }

    #[inline(never)]
    fn length(&self, node: &Node) -> Result<Expr, Error> {
        match self.place(node)?.map(Place::innermost) {
            Some(place) if has_length(place.shape) => Ok(place.read()),
            None if matches!(node.kind, Kind::Path(..)) && !self.is_condition(node) => Err(self.unknown(node, None)),
            _ => Err(self.error(node, "is no collection or string, so it has no length")),
        }
    }

    /// The path to the part of the state that `node` names.
    pub fn path(&self, node: &Node) -> Result<Vec<usize>, Error> {
        match (self.place(node)?, &node.kind) {
            (Some(place), _) => Ok(place.path),
            (None, Kind::Path(name, _)) if !self.propositions.contains_key(name.as_str()) => {
                Err(self.unknown(node, None))
            }
            _ => Err(self.error(node, "is not a field")),
        }
    }

    /// The part of the state that `node` names, if it is a path that starts with a field.
    fn place(&self, node: &Node) -> Result<Option<Place<'a>>, Error> {
        let Kind::Path(name, steps) = &node.kind else { return Ok(None) };
        let Some(&position) = self.positions.get(name.as_str()) else { return Ok(None) };
        let mut place = Place::root(position, &self.fields[position].1, &self.source.0[node.span.clone()]);
        let mut steps = &steps[..];
        while let Some(&(at, _)) = steps.first() {
            (place, steps) = place.step(steps).map_err(|problem| self.source.error(at, problem))?;
        }
        Ok(Some(place))
    }

    /// `beside` is what the unknown name is compared with.
    #[cold]
    fn unknown(&self, node: &Node, beside: Option<&Place>) -> Error {
        let Kind::Path(name, _) = &node.kind else { unreachable!("only a path has a name") };
        if self.propositions.contains_key(name.as_str()) {
            return self.error(node, "looks inside a proposition, which has no parts");
        }
        let variants: Vec<_> = beside.into_iter().flat_map(Place::variants).collect();
        let kinds = if variants.is_empty() { "field or proposition" } else { "variant or field" };
        let propositions = self.model.declared().propositions.iter().map(|(name, _)| name.as_str());
        let known = variants.into_iter().chain(propositions).chain(self.fields.iter().map(|(name, _)| name.as_str()));
        let advice = suggestion(name, known);
        self.source.error(node.span.start, format!("there is no {kinds} `{}`{advice}", excerpt(name)))
    }

    fn comparison(&self, node: &Node, comparison: Comparison) -> Result<Expr, Error> {
        let left = &node.operands[0];
        let right = &node.operands[1];
        match comparison {
            Comparison::Equal => self.equality(left, right),
            Comparison::NotEqual => self.equality(left, right).map(Expr::negated),
            _ => Ok(Expr::Compare(comparison, pair(self.number(left)?, self.number(right)?))),
        }
    }

    fn equality(&self, left: &Node, right: &Node) -> Result<Expr, Error> {
        if let Some(equality) = self.equality_of_places(left, right)? {
            return Ok(equality);
        }
        let bind = if self.is_condition(left) || self.is_condition(right) { Self::truth } else { Self::number };
        Ok(Expr::Same(pair(bind(self, left)?, bind(self, right)?)))
    }

    /// One side of an equality between truth values.
    fn truth(&self, node: &Node) -> Result<Expr, Error> {
        if self.is_condition(node) {
            return self.condition(node);
        }
        match &node.kind {
            Kind::Integer(value @ (0 | 1)) => return Ok(Expr::Constant(*value)),
            Kind::Path(..) => {
                if let (field, Shape::Bool | Shape::Int { min: 0, max: 1 }) = self.scalar(node, "a condition")? {
                    return Ok(field);
                }
            }
            _ => {}
        }
        Err(self.error(node, "is a number, but is compared with a condition"))
    }

    /// An equality that involves a variant, or two parts of the state. `None` for one between plain values.
    #[inline(never)]
    fn equality_of_places(&self, left: &Node, right: &Node) -> Result<Option<Expr>, Error> {
        let places = [self.place(left)?, self.place(right)?];
        for (place, other, other_place) in [(&places[0], right, &places[1]), (&places[1], left, &places[0])] {
            let (Some(place), Some(name)) = (place, bare_name(other)) else { continue };
            // Beside a character, a field wins over a character of the same name; beside an enum, a variant wins.
            let mut layers = place.layers().filter(|layer| other_place.is_none() || *layer.shape != Shape::Char);
            if let Some((code, layer)) = layers.find_map(|layer| Some((layer.code_of(name)?, layer))) {
                return Ok(Some(Expr::Same(pair(layer.read(), Expr::Constant(code)))));
            }
            if other_place.is_none() && place.variants().next().is_some() && !self.is_condition(other) {
                return Err(self.unknown(other, Some(place)));
            }
        }
        let [Some(a), Some(b)] = &places else { return Ok(None) };
        if let Some(mut pairs) = a.layers().find_map(|a| b.layers().find_map(|b| a.pair_up(&b))) {
            let same = |pair| Expr::Same(Box::new(pair));
            return Ok(Some(match pairs.len() {
                1 => same(pairs.remove(0)),
                _ => Expr::And(pairs.into_iter().map(same).collect()),
            }));
        }
        let shapes = [a, b].map(|place| place.clone().innermost().shape);
        if shapes.iter().all(|shape| matches!(shape, Shape::Bool | Shape::Int { .. })) {
            return Ok(None);
        }
        let [a, b] = shapes.map(describe);
        let rule = "only values of one type and a fixed size compare whole, so compare parts or declare a proposition";
        Err(self.error(left, &format!("is {a}, and is compared with {b}; {rule}")))
    }
}

fn has_length(shape: &Shape) -> bool {
    matches!(shape, Shape::Text | Shape::Array(..) | Shape::List(_) | Shape::Set(_) | Shape::Map(..))
}

/// Joins conditions by the Boolean operator `kind`.
pub(crate) fn connect(kind: &Kind, mut operands: Vec<Expr>) -> Expr {
    match kind {
        Kind::Not => operands.remove(0).negated(),
        Kind::And => Expr::And(operands),
        Kind::Or => Expr::Or(operands),
        Kind::Implies => Expr::Or(vec![operands.remove(0).negated(), operands.remove(0)]),
        _ => Expr::Compare(Comparison::Equal, pair(operands.remove(0), operands.remove(0))),
    }
}
