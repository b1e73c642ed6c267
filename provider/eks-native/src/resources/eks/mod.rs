//! Resources of Amazon EKS.

pub mod access_entry;
pub mod access_policy_association;
pub mod addon;
pub mod capability;
pub mod cluster;
pub mod creator;
pub mod fargate_profile;
pub mod identity_provider_config;
mod new_clusters;
pub mod node_group;
pub mod pod_identity_association;
mod status;
pub mod tags;
mod updates;

pub use access_entry::AccessEntry;
pub use access_policy_association::AccessPolicyAssociation;
pub use addon::Addon;
pub use capability::Capability;
pub use cluster::Cluster;
pub use fargate_profile::FargateProfile;
pub use identity_provider_config::IdentityProviderConfig;
pub use node_group::NodeGroup;
pub use pod_identity_association::PodIdentityAssociation;
use provider_core::Format;

use super::{Registration, resource};
use crate::aws::api::{ErrorPattern, error};

pub const NAMESPACE: Format =
    Format::pattern(r"[a-z0-9]([a-z0-9-]*[a-z0-9])?", "a Kubernetes namespace: small letters, digits and -")
        .at_most(63);
const NAMESPACE_PATTERN: Format =
    Format::pattern(r"[a-z0-9*?-]+", "a Kubernetes namespace: small letters, digits, - and wildcards").at_most(63);
pub const SERVICE_ACCOUNT: Format =
    Format::pattern(r"[a-z0-9]([a-z0-9.-]*[a-z0-9])?", "a service account's name: small letters, digits, . and -")
        .at_most(253);

/// EKS has this one code for most of what it refuses.
const INVALID_PARAMETER: ErrorPattern = error("InvalidParameterException");

pub(super) fn registry() -> Vec<Registration> {
    vec![
        resource::<Cluster>(),
        resource::<NodeGroup>(),
        resource::<Addon>(),
        resource::<FargateProfile>(),
        resource::<PodIdentityAssociation>(),
        resource::<IdentityProviderConfig>(),
        resource::<Capability>(),
        resource::<AccessEntry>(),
        resource::<AccessPolicyAssociation>(),
    ]
}
