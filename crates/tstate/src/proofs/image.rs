//! An abstraction whose fields are expressions over the system's state.

use tstate_analysis::expression::Expression;
use tstate_analysis::proofs::abstraction::AbstractProperty;
use tstate_core::key::{Key, Keys};
use tstate_core::model::{Model, Needs, Successors};
use tstate_core::pack::Overflow;
use tstate_core::trace::map_states;
use tstate_core::typed::Typed;

use super::abstraction::{AbstractReport, check};
use crate::any_model::Explorable;
use crate::{Error, ErrorKind, Explorer, Layout, Pack, Reader, Shape, Sink, System, Value, Writer};

impl<S: Explorable> Explorer<'_, S> {
    /// As [`abstraction`](Self::abstraction) and then [`ltl`](crate::Abstraction::ltl), for an abstract state that has one
    /// field for each of `kept`: a name, and a number or condition over the system's state.
    ///
    /// # Errors
    /// As for those, and if an expression is not valid or two fields have one name.
    pub fn abstraction_text(
        self,
        kept: &[(impl AsRef<str>, impl AsRef<str>)],
        formula: impl ToString,
    ) -> Result<AbstractReport<S::State, Vec<i128>>, Error> {
        let bound = self.system.bind(self.spec);
        let model = bound.model();
        let mut image = Image(Vec::new());
        for (name, text) in kept {
            image.keep(model, name.as_ref(), text.as_ref())?;
        }
        let abstracted = &Typed::new(&image);
        let formula = formula.to_string();
        let property = AbstractProperty::ltl(abstracted, &formula, self.job.stutter)?;
        let map = |key: Key, images: &mut Keys| {
            let mut cursor = model.cursor(false);
            cursor.load(key);
            let values = image.0.iter().map(|field| field.expression.tree().eval(&*cursor, &Successors::default()));
            abstracted.pack_all(&[values.collect()], &mut Overflow::default(), images)
        };
        let (states, answer) = check(&self.job, model, abstracted, &map, &property)?;
        Ok(AbstractReport {
            subject: format!("`{formula}`, without fairness"),
            states,
            abstract_states: answer.abstract_states,
            counterexample: answer.counterexample.map(|trace| map_states(trace, |key| abstracted.unpack(key.key()))),
            concrete: answer.concrete.map(|trace| map_states(trace, |key| bound.unpack(key.key()))),
        })
    }
}

/// Lets abstract states be packed and described. Their steps come from the concrete system.
struct Image(Vec<Field>);

struct Field {
    name: String,
    expression: Expression,
    is_condition: bool,
}

impl Image {
    fn keep(&mut self, model: &dyn Model, name: &str, text: &str) -> Result<(), Error> {
        let refuse = |problem: &str| Error::new(ErrorKind::Input, format!("in the abstract field `{name}`: {problem}"));
        let (expression, is_condition) = Expression::value(model, text).map_err(|error| refuse(error.message()))?;
        if self.0.iter().any(|field| field.name == name) {
            return Err(refuse("another has that name"));
        } else if expression.tree().needs() != Needs::State {
            return Err(refuse("it is about one state, so it cannot use `dead`, `deadlock` or `enabled`"));
        }
        self.0.push(Field { name: name.into(), expression, is_condition });
        Ok(())
    }
}

impl System for Image {
    type State = Vec<i128>;

    fn init(&self, _: &mut Sink<Vec<i128>>) {}

    fn succ(&self, _: &Vec<i128>, _: &mut Sink<Vec<i128>>) {}

    fn layout(&self) -> Option<&dyn Layout<Vec<i128>>> {
        Some(self)
    }
}

impl Layout<Vec<i128>> for Image {
    fn usual_bits(&self) -> u32 {
        u64::BITS
    }

    /// Most values are small and not negative, and take a few bits as a count.
    fn pack(&self, state: &Vec<i128>, out: &mut Writer) {
        for &value in state {
            out.write_count(value as u64);
            out.write_count((value >> 64) as u64);
        }
    }

    fn unpack(&self, input: &mut Reader) -> Vec<i128> {
        self.0.iter().map(|_| i128::from(input.read_count()) | i128::from(input.read_count()) << 64).collect()
    }

    fn shape(&self) -> Shape {
        let shape = |field: &Field| if field.is_condition { Shape::Bool } else { i128::shape() };
        Shape::Struct(self.0.iter().map(|field| (field.name.clone(), shape(field))).collect())
    }

    fn value(&self, state: &Vec<i128>) -> Value {
        let value = |field: &Field, value| if field.is_condition { Value::Bool(value != 0) } else { Value::Int(value) };
        Value::Struct(self.0.iter().zip(state).map(|(field, &own)| (field.name.clone(), value(field, own))).collect())
    }

    fn field(&self, state: &Vec<i128>, path: &[usize]) -> Option<i128> {
        state.get(*path.first()?).copied()
    }
}
