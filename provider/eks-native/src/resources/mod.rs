//! The resources: one object each. Every one has the same parts in the same order: shapes, rules, handlers.

pub mod autoscaling;
pub mod ec2;
pub mod eks;
pub mod iam;
pub mod kubernetes;
