//! LTL and CTL on a graph whose edges can only be read in order, since they are on disk or shared among processes.
//!
//! Everything is a *sweep*: a pass over the pages that recomputes a number for each node of the product from those of
//! its successors. Sweeps alternate in direction, and each follows any number of edges that run against its own. So
//! few are needed on most graphs, though no bound is better than one for each step of the longest shortest path.
//!
//! There may be more vertices than a [`Vertex`](crate::digraph::Vertex) can number, so here each is a `usize`.

mod elimination;
mod lasso;
mod operators;
mod sweeper;

pub use self::sweeper::Streamed;
