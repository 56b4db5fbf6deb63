//! The size of a group, which can have thousands of digits.

use std::fmt::{self, Debug, Display, Formatter};

use num_bigint::BigUint;
use tstate_core::{Budget, Stop};

/// The exact number of elements in a group. It displays in decimal.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GroupOrder(BigUint);

impl GroupOrder {
    /// The number, if it fits.
    pub fn to_u128(&self) -> Option<u128> {
        u128::try_from(&self.0).ok()
    }
}

impl Display for GroupOrder {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        Display::fmt(&self.0, f)
    }
}

impl Debug for GroupOrder {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        Display::fmt(self, f)
    }
}

/// Multiplies in pairs, since a running product of very many factors takes quadratic time.
pub(super) fn product(factors: impl Iterator<Item = u32>, budget: &Budget) -> Result<GroupOrder, Stop> {
    let mut factors: Vec<BigUint> = factors.chain([1]).map(BigUint::from).collect();
    while factors.len() > 1 {
        factors =
            factors.chunks(2).map(|pair| budget.check().map(|()| pair.iter().product())).collect::<Result<_, _>>()?;
    }
    Ok(GroupOrder(factors.remove(0)))
}
