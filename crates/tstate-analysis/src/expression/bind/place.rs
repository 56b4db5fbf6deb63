//! A part of the state, on the way along a path that the user wrote, such as `p[i].level`.

use tstate_core::pack::Shape;

use crate::expression::tree::{Domain, Expr, Field, Index, Variable};
use crate::hidden::extended;

/// A part of the state.
#[derive(Clone)]
pub(super) struct Place<'a> {
    pub shape: &'a Shape,
    /// For `m.keys` and `m.values`, whose shape is the map's: 0 and 1.
    pub side: Option<usize>,
    pub text: &'a str,
    /// About how many nodes its indexes have, which each use of it copies.
    pub weight: usize,
    /// The names on the way here, as a view gives those of its [hidden](crate::hidden) fields.
    pub route: String,
    /// As in [`Field`].
    pub path: Vec<usize>,
    item: Option<Variable>,
    steps: Vec<Index>,
    after: bool,
    /// Whether the way here passes through a variant, or a collection whose length varies.
    optional: bool,
}

impl<'a> Place<'a> {
    /// The field at `position` in the state.
    pub fn root(position: usize, shape: &'a Shape, after: bool) -> Self {
        let path = vec![position];
        Self {
            shape,
            side: None,
            text: "",
            weight: 1,
            route: String::new(),
            path,
            item: None,
            steps: Vec::new(),
            after,
            optional: false,
        }
    }

    /// Whether it is the same part of every state.
    pub fn is_fixed(&self) -> bool {
        self.item.is_none() && self.steps.is_empty()
    }

    /// Takes one step, to a value of the type `shape`.
    pub fn enter(mut self, index: Index, shape: &'a Shape) -> Self {
        self.optional |= !matches!(self.shape, Shape::Struct(_) | Shape::Tuple(_) | Shape::Array(..));
        self.optional |= !matches!(index, Index::Fixed(_));
        match (self.shape, &index) {
            (Shape::Struct(parts) | Shape::Enum(parts), &Index::Fixed(at)) => {
                self.route = extended(&self.route, &parts[at].0)
            }
            (Shape::Tuple(_), Index::Fixed(position)) => self.route = extended(&self.route, position),
            _ => {}
        }
        match index {
            Index::Fixed(position) if self.is_fixed() => self.path.push(position),
            _ => self.steps.push(index),
        }
        Self { shape, side: None, ..self }
    }

    /// Steps to an entry of the map here, and then to its key or value, which has the type `shape`.
    pub fn enter_entry(self, index: Index, side: usize, shape: &'a Shape) -> Self {
        let map = self.shape;
        self.enter(index, map).enter(Index::Fixed(side), shape)
    }

    /// The part at `position`, which has the type `shape`.
    pub fn part(&self, position: usize, shape: &'a Shape) -> Self {
        self.clone().enter(Index::Fixed(position), shape)
    }

    /// The type of the items, if this is a collection. A map by itself stands for its keys.
    pub fn item_shape(&self) -> Option<&'a Shape> {
        match self.shape {
            Shape::Array(item, _) | Shape::List(item) | Shape::Set(item) => Some(item),
            Shape::Map(key, value) => Some(if self.side == Some(1) { value } else { key }),
            _ => None,
        }
    }

    /// The items, if this is a collection, and the place of the one that `variable` stands for.
    pub fn items(&self, variable: Variable) -> Option<(Domain, Self)> {
        let shape = self.item_shape()?;
        let side = matches!(self.shape, Shape::Map(..)).then(|| self.side.unwrap_or(0));
        let item = Self {
            path: self.path.clone(),
            route: self.route.clone(),
            item: Some(variable),
            text: self.text,
            ..Self::root(0, shape, self.after)
        };
        Some((Domain::Items(self.read(), side), item))
    }

    /// The number here.
    pub fn read(&self) -> Expr {
        // A `u128` that is too large has no number either, which must not pass for absent.
        let may_be_absent = self.optional && !matches!(self.shape, Shape::Int { min: 0, max: i128::MAX });
        let Self { item, after, .. } = *self;
        let path = self.path[..].into();
        Expr::Field(Box::new(Field {
            path,
            item,
            steps: self.steps[..].into(),
            after,
            text: self.text.into(),
            may_be_absent,
        }))
    }

    /// The length of the collection or string here.
    pub fn len(&self) -> Expr {
        match self.shape {
            Shape::Array(_, len) if !self.optional => Expr::Constant(*len as i128),
            _ => self.read(),
        }
    }

    /// The condition that there is a value here, unless there always is.
    pub fn presence(&self) -> Option<Expr> {
        match self.shape {
            _ if !self.optional => None,
            Shape::Struct(parts) => parts.iter().enumerate().find_map(|(at, (_, part))| self.part(at, part).presence()),
            Shape::Tuple(parts) => parts.iter().enumerate().find_map(|(at, part)| self.part(at, part).presence()),
            _ => Some(Expr::Present(Box::new(self.read()))),
        }
    }

    /// What an `Option` holds. Traces show that without a `Some`, so expressions can leave it out too.
    pub fn contents(&self) -> Option<Self> {
        match self.shape {
            Shape::Enum(variants) => match &variants[..] {
                [(none, _), (some, inner)] if none == "None" && some == "Some" => Some(self.part(1, inner)),
                _ => None,
            },
            _ => None,
        }
    }

    /// This place, then the contents of each `Option` in it.
    pub fn layers(&self) -> impl Iterator<Item = Self> + use<'a> {
        std::iter::successors(Some(self.clone()), Self::contents)
    }

    /// This place inside all its `Option`s.
    pub fn innermost(&self) -> Self {
        self.layers().last().expect("a place is its own first layer")
    }

    /// The number that stands for the variant or character `name` here.
    pub fn code_of(&self, name: &str) -> Option<i128> {
        match self.shape {
            Shape::Enum(variants) => variants.iter().position(|(variant, _)| variant == name).map(|at| at as i128),
            Shape::Char => name.parse::<char>().ok().map(|c| u32::from(c).into()),
            _ => None,
        }
    }

    /// The names of the variants here, those inside an `Option` included.
    pub fn variants(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let lists =
            self.layers().filter_map(|layer| if let Shape::Enum(list) = layer.shape { Some(list) } else { None });
        lists.flatten().map(|(name, _)| name.as_str())
    }
}

