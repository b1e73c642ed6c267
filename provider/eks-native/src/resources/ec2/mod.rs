//! Resources of Amazon EC2.

pub mod tags;
