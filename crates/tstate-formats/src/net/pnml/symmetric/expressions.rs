//! Turns the terms of a symmetric net into [`Term`]s and [`Bag`]s, and checks their sorts.
//!
//! It recurses on the nesting of elements, which the XML reader has bounded.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use roxmltree::Node;
use tstate::Error;

use super::declarations::{Declarations, NUMBER, TRUTH};
use crate::net::coloured::{Bag, Colours, Domain, Term};
use crate::xml::{Xml, elements, tag};

/// The most colours that one multiset may list.
const MAX_BAG_ITEMS: u64 = 1 << 24;

pub(super) struct Compiler<'a> {
    xml: &'a Xml<'a>,
    pub declarations: Declarations<'a>,
    /// The items of the largest multiset so far, for which memory is set aside.
    most_items: u64,
}

/// How the left side of a comparison may stand to the right.
fn orderings(operator: &str) -> Option<&'static [Ordering]> {
    Some(match operator {
        "equality" => &[Equal],
        "inequality" => &[Less, Greater],
        "lessthan" | "lt" | "ltp" => &[Less],
        "lessthanorequal" | "leq" => &[Less, Equal],
        "greaterthan" | "gt" | "gtp" => &[Greater],
        "greaterthanorequal" | "geq" => &[Greater, Equal],
        _ => return None,
    })
}

impl<'a> Compiler<'a> {
    pub fn new(xml: &'a Xml<'a>, declarations: Declarations<'a>) -> Self {
        Self { xml, declarations, most_items: 0 }
    }

    /// A multiset for a place of `domain`.
    pub fn tokens(&mut self, node: Node<'a, 'a>, domain: &Domain) -> Result<Bag, Error> {
        let (bag, found) = self.bounded_bag(node, domain)?;
        self.require(node, &found, domain).map(|()| bag)
    }

    pub fn condition(&mut self, node: Node<'a, 'a>) -> Result<Term, Error> {
        self.term_of(node, &[TRUTH])
    }

    fn term_of(&mut self, node: Node<'a, 'a>, domain: &[usize]) -> Result<Term, Error> {
        let (term, found) = self.term(node)?;
        self.require(node, &found, domain).map(|()| term)
    }

    fn require(&self, node: Node, found: &[usize], wanted: &[usize]) -> Result<(), Error> {
        if found == wanted {
            return Ok(());
        }
        let [found, wanted] = [found, wanted].map(|domain| self.declarations.sorts.describe(domain));
        Err(self.xml.invalid(node, format!("this <{}> is of the sort {found}, where {wanted} is needed", tag(node))))
    }

    fn subterms(&self, node: Node<'a, 'a>) -> Result<Vec<Node<'a, 'a>>, Error> {
        let inside = |subterm| match tag(subterm) {
            "subterm" => self.xml.operands(subterm).map(|[term]| term),
            other => Err(self.xml.invalid(subterm, format!("expected a <subterm>, found <{other}>"))),
        };
        match elements(node).next() {
            Some(_) => elements(node).map(inside).collect(),
            None => Err(self.xml.invalid(node, format!("the <{}> has no <subterm>", tag(node)))),
        }
    }

    fn exactly<const N: usize>(&self, node: Node<'a, 'a>) -> Result<[Node<'a, 'a>; N], Error> {
        self.xml.operands::<N>(node)?;
        Ok(self.subterms(node)?.try_into().expect("each element gives a term"))
    }

    fn conditions(&mut self, node: Node<'a, 'a>) -> Result<Vec<Term>, Error> {
        self.subterms(node)?.into_iter().map(|operand| self.condition(operand)).collect()
    }

