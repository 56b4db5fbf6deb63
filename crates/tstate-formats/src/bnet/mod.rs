//! Boolean networks in the `.bnet` format: one line `variable, function` for each variable.

mod function;
mod narrow;
mod network;
mod reader;
mod starts;
mod syntax;
mod wide;

pub use self::narrow::BooleanNetwork;
pub use self::network::Update;
pub use self::wide::WideNetwork;
