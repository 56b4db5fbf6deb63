//! The footprints of actors' steps and conditions, which follow from the [`Outlook`].

use super::condition::{Condition, Test};
use super::handlers::Handlers;
use super::outlook::{MAX_ACTORS, MAX_CALLS, Outlook};
use super::protocol::Protocol;
use crate::Footprints;

fn items(field: &str, actors: impl IntoIterator<Item = usize>) -> Vec<String> {
    actors.into_iter().map(|actor| format!("{field}[{actor}]")).collect()
}

/// Declares what each step may touch. Without an outlook, that is any inbox and the history.
pub fn declare_steps(actor_count: usize, outlook: Option<&Outlook>, footprints: &mut Footprints) {
    for actor in 0..actor_count {
        let mut written: Vec<_> = ["actors", "inbox", "timers", "crashed"].map(|field| items(field, [actor])).concat();
        let effects = outlook.map(|outlook| outlook.actors[actor].effects);
        written.extend(effects.map_or(vec!["inbox".into()], |effects| {
            items("inbox", (0..actor_count).filter(|to| effects.receivers >> to & 1 != 0))
        }));
        written.extend(effects.is_none_or(|effects| effects.records).then(|| "history".into()));
        for name in ["deliver", "timeout", "crash", "restart"] {
            let footprint = footprints.action((name, actor));
            written.iter().for_each(|field| _ = footprint.writes(field));
            if name == "crash" {
                footprint.reads("crashed");
            }
        }
        footprints.action(("lose", actor)).writes(format!("inbox[{actor}]"));
    }
    let Some(outlook) = outlook else {
        return footprints.warn(format!(
            "partial order can reduce nothing: finding who may send to whom takes at most {MAX_ACTORS} actors and \
             {MAX_CALLS} calls of handlers; bound each counter with `#[pack(max = …)]` or by the handler"
        ));
    };
    let may_fail = |&actor: &usize| outlook.actors[actor].may_fail || outlook.actors[actor].may_break;
    let failing = || (0..actor_count).filter(may_fail);
    footprints.assertions(["actors", "inbox", "timers", "crashed"].map(|field| items(field, failing())).concat());
}

/// The fields that may change `condition`, unless it may read any.
pub fn support<P: Protocol>(
    handlers: &Handlers<P>,
    outlook: Option<&Outlook>,
    condition: &Condition<P>,
) -> Option<Vec<String>> {
    match &condition.test {
        Test::History(_) => Some(vec!["history".into()]),
        Test::EachActor(_) | Test::EachPair(_) => {
            let relevant = outlook.and_then(|outlook| outlook.relevant(handlers, condition));
            Some(relevant.map_or(vec!["actors".into()], |actors| items("actors", actors)))
        }
        Test::Actors(actors, _) => Some(items("actors", actors.iter().copied())),
        Test::AnyMessage(_) => Some(vec!["inbox".into()]),
        Test::State(_) => None,
    }
}
