//! Petri nets, Boolean networks and transition systems as tstate models.
