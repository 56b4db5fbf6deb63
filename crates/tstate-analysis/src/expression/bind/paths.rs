//! Follows a path that the user wrote, such as `p[i].level` or `m[k]`, through the state's type.

use tstate_core::Error;
use tstate_core::pack::Shape;

use super::place::{Place, describe, way_in};
use super::{Binder, Meaning};
use crate::expression::names::suggestion;
use crate::expression::node::{Kind, Node, Step};
use crate::expression::source::excerpt;
use crate::expression::tree::{Expr, Index};

impl<'a> Binder<'a> {
    /// The path to the one part of the state that `node` names.
    pub fn path(&mut self, node: &Node) -> Result<Vec<usize>, Error> {
        match self.place(node)? {
            Some(place) if place.is_fixed() && place.side.is_none() => Ok(place.path),
            Some(_) => Err(self.error(node, "is not the same part of every state; name the whole collection")),
            None if self.is_unknown(node) => Err(self.unknown(node, None)),
            None => Err(self.error(node, "is not a field")),
        }
    }

    /// The part of the state that `node` names, if it is a path that starts with a field or with an item.
    pub(super) fn place(&mut self, node: &Node) -> Result<Option<Place<'a>>, Error> {
        let earlier = self.spent;
        let (start, steps) = match &node.kind {
            Kind::Path(name, steps) => (self.start(name), &steps[..]),
            Kind::Primed if self.starts_with_place(node) => (self.after(node, Self::place)?, &[][..]),
            Kind::Within(steps) => (self.place(&node.operands[0])?, &steps[..]),
            _ => return Ok(None),
        };
        let Some(mut place) = start else { return Ok(None) };
        place.text = self.text(node);
        for (at, step) in steps {
            place = self.step(place, *at, step, &node.operands)?;
        }
        self.refuse_hidden(node, self.hidden.around(&place.route))?;
        place.weight = 1 + self.spent - earlier;
        Ok(Some(place))
    }

    /// Refuses `node` if it reads a `hidden` field.
    pub(super) fn refuse_hidden(&self, node: &Node, hidden: Option<&str>) -> Result<(), Error> {
        hidden.map_or(Ok(()), |field| Err(self.error(node, &format!("reads `{field}`, which the model's view hides"))))
    }

    fn starts_with_place(&self, node: &Node) -> bool {
        match &node.kind {
            Kind::Primed | Kind::Within(_) => self.starts_with_place(&node.operands[0]),
            Kind::Path(name, _) => match self.variable(name) {
                Some(meaning) => matches!(meaning, Meaning::Item(_)),
                None => self.positions.contains_key(name.as_str()),
            },
            _ => false,
        }
    }

    #[inline(never)]
    fn start(&mut self, name: &str) -> Option<Place<'a>> {
        match self.variable(name) {
            Some(Meaning::Item(item)) => Some(item.clone()),
            Some(Meaning::Number(_)) => None,
            None => self.positions.get(name).map(|&position| {
                self.reads += 1;
                let mut field = Place::root(position, &self.fields[position].1, self.primed);
                field.route = format!(".{name}");
                field
            }),
        }
    }

    /// Takes the step that starts at byte `at`.
    fn step(&mut self, mut place: Place<'a>, at: usize, step: &Step, indexes: &[Node]) -> Result<Place<'a>, Error> {
        if !matches!(step, Step::Name(name) if name == "Some") {
            place = place.innermost();
        }
        match (place.shape, step) {
            (Shape::Map(_, value), Step::Item(key)) if place.side.is_none() => {
                let search = self.lookup(&place, &indexes[*key])?;
                Ok(place.enter_entry(search, 1, value))
            }
            (_, Step::Item(index)) if place.item_shape().is_some() => {
                let index = &indexes[*index];
                self.number(index).and_then(|position| self.item(place, index, position))
            }
            (Shape::Tuple(_), Step::Item(index)) => match self.number(&indexes[*index])? {
                Expr::Constant(position) => self.part(place, at, &Step::Position(position as usize)),
                _ => Err(self.source.error(at, "the fields of a tuple need a constant index")),
            },
            _ => self.part(place, at, step),
        }
    }

    /// The item at `position`, which is the value of `index`.
    #[inline(never)]
    fn item(&self, place: Place<'a>, index: &Node, position: Expr) -> Result<Place<'a>, Error> {
        let shape = place.item_shape().expect("the caller saw a collection");
        let limit = if let Shape::Array(_, len) = place.shape { *len } else { usize::MAX };
        let step = match position {
            Expr::Constant(position) if (0..limit as i128).contains(&position) => Index::Fixed(position as usize),
            // A quantifier's last turn may look past the end, behind a guard.
            Expr::Constant(_) if self.variables.is_empty() || matches!(index.kind, Kind::Integer(_)) => {
                let problem = match place.shape {
                    Shape::Array(..) => format!("this array has only {limit} items, numbered from 0"),
                    _ => "no collection has such an index".into(),
                };
                return Err(self.source.error(index.span.start, problem));
            }
            _ => Index::Computed(position, limit),
        };
        Ok(match place.side {
            Some(side) => place.enter_entry(step, side, shape),
            None => place.enter(step, shape),
        })
    }

    /// A step to a field, a variant, or one side of a map.
    #[inline(never)]
    fn part(&self, mut place: Place<'a>, at: usize, step: &Step) -> Result<Place<'a>, Error> {
        let problem = match (place.shape, step) {
            (Shape::Struct(parts) | Shape::Enum(parts), Step::Name(name)) => {
                if let Some(position) = parts.iter().position(|(part, _)| part == name) {
                    return Ok(place.enter(Index::Fixed(position), &parts[position].1));
                }
                let kind = if matches!(place.shape, Shape::Struct(_)) { "field" } else { "variant" };
                let advice = suggestion(name, parts.iter().map(|(part, _)| part.as_str()));
                format!("there is no {kind} `{}` here{advice}", excerpt(name))
            }
            (Shape::Tuple(parts), &Step::Position(position)) => match parts.get(position) {
                Some(part) => return Ok(place.enter(Index::Fixed(position), part)),
                None => format!("this tuple has only {} fields", parts.len()),
            },
            (Shape::Map(..), Step::Name(side)) if place.side.is_none() && matches!(&**side, "keys" | "values") => {
                place.side = Some(usize::from(side == "values"));
                return Ok(place);
            }
            (shape, _) => format!("this does not apply to {}; {}", describe(shape), way_in(shape)),
        };
        Err(self.source.error(at, problem))
    }
}
