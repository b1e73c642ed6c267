//! Resources of Amazon EKS.

mod cluster;
mod id;
mod node_group;
mod status;
mod tags;
mod updates;

pub use cluster::Cluster;
pub use node_group::NodeGroup;
