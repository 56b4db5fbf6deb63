//! Components, attractors and symmetries of the corpus's files, against the answers of other tools.

mod networks;
mod table;
mod transition_systems;
