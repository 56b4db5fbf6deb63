//! What a system may know about the runs that explore it.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use crate::options::Store;

/// How a system is explored, for one that keeps states or audits declarations itself. See
/// [`Spec::settings`](crate::spec::Spec::settings).
///
/// Several runs may share one set of declarations. The answers then suit the most demanding.
#[derive(Debug, Default)]
pub struct Settings {
    has_started: AtomicBool,
    is_exact: AtomicBool,
    is_fully_audited: AtomicBool,
}

impl Settings {
    /// Whether a run has started that stores only fingerprints, so that the system need keep no more.
    pub fn stores_fingerprints(&self) -> bool {
        self.has_started.load(SeqCst) && !self.is_exact.load(SeqCst)
    }

    /// Whether declarations are to be tested in every state, and not only in a sample.
    #[inline]
    pub fn is_fully_audited(&self) -> bool {
        self.is_fully_audited.load(SeqCst)
    }

    #[doc(hidden)]
    pub fn note_run(&self, store: Store, full_audit: bool) {
        self.is_exact.fetch_or(store == Store::Exact, SeqCst);
        self.is_fully_audited.fetch_or(full_audit, SeqCst);
        self.has_started.store(true, SeqCst);
    }
}
