//! Resources of Amazon EKS.

mod cluster;
mod id;
mod node_group;
mod status;
mod tags;
mod updates;

use provider_core::Provider;

use crate::aws::Aws;

pub fn register(provider: Provider<Aws>) -> Provider<Aws> {
    provider.resource::<cluster::Cluster>().resource::<node_group::NodeGroup>()
}
