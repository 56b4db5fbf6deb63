//! Types, and how their values lie in bits.
//!
//! A simple value is stored as a *code*: 0 if it is undefined, and otherwise its position in its type, from 1. Records
//! and arrays are their parts, one after another. A multiset is a row of *slots*, each an item and then a bit that says
//! whether the slot is in use. So all zeros is undefined, or empty, in every type.

use std::sync::Arc;

/// An enum or a scalarset, of which unions are made.
#[derive(Debug)]
pub struct Sort {
    /// Its position among the model's sorts.
    pub id: usize,
    pub name: String,
    pub size: usize,
    /// Empty for a scalarset.
    pub members: Vec<String>,
    /// Whether a member is called `None`, as expressions call an undefined value.
    pub has_none: bool,
}

impl PartialEq for Sort {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Sort {}

impl Sort {
    /// Whether a renaming can change its values.
    pub fn is_symmetric(&self) -> bool {
        self.members.is_empty() && self.size > 1
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    pub name: String,
    /// In bits, from the start of the record.
    pub offset: usize,
    pub ty: Type,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Kind {
    Boolean,
    Range(i64, i64),
    /// An enum or a scalarset, or with several sorts a union.
    Sorts(Vec<Arc<Sort>>),
    Record(Vec<Field>),
    Array {
        index: Type,
        item: Type,
    },
    Multiset {
        capacity: usize,
        item: Type,
    },
    /// What `choose` binds: a slot of a multiset with this capacity.
    Slot(usize),
}

#[derive(Debug, PartialEq, Eq)]
pub struct Details {
    /// Saturates, so that it can be compared with a limit.
    pub bits: usize,
    pub depth: usize,
    /// How many fields and values of enums it takes to write the type out.
    pub names: usize,
    pub has_multiset: bool,
    /// Whether a renaming can change a value.
    pub has_ids: bool,
    pub kind: Kind,
}

/// Types are equal if their values lie in the same way and mean the same.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Type(Arc<Details>);

impl std::ops::Deref for Type {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

impl Type {
    pub fn new(kind: Kind) -> Self {
        let parts: Vec<&Type> = match &kind {
            Kind::Record(fields) => fields.iter().map(|field| &field.ty).collect(),
            Kind::Array { index, item } => vec![index, item],
            Kind::Multiset { item, .. } => vec![item],
            _ => Vec::new(),
        };
        let bits = match &kind {
            // An empty record takes a bit, so that the size of a type bounds the number of its parts.
            Kind::Record(_) => parts.iter().map(|part| part.bits).fold(0, usize::saturating_add).max(1),
            Kind::Array { index, item } => index.count().saturating_mul(item.bits),
            Kind::Multiset { capacity, item } => capacity.saturating_mul(item.bits + 1),
            simple => (u64::BITS - count(simple).leading_zeros()) as usize,
        };
        let depth = 1 + parts.iter().map(|part| part.depth).max().unwrap_or(0);
        let own_names = if let Kind::Sorts(sorts) = &kind { sorts.iter().map(|it| it.members.len()).sum() } else { 0 };
        let names = parts.iter().map(|part| part.names).fold(1 + own_names, usize::saturating_add);
        let has_multiset = matches!(kind, Kind::Multiset { .. }) || parts.iter().any(|part| part.has_multiset);
        let has_ids = matches!(&kind, Kind::Sorts(sorts) if sorts.iter().any(|sort| sort.is_symmetric()))
            || parts.iter().any(|part| part.has_ids);
        Self(Arc::new(Details { bits, depth, names, has_multiset, has_ids, kind }))
    }

    pub fn boolean() -> Self {
        Self::new(Kind::Boolean)
    }

    /// The type of arithmetic, which no variable has.
    pub fn integer() -> Self {
        Self::new(Kind::Range(i64::MIN, i64::MAX))
    }

    pub fn is_simple(&self) -> bool {
        !matches!(self.kind, Kind::Record(_) | Kind::Array { .. } | Kind::Multiset { .. })
    }

    pub fn is_integer(&self) -> bool {
        matches!(self.kind, Kind::Range(..))
    }

    /// The width of a simple type.
    pub fn width(&self) -> u32 {
        self.bits as u32
    }

    /// How many values a simple type has.
    pub fn count(&self) -> usize {
        usize::try_from(count(&self.kind)).unwrap_or(usize::MAX)
    }

    /// The number that stands for the first value of a simple type while it is computed with. The others follow it.
    pub fn least(&self) -> i64 {
        match self.kind {
            Kind::Range(least, _) => least,
            Kind::Sorts(_) => 1,
            _ => 0,
        }
    }

    pub fn greatest(&self) -> i64 {
        if let Kind::Range(_, greatest) = self.kind { greatest } else { self.least() + count(&self.kind) as i64 - 1 }
    }

    /// Each sort of the type, with the position of its first value.
    pub fn sorts(&self) -> impl Iterator<Item = (&Sort, usize)> {
        let sorts = if let Kind::Sorts(sorts) = &self.kind { &sorts[..] } else { &[] };
        sorts.iter().scan(0, |next, sort| Some((&**sort, std::mem::replace(next, *next + sort.size))))
    }

    pub fn start_of(&self, wanted: &Sort) -> Option<usize> {
        self.sorts().find(|(sort, _)| *sort == wanted).map(|(_, start)| start)
    }

    /// The sort of the value at `position`, and its position in that sort.
    pub fn sort_at(&self, position: usize) -> Option<(&Sort, usize)> {
        self.sorts().find(|(sort, start)| position < start + sort.size).map(|(sort, start)| (sort, position - start))
    }

    /// Whether every value of `other` is one of this simple type.
    pub fn includes(&self, other: &Self) -> bool {
        match (&self.kind, &other.kind) {
            (Kind::Range(least, greatest), Kind::Range(from, to)) => least <= from && to <= greatest,
            (Kind::Sorts(sorts), Kind::Sorts(others)) => others.iter().all(|sort| sorts.contains(sort)),
            _ => self == other,
        }
    }

    /// Whether values of the two can be compared and assigned.
    pub fn is_compatible(&self, other: &Self) -> bool {
        match (&self.kind, &other.kind) {
            (Kind::Range(..), Kind::Range(..)) => true,
            (Kind::Sorts(sorts), Kind::Sorts(others)) => others.iter().any(|sort| sorts.contains(sort)),
            _ => self == other,
        }
    }

    /// For a message.
    pub fn describe(&self) -> String {
        match &self.kind {
            Kind::Boolean => "a boolean".into(),
            Kind::Range(..) => "an integer".into(),
            Kind::Sorts(sorts) => {
                let names: Vec<_> = sorts.iter().map(|sort| format!("`{}`", sort.name)).collect();
                format!("a value of {}", names.join(" or "))
            }
            Kind::Record(_) => "a record".into(),
            Kind::Array { .. } => "an array".into(),
            Kind::Multiset { .. } => "a multiset".into(),
            Kind::Slot(_) => "the index of a multiset".into(),
        }
    }
}

fn count(simple: &Kind) -> u64 {
    match simple {
        Kind::Range(least, greatest) => greatest.abs_diff(*least).saturating_add(1),
        Kind::Sorts(sorts) => sorts.iter().map(|sort| sort.size as u64).sum(),
        Kind::Slot(capacity) => *capacity as u64,
        _ => 2,
    }
}
