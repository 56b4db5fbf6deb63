//! Walks a state's [`Shape`] along a path that the user wrote, such as `p[0].level`.

use tstate_core::pack::Shape;

use super::source::{excerpt, suggestion};
use super::syntax::Step;
use super::tree::{Expr, Field};

/// Steps, each with the byte at which it starts.
type Steps<'s> = &'s [(usize, Step)];

/// A part of the state.
#[derive(Clone)]
pub(super) struct Place<'a> {
    pub shape: &'a Shape,
    pub path: Vec<usize>,
    text: &'a str,
    /// Whether the way here passes through a variant, or a collection whose length varies.
    optional: bool,
}

impl<'a> Place<'a> {
    /// The field at `position` in the state.
    pub fn root(position: usize, shape: &'a Shape, text: &'a str) -> Self {
        Self { shape, path: vec![position], text, optional: false }
    }

    fn enter(&self, indices: &[usize], shape: &'a Shape) -> Self {
        let fixed = matches!(self.shape, Shape::Struct(_) | Shape::Tuple(_) | Shape::Array(..));
        Self { shape, path: [&self.path, indices].concat(), text: self.text, optional: self.optional || !fixed }
    }

    /// The number here.
    pub fn read(&self) -> Expr {
        // `Cursor::field` also gives nothing for a `u128` that is too large, which must not pass for absent.
        let may_be_absent = self.optional && !matches!(self.shape, Shape::Int { min: 0, max: i128::MAX });
        Expr::Field(Field { path: self.path[..].into(), text: self.text.into(), may_be_absent })
    }

    /// What an `Option` holds. Traces show that without a `Some`, so expressions can leave it out too.
    pub fn contents(&self) -> Option<Self> {
        match self.shape {
            Shape::Enum(variants) => match &variants[..] {
                [(none, _), (some, inner)] if none == "None" && some == "Some" => Some(self.enter(&[1], inner)),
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
    pub fn innermost(self) -> Self {
        self.layers().last().unwrap_or(self)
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

    /// Takes the first of `steps`, or two for a map. Gives the steps that are left, or what is wrong with the first.
    pub fn step<'s>(&self, steps: Steps<'s>) -> Result<(Self, Steps<'s>), String> {
        let step = &steps[0].1;
        let rest = &steps[1..];
        if let Some(contents) = self.contents().filter(|_| !matches!(step, Step::Name(name) if name == "Some")) {
            return contents.step(steps);
        }
        let (index, shape) = match (self.shape, step) {
            (Shape::Struct(parts) | Shape::Enum(parts), Step::Name(name)) => {
                let Some(index) = parts.iter().position(|(part, _)| part == name) else {
                    let kind = if matches!(self.shape, Shape::Struct(_)) { "field" } else { "variant" };
                    let advice = suggestion(name, parts.iter().map(|(part, _)| part.as_str()));
                    return Err(format!("there is no {kind} `{}` here{advice}", excerpt(name)));
                };
                (index, &parts[index].1)
            }
            (Shape::Tuple(parts), Step::Position(index) | Step::Item(index)) => {
                (*index, parts.get(*index).ok_or_else(|| format!("this tuple has only {} fields", parts.len()))?)
            }
            (Shape::Array(_, len), Step::Item(index)) if index >= len => {
                return Err(format!("this array has only {len} items, numbered from 0"));
            }
            (Shape::Array(item, _) | Shape::List(item) | Shape::Set(item), Step::Item(index)) => (*index, &**item),
            (Shape::Map(key, value), _) => {
                return match steps {
                    [(_, Step::Name(side)), (_, Step::Item(index)), rest @ ..] if side == "keys" => {
                        Ok((self.enter(&[*index, 0], key), rest))
                    }
                    [(_, Step::Name(side)), (_, Step::Item(index)), rest @ ..] if side == "values" => {
                        Ok((self.enter(&[*index, 1], value), rest))
                    }
                    _ => Err("a map is read by position, in the order of its keys: `m.keys[0]`, `m.values[0]`".into()),
                };
            }
            (shape, _) => return Err(format!("this does not apply to {}; {}", describe(shape), way_in(shape))),
        };
        Ok((self.enter(&[index], shape), rest))
    }

    /// The pairs of numbers that are all the same exactly when the two places hold equal values. `None` if their
    /// types differ, or have parts of no fixed size.
    pub fn pair_up(&self, other: &Self) -> Option<Vec<[Expr; 2]>> {
        let mut pairs = Vec::new();
        let mut pending = vec![(self.clone(), other.clone())];
        while let Some((left, right)) = pending.pop() {
            let parts: Vec<_> = match (left.shape, right.shape) {
                (Shape::Bool, Shape::Bool) | (Shape::Char, Shape::Char) | (Shape::Int { .. }, Shape::Int { .. }) => {
                    Vec::new()
                }
                (Shape::Struct(a), Shape::Struct(b)) | (Shape::Enum(a), Shape::Enum(b))
                    if a.iter().map(|part| &part.0).eq(b.iter().map(|part| &part.0)) =>
                {
                    a.iter().zip(b).map(|(a, b)| (&a.1, &b.1)).collect()
                }
                (Shape::Tuple(a), Shape::Tuple(b)) if a.len() == b.len() => a.iter().zip(b).collect(),
                (Shape::Array(a, len), Shape::Array(b, other_len)) if len == other_len => vec![(&**a, &**b); *len],
                _ => return None,
            };
            if !matches!(left.shape, Shape::Struct(_) | Shape::Tuple(_)) {
                pairs.push([left.read(), right.read()]);
            }
            let parts = parts.into_iter().enumerate().rev();
            pending.extend(parts.map(|(index, (a, b))| (left.enter(&[index], a), right.enter(&[index], b))));
        }
        Some(pairs).filter(|pairs| !pairs.is_empty())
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
        Shape::Text => "take its `len(..)`, or declare a proposition",
        Shape::Struct(_) => "name a field, as in `p.level`",
        Shape::Tuple(_) => "pick a field, as in `pair.0`",
        Shape::Enum(_) => "compare it with a variant, as in `x == Idle`, or enter one, as in `x.Busy`",
        Shape::Array(..) | Shape::List(_) | Shape::Set(_) => "pick an item, as in `q[0]`, or take its `len(..)`",
        Shape::Map(..) => "pick `m.keys[0]` or `m.values[0]`, or take its `len(..)`",
        _ => "declare a proposition that reads it",
    }
}
