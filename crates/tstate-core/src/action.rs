//! The labels of steps: as users give them, as reports show them, and as the numbers that the engine compares.

use std::fmt::{self, Display, Formatter};
use std::sync::Arc;

use ahash::AHashMap;
use parking_lot::Mutex;

/// What [`Sink::step`](crate::Sink::step) takes as a label: a name, or a name and the index of the process that acts.
pub trait Label {
    /// The name and the process.
    fn parts(&self) -> (&str, Option<usize>);
}

macro_rules! names {
    ($($name:ty),*) => {$(
        impl Label for $name {
            #[inline]
            fn parts(&self) -> (&str, Option<usize>) {
                (self, None)
            }
        }
    )*};
}
names!(str, String, Box<str>, Arc<str>, std::borrow::Cow<'_, str>);

macro_rules! processes {
    ($($index:ty),*) => {$(
        impl<N: AsRef<str>> Label for (N, $index) {
            #[inline]
            fn parts(&self) -> (&str, Option<usize>) {
                (self.0.as_ref(), Some(self.1 as usize))
            }
        }
    )*};
}
// `i32` is the type of an index that nothing else constrains, as in `for i in 0..3`.
processes!(usize, u8, u16, u32, u64, i32);

impl<L: Label + ?Sized> Label for &L {
    #[inline]
    fn parts(&self) -> (&str, Option<usize>) {
        L::parts(self)
    }
}

/// The label of a step that was taken. It displays as `prepare` or `prepare(2)`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Action {
    name: Arc<str>,
    process: Option<usize>,
}

impl Action {
    /// The action that `label` names.
    pub fn new(label: impl Label) -> Self {
        let (name, process) = label.parts();
        Self { name: name.into(), process }
    }

    /// The name, without the process.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The index of the process that acts, if the label has one.
    pub fn process(&self) -> Option<usize> {
        self.process
    }
}

impl Label for Action {
    fn parts(&self) -> (&str, Option<usize>) {
        (&self.name, self.process)
    }
}

impl Display for Action {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(&self.name)?;
        self.process.map_or(Ok(()), |process| write!(f, "({process})"))
    }
}

/// A name in [`Names`]. Numbers are given as threads meet the names, so they must never order a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NameId(pub u32);

/// An [`Action`] that is cheap to copy and compare.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ActionId {
    /// The name.
    pub name: NameId,
    /// The index of the process that acts.
    pub process: Option<usize>,
}

/// The action names of one model. Clones share them.
#[derive(Clone, Default)]
pub struct Names(Arc<Mutex<NameTable>>);

#[derive(Default)]
struct NameTable {
    names: Vec<Arc<str>>,
    ids: AHashMap<Arc<str>, NameId>,
}

impl Names {
    /// The number of `name`, which need not have been met yet.
    pub fn intern(&self, name: &str) -> NameId {
        let mut table = self.0.lock();
        if let Some(&id) = table.ids.get(name) {
            return id;
        }
        let id = NameId(table.names.len() as u32);
        let name = Arc::<str>::from(name);
        table.names.push(name.clone());
        table.ids.insert(name, id);
        id
    }

    /// The id that stands for `action`.
    pub fn id(&self, action: &Action) -> ActionId {
        ActionId { name: self.intern(action.name()), process: action.process() }
    }

    /// The action that `id` stands for.
    pub fn action(&self, id: ActionId) -> Action {
        let table = self.0.lock();
        Action { name: table.names[id.name.0 as usize].clone(), process: id.process }
    }
}

/// One thread's copy of the names that it has met, so that labelling a step takes no lock.
pub(crate) struct NameCache {
    names: Names,
    known: AHashMap<Box<str>, NameId>,
    /// By the address of a name, which for most stays the same. The text is compared, so any name may come there.
    recent: [(String, Option<NameId>); 16],
}

impl NameCache {
    pub(crate) fn new(names: &Names) -> Self {
        Self { names: names.clone(), known: AHashMap::new(), recent: Default::default() }
    }

    #[inline]
    pub(crate) fn id(&mut self, name: &str) -> NameId {
        let slot = ((name.as_ptr().addr() as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 60) as usize;
        if let (text, Some(id)) = &self.recent[slot]
            && text == name
        {
            return *id;
        }
        let id = self.look_up(name);
        name.clone_into(&mut self.recent[slot].0);
        self.recent[slot].1 = Some(id);
        id
    }

    fn look_up(&mut self, name: &str) -> NameId {
        if let Some(&id) = self.known.get(name) {
            return id;
        }
        let id = self.names.intern(name);
        self.known.insert(name.into(), id);
        id
    }
}
