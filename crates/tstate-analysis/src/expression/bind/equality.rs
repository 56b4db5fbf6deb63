//! Equality, and what rests on it: membership and lookup by key.
//!
//! A variant, a string or a list of values has no type by itself, and takes that of the field beside it.

use tstate_core::Error;
use tstate_core::pack::Shape;

use super::place::{Place, comparable, describe, has_number};
use super::{Binder, Meaning, pair};
use crate::expression::names::quote;
use crate::expression::node::{Kind, Node};
use crate::expression::tree::{Comparison, Domain, Expr, Fold, Index, Quantified, Type};
use crate::expression::vacuity::Doubt;

/// One side of an equality.
struct Side<'a, 'n> {
    node: &'n Node,
    place: Option<Place<'a>>,
    /// The name that it is, if it is no more than that.
    name: Option<&'n str>,
}

impl<'a, 'n> Side<'a, 'n> {
    /// A part of what `node` names.
    fn inside(node: &'n Node, place: Place<'a>) -> Self {
        Self { node, place: Some(place), name: None }
    }
}

impl<'a> Binder<'a> {
    fn side<'n>(&mut self, node: &'n Node) -> Result<Box<Side<'a, 'n>>, Error> {
        Ok(Box::new(Side { node, place: self.place(node)?, name: node.bare_name() }))
    }

    pub(super) fn equality(&mut self, left: &Node, right: &Node) -> Result<Expr, Error> {
        let left = self.side(left)?;
        let right = self.side(right)?;
        let equal = self.equal(&left, &right)?;
        self.watch_presence(&left, &right);
        self.watch_presence(&right, &left);
        Ok(equal)
    }

    /// A missing value differs from every other, so an index that leads nowhere would go unnoticed.
    #[inline(never)]
    fn watch_presence(&mut self, side: &Side<'a, '_>, other: &Side<'a, '_>) {
        let is_optional = other.place.is_some() && side.place.as_ref().is_some_and(|place| place.contents().is_some());
        if let Some(presence) = side.place.as_ref().filter(|_| !is_optional).and_then(Place::presence) {
            self.watch(Doubt::Missing, side.node, &presence);
        }
    }

    fn equal(&mut self, left: &Side<'a, '_>, right: &Side<'a, '_>) -> Result<Expr, Error> {
        if let Some(equal) = self.equal_by_type(left, right)? {
            return Ok(equal);
        }
        let is_condition = |side: &Side| side.place.is_none() && self.is_condition(side.node);
        let bind = if is_condition(left) || is_condition(right) { Self::truth } else { Self::side_as_number };
        Ok(Expr::Same(pair(bind(self, left)?, bind(self, right)?)).folded())
    }

    fn side_as_number(&mut self, side: &Side<'a, '_>) -> Result<Expr, Error> {
        match &side.place {
            Some(place) => self.scalar(side.node, place, "a number").map(|(field, _)| field),
            None => self.number(side.node),
        }
    }

    /// One side of an equality between truth values.
    fn truth(&mut self, side: &Side<'a, '_>) -> Result<Expr, Error> {
        match (&side.place, &side.node.kind) {
            (Some(place), _) => {
                if let (field, Shape::Bool | Shape::Int { min: 0, max: 1 }) =
                    self.scalar(side.node, place, "a condition")?
                {
                    return Ok(field);
                }
            }
            (None, Kind::Integer(value @ (0 | 1))) => return Ok(Expr::Constant(*value)),
            _ if self.is_condition(side.node) || self.is_unknown(side.node) => return self.condition(side.node),
            _ => {}
        }
        Err(self.error(side.node, "is a number, but is compared with a condition"))
    }

    /// An equality that a field's type gives its meaning. `None` for one between numbers or truth values.
    #[inline(never)]
    fn equal_by_type(&mut self, left: &Side<'a, '_>, right: &Side<'a, '_>) -> Result<Option<Expr>, Error> {
        for (side, other) in [(left, right), (right, left)] {
            let Some(place) = &side.place else { continue };
            self.spend(side.node, place.weight)?;
            if place.side.is_some() {
                return Err(self.error(side.node, "is one side of a map; pick an item of it, or use it after `in`"));
            }
            if other.place.is_none() && matches!(other.node.kind, Kind::Set | Kind::List | Kind::Tuple) {
                self.refuse_hidden(side.node, self.hidden.inside(&place.route))?;
                return self.equal_to_literal(side.node, &place.innermost(), other.node).map(Some);
            }
            if let Some(equal) = self.equal_to_name(place, other)? {
                return Ok(Some(equal));
            }
        }
        let (Some(a), Some(b)) = (&left.place, &right.place) else { return Ok(None) };
        self.refuse_hidden(left.node, self.hidden.inside(&a.route))?;
        self.refuse_hidden(right.node, self.hidden.inside(&b.route))?;
        let whole = |a: &Place, b: Place| {
            let sides = (has_number(a.shape) && comparable(a.shape, b.shape)).then(|| pair(a.read(), b.read()))?;
            Some(match a.shape {
                Shape::Bool | Shape::Int { .. } | Shape::Char => Expr::Same(sides),
                shape => Expr::SameWhole(Type(Box::new(shape.clone())), sides),
            })
        };
        if let Some(equal) = a.layers().find_map(|a| b.layers().find_map(|b| whole(&a, b))) {
            return Ok(Some(equal));
        }
        let shapes = [a, b].map(|place| place.innermost().shape);
        if shapes.iter().all(|shape| matches!(shape, Shape::Bool | Shape::Int { .. })) {
            return Ok(None);
        }
        let [a, b] = shapes.map(describe);
        let rule = "only values of one type compare whole, so compare parts or declare a proposition";
        Err(self.error(left.node, &format!("is {a}, and is compared with {b}; {rule}")))
    }

    /// Whether `place` is the variant, character or string that `other` spells, if it spells one.
    #[inline(never)]
    fn equal_to_name(&self, place: &Place<'a>, other: &Side<'a, '_>) -> Result<Option<Expr>, Error> {
        let Some(name) = other.name else { return Ok(None) };
        let is_known = other.place.is_some() || self.variable(name).is_some();
        // Beside a character, a field wins over a character of the same name; beside an enum, a variant wins.
        let mut layers = place.layers().filter(|layer| !is_known || *layer.shape != Shape::Char);
        let is_quoted = self.text(other.node).starts_with('"');
        let is_odd_string = quote(name) != name && other.place.iter().any(|own| *own.innermost().shape == Shape::Text);
        let innermost = place.innermost();
        if *innermost.shape == Shape::Text && is_quoted && !is_odd_string {
            Ok(Some(Expr::IsText(Box::new(innermost.read()), name.into())))
        } else if let Some((code, layer)) = layers.find_map(|layer| Some((layer.code_of(name)?, layer))) {
            Ok(Some(Expr::Same(pair(layer.read(), Expr::Constant(code)))))
        } else if !is_known && *innermost.shape == Shape::Text {
            Err(self.error(other.node, "is no field; a string is written in double quotes"))
        } else if !is_known && place.variants().next().is_some() && !self.is_condition(other.node) {
            Err(self.unknown(other.node, Some(place)))
        } else {
            Ok(None)
        }
    }

    /// Whether `place`, which is or lies in what `node` names, holds the values that `literal` lists.
    #[inline(never)]
    fn equal_to_literal(&mut self, node: &Node, place: &Place<'a>, literal: &Node) -> Result<Expr, Error> {
        let items = &literal.operands;
        let has_len = |len: usize| Expr::Same(pair(place.read(), Expr::Constant(len as i128)));
        let (mut conditions, parts) = match (&literal.kind, place.shape) {
            (Kind::Set, Shape::Set(_) | Shape::Map(..)) if items.is_empty() => return Ok(has_len(0)),
            (Kind::Set, Shape::Set(_)) => {
                let mut conditions: Vec<_> = place.presence().into_iter().collect();
                conditions
                    .push(self.for_items(Fold::All, node, place, |binder, item| binder.is_listed(item, literal))?);
                for item in items {
                    let item = self.side(item)?;
                    conditions.push(self.for_items(Fold::Any, node, place, |binder, own| binder.equal(own, &item))?);
                }
                return Ok(Expr::And(conditions));
            }
            (Kind::List, Shape::List(item)) => (vec![has_len(items.len())], vec![&**item; items.len()]),
            (Kind::List, Shape::Array(item, len)) if *len == items.len() => (Vec::new(), vec![&**item; *len]),
            (Kind::Tuple, Shape::Tuple(parts)) if parts.len() == items.len() => (Vec::new(), parts.iter().collect()),
            (Kind::List, Shape::Array(..)) | (Kind::Tuple, Shape::Tuple(_)) => {
                return Err(self.error(literal, "has another number of items than what it is compared with"));
            }
            (_, shape) => {
                let forms = "a set is written `{1, 2}`, a list or array `[1, 2]`, and a tuple `(1, 2)`";
                return Err(self.error(literal, &format!("is compared with {}; {forms}", describe(shape))));
            }
        };
        for (position, (part, item)) in parts.into_iter().zip(items).enumerate() {
            let item = self.side(item)?;
            conditions.push(self.equal(&Side::inside(node, place.part(position, part)), &item)?);
        }
        Ok(Expr::And(conditions).pruned())
    }

    fn is_listed(&mut self, member: &Side<'a, '_>, literal: &Node) -> Result<Expr, Error> {
        let mut ways = Vec::new();
        for item in &literal.operands {
            let item = self.side(item)?;
            ways.push(self.equal(member, &item)?);
        }
        Ok(Expr::Or(ways).pruned())
    }

    /// A quantifier without a name over `collection`, which is or lies in what `node` names.
    fn for_items(
        &mut self,
        fold: Fold,
        node: &Node,
        collection: &Place<'a>,
        body: impl FnOnce(&mut Self, &Side<'a, '_>) -> Result<Expr, Error>,
    ) -> Result<Expr, Error> {
        self.spend(node, collection.weight)?;
        let variable = self.variables.len();
        let (domain, mut item) = collection.items(variable).expect("the caller saw a collection");
        item.text = "an item";
        self.variables.push((None, Meaning::Item(item.clone())));
        let body = body(self, &Side::inside(node, item))?;
        self.variables.pop();
        Ok(Expr::Quantified(Box::new(Quantified { fold, variable, domain, body })))
    }

    #[inline(never)]
    pub(super) fn membership(&mut self, member: &Node, collection: &Node) -> Result<Expr, Error> {
        if let Kind::Range(_) = collection.kind {
            let Domain::Range([start, end]) = self.range(collection)? else { unreachable!("it is a range") };
            let from = Expr::Compare(Comparison::AtMost, pair(start, self.number(member)?));
            let below = Expr::Compare(Comparison::Less, pair(self.number(member)?, end));
            return Ok(Expr::And(vec![from.folded(), below.folded()]).pruned());
        }
        let member = self.side(member)?;
        if let Some(presence) = member.place.as_ref().and_then(Place::presence) {
            self.watch(Doubt::Missing, member.node, &presence);
        }
        if matches!(collection.kind, Kind::Set | Kind::List) {
            return self.is_listed(&member, collection);
        }
        let place = self.collection(collection)?;
        self.for_items(Fold::Any, collection, &place, |binder, item| binder.equal(&member, item))
    }

    /// The step to the entry of `map` whose key is `key`.
    #[inline(never)]
    pub(super) fn lookup(&mut self, map: &Place<'a>, key: &Node) -> Result<Index, Error> {
        let wanted = self.side(key)?;
        match self.for_items(Fold::Any, key, map, |binder, own| binder.equal(&wanted, own))? {
            Expr::Quantified(search) => Ok(Index::Key(search.variable, search.body)),
            _ => unreachable!("it is a quantifier"),
        }
    }
}
