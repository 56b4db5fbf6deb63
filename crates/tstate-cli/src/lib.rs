//! The tstate command line, as a binary and as a library for your own model.
