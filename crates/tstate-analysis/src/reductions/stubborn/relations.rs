//! Which actions can enable, disable or upset which, worked out once from their footprints.

use ahash::AHashMap;
use tstate_core::Error;
use tstate_core::action::{Action, ActionId};
use tstate_core::declared::{Claim, Term};
use tstate_core::model::{Cursor, Model, Needs, Successors, guard};
use tstate_core::pack::Shape;
use tstate_core::reductions::footprints::{Counter, Declarations, Touches};

use crate::expression::Expr;
use crate::expression::bind::Binder;
use crate::expression::source::ExpressionText;
use crate::reductions::sample::wrong;

/// A part of the state, with everything inside it. The empty path is the whole.
pub type Path = Vec<usize>;

/// A set of actions, by its position in [`Relations::groups`]. Many actions share a set, and a closure adds it only once.
pub type ActionSet = usize;

pub struct Relations {
    pub groups: Vec<Vec<usize>>,
    pub actions: Vec<Related>,
    /// Whether actions use fields only as counters.
    pub only_counters: bool,
    /// What assertions read.
    pub assertions: Vec<Path>,
    /// What the user's functions read, where that is declared.
    pub observers: AHashMap<usize, Vec<Path>>,
    /// By field, its uses as a counter, each with its action.
    pub counters: Vec<Vec<(usize, Counter)>>,
    /// By process, if the model says in each state which depend on which: its actions, and the observer that says it.
    pub processes: Vec<(ActionSet, usize)>,
    by_label: AHashMap<ActionId, usize>,
    interned: AHashMap<Vec<usize>, ActionSet>,
    /// By field, the parts that actions write, and the parts that they read or write.
    written: Vec<Vec<(usize, Path)>>,
    used: Vec<Vec<(usize, Path)>>,
}

pub struct Related {
    pub label: Action,
    pub id: ActionId,
    pub writes: Vec<Path>,
    pub needs: Vec<Need>,
    /// The actions that taking this one first might disable, or give another result.
    pub conflicts: Vec<ActionSet>,
    /// The actions that might disable it. They also might enable it, when it is disabled though it has all it needs.
    pub disablers: Vec<ActionSet>,
}

impl Related {
    /// The actions that might enable or disable it.
    pub fn switchers(&self) -> impl Iterator<Item = ActionSet> {
        self.needs.iter().map(|need| need.enablers).chain(self.disablers.iter().copied())
    }
}

pub struct Need {
    pub test: Test,
    /// The actions that might make it true.
    pub enablers: ActionSet,
}

pub enum Test {
    AtLeast(usize, u64),
    AtMost(usize, u64),
    Holds(Expr),
}

impl Test {
    /// A condition with no value, such as one on a missing field, is not known to be false.
    #[inline]
    pub fn is_false(&self, cursor: &dyn Cursor) -> bool {
        match *self {
            Self::AtLeast(field, least) => cursor.field(&[field]).is_some_and(|count| count < least.into()),
            Self::AtMost(field, most) => cursor.field(&[field]).is_some_and(|count| count > most.into()),
            Self::Holds(ref condition) => guard(|| condition.eval(cursor, &Successors::default())) == Ok(0),
        }
    }
}

/// The ways in which the transitions at one place of a net can matter to another.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Role {
    Needs,
    IsInhibited,
    /// Can take the count from below this number to it or above.
    RisesTo(u64),
    /// Can take the count from this number or above to below it.
    FallsBelow(u64),
}

impl Role {
    fn fits(self, &Counter { at_least, at_most, change, .. }: &Counter) -> bool {
        match self {
            Self::Needs => at_least > 0,
            Self::IsInhibited => at_most < u64::MAX,
            Self::RisesTo(count) => change > 0 && at_least < count && at_most.saturating_add_signed(change) >= count,
            Self::FallsBelow(count) => change < 0 && at_most >= count && at_least.saturating_add_signed(change) < count,
        }
    }
}

/// Binds the text in footprints.
struct Reader<'a> {
    model: &'a dyn Model,
    shape: Shape,
}

