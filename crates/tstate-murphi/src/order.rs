//! Refuses, under symmetry, a model that can tell the values of a scalarset apart by their order.
//!
//! Types leave it two ways to do so: `clear`, which picks the first value, and loops. The checker shows for most loops
//! that order makes no difference. The rest are tested in every state in which they run. Running a state with such loops
//! in another order is the same as running a renamed state, so trying every order covers the state's whole class.
//!
//! A search such as `exists` has one answer in every order, but may stop before a value for which it fails. So an audit
//! also lets every search run to its end.

use tstate::Error;

use crate::machine::Machine;
use crate::program::{IS_REORDERED, IS_THOROUGH, LAST_DOUBT, PropertyKind, Raised};
use crate::types::Sort;
use crate::words::Words;

/// The most orders that are tried in one state: those of seven values.
const MAX_ORDERS: usize = 5040;

/// One thing that the engine can learn from a state.
enum Fact<W> {
    Step((usize, W)),
    Answer(bool),
    Fault(Raised),
}

/// Gives `learn` all the facts of `state`, while the words `switches` are set.
fn observe<W: Words>(machine: &Machine, state: &W, switches: &[usize], mut learn: impl FnMut(Fact<W>)) {
    let set = |value| machine.with_memory(|memory| switches.iter().for_each(|&word| memory[word] = value));
    set(1);
    machine.expand(state, |outcome| {
        learn(outcome.map_or_else(Fact::Fault, Fact::Step));
        true
    });
    for property in &machine.program.properties {
        if let PropertyKind::CoverStatement(word) = property.kind {
            learn(Fact::Answer(machine.covers(Some(state), word)));
        } else if let Some(routine) = property.kind.routine() {
            learn(machine.holds(routine, state).map_or_else(Fact::Fault, Fact::Answer));
        }
    }
    set(0);
}

/// The first fact of `state` under `switches` that is not the `usual` one. Which assertion fails, or which error, makes
/// no difference.
fn surprise<W: Words>(machine: &Machine, state: &W, switches: &[usize], usual: &[Fact<W>]) -> Option<Fact<W>> {
    let program = &machine.program;
    let mut usual = usual.iter();
    let mut first = None;
    observe(machine, state, switches, |fact| {
        let is_usual = match (&fact, usual.next()) {
            (Fact::Step(one), Some(Fact::Step(other))) => one == other,
            (Fact::Answer(one), Some(Fact::Answer(other))) => one == other,
            (&Fact::Fault(one), Some(&Fact::Fault(other))) => {
                let kind = |raised| [program.is_assertion(raised), program.is_assumption(raised)];
                kind(one) == kind(other)
            }
            _ => false,
        };
        if !is_usual {
            first.get_or_insert(fact);
        }
    });
    first.or(usual.next().map(|_| Fact::Answer(false)))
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
    let refuse =
        |span, cause: &str| Err(source.unsupported(span, format!("symmetry reduction is refused, since {cause}")));
    if let Some(span) = program.clears_id {
        return refuse(span, "this `clear` picks the first value of a scalarset; use `undefine`");
    } else if program.doubtful_loops.is_empty() && !program.has_searches {
        return Ok(());
    }
    let mut fails = false;
    machine.with_memory(|memory| memory[LAST_DOUBT] = 0);
    observe(machine, state, &[IS_THOROUGH], |fact| fails |= matches!(fact, Fact::Fault(_)));
    let last = machine.with_memory(|memory| memory[LAST_DOUBT] as usize).checked_sub(1);
    if !fails && last.is_none() {
        return Ok(());
    }
    let mut usual = Vec::new();
    observe(machine, state, &[], |fact| usual.push(fact));
    if fails && let Some(Fact::Fault(raised)) = surprise(machine, state, &[IS_THOROUGH], &usual) {
        let cause =
            format!("this fails only in some orders of a scalarset's values: {}", program.cause(source, raised));
        return refuse(program.faults[raised.0].span, &cause);
    }
    let Some(last) = last else { return Ok(()) };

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
        });
        surprise(machine, state, &[IS_REORDERED, IS_THOROUGH], &usual).is_some()
    };
    let loops = program.doubtful_loops.len();
    let Some(rank) = (1..orders).find(|&rank| differs(rank, loops)) else { return Ok(()) };
    let culprit = (0..loops).find(|&number| differs(rank, number + 1)).unwrap_or(last);
    refuse(program.doubtful_loops[culprit].span, "what this loop does depends on the order of a scalarset's values")
}
