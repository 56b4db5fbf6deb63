//! Refuses, under symmetry, a model that can tell the values of a scalarset apart by their order.
//!
//! Types leave it two ways to do so: `clear`, which picks the first value, and loops. The checker shows for most loops
//! that order makes no difference. The rest are tested in every state in which they run. Running a state with such loops
//! in another order is the same as running a renamed state, so trying every order covers the state's whole class.

use tstate::Error;

use crate::machine::{Machine, Outcome};
use crate::program::{IS_REORDERED, LAST_DOUBT, PropertyKind};
use crate::types::Sort;
use crate::words::Words;

/// The most orders that are tried in one state: those of seven values.
const MAX_ORDERS: usize = 5040;

/// All that a search can learn from a state. Which assertion fails, or which error, makes no difference.
#[derive(PartialEq)]
struct Behaviour<W> {
    steps: Vec<Result<(usize, W), bool>>,
    answers: Vec<Option<bool>>,
}

fn behaviour<W: Words>(machine: &Machine, state: &W) -> Behaviour<W> {
    let mut steps = Vec::new();
    machine.expand(state, |outcome| {
        steps.push(match outcome {
            Outcome::Step(label, next) => Ok((label, next)),
            other => Err(matches!(other, Outcome::Error(_))),
        });
        true
    });
    let answer = |kind| match kind {
        PropertyKind::CoverStatement(word) => Some(machine.covers(Some(state), word)),
        PropertyKind::Invariant(routine)
        | PropertyKind::Assumption(routine)
        | PropertyKind::Cover(routine)
        | PropertyKind::Liveness(routine) => machine.holds(routine, state).ok(),
    };
    Behaviour { steps, answers: machine.program.properties.iter().map(|property| answer(property.kind)).collect() }
}

/// The permutation of `0..size` with the number `rank % size!`. Leaves the rest of `rank` for the next.
fn permutation(size: usize, rank: &mut usize) -> Vec<usize> {
    let mut order: Vec<_> = (0..size).collect();
    for last in 1..size {
        order.swap(last, last - *rank % (last + 1));
        *rank /= last + 1;
    }
    order
}

pub fn audit<W: Words>(machine: &Machine, state: &W) -> Result<(), Error> {
    let Machine { program, source, .. } = machine;
    let refuse = |span, cause| Err(source.unsupported(span, format!("symmetry reduction is refused, since {cause}")));
    if let Some(span) = program.clears_id {
        return refuse(span, "this `clear` picks the first value of a scalarset; use `undefine`");
    } else if program.doubtful_loops.is_empty() {
        return Ok(());
    }
    machine.with_memory(|memory| memory[LAST_DOUBT] = 0);
    let usual = behaviour(machine, state);
    let Some(last) = machine.with_memory(|memory| memory[LAST_DOUBT] as usize).checked_sub(1) else { return Ok(()) };

    let sorts = program.doubtful_loops.iter().flat_map(|doubt| doubt.ty.sorts()).map(|(sort, _)| sort);
    let mut sorts: Vec<&Sort> = sorts.filter(|sort| sort.is_symmetric()).collect();
    sorts.sort_by_key(|sort| sort.id);
    sorts.dedup();
    let orders = sorts.iter().flat_map(|sort| 1..=sort.size).fold(1, usize::saturating_mul);
    if orders > MAX_ORDERS {
        let cause = format!("this loop may depend on the order of its values, and has over {MAX_ORDERS} orders to try");
        return refuse(program.doubtful_loops[last].span, &cause);
    }
    // Only the first `count` loops take the new order.
    let differs = |mut rank, count| {
        let orders: Vec<_> = sorts.iter().map(|sort| permutation(sort.size, &mut rank)).collect();
        machine.with_memory(|memory| {
            for (number, doubt) in program.doubtful_loops.iter().enumerate() {
                for (sort, start) in doubt.ty.sorts() {
                    let order = sorts.iter().position(|other| *other == sort).filter(|_| number < count);
                    let position = |id| start + order.map_or(id, |order| orders[order][id]);
                    (0..sort.size).for_each(|id| memory[doubt.table + start + id] = position(id) as u64);
                }
            }
            memory[IS_REORDERED] = 1;
        });
        let other = behaviour(machine, state);
        machine.with_memory(|memory| memory[IS_REORDERED] = 0);
        other != usual
    };
    let loops = program.doubtful_loops.len();
    let Some(rank) = (1..orders).find(|&rank| differs(rank, loops)) else { return Ok(()) };
    let culprit = (0..loops).find(|&number| differs(rank, number + 1)).unwrap_or(last);
    refuse(program.doubtful_loops[culprit].span, "what this loop does depends on the order of a scalarset's values")
}
