//! Resources of Amazon EKS.

mod access_entry;
mod access_policy_association;
pub mod addon;
mod capability;
pub mod cluster;
mod creator;
mod fargate_profile;
mod id;
mod identity_provider_config;
mod kubernetes_names;
mod node_group;
mod pod_identity_association;
mod status;
mod tags;
mod updates;

use provider_core::Provider;

use crate::aws::Aws;

pub fn register(provider: Provider<Aws>) -> Provider<Aws> {
    provider
        .resource::<access_entry::AccessEntry>()
        .resource::<access_policy_association::AccessPolicyAssociation>()
        .resource::<addon::Addon>()
        .resource::<capability::Capability>()
        .resource::<cluster::Cluster>()
        .resource::<fargate_profile::FargateProfile>()
        .resource::<identity_provider_config::IdentityProviderConfig>()
        .resource::<node_group::NodeGroup>()
        .resource::<pod_identity_association::PodIdentityAssociation>()
}
