//! Small programs to learn tstate from.
