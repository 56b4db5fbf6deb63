//! Refuses an expression that singles out an id.
//!
//! Trying it on renamed states could miss the one member of a large class where it differs. So the expression itself is
//! renamed: if each generator gives it back, up to the order of operands, it has one value in a whole class.

use tstate_core::Error;
use tstate_core::reductions::Reducible;
use tstate_core::reductions::symmetric::Renaming;

use super::group::{generators, id_count};
use crate::expression::{ActionPattern, Comparison, Expr, Field, Process};
use crate::reductions::sample::unsupported;

pub fn require_symmetric(declared: &dyn Reducible, name: &str, tree: &Expr) -> Result<(), Error> {
    objection(declared, tree).map_err(|why| {
        unsupported(format!(
            "symmetry reduction cannot check `{name}`: {why}; treat all ids alike, or turn the reduction off"
        ))
    })
}

fn objection(declared: &dyn Reducible, tree: &Expr) -> Result<(), String> {
    let sorts = declared.sorts();
    if sorts.is_empty() {
        let field =
            tree.leaves().find_map(|leaf| if let Expr::Field(field) = leaf { Some(&*field.text) } else { None });
        let action = tree.actions().find(|pattern| matches!(pattern.process, Process::One(_)));
        return field.or(action.map(|pattern| &*pattern.text)).map_or(Ok(()), |text| {
            Err(format!(
                "there is no telling what a hand-written canonical form does to `{text}`, so use a proposition"
            ))
        });
    }
    let original = Writer { declared, renaming: None, processes: "" }.form(tree)?;
    for generator in generators(sorts) {
        // A label does not say which sort its process is, so the expression must pass whichever it is.
        for processes in sorts.iter().map(|sort| sort.name) {
            if (Writer { declared, renaming: Some(generator.renaming(sorts)), processes }).form(tree)? != original {
                return Err(format!("it singles out an id, since renaming {} changes it", generator.describe(sorts)));
            }
        }
    }
    Ok(())
}

/// Writes renamed expressions as text that is equal only if they mean the same.
struct Writer<'a> {
    declared: &'a dyn Reducible,
    renaming: Option<Renaming<'a>>,
    /// The sort of the processes in labels.
    processes: &'a str,
}

fn unordered(operator: &str, mut operands: Vec<String>) -> String {
    operands.sort_unstable();
    format!("{operator}({})", operands.join(","))
}

impl Writer<'_> {
    fn id(&self, sort: &str, id: usize) -> usize {
        self.renaming.as_ref().map_or(id, |renaming| renaming.id(sort, id))
    }

    fn form(&self, expr: &Expr) -> Result<String, String> {
        Ok(match expr {
            Expr::Constant(value) => value.to_string(),
            Expr::Field(field) => match self.field(field)? {
                (form, None) => form,
                _ => return Err(format!("`{}` is an id, which may only be tested for equality", field.text)),
            },
            Expr::Proposition(observer) => format!("proposition({observer})"),
            Expr::Dead => "dead".into(),
            Expr::Enabled(patterns) => unordered("or", patterns.iter().map(|pattern| self.action(pattern)).collect()),
            Expr::Negate(operand) => format!("-({})", self.form(operand)?),
            Expr::Not(operand) => format!("!({})", self.form(operand)?),
            Expr::Sum(_) => self.chain("sum", expr)?,
            Expr::Product(_) => self.chain("product", expr)?,
            Expr::And(_) => self.chain("and", expr)?,
            Expr::Or(_) => self.chain("or", expr)?,
            Expr::Same(pair) => self.equality(pair)?,
            Expr::Compare(comparison, pair) => {
                let left = self.form(&pair[0])?;
                let right = self.form(&pair[1])?;
                match comparison {
                    Comparison::Equal => unordered("equal", vec![left, right]),
                    Comparison::NotEqual => unordered("unequal", vec![left, right]),
                    Comparison::Less => format!("less({left},{right})"),
                    Comparison::Greater => format!("less({right},{left})"),
                    Comparison::AtMost => format!("most({left},{right})"),
                    Comparison::AtLeast => format!("most({right},{left})"),
                }
            }
        })
    }

    /// An operator for which neither order nor brackets matter.
    fn chain(&self, operator: &str, expr: &Expr) -> Result<String, String> {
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

    /// Where the field goes, and its sort if it is an id.
    fn field(&self, field: &Field) -> Result<(String, Option<&'static str>), String> {
        let identity: Vec<_> = (0..id_count(self.declared.sorts())).collect();
        let unchanged = Renaming { sorts: self.declared.sorts(), new_of: &identity, old_of: &identity };
        let path = self.declared.moved(&field.path, self.renaming.as_ref().unwrap_or(&unchanged));
        let path = path.ok_or_else(|| {
            format!("there is no telling where renaming takes `{}`, so use a proposition", field.text)
        })?;
        Ok((format!("{path:?}"), self.declared.sort_of(&field.path)))
    }

    fn equality(&self, pair: &[Expr; 2]) -> Result<String, String> {
        let as_id = |expr: &Expr| match expr {
            Expr::Field(field) => self.field(field).map(|(form, sort)| sort.map(|sort| (form, sort))),
            _ => Ok(None),
        };
        let sides = match (as_id(&pair[0])?, as_id(&pair[1])?, pair) {
            (Some((left, sort)), Some((right, other)), _) if sort == other => vec![left, right],
            (Some((id, sort)), _, [_, Expr::Constant(value)]) | (_, Some((id, sort)), [Expr::Constant(value), _]) => {
                vec![id, usize::try_from(*value).map_or(*value, |value| self.id(sort, value) as i128).to_string()]
            }
            (None, None, _) => vec![self.form(&pair[0])?, self.form(&pair[1])?],
            _ => return Err("it compares an id with something that is not an id of the same type".into()),
        };
        Ok(unordered("same", sides))
    }

    fn action(&self, pattern: &ActionPattern) -> String {
        let process = match pattern.process {
            Process::One(process) => Process::One(self.id(self.processes, process)),
            other => other,
        };
        format!("{:?}{process:?}", pattern.name)
    }
}
