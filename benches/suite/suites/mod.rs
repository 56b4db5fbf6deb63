//! The benchmarks themselves. Every ratio comes from measurements in one run of one suite.

mod actors;
mod compare;
mod costs;
mod features;
mod hunts;
mod murphi;
mod protocols;
mod scaling;
mod sizes;

pub use actors::actors;
pub use compare::{adapter, compare};
pub use costs::costs;
pub use features::{analyses, batch, cluster};
pub use hunts::hunts;
pub use murphi::murphi;
pub use protocols::protocols;
pub use scaling::scaling;
pub use sizes::nets;

/// Starts a Markdown table whose first column is text and whose others are numbers.
fn table(title: &str, columns: &[&str]) {
    println!("\n{title}\n\n| {} |\n| --- |{}", columns.join(" | "), " ---: |".repeat(columns.len() - 1));
}
