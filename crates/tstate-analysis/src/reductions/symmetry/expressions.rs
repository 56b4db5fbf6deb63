//! Refuses an expression that singles out an id.
//!
//! Trying it on renamed states could miss the one member of a large class where it differs. So the expression itself is
//! renamed: if each generator gives it back, up to the order of operands, it has one value in a whole class.
//!
//! A quantifier over a small constant range arrives written out. Any other takes its members in an order that does not
//! matter, so its variable is like a field: an id, an item that holds ids, or a plain number.

use tstate_core::Error;
use tstate_core::declared::{Claim, Declared, Term};
use tstate_core::model::{Model, guard};
use tstate_core::pack::Shape;
use tstate_core::reductions::Reducible;
use tstate_core::reductions::symmetric::{Place, Renaming, Sort};

use super::group::{Permutation, generators};
use super::processes::ProcessIds;
use crate::expression::{ActionPattern, Comparison, Domain, Expr, Field, Index, Process, Quantified, Variable};
use crate::reductions::sample::unsupported;

/// Refuses `tree`, which messages call `name`, unless renaming ids leaves its value as it is.
pub fn require_symmetric(model: &dyn Model, name: &str, tree: &Expr) -> Result<(), Error> {
    guard(|| objection(model, tree))?.map_err(|why| {
        unsupported(format!(
            "symmetry reduction cannot check `{name}`: {why}; treat all ids alike, or turn the reduction off"
        ))
    })
}

fn objection(model: &dyn Model, tree: &Expr) -> Result<(), String> {
    let sorts = model.reducible().sorts();
    if sorts.is_empty() {
        let field =
            tree.leaves().find_map(|leaf| if let Expr::Field(field) = leaf { Some(&*field.text) } else { None });
        let has_variable = tree.leaves().any(|leaf| matches!(leaf, Expr::Variable(_)));
        let action = tree.actions().find(|pattern| has_variable || matches!(pattern.process, Process::One(_)));
        return field.or(action.map(|pattern| &*pattern.text)).map_or(Ok(()), |text| {
            Err(format!(
                "there is no telling what a hand-written canonical form does to `{text}`, so use a proposition"
            ))
        });
    }
    if let Some((name, sort, id)) = tree.propositions().find_map(|observer| singled_out(model.declared(), observer)) {
        return Err(format!("`{name}` singles out {sort} {id}"));
    }
    let original = forms(model, tree, &Permutation::new(sorts, |_| {}))?;
    for generator in generators(sorts) {
        if forms(model, tree, &generator)? != original {
            return Err(format!("it singles out an id, since renaming {} changes it", generator.describe(sorts)));
        }
    }
    Ok(())
}

/// An id that the model's function `observer` is declared to single out. An audit would only sample its answers.
fn singled_out(declared: &Declared, observer: usize) -> Option<&(String, String, usize)> {
    let claims = [Claim::Invariant, Claim::Reachable].map(|claim| claim(Term::Observer(observer)));
    declared.singled_out.iter().find(|(name, ..)| {
        declared.propositions.iter().any(|own| own.0 == *name && own.1 == observer)
            || declared.properties.iter().any(|own| own.name == *name && claims.contains(&own.claim))
    })
}

/// `tree` after `permutation`, as text. Where the model does not say which sort a label's process has, it may be any,
/// so there is a text for each.
pub(super) fn forms(model: &dyn Model, tree: &Expr, permutation: &Permutation) -> Result<Vec<String>, String> {
    let declared = model.reducible();
    let form = |assumed: &Sort| {
        let renaming = permutation.renaming(declared.sorts());
        Writer { model, declared, renaming, assumed, variables: Vec::new() }.form(tree)
    };
    declared.sorts().iter().map(form).collect()
}

/// Writes renamed expressions as text that is equal only if they mean the same.
struct Writer<'a> {
    model: &'a dyn Model,
    declared: &'a dyn Reducible,
    renaming: Renaming<'a>,
    /// The sort of the processes in labels, where the model declares none.
    assumed: &'a Sort,
    /// The quantifiers around the expression at hand, outermost first.
    variables: Vec<(Variable, Member)>,
}

