//! The state graph and the four plain functions, as a user calls them.

mod plain;
mod typed;
