//! Several ranks in one process: over channels, which tests the search alone, and over loopback sockets.

mod equality;
mod failures;
mod ranks;
mod settings;
mod web;