/// Whether values of the two types can be compared whole. Their ranges, and the lengths of lists, may differ.
pub(super) fn comparable(left: &Shape, right: &Shape) -> bool {
    match (left, right) {
        (Shape::Bool, Shape::Bool) | (Shape::Char, Shape::Char) | (Shape::Text, Shape::Text) => true,
        (Shape::Int { .. }, Shape::Int { .. }) => true,
        (Shape::Struct(a), Shape::Struct(b)) | (Shape::Enum(a), Shape::Enum(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.0 == b.0 && comparable(&a.1, &b.1))
        }
        (Shape::Tuple(a), Shape::Tuple(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| comparable(a, b)),
        (Shape::Array(a, len), Shape::Array(b, other_len)) => len == other_len && comparable(a, b),
        (Shape::Array(a, _) | Shape::List(a), Shape::Array(b, _) | Shape::List(b)) => comparable(a, b),
        (Shape::Set(a), Shape::Set(b)) => comparable(a, b),
        (Shape::Map(a, x), Shape::Map(b, y)) => comparable(a, b) && comparable(x, y),
        _ => false,
    }
}

/// Whether a value of the type has a number in it, by which its absence would show.
pub(super) fn has_number(shape: &Shape) -> bool {
    match shape {
        Shape::Struct(parts) => parts.iter().any(|(_, part)| has_number(part)),
        Shape::Tuple(parts) => parts.iter().any(has_number),
        _ => true,
    }
}

/// The type, for a message.
pub(super) fn describe(shape: &Shape) -> &'static str {
    match shape {
        Shape::Bool => "a `bool`",
        Shape::Int { .. } => "an integer",
        Shape::Char => "a character",
        Shape::Text => "a string",
        Shape::Struct(_) => "a struct",
        Shape::Tuple(_) => "a tuple",
        Shape::Enum(_) => "an enum",
        Shape::Array(..) => "an array",
        Shape::List(_) => "a list",
        Shape::Set(_) => "a set",
        Shape::Map(..) => "a map",
        _ => "a value with no description",
    }
}

/// What an expression can do with the type.
pub(super) fn way_in(shape: &Shape) -> &'static str {
    match shape {
        Shape::Bool | Shape::Int { .. } => "it has no parts",
        Shape::Char => "compare it, as in `c == \"a\"`",
        Shape::Text => "compare it, as in `s == \"text\"`, or take its `len(..)`",
        Shape::Struct(_) => "name a field, as in `p.level`",
        Shape::Tuple(_) => "pick a field, as in `pair.0`",
        Shape::Enum(_) => "compare it with a variant, as in `x == Idle`, or enter one, as in `x.Busy`",
        Shape::Array(..) | Shape::List(_) | Shape::Set(_) => "pick an item, as in `q[0]`, or take its `len(..)`",
        Shape::Map(..) => "look up a key, as in `m[k]`, or take its `len(..)`",
        _ => "declare a proposition that reads it",
    }
}
