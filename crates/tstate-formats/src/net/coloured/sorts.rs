//! The sets of colours of a net.

/// A product of sorts, each by its number. The empty product has one colour, the dot.
///
/// A colour is a number with a digit for each sort, the last lowest.
pub(crate) type Domain = Vec<usize>;

#[derive(Clone, Debug)]
pub(crate) struct Sort {
    pub name: String,
    pub colours: Colours,
    /// Whether each colour has a successor.
    pub is_cyclic: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Colours {
    Named(Vec<String>),
    Range { start: i64, size: u64 },
}

#[derive(Clone, Debug)]
pub(crate) struct Variable {
    pub name: String,
    pub domain: Domain,
}

#[derive(Clone, Debug)]
pub(crate) struct Sorts(pub Vec<Sort>);

/// One digit of a colour.
#[derive(Clone, Copy)]
pub(super) struct Digit {
    pub sort: usize,
    pub value: u64,
    pub stride: u64,
}

impl Sort {
    pub fn size(&self) -> u64 {
        match &self.colours {
            Colours::Named(names) => names.len() as u64,
            Colours::Range { size, .. } => *size,
        }
    }

    pub fn colour_name(&self, colour: u64) -> String {
        match &self.colours {
            Colours::Named(names) => names[colour as usize].clone(),
            Colours::Range { start, .. } => (i128::from(*start) + i128::from(colour)).to_string(),
        }
    }
}

impl Sorts {
    pub fn size(&self, domain: &[usize]) -> u64 {
        domain.iter().map(|&sort| self.0[sort].size()).product()
    }

    /// The digits of `colour`, the first first.
    pub(super) fn digits(&self, domain: &[usize], colour: u64) -> impl Iterator<Item = Digit> {
        domain.iter().scan(self.size(domain), move |stride, &sort| {
            let size = self.0[sort].size();
            *stride /= size;
            Some(Digit { sort, value: colour / *stride % size, stride: *stride })
        })
    }

    /// As in `3`, `3,idle` or `dot`.
    pub(super) fn colour_name(&self, domain: &[usize], colour: u64) -> String {
        let names: Vec<String> =
            self.digits(domain, colour).map(|digit| self.0[digit.sort].colour_name(digit.value)).collect();
        if names.is_empty() { "dot".into() } else { names.join(",") }
    }

    /// For a message.
    pub fn describe(&self, domain: &[usize]) -> String {
        let names: Vec<&str> = domain.iter().map(|&sort| self.0[sort].name.as_str()).collect();
        crate::source::excerpt(&if names.is_empty() { "dot".into() } else { names.join(" x ") })
    }
}
