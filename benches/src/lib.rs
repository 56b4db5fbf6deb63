//! Benchmarks of tstate against other checkers.
