//! The sorts, constants, partitions and variables that a symmetric net declares, in any order.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use roxmltree::Node;
use tstate::Error;

use crate::net::coloured::{Colours, Domain, Sort, Sorts, Variable};
use crate::source::excerpt;
use crate::xml::{Xml, elements, tag};

/// How many sorts a product may have, and through how many others a sort may be defined.
const MAX_PARTS: usize = 64;

/// The most colours of a sort that is split into a partition.
const MAX_PARTITIONED: u64 = 1 << 24;

/// The two sorts that need no declaration. No place can hold numbers.
pub(super) const TRUTH: usize = 0;
pub(super) const NUMBER: usize = 1;

/// A sort whose colours are sets of another's.
#[derive(Clone)]
pub(super) struct Partition {
    pub of: usize,
    /// The element that each colour of that sort is in.
    pub elements: Arc<[u64]>,
}

pub(super) struct Declarations<'a> {
    xml: &'a Xml<'a>,
    nodes: HashMap<&'a str, Node<'a, 'a>>,
    pub sorts: Sorts,
    domains: HashMap<&'a str, Domain>,
    ranges: HashMap<(i64, i64), usize>,
    /// The sort and colour of each constant and each element of a partition.
    constants: HashMap<&'a str, (usize, u64)>,
    pub partitions: HashMap<usize, Partition>,
    variables: Vec<Variable>,
    variable_numbers: HashMap<&'a str, usize>,
    /// How many sorts are being resolved.
    depth: usize,
}

impl<'a> Declarations<'a> {
    pub fn read(xml: &'a Xml<'a>, lists: &[Node<'a, 'a>]) -> Result<Self, Error> {
        let truth = Sort {
            name: "bool".into(),
            colours: Colours::Named(vec!["false".into(), "true".into()]),
            is_cyclic: false,
        };
        let number =
            Sort { name: "number".into(), colours: Colours::Range { start: 0, size: u64::MAX }, is_cyclic: false };
        let (nodes, domains, ranges, constants, partitions, variables, variable_numbers) = Default::default();
        let sorts = Sorts(vec![truth, number]);
        let mut all =
            Self { xml, nodes, sorts, domains, ranges, constants, partitions, variables, variable_numbers, depth: 0 };
        let declared: Vec<Node> = lists.iter().flat_map(|&list| elements(list)).collect();
        for &node in &declared {
            if !matches!(tag(node), "namedsort" | "partition" | "variabledecl") {
                return Err(xml.unsupported(node, format!("the declaration <{}> is not supported", tag(node))));
            }
            let id = xml.required(node, "id")?;
            if tag(node) != "variabledecl"
                && let Some(first) = all.nodes.insert(id, node)
            {
                return Err(xml.reused(id, first, node));
            }
        }
        for &node in &declared {
            let id = xml.required(node, "id")?;
            if tag(node) != "variabledecl" {
                all.named(node, id)?;
                continue;
            }
            let [sort] = xml.operands(node)?;
            let variable = Variable { name: shown(node), domain: all.domain(sort)? };
            if all.variable_numbers.insert(id, all.variables.len()).is_some() {
                return Err(xml.invalid(node, format!("the variable {} is declared twice", excerpt(id))));
            }
            all.variables.push(variable);
        }
        Ok(all)
    }

    pub fn finish(self) -> (Sorts, Vec<Variable>) {
        (self.sorts, self.variables)
    }

    fn undeclared(&self, node: Node, what: &str, id: &str) -> Error {
        self.xml.invalid(node, format!("no {what} is declared with the id {}", excerpt(id)))
    }

    pub fn variable(&self, node: Node<'a, 'a>) -> Result<(usize, Domain), Error> {
        let id = self.xml.required(node, "refvariable")?;
        let &number = self.variable_numbers.get(id).ok_or_else(|| self.undeclared(node, "variable", id))?;
        Ok((number, self.variables[number].domain.clone()))
    }

    pub fn is_dot(&self, operator: Node) -> bool {
        operator.attribute("declaration") == Some("dot") && !self.constants.contains_key("dot")
    }

    /// The sort and colour that a `<useroperator>` names.
    pub fn constant(&self, node: Node<'a, 'a>) -> Result<(usize, u64), Error> {
        let id = self.xml.required(node, "declaration")?;
        self.constants.get(id).copied().ok_or_else(|| self.undeclared(node, "constant", id))
    }

    pub fn domain(&mut self, node: Node<'a, 'a>) -> Result<Domain, Error> {
        if self.depth > MAX_PARTS {
            let cause = format!("this sort is defined by itself, or through more than {MAX_PARTS} others");
            return Err(self.xml.invalid(node, cause));
        }
        self.depth += 1;
        let domain = self.resolve(node);
        self.depth -= 1;
        domain
    }

    fn resolve(&mut self, node: Node<'a, 'a>) -> Result<Domain, Error> {
        match tag(node) {
            "dot" => Ok(Domain::new()),
            "bool" => Ok(vec![TRUTH]),
            "usersort" => self.named(node, self.xml.required(node, "declaration")?),
            "finiteintrange" => Ok(vec![self.range(node)?]),
            "finiteenumeration" | "cyclicenumeration" => Ok(vec![self.enumeration(node, "feconstant")?]),
            "productsort" => {
                let mut domain = Domain::new();
                for part in elements(node) {
                    domain.extend(self.domain(part)?);
                }
                self.require_countable(node, &domain).map(|()| domain)
            }
            other => {
                let cause = format!("the sort <{other}> is not supported, only the finite sorts of symmetric nets");
                Err(self.xml.unsupported(node, cause))
            }
        }
    }

