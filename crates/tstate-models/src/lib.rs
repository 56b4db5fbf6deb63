//! Benchmark and textbook models for tstate.
