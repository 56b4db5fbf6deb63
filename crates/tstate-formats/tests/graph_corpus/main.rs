//! Components, attractors and symmetries of the corpus's files, against the answers of other tools.

#[path = "../answers/mod.rs"]
mod answers;
mod networks;
mod table;
mod transition_systems;