/// What a quantifier's variable stands for.
#[derive(Default)]
struct Member {
    /// For a number, its sort if it is an id.
    id: Option<&'static str>,
    /// For an item, the path to the first.
    path: Vec<usize>,
}

/// A number, renamed.
struct Written {
    form: String,
    /// Its sort, if it is an id.
    id: Option<&'static str>,
}

fn unordered(operator: &str, mut operands: Vec<String>) -> String {
    operands.sort_unstable();
    format!("{operator}({})", operands.join(","))
}

fn no_telling(field: &Field) -> String {
    format!("there is no telling where renaming takes `{}`, so use a quantifier or a proposition", field.text)
}

fn as_field(expr: &Expr) -> &Field {
    let Expr::Field(field) = expr else { unreachable!("this operator is bound only to fields") };
    field
}

impl Writer<'_> {
    fn id(&self, sort: &str, id: usize) -> usize {
        self.renaming.id(sort, id)
    }

    /// The form of an expression that must be no id.
    fn form(&mut self, expr: &Expr) -> Result<String, String> {
        Ok(match expr {
            Expr::Constant(value) => value.to_string(),
            Expr::Field(_) | Expr::Variable(_) => match self.number(expr)? {
                Written { form, id: None } => form,
                _ => {
                    let name = if let Expr::Field(field) = expr { &format!("`{}`", field.text) } else { "a variable" };
                    return Err(format!("{name} is an id, which may only be tested for equality, or index its kind"));
                }
            },
            Expr::Proposition(_) | Expr::PropositionAfter(_) | Expr::Dead | Expr::ProperEnd => format!("{expr:?}"),
            Expr::Enabled(patterns) => unordered("enabled", patterns.iter().map(|own| self.action(own)).collect()),
            Expr::Taken(patterns) => unordered("taken", patterns.iter().map(|own| self.action(own)).collect()),
            Expr::OfProcess(pair) => format!("of({},{})", self.form(&pair[0])?, self.process(pair)?),
            Expr::Negate(operand) => format!("-({})", self.form(operand)?),
            Expr::Not(operand) => format!("!({})", self.form(operand)?),
            Expr::Sum(_) => self.chain("sum", expr)?,
            Expr::Product(_) => self.chain("product", expr)?,
            Expr::Quotient(pair) => format!("quotient({},{})", self.form(&pair[0])?, self.form(&pair[1])?),
            Expr::Remainder(pair) => format!("remainder({},{})", self.form(&pair[0])?, self.form(&pair[1])?),
            Expr::And(_) => self.chain("and", expr)?,
            Expr::Or(_) => self.chain("or", expr)?,
            Expr::Same(pair) => self.equality(pair)?,
            Expr::SameWhole(whole, pair) => self.whole_equality(&whole.0, as_field(&pair[0]), as_field(&pair[1]))?,
            Expr::IsText(field, text) => format!("is({},{text:?})", self.form(field)?),
            Expr::Present(field) => format!("present({})", self.number(field)?.form),
            Expr::Quantified(quantified) => self.quantified(quantified)?,
            Expr::Compare(comparison, pair) => self.comparison(*comparison, pair)?,
        })
    }

    fn comparison(&mut self, comparison: Comparison, pair: &[Expr; 2]) -> Result<String, String> {
        let left = self.form(&pair[0])?;
        let right = self.form(&pair[1])?;
        Ok(match comparison {
            Comparison::Equal => unordered("equal", vec![left, right]),
            Comparison::NotEqual => unordered("unequal", vec![left, right]),
            Comparison::Less => format!("less({left},{right})"),
            Comparison::Greater => format!("less({right},{left})"),
            Comparison::AtMost => format!("most({left},{right})"),
            Comparison::AtLeast => format!("most({right},{left})"),
        })
    }

    /// An operator for which neither order nor brackets matter.
    fn chain(&mut self, operator: &str, expr: &Expr) -> Result<String, String> {
        let mut pending = vec![expr];
        let mut operands = Vec::new();
        while let Some(next) = pending.pop() {
            if std::mem::discriminant(next) == std::mem::discriminant(expr) {
                pending.extend(next.operands());
            } else {
                operands.push(self.form(next)?);
            }
        }
        Ok(unordered(operator, operands))
    }

    fn member(&self, variable: Variable) -> &Member {
        let found = self.variables.iter().rev().find(|(own, _)| *own == variable);
        &found.expect("a variable lies inside its quantifier").1
    }

    fn within(&mut self, variable: Variable, member: Member, body: &Expr) -> Result<String, String> {
        self.variables.push((variable, member));
        let form = self.form(body);
        self.variables.pop();
        form
    }

    fn quantified(&mut self, Quantified { fold, variable, domain, body }: &Quantified) -> Result<String, String> {
        let (members, member) = match domain {
            Domain::Items(collection, side) => {
                let (written, mut path) = self.field(as_field(collection))?;
                path.extend([0].into_iter().chain(*side));
                (format!("{}{side:?}", written.form), Member { id: None, path })
            }
            Domain::Range([start, end]) => {
                let id = if *start == Expr::Constant(0) { self.sort_below(end)? } else { None };
                (format!("{}..{}", self.form(start)?, self.form(end)?), Member { id, ..Member::default() })
            }
        };
        Ok(format!("{fold:?}({variable},{members},{})", self.within(*variable, member, body)?))
    }

    /// The sort whose ids `end` counts. A list that ids index is empty, or has an item for each.
    fn sort_below(&mut self, end: &Expr) -> Result<Option<&'static str>, String> {
        Ok(match end {
            Expr::Constant(count) => {
                self.declared.sorts().iter().find(|sort| sort.ids.len() as i128 == *count).map(|sort| sort.name)
            }
            Expr::Field(list) => {
                let first = [&self.field(list)?.1[..], &[0]].concat();
                let indices = self.declared.place(&first).into_iter().flat_map(|place| place.indices);
                indices.filter(|(following, _)| *following == 0).map(|(_, sort)| sort).next()
            }
            _ => None,
        })
    }

    fn number(&mut self, expr: &Expr) -> Result<Written, String> {
        match expr {
            Expr::Field(field) => self.field(field).map(|(written, _)| written),
            Expr::Variable(variable) => Ok(Written { form: format!("v{variable}"), id: self.member(*variable).id }),
            _ => self.form(expr).map(|form| Written { form, id: None }),
        }
    }

    /// The form of an expression that stands where an id of `sort` belongs.
    fn as_id(&mut self, expr: &Expr, sort: &str) -> Result<String, String> {
        match (expr, self.number(expr)?) {
            (Expr::Constant(value), _) => {
                Ok(usize::try_from(*value).map_or(*value, |value| self.id(sort, value) as i128).to_string())
            }
            (_, Written { form, id }) if id == Some(sort) => Ok(form),
            _ => Err("it compares or indexes an id with something that is not an id of the same type".into()),
        }
    }

    /// Where the field goes, and a path that has its type.
    fn field(&mut self, field: &Field) -> Result<(Written, Vec<usize>), String> {
        let prime = if field.after { "'" } else { "" };
        if field.is_fixed() {
            let moved = self.declared.moved(&field.path, &self.renaming).ok_or_else(|| no_telling(field))?;
            let written = Written { form: format!("{moved:?}{prime}"), id: self.declared.sort_of(&field.path) };
            return Ok((written, field.path.to_vec()));
        }
        let mut path = field.item.map_or(&*field.path, |variable| &self.member(variable).path).to_vec();
        let inherited = if field.item.is_some() { path.len() } else { 0 };
        let fixed: Vec<_> = path[inherited..].iter().copied().map(Index::Fixed).collect();
        path.extend(field.steps.iter().map(|step| if let Index::Fixed(position) = step { *position } else { 0 }));
        let place = self.declared.place(&path).ok_or_else(|| no_telling(field))?;
        let mut steps = Vec::new();
        for (depth, step) in (inherited..).zip(fixed.iter().chain(&field.steps)) {
            let following = path.len() - 1 - depth;
            let sort = place.indices.iter().find(|index| index.0 == following).map(|index| index.1);
            steps.push(match (step, sort) {
                (Index::Key(variable, is_wanted), _) => {
                    let key = Member { id: None, path: [&path[..depth], &[0, 0]].concat() };
                    format!("key({variable},{})", self.within(*variable, key, is_wanted)?)
                }
                _ if place.shuffled.contains(&following) => return Err(no_telling(field)),
                (Index::Fixed(position), _) => sort.map_or(*position, |sort| self.id(sort, *position)).to_string(),
                (Index::Computed(index, _), Some(sort)) => self.as_id(index, sort)?,
                (Index::Computed(index, _), None) => self.form(index)?,
            });
        }
        let form = format!("{:?}[{}]{prime}", field.item, steps.join(","));
        Ok((Written { form, id: place.id }, path))
    }

    fn equality(&mut self, pair: &[Expr; 2]) -> Result<String, String> {
        let sides = match [self.number(&pair[0])?, self.number(&pair[1])?] {
            [left, right] if left.id == right.id => vec![left.form, right.form],
            [Written { form, id: Some(sort) }, _] => vec![form, self.as_id(&pair[1], sort)?],
            [_, Written { form, id }] => vec![form, self.as_id(&pair[0], id.expect("the sides differ"))?],
        };
        Ok(unordered("same", sides))
    }

    /// Renaming keeps two values equal, or different, if it does the same to the insides of both.
    fn whole_equality(&mut self, shape: &Shape, left: &Field, right: &Field) -> Result<String, String> {
        let sides = [self.field(left)?, self.field(right)?];
        let mut pending = vec![(Vec::new(), shape)];
        while let Some((inside, shape)) = pending.pop() {
            let [one, other] = [&sides[0].1, &sides[1].1].map(|start| {
                let Place { mut indices, mut shuffled, id, .. } =
                    self.declared.place(&[&start[..], &inside].concat())?;
                indices.retain(|&(following, _)| following < inside.len());
                shuffled.retain(|&following| following < inside.len());
                Some((indices, shuffled, id))
            });
            if one.is_none() || other.is_none() {
                return Err(no_telling(if one.is_none() { left } else { right }));
            } else if one != other {
                return Err(format!("`{}` and `{}` do not have ids in the same places", left.text, right.text));
            }
            let part = |steps: &[usize], shape| ([&inside[..], steps].concat(), shape);
            match shape {
                Shape::Struct(parts) | Shape::Enum(parts) => {
                    pending.extend(parts.iter().enumerate().map(|(position, own)| part(&[position], &own.1)));
                }
                Shape::Tuple(parts) => pending.extend(parts.iter().enumerate().map(|(at, own)| part(&[at], own))),
                Shape::Array(item, _) | Shape::List(item) | Shape::Set(item) => pending.push(part(&[0], item)),
                Shape::Map(key, value) => pending.extend([part(&[0, 0], key), part(&[0, 1], value)]),
                _ => {}
            }
        }
        Ok(unordered("whole", sides.into_iter().map(|(written, _)| written.form).collect()))
    }

    fn process_types(&self, pattern: &ActionPattern) -> Vec<ProcessIds> {
        let declared = ProcessIds::declared(self.model, pattern);
        if declared.is_empty() { vec![ProcessIds::of(self.assumed)] } else { declared }
    }

    /// The form of a process that is computed, for the steps that `test` asks about.
    fn process(&mut self, [test, process]: &[Expr; 2]) -> Result<String, String> {
        let pattern = test.actions().next().expect("a test of steps names an action");
        let types = self.process_types(pattern);
        match (&types[..], types[0].only_sort()) {
            ([only], _) if only.is_plain() => self.form(process),
            ([_], Some(sort)) => self.as_id(process, sort),
            _ => Err(format!("there is no telling where renaming takes the process of `{}`", pattern.text)),
        }
    }

    /// If steps of several types rename the process differently, the form is that of no action.
    fn action(&self, pattern: &ActionPattern) -> String {
        let Process::One(process) = pattern.process else { return format!("{:?}{:?}", pattern.name, pattern.process) };
        let types = self.process_types(pattern);
        let mut images: Vec<_> = types.iter().map(|own| own.renamed(process, self.renaming.new_of)).collect();
        images.dedup();
        format!("{:?}{images:?}", pattern.name)
    }
}