impl Reader<'_> {
    fn paths<'t>(&self, fields: impl IntoIterator<Item = &'t String>) -> Result<Vec<Path>, Error> {
        let path = |text: &String| {
            let mut binder = Binder::new(self.model, &self.shape, ExpressionText(text));
            binder.path(&binder.parse()?)
        };
        fields.into_iter().map(path).collect()
    }

    fn condition(&self, text: &str) -> Result<Expr, Error> {
        let mut binder = Binder::new(self.model, &self.shape, ExpressionText(text));
        let condition = binder.condition(&binder.parse()?)?;
        match condition.needs() {
            Needs::State => Ok(condition),
            _ => Err(wrong(format!("`{text}` is about steps, but what an action needs must be about the state"))),
        }
    }

    /// The user's functions that are called `name`.
    fn observers(&self, name: &str) -> Result<Vec<usize>, Error> {
        let declared = self.model.declared();
        // A later proposition of the same name replaces this one, and may read other fields.
        let proposition = declared.propositions.iter().find(|(own, _)| own == name).map(|&(_, observer)| observer);
        let properties = declared.properties.iter().filter(|own| own.name == name).filter_map(|own| match own.claim {
            Claim::Invariant(Term::Observer(observer)) | Claim::Reachable(Term::Observer(observer)) => Some(observer),
            _ => None,
        });
        let observers = Some(properties.chain(proposition).collect::<Vec<_>>()).filter(|found| !found.is_empty());
        observers.ok_or_else(|| wrong("the model has no proposition, invariant or goal of that name"))
    }
}

fn in_footprint(of: impl std::fmt::Display) -> impl Fn(Error) -> Error {
    move |error| wrong(format!("in the footprint of {of}: {}", error.message()))
}

impl Relations {
    pub fn new(model: &dyn Model, declarations: &Declarations) -> Result<Self, Error> {
        let reader = Reader { model, shape: model.shape() };
        let fields = if let Shape::Struct(fields) = &reader.shape { fields.len() } else { 0 };
        let assertions = declarations.assertions.as_ref().map_or(Ok(vec![Path::new()]), |fields| reader.paths(fields));
        let mut relations = Self {
            groups: Vec::new(),
            actions: Vec::new(),
            only_counters: declarations.actions().any(|touches| !touches.counters.is_empty())
                && declarations
                    .actions()
                    .all(|own| own.reads.is_empty() && own.writes.is_empty() && own.needs.is_empty()),
            assertions: assertions.map_err(in_footprint("the assertions"))?,
            observers: AHashMap::new(),
            counters: vec![Vec::new(); fields],
            processes: Vec::new(),
            by_label: AHashMap::new(),
            interned: AHashMap::new(),
            written: vec![Vec::new(); fields],
            used: vec![Vec::new(); fields],
        };
        for (name, fields) in &declarations.conditions {
            let blame = in_footprint(format!("`{name}`"));
            for observer in reader.observers(name).map_err(&blame)? {
                relations.observers.entry(observer).or_default().extend(reader.paths(fields).map_err(&blame)?);
            }
        }
        let add = |touches: &Touches| {
            relations.add_action(&reader, touches).map_err(in_footprint(format!("`{}`", touches.action)))
        };
        let bound = declarations.actions().map(add).collect::<Result<Vec<_>, _>>()?;
        let mut roles = AHashMap::new();
        for (action, (touches, (used, needs))) in declarations.actions().zip(bound).enumerate() {
            if relations.only_counters {
                relations.relate_counters(action, &touches.counters, &mut roles);
            } else {
                relations.relate(action, &used, needs);
            }
        }
        for (process, &observer) in declarations.dependencies.iter().enumerate() {
            let own =
                (0..relations.actions.len()).filter(|&action| relations.actions[action].id.process == Some(process));
            let group = relations.group(own.collect());
            relations.processes.push((group, observer));
        }
        for action in &model.declared().actions {
            relations.action_of(model, Some(model.names().id(action)))?;
        }
        Ok(relations)
    }

    /// Lists an action under the fields that it touches. Gives all that it uses, and what it needs.
    fn add_action(&mut self, reader: &Reader, touches: &Touches) -> Result<(Vec<Path>, Vec<Expr>), Error> {
        let action = self.actions.len();
        let id = reader.model.names().id(&touches.action);
        if self.by_label.insert(id, action).is_some() {
            return Err(wrong("the action has another footprint already"));
        }
        let needs = touches.needs.iter().map(|text| reader.condition(text)).collect::<Result<Vec<_>, _>>()?;
        let mut writes = reader.paths(&touches.writes)?;
        let mut used = reader.paths(&touches.reads)?;
        for &counter in &touches.counters {
            let counters = self.counters.get_mut(counter.field);
            counters.ok_or_else(|| wrong(format!("the state has no field {}", counter.field)))?.push((action, counter));
            used.push(vec![counter.field]);
            writes.extend((counter.change != 0).then(|| vec![counter.field]));
        }
        used.extend(needs.iter().flat_map(|need| self.support(need)).chain(writes.iter().cloned()));
        for (paths, lists) in [(&writes, &mut self.written), (&used, &mut self.used)] {
            for path in paths {
                let fields = path.first().map_or(0..lists.len(), |&field| field..field + 1);
                lists[fields].iter_mut().for_each(|list| list.push((action, path.clone())));
            }
        }
        let label = touches.action.clone();
        let (conflicts, disablers) = Default::default();
        self.actions.push(Related { label, id, writes, needs: Vec::new(), conflicts, disablers });
        Ok((used, needs))
    }

