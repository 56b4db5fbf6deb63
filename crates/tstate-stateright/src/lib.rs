//! Runs Stateright models on tstate.