    pub fn require_countable(&self, node: Node, domain: &Domain) -> Result<(), Error> {
        let size = domain.iter().try_fold(1u64, |size, &sort| size.checked_mul(self.sorts.0[sort].size()));
        if size.is_none() || domain.len() > MAX_PARTS {
            let cause = format!("the product is above the limit of {MAX_PARTS} sorts, or of 2^64 colours");
            return Err(self.xml.unsupported(node, cause));
        }
        Ok(())
    }

    /// The sort or partition with this `id`, which `user` refers to.
    pub fn named(&mut self, user: Node, id: &'a str) -> Result<Domain, Error> {
        if let Some(domain) = self.domains.get(id) {
            return Ok(domain.clone());
        }
        let &node = self.nodes.get(id).ok_or_else(|| self.undeclared(user, "sort", id))?;
        let domain = match tag(node) {
            "partition" => vec![self.partition(node)?],
            _ => self.xml.operands(node).and_then(|[sort]| self.domain(sort))?,
        };
        self.domains.insert(id, domain.clone());
        Ok(domain)
    }

    pub fn integer(&self, node: Node<'a, 'a>, attribute: &str) -> Result<i64, Error> {
        let text = self.xml.required(node, attribute)?;
        let wrong = |_| self.xml.invalid(node, format!("the `{attribute}` must be an integer, not {}", excerpt(text)));
        text.trim().parse().map_err(wrong)
    }

    /// Ranges with the same ends are one sort.
    fn range(&mut self, node: Node<'a, 'a>) -> Result<usize, Error> {
        let start = self.integer(node, "start")?;
        let end = self.integer(node, "end")?;
        let size = end.abs_diff(start).checked_add(1).filter(|_| start <= end);
        let size = size.ok_or_else(|| self.xml.invalid(node, format!("{start} to {end} is no range")))?;
        Ok(*self.ranges.entry((start, end)).or_insert_with(|| {
            let name = format!("{start}..{end}");
            self.sorts.0.push(Sort { name, colours: Colours::Range { start, size }, is_cyclic: true });
            self.sorts.0.len() - 1
        }))
    }

    /// A new sort, with a colour for each `member` in `node`.
    fn enumeration(&mut self, node: Node<'a, 'a>, member: &str) -> Result<usize, Error> {
        let sort = self.sorts.0.len();
        let members: Vec<Node> = elements(node).skip(usize::from(tag(node) == "partition")).collect();
        let mut ids = Vec::new();
        for (&constant, colour) in members.iter().zip(0..) {
            if tag(constant) != member {
                return Err(self.xml.invalid(constant, format!("expected a <{member}>, found <{}>", tag(constant))));
            }
            let id = self.xml.required(constant, "id")?;
            if self.constants.insert(id, (sort, colour)).is_some() {
                return Err(self.xml.invalid(constant, format!("the constant {} is declared twice", excerpt(id))));
            }
            ids.push(id.to_owned());
        }
        if ids.is_empty() {
            return Err(self.xml.invalid(node, "the sort has no colour"));
        }
        let names: Vec<String> = members.into_iter().map(shown).collect();
        let are_distinct = names.iter().collect::<HashSet<_>>().len() == names.len();
        self.sorts.0.push(Sort {
            name: node.ancestors().find(|owner| owner.has_attribute("id")).map(shown).unwrap_or_default(),
            colours: Colours::Named(if are_distinct { names } else { ids }),
            is_cyclic: tag(node) == "cyclicenumeration",
        });
        Ok(sort)
    }

    /// The colour of a `<finiteintrangeconstant>`, and its sort.
    pub fn range_constant(&mut self, node: Node<'a, 'a>) -> Result<(usize, u64), Error> {
        let [range] = self.xml.operands(node)?;
        let value = self.integer(node, "value")?;
        if let [sort] = self.domain(range)?[..]
            && let Colours::Range { start, size } = self.sorts.0[sort].colours
            && value >= start
            && value.abs_diff(start) < size
        {
            return Ok((sort, value.abs_diff(start)));
        }
        Err(self.xml.invalid(node, format!("{value} is not in the range that is given for it")))
    }

    fn partition(&mut self, node: Node<'a, 'a>) -> Result<usize, Error> {
        let whole = elements(node).next().map(|sort| self.domain(sort)).transpose()?;
        let of = match whole.as_deref() {
            Some(&[of]) if self.sorts.0[of].size() <= MAX_PARTITIONED => of,
            _ => {
                let cause =
                    format!("a partition must split one enumeration or range of at most {MAX_PARTITIONED} colours");
                return Err(self.xml.unsupported(node, cause));
            }
        };
        let sort = self.enumeration(node, "partitionelement")?;
        let size = self.sorts.0[of].size() as usize;
        self.xml.meter().hold(size * 24)?;
        let mut owners = vec![None; size];
        for (element, number) in elements(node).skip(1).zip(0..) {
            for member in elements(element) {
                let is_range = tag(member) == "finiteintrangeconstant";
                let (own, colour) = if is_range { self.range_constant(member)? } else { self.constant(member)? };
                if own != of || owners[colour as usize].replace(number).is_some() {
                    return Err(self.xml.invalid(member, "this is of another sort, or is in the partition already"));
                }
            }
        }
        let elements = owners.into_iter().collect::<Option<_>>();
        let elements = elements.ok_or_else(|| self.xml.invalid(node, "the partition leaves out a colour"))?;
        self.partitions.insert(sort, Partition { of, elements });
        Ok(sort)
    }
}

fn shown(node: Node) -> String {
    let name = node.attribute("name").filter(|name| !name.is_empty()).or(node.attribute("id"));
    name.unwrap_or_default().replace(char::is_control, " ")
}