    fn relate(&mut self, action: usize, used: &[Path], needs: Vec<Expr>) {
        let writers = self.writers(used);
        let users = self.group(overlapping(&self.used, &self.actions[action].writes));
        let need = |need| Need { enablers: self.writers(&self.support(&need)), test: Test::Holds(need) };
        let needs = needs.into_iter().map(need).collect();
        let related = &mut self.actions[action];
        (related.needs, related.conflicts, related.disablers) = (needs, vec![writers, users], vec![writers]);
    }

    /// Additions commute, so transitions conflict only where one can take a count out of the other's bounds.
    fn relate_counters(&mut self, action: usize, arcs: &[Counter], roles: &mut AHashMap<(usize, Role), ActionSet>) {
        let mut needs = Vec::new();
        let mut conflicts = Vec::new();
        let mut disablers = Vec::new();
        for &Counter { field, at_least, at_most, change } in arcs {
            let mut group = |role: Role| {
                *roles.entry((field, role)).or_insert_with(|| {
                    let fitting = self.counters[field].iter().filter(|(_, counter)| role.fits(counter));
                    self.group(fitting.map(|&(action, _)| action).collect())
                })
            };
            if at_least > 0 {
                needs.push(Need { test: Test::AtLeast(field, at_least), enablers: group(Role::RisesTo(at_least)) });
                disablers.push(group(Role::FallsBelow(at_least)));
            }
            if let Some(too_many) = at_most.checked_add(1) {
                needs.push(Need { test: Test::AtMost(field, at_most), enablers: group(Role::FallsBelow(too_many)) });
                disablers.push(group(Role::RisesTo(too_many)));
            }
            conflicts.extend((change != 0).then(|| group(if change < 0 { Role::Needs } else { Role::IsInhibited })));
        }
        let related = &mut self.actions[action];
        (related.needs, related.conflicts, related.disablers) = (needs, conflicts, disablers);
    }

    pub fn group(&mut self, mut actions: Vec<usize>) -> ActionSet {
        actions.sort_unstable();
        actions.dedup();
        *self.interned.entry(actions).or_insert_with_key(|actions| {
            self.groups.push(actions.clone());
            self.groups.len() - 1
        })
    }

    /// The actions that might change any of `paths`.
    pub fn writers(&mut self, paths: &[Path]) -> ActionSet {
        if paths.iter().any(Vec::is_empty) {
            return self.group((0..self.actions.len()).collect());
        }
        self.group(overlapping(&self.written, paths))
    }

    /// The parts of the state that `expr` reads, apart from what decides `enabled`.
    pub fn support(&self, expr: &Expr) -> Vec<Path> {
        let of_leaf = |leaf: &Expr| match leaf {
            Expr::Field(field) => vec![field.path.to_vec()],
            Expr::Proposition(observer) if self.observers.contains_key(observer) => self.observers[observer].clone(),
            Expr::Proposition(_) | Expr::Dead | Expr::ProperEnd => vec![Path::new()],
            _ => Vec::new(),
        };
        expr.leaves().flat_map(of_leaf).collect()
    }

    /// The entry of `action` in [`processes`](Self::processes), if there are any.
    #[inline]
    pub fn process_of(&self, action: usize) -> Option<(ActionSet, usize)> {
        self.processes.get(self.actions[action].id.process?).copied()
    }

    pub fn contains(&self, groups: &[ActionSet], action: usize) -> bool {
        groups.iter().any(|&group| self.groups[group].binary_search(&action).is_ok())
    }

    /// The action that a step with this label belongs to.
    #[inline]
    pub fn action_of(&self, model: &dyn Model, label: Option<ActionId>) -> Result<usize, Error> {
        let id =
            label.ok_or_else(|| wrong("a step has no label, so partial-order reduction has no footprint for it"))?;
        let action = self.by_label.get(&id).or_else(|| self.by_label.get(&ActionId { process: None, ..id }));
        action.copied().ok_or_else(|| wrong(format!("the action `{}` has no footprint", model.names().action(id))))
    }
}

/// The actions in `by_field` whose part lies inside one of `paths`, or around it.
fn overlapping(by_field: &[Vec<(usize, Path)>], paths: &[Path]) -> Vec<usize> {
    let mut actions = Vec::new();
    for path in paths {
        let overlaps = |(_, part): &&(usize, Path)| part.starts_with(path) || path.starts_with(part);
        actions.extend(by_field[path[0]].iter().filter(overlaps).map(|(action, _)| action));
    }
    actions
}
