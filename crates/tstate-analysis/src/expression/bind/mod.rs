//! Gives the names in an expression their meaning in one model, and checks the types.

mod equality;
mod paths;
mod place;
mod quantifiers;

use ahash::AHashMap;
use tstate_core::Error;
use tstate_core::model::Model;
use tstate_core::pack::Shape;

use self::place::{Place, describe, way_in};
use super::actions::{ActionBinder, ActionPattern, Written};
use super::names::{in_word, quote, suggestion};
use super::node::{Kind, Node};
use super::source::{ExpressionText, excerpt};
use super::syntax::parse;
use super::tree::{Comparison, Expr};
use super::vacuity::{Doubt, Suspicions};
use crate::hidden::Hidden;

/// The most nodes by which quantifiers and lists of values may make an expression larger than its text.
const MAX_GROWTH: usize = 1 << 20;

pub(crate) struct Binder<'a> {
    pub source: ExpressionText<'a>,
    /// Whether primes and `taken` are allowed.
    pub steps: bool,
    pub suspicions: Suspicions,
    model: &'a dyn Model,
    hidden: Hidden,
    fields: &'a [(String, Shape)],
    positions: AHashMap<&'a str, usize>,
    propositions: AHashMap<&'a str, usize>,
    actions: ActionBinder<'a>,
    /// The quantifiers around the node at hand, outermost first. Those that stand for `in` or a lookup have no name.
    variables: Vec<(Option<String>, Meaning<'a>)>,
    /// Whether the node at hand has a prime around it.
    primed: bool,
    /// How many names of fields and propositions have been met.
    reads: usize,
    /// About how many nodes have been made.
    spent: usize,
    /// How many copies of the node at hand the quantifiers around it make.
    copies: usize,
}

/// What a quantifier's variable stands for.
enum Meaning<'a> {
    Number(Expr),
    Item(Place<'a>),
}

fn pair(left: Expr, right: Expr) -> Box<[Expr; 2]> {
    Box::new([left, right])
}

impl<'a> Binder<'a> {
    /// `shape` is that of `model`.
    pub fn new(model: &'a dyn Model, shape: &'a Shape, source: ExpressionText<'a>) -> Self {
        let fields = if let Shape::Struct(fields) = shape { &fields[..] } else { &[] };
        let propositions = &model.declared().propositions;
        let names = || fields.iter().enumerate().map(|(position, (name, _))| (name.as_str(), position));
        let alias =
            |(name, position): (&str, usize)| Some((model.declared().aliases.fields.get(name)?.as_str(), position));
        Self {
            source,
            steps: false,
            suspicions: Suspicions::default(),
            model,
            hidden: Hidden::new(&model.declared().hidden),
            fields,
            positions: names().chain(names().filter_map(alias)).collect(),
            propositions: propositions.iter().map(|(name, observer)| (&**name, *observer)).collect(),
            actions: ActionBinder::new(model),
            variables: Vec::new(),
            primed: false,
            reads: 0,
            spent: 0,
            copies: 1,
        }
    }

    /// The syntax of the whole text.
    pub fn parse(&self) -> Result<Node, Error> {
        parse(self.source, 0, &|word| self.is_name(word))
    }

    fn is_name(&self, word: &str) -> bool {
        self.positions.contains_key(word) || self.propositions.contains_key(word) || self.variable(word).is_some()
    }

