//! The one search. Threads, disk and cluster differ only in where a shard lives.

mod engine;
mod examiner;
mod findings;
mod herald;
mod hubs;
mod hunt;
mod identity;
mod limiter;
mod outbox;
mod pacer;
mod phases;
mod plan;
mod rounds;
mod sampling;
mod shortening;
mod simulation;
mod tracer;

pub use self::phases::Cluster;
pub use self::plan::{Check, CheckKind, Plan};
pub use self::simulation::Walks;
pub use self::tracer::changed_its_mind;
