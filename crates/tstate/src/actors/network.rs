//! What the world may do to actors and their messages.

/// How messages travel. Any message may be delayed for any time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Network {
    pub(super) is_ordered: bool,
    pub(super) is_lossy: bool,
    pub(super) is_duplicating: bool,
}

impl Network {
    /// Delivers each message once, in any order.
    pub fn unordered() -> Self {
        Self { is_ordered: false, is_lossy: false, is_duplicating: false }
    }

    /// Delivers each message once, and those from one actor to another in the order sent.
    pub fn ordered() -> Self {
        Self { is_ordered: true, ..Self::unordered() }
    }

    /// May also lose any message that it could deliver next.
    pub fn lossy(self) -> Self {
        Self { is_lossy: true, ..self }
    }

    /// May also deliver a message again. An unordered network then keeps each message for ever, or until it loses it.
    /// An ordered one repeats a message any number of times before it goes on to the next.
    pub fn duplicating(self) -> Self {
        Self { is_duplicating: true, ..self }
    }

    /// Checkpoints hold this text, so it never changes.
    pub(super) fn describe(self) -> String {
        let order = if self.is_ordered { "ordered" } else { "unordered" };
        let faults = [(self.is_lossy, " lossy"), (self.is_duplicating, " duplicating")];
        format!("{order}{}", String::from_iter(faults.into_iter().filter_map(|(is, word)| is.then_some(word))))
    }

    /// Whether the messages in flight are a set, in which a second copy changes nothing.
    pub(super) fn is_set(self) -> bool {
        self.is_duplicating && !self.is_ordered
    }
}

/// Which actors may crash, and how many.
#[derive(Default)]
pub(super) struct Crashes {
    /// Sorted.
    pub among: Vec<usize>,
    pub most_at_once: usize,
    pub restarts: bool,
}

impl Crashes {
    /// Checkpoints hold this text, so it never changes.
    pub fn describe(&self) -> String {
        let among: Vec<_> = self.among.iter().map(usize::to_string).collect();
        let restarts = if self.restarts { " and restart" } else { "" };
        format!("{} of [{}] crash{restarts}", self.most_at_once, among.join(", "))
    }

    #[inline]
    pub fn may_hit(&self, actor: usize) -> bool {
        self.most_at_once > 0 && self.among.binary_search(&actor).is_ok()
    }
}