    fn variable(&self, name: &str) -> Option<&Meaning<'a>> {
        self.variables.iter().rev().find(|(own, _)| own.as_deref() == Some(name)).map(|(_, meaning)| meaning)
    }

    fn proposition(&self, node: &Node) -> Option<usize> {
        let name = node.bare_name().filter(|name| self.variable(name).is_none())?;
        self.propositions.get(name).copied()
    }

    /// What a word of other tools means, unless the model has a use of its own for it.
    fn borrowed_word(&self, node: &Node) -> Option<Expr> {
        let meaning = match self.text(node) {
            "deadlock" => Expr::And(vec![Expr::Dead, Expr::ProperEnd.negated()]),
            "TRUE" | "True" => Expr::Constant(1),
            "FALSE" | "False" => Expr::Constant(0),
            _ => return None,
        };
        node.bare_name().filter(|name| !self.is_name(name) && !self.actions.is_declared(name)).map(|_| meaning)
    }

    fn text(&self, node: &Node) -> &'a str {
        &self.source.0[node.span.clone()]
    }

    /// An error that starts with the text of `node`.
    #[cold]
    pub fn error(&self, node: &Node, problem: &str) -> Error {
        self.source.error(node.span.start, format!("`{}` {problem}", excerpt(self.text(node))))
    }

    /// Counts `nodes` more towards the limit on growth.
    pub fn spend(&mut self, node: &Node, nodes: usize) -> Result<(), Error> {
        self.spent += nodes;
        if self.spent > MAX_GROWTH + 8 * self.source.0.len() {
            return Err(self.error(node, &format!("makes the expression grow by more than {MAX_GROWTH} operators")));
        }
        Ok(())
    }

    fn each(&mut self, node: &Node, bind: fn(&mut Self, &Node) -> Result<Expr, Error>) -> Result<Vec<Expr>, Error> {
        let mut bound = Vec::with_capacity(node.operands.len());
        for operand in &node.operands {
            bound.push(bind(self, operand)?);
        }
        Ok(bound)
    }

    pub fn condition(&mut self, node: &Node) -> Result<Expr, Error> {
        self.spend(node, 1)?;
        match &node.kind {
            Kind::Not | Kind::And | Kind::Or | Kind::Implies | Kind::Iff => {
                self.each(node, Self::condition).map(|operands| self.connect(node, operands))
            }
            Kind::Compare(comparison) => self.comparison(node, *comparison),
            Kind::In => self.membership(&node.operands[0], &node.operands[1]),
            Kind::Quantified(..) if self.is_condition(node) => self.quantified(node),
            Kind::Primed if self.is_condition(node) => self.after(node, Self::condition),
            _ => self.simple_condition(node),
        }
    }

    /// Joins conditions by the Boolean operator of `node`.
    #[inline(never)]
    pub fn connect(&mut self, node: &Node, mut operands: Vec<Expr>) -> Expr {
        let joined = match node.kind {
            Kind::Not => operands.remove(0).negated(),
            Kind::And => Expr::And(operands),
            Kind::Or => Expr::Or(operands),
            Kind::Implies => {
                self.watch(Doubt::Premise, &node.operands[0], &operands[0]);
                Expr::Or(vec![operands.remove(0).negated().folded(), operands.remove(0)])
            }
            _ => Expr::Compare(Comparison::Equal, pair(operands.remove(0), operands.remove(0))),
        };
        // Elsewhere a constant is the user's own, and what it hides may still deserve a warning.
        if self.variables.is_empty() { joined.folded() } else { joined.pruned() }
    }

    /// Notes that `node` is of little use unless `condition` is true in some state.
    pub fn watch(&mut self, doubt: Doubt, node: &Node, condition: &Expr) {
        self.suspicions.watch(doubt, node.span.clone(), condition);
    }

    #[inline(never)]
    fn simple_condition(&mut self, node: &Node) -> Result<Expr, Error> {
        if let Some(observer) = self.proposition(node) {
            self.reads += 1;
            return Ok(if self.primed { Expr::PropositionAfter(observer) } else { Expr::Proposition(observer) });
        }
        let condition = match (&node.kind, self.borrowed_word(node)) {
            (_, Some(meaning)) => meaning,
            (Kind::Truth(value), _) => Expr::Constant((*value).into()),
            (Kind::Dead, _) => Expr::Dead,
            (Kind::Enabled(list), _) => self.action_test(list, Expr::Enabled)?,
            (Kind::Taken(list), _) => self.require_steps(node).and_then(|()| self.action_test(list, Expr::Taken))?,
            (Kind::Temporal(..) | Kind::LeadsTo, _) => return Err(self.misplaced_temporal(node)),
            _ => return self.field_as_condition(node),
        };
        if self.primed && !matches!(condition, Expr::Constant(_)) {
            return Err(self.error(node, "cannot have a prime; in LTL, put `X` before it"));
        }
        Ok(condition)
    }

    fn field_as_condition(&mut self, node: &Node) -> Result<Expr, Error> {
        let Some(place) = self.place(node)? else {
            let is_number = node.bare_name().is_none_or(|name| self.variable(name).is_some());
            return Err(match node.kind {
                Kind::Path(..) if !is_number || node.bare_name().is_none() => self.unknown(node, None),
                Kind::Set | Kind::List | Kind::Tuple => self.misplaced_literal(node),
                _ => self.error(node, "is a number, not a condition; compare it with something"),
            });
        };
        if place.contents().is_some() {
            return Err(self.error(node, "is an option, not a condition; compare it, as in `x != None` or `x == true`"));
        }
        match self.scalar(node, &place, "a condition")? {
            (field, Shape::Bool) => Ok(field),
            (field, _) => Ok(Expr::Compare(Comparison::NotEqual, pair(field, Expr::Constant(0)))),
        }
    }

    /// `enabled` or `taken`. A label is free text, so brackets hold an expression only if they name a variable.
    fn action_test(&mut self, list: &[Written], test: fn(Vec<ActionPattern>) -> Expr) -> Result<Expr, Error> {
        let mut patterns = Vec::new();
        let mut tests = Vec::new();
        for written in list {
            let has_variable = |text: &str| text.split(|c| !in_word(c)).any(|word| self.variable(word).is_some());
            let Some((each, inside)) = written.split().filter(|(_, at)| has_variable(&self.source.0[at.clone()]))
            else {
                patterns.push(self.actions.bind(self.source, written)?);
                continue;
            };
            let text = ExpressionText(&self.source.0[..inside.end]);
            let node = parse(text, inside.start, &|word| self.is_name(word))?;
            if self.text(&node).contains("enabled") || self.text(&node).contains("taken") {
                return Err(self.error(&node, "is a process, which cannot depend on actions"));
            }
            match self.number(&node)? {
                Expr::Constant(process @ 0..=0xffff_ffff) => {
                    patterns.push(self.actions.bind(self.source, &each.of_process(process as usize))?);
                }
                process => {
                    tests.push(Expr::OfProcess(pair(test(vec![self.actions.bind(self.source, &each)?]), process)))
                }
            }
        }
        tests.extend((!patterns.is_empty()).then(|| test(patterns)));
        Ok(Expr::Or(tests).pruned())
    }

    fn require_steps(&self, node: &Node) -> Result<(), Error> {
        let problem = "is about a step, so it can stand only in a step invariant or an LTL formula";
        if self.steps { Ok(()) } else { Err(self.error(node, problem)) }
    }

    /// Binds the operand of the prime `node`.
    #[inline(never)]
    fn after<T>(&mut self, node: &Node, bind: fn(&mut Self, &Node) -> Result<T, Error>) -> Result<T, Error> {
        self.require_steps(node)?;
        if std::mem::replace(&mut self.primed, true) {
            return Err(self.error(node, "has a second prime, but a step has only one state after it"));
        }
        let earlier = self.reads;
        let bound = bind(self, &node.operands[0])?;
        self.primed = false;
        if self.reads > earlier {
            return Ok(bound);
        }
        Err(match &node.operands[0].kind {
            Kind::Path(name, _) if !self.is_name(name) => self.unknown(&node.operands[0], None),
            _ => self.error(
                node,
                "names no field, so its prime changes nothing; a variable keeps its value, so use an index, as in \
                 `forall(i in 0..3, p[i]' >= p[i])`",
            ),
        })
    }

    fn misplaced_temporal(&self, node: &Node) -> Error {
        let logic = if matches!(node.kind, Kind::Temporal(Some(_), _)) { "a CTL" } else { "an LTL" };
        self.error(
            node,
            &format!("is {logic} formula, but only an expression without temporal operators can stand here"),
        )
    }

    fn misplaced_literal(&self, node: &Node) -> Error {
        self.error(node, "is a list of values, which can stand only after `in`, or be compared with a field")
    }

    pub fn number(&mut self, node: &Node) -> Result<Expr, Error> {
        self.spend(node, 1)?;
        match &node.kind {
            Kind::Negate | Kind::Sum | Kind::Product | Kind::Quotient | Kind::Remainder => {
                self.each(node, Self::number).map(|operands| arithmetic(&node.kind, operands))
            }
            Kind::Count => self.each(node, Self::condition).map(|operands| arithmetic(&Kind::Sum, operands)),
            Kind::Quantified(..) if !self.is_condition(node) => self.quantified(node),
            Kind::Primed => self.after(node, Self::number),
            _ => self.simple_number(node),
        }
    }

    #[inline(never)]
    fn simple_number(&mut self, node: &Node) -> Result<Expr, Error> {
        if let Some(Meaning::Number(number)) = node.bare_name().and_then(|name| self.variable(name)) {
            return Ok(number.clone());
        }
        match &node.kind {
            Kind::Integer(value) => Ok(Expr::Constant(*value)),
            Kind::Len => self.length(&node.operands[0]),
            Kind::Temporal(..) | Kind::LeadsTo => Err(self.misplaced_temporal(node)),
            Kind::Set | Kind::List | Kind::Tuple => Err(self.misplaced_literal(node)),
            _ if self.is_condition(node) => {
                Err(self.error(node, "is a condition, not a number; `count(..)` makes it one"))
            }
            _ => match self.place(node)? {
                Some(place) => self.scalar(node, &place, "a number").map(|(field, _)| field),
                None => Err(self.unknown(node, None)),
            },
        }
    }

    /// Whether `node` can only be a condition. A `bool` field can be a number too.
    pub fn is_condition(&self, node: &Node) -> bool {
        use super::node::Function::{Exists, Forall};
        match &node.kind {
            Kind::Integer(_) | Kind::Negate | Kind::Sum | Kind::Product | Kind::Quotient | Kind::Remainder => false,
            Kind::Count | Kind::Len | Kind::Within(_) | Kind::Set | Kind::List | Kind::Tuple => false,
            Kind::Quantified(function, _) => matches!(function, Forall | Exists),
            Kind::Primed => self.is_condition(&node.operands[0]),
            Kind::Path(name, _) => {
                let is_proposition = self.proposition(node).is_some() && !self.positions.contains_key(name.as_str());
                is_proposition || self.borrowed_word(node).is_some()
            }
            _ => true,
        }
    }

    /// The integer or `bool` at `place`, which `node` names.
    #[inline(never)]
    fn scalar(&self, node: &Node, place: &Place<'a>, wanted: &str) -> Result<(Expr, &'a Shape), Error> {
        let place = place.innermost();
        match place.shape {
            Shape::Bool | Shape::Int { .. } => Ok((place.read(), place.shape)),
            shape => {
                let subject = if place.text == self.text(node) { "is" } else { "has an item that is" };
                Err(self.error(node, &format!("{subject} {}, not {wanted}; {}", describe(shape), way_in(shape))))
            }
        }
    }

    #[inline(never)]
    fn length(&mut self, node: &Node) -> Result<Expr, Error> {
        match self.place(node)?.map(|place| place.innermost()) {
            Some(place) if place.item_shape().is_some() || *place.shape == Shape::Text => Ok(place.len()),
            None if self.is_unknown(node) => Err(self.unknown(node, None)),
            _ => Err(self.error(node, "is no collection or string, so it has no length")),
        }
    }

    fn is_unknown(&self, node: &Node) -> bool {
        matches!(&node.kind, Kind::Path(name, _) if !self.is_name(name))
    }

    /// For a path that leads to no place. `beside` is what it is compared with.
    #[cold]
    fn unknown(&self, node: &Node, beside: Option<&Place>) -> Error {
        let Kind::Path(name, _) = &node.kind else {
            return self.error(node, "looks inside something that has no parts");
        };
        if self.variable(name).is_some() {
            return self.error(node, "looks inside a number, which has no parts");
        } else if self.propositions.contains_key(name.as_str()) {
            return self.error(node, "looks inside a proposition, which has no parts");
        } else if matches!(&**name, "A" | "E") && !node.operands.is_empty() {
            return self.error(node, &format!("is no item of a field; expected `U`, as in `{name}[p U q]`"));
        } else if self.actions.is_declared(name) && beside.is_none() {
            let name = quote(name);
            let taken = if self.steps { format!("`taken({name})` or ") } else { String::new() };
            return self.error(node, &format!("is an action; write {taken}`enabled({name})`"));
        }
        let variants: Vec<_> = beside.into_iter().flat_map(Place::variants).collect();
        let kinds = if variants.is_empty() { "field or proposition" } else { "variant or field" };
        let variables = self.variables.iter().filter_map(|(name, _)| name.as_deref());
        let propositions = self.model.declared().propositions.iter().map(|(name, _)| name.as_str());
        let fields = self.fields.iter().map(|(name, _)| name.as_str());
        let advice = suggestion(name, variants.into_iter().chain(variables).chain(propositions).chain(fields));
        self.source.error(node.span.start, format!("there is no {kinds} `{}`{advice}", excerpt(name)))
    }

    #[inline(never)]
    fn comparison(&mut self, node: &Node, comparison: Comparison) -> Result<Expr, Error> {
        self.suspicions.look_at_comparison(self.source, node);
        match comparison {
            Comparison::Equal => self.equality(&node.operands[0], &node.operands[1]),
            Comparison::NotEqual => {
                self.equality(&node.operands[0], &node.operands[1]).map(|equal| equal.negated().folded())
            }
            _ => self
                .each(node, Self::number)
                .map(|mut sides| Expr::Compare(comparison, pair(sides.remove(0), sides.remove(0))).folded()),
        }
    }
}

fn arithmetic(kind: &Kind, mut operands: Vec<Expr>) -> Expr {
    let result = match kind {
        Kind::Negate => Expr::Negate(Box::new(operands.remove(0))),
        Kind::Sum => Expr::Sum(operands),
        Kind::Product => Expr::Product(operands),
        Kind::Quotient => Expr::Quotient(pair(operands.remove(0), operands.remove(0))),
        _ => Expr::Remainder(pair(operands.remove(0), operands.remove(0))),
    };
    result.folded()
}