    /// One colour, truth value or number.
    fn term(&mut self, node: Node<'a, 'a>) -> Result<(Term, Domain), Error> {
        let truth = |term| (term, vec![TRUTH]);
        let constant = |(sort, colour)| (Term::Constant(colour), vec![sort]);
        Ok(match tag(node) {
            "dotconstant" => (Term::Constant(0), Domain::new()),
            // TAPAAL names the dot as a constant that it never declares.
            "useroperator" if self.declarations.is_dot(node) => (Term::Constant(0), Domain::new()),
            "useroperator" => constant(self.declarations.constant(node)?),
            "finiteintrangeconstant" => constant(self.declarations.range_constant(node)?),
            "numberconstant" => match self.declarations.integer(node, "value")?.try_into() {
                Ok(number) => constant((NUMBER, number)),
                Err(_) => return Err(self.xml.unsupported(node, "negative numbers are not supported")),
            },
            "booleanconstant" => match self.xml.required(node, "value")? {
                value @ ("true" | "false") => constant((TRUTH, (value == "true").into())),
                _ => return Err(self.xml.invalid(node, "the `value` must be `true` or `false`")),
            },
            "variable" => self.declarations.variable(node).map(|(number, domain)| (Term::Variable(number), domain))?,
            "successor" | "predecessor" => self.neighbour(node)?,
            "tuple" => {
                let (parts, domain) = self.components(node, |compiler, part, _| compiler.term(part))?;
                (Term::tuple(parts), domain)
            }
            "partitionelementof" => self.element_of(node)?,
            "and" => truth(Term::All(self.conditions(node)?)),
            "or" => truth(Term::any(self.conditions(node)?)),
            "not" => truth(self.exactly(node).and_then(|[operand]| self.condition(operand))?.negated()),
            "imply" => {
                let [premise, conclusion] = self.exactly(node)?;
                truth(Term::any(vec![self.condition(premise)?.negated(), self.condition(conclusion)?]))
            }
            "cardinality" | "cardinalityof" | "contains" => self.about_bag(node)?,
            other => match orderings(other) {
                Some(orderings) => truth(self.comparison(node, orderings)?),
                None => {
                    return Err(self.xml.unsupported(node, format!("the operator <{other}> is not supported here")));
                }
            },
        })
    }

    #[inline(never)]
    fn neighbour(&mut self, node: Node<'a, 'a>) -> Result<(Term, Domain), Error> {
        let (of, domain) = self.exactly(node).and_then(|[operand]| self.term(operand))?;
        if !matches!(domain[..], [sort] if self.declarations.sorts.0[sort].is_cyclic) {
            return Err(self.xml.invalid(node, format!("<{}> needs a cyclic enumeration or a range", tag(node))));
        }
        let size = self.declarations.sorts.size(&domain);
        let by = if tag(node) == "successor" { 1 } else { size - 1 };
        Ok((Term::Rotated { of: Box::new(of), by, size }, domain))
    }

    #[inline(never)]
    fn element_of(&mut self, node: Node<'a, 'a>) -> Result<(Term, Domain), Error> {
        let domain = self.declarations.named(node, self.xml.required(node, "refpartition")?)?;
        let partition = domain.first().and_then(|sort| self.declarations.partitions.get(sort)).cloned();
        let partition = partition.filter(|_| domain.len() == 1);
        let partition = partition.ok_or_else(|| self.xml.invalid(node, "the `refpartition` is no partition"))?;
        let of = self.exactly(node).and_then(|[operand]| self.term_of(operand, &[partition.of]))?;
        Ok((Term::Mapped(Box::new(of), partition.elements), domain))
    }

    #[inline(never)]
    fn about_bag(&mut self, node: Node<'a, 'a>) -> Result<(Term, Domain), Error> {
        if tag(node) == "cardinality" {
            let (bag, _) = self.exactly(node).and_then(|[bag]| self.bounded_bag(bag, &[]))?;
            return Ok((Term::Count(Box::new(bag), None), vec![NUMBER]));
        }
        let [whole, part] = self.exactly(node)?;
        let (bag, domain) = self.bounded_bag(whole, &[])?;
        if tag(node) == "cardinalityof" {
            return Ok((Term::Count(Box::new(bag), Some(Box::new(self.term_of(part, &domain)?))), vec![NUMBER]));
        }
        let lacking = Bag::Difference(vec![self.tokens(part, &domain)?, bag]);
        let sides = Box::new([Term::Count(Box::new(lacking), None), Term::Constant(0)]);
        Ok((Term::Compare { sides, offset: 0, orderings: &[Equal] }, vec![TRUTH]))
    }

    #[inline(never)]
    fn comparison(&mut self, node: Node<'a, 'a>, orderings: &'static [Ordering]) -> Result<Term, Error> {
        let [left, right] = self.exactly(node)?;
        let mut sides = [self.term(left)?, self.term(right)?];
        // A colour equals the element of a partition that it is in.
        for side in [0, 1].into_iter().filter(|_| matches!(tag(node), "equality" | "inequality")) {
            if let [other] = sides[1 - side].1[..]
                && let Some(partition) = self.declarations.partitions.get(&other)
                && sides[side].1 == [partition.of]
            {
                sides[side] = (Term::Mapped(Box::new(sides[side].0.clone()), partition.elements.clone()), vec![other]);
            }
        }
        let start = |domain: &Domain| match domain
            .iter()
            .map(|&sort| &self.declarations.sorts.0[sort].colours)
            .collect::<Vec<_>>()[..]
        {
            [&Colours::Range { start, .. }] => Some(i128::from(start)),
            _ => None,
        };
        let offset = match (start(&sides[0].1), start(&sides[1].1)) {
            (Some(left), Some(right)) => left - right,
            _ => self.require(right, &sides[1].1, &sides[0].1).map(|()| 0)?,
        };
        Ok(Term::Compare { sides: Box::new(sides.map(|(term, _)| term)), offset, orderings })
    }

