//! One tstate exploration across several machines.