    /// The parts of a tuple, each with the size of its domain. `compile` also learns how many sorts come before.
    fn components<T>(
        &mut self,
        node: Node<'a, 'a>,
        compile: impl Fn(&mut Self, Node<'a, 'a>, usize) -> Result<(T, Domain), Error>,
    ) -> Result<(Vec<(T, u64)>, Domain), Error> {
        let mut parts = Vec::new();
        let mut domain = Domain::new();
        for part in self.subterms(node)? {
            let (compiled, own) = compile(self, part, domain.len())?;
            parts.push((compiled, self.declarations.sorts.size(&own)));
            domain.extend(own);
        }
        self.declarations.require_countable(node, &domain).map(|()| (parts, domain))
    }

    fn bounded_bag(&mut self, node: Node<'a, 'a>, expected: &[usize]) -> Result<(Bag, Domain), Error> {
        let (bag, domain) = self.bag(node, expected)?;
        let items = bag.most_items();
        if items > MAX_BAG_ITEMS {
            return Err(self
                .xml
                .unsupported(node, format!("the multiset lists more colours than the limit of {MAX_BAG_ITEMS}")));
        }
        self.xml.meter().hold(items.saturating_sub(self.most_items) as usize * 64)?;
        self.most_items = self.most_items.max(items);
        Ok((bag, domain))
    }

    /// A multiset. `expected` starts with its sorts, if they are known.
    fn bag(&mut self, node: Node<'a, 'a>, expected: &[usize]) -> Result<(Bag, Domain), Error> {
        Ok(match tag(node) {
            "all" | "empty" => {
                let domain = self.xml.operands(node).and_then(|[sort]| self.declarations.domain(sort))?;
                (Bag::First(if tag(node) == "all" { self.declarations.sorts.size(&domain) } else { 0 }), domain)
            }
            "add" => self.bags(&self.subterms(node)?, expected).map(|(bags, domain)| (Bag::Sum(bags), domain))?,
            "subtract" => {
                self.bags(&self.subterms(node)?, expected).map(|(bags, domain)| (Bag::Difference(bags), domain))?
            }
            "numberof" | "scalarproduct" => match &self.subterms(node)?[..] {
                &[only] => self.bag(only, expected)?,
                all => {
                    let times = self.term_of(all[0], &[NUMBER])?;
                    let (bags, domain) = self.bags(&all[1..], expected)?;
                    (Bag::Scaled(times, Box::new(Bag::Sum(bags))), domain)
                }
            },
            "tuple" => {
                let rest = |before| expected.get(before..).unwrap_or_default();
                let (parts, domain) =
                    self.components(node, |compiler, part, before| compiler.bag(part, rest(before)))?;
                (Bag::product(parts), domain)
            }
            _ => {
                let (term, domain) = self.term(node)?;
                // The contest's files write an element of a partition for the sum of its colours.
                match (&term, domain.first().and_then(|sort| self.declarations.partitions.get(sort))) {
                    (&Term::Constant(element), Some(partition)) if expected.first() == Some(&partition.of) => {
                        self.xml.meter().hold(partition.elements.len() * size_of::<Bag>())?;
                        let members = (0..).zip(&*partition.elements).filter(|(_, owner)| **owner == element);
                        let members = members.map(|(colour, _)| Bag::One(Term::Constant(colour)));
                        (Bag::Sum(members.collect()), vec![partition.of])
                    }
                    _ => (Bag::One(term), domain),
                }
            }
        })
    }

    /// One or more multisets of one domain.
    fn bags(&mut self, nodes: &[Node<'a, 'a>], expected: &[usize]) -> Result<(Vec<Bag>, Domain), Error> {
        let (first, domain) = self.bag(nodes[0], expected)?;
        let mut bags = vec![first];
        for &node in &nodes[1..] {
            let (bag, found) = self.bag(node, &domain)?;
            self.require(node, &found, &domain)?;
            bags.push(bag);
        }
        Ok((bags, domain))
    }
}
