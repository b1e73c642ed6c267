//! The mappings that EKS needs too. It writes one for the role of each managed node group and Fargate profile, unless
//! the role has one, and takes it out with the last of them.

use std::collections::BTreeMap;

use provider_core::Result;

use super::document::Mapping;
use super::shape::without_path;
use crate::aws::Context;
use crate::survey;

/// From the ARN of each of `mappings` that EKS needs to what needs it, such as "the node group workers".
pub async fn among(cx: &Context, cluster: &str, mappings: &[Mapping]) -> Result<BTreeMap<String, String>> {
    let mut holders = BTreeMap::new();
    if !mappings.iter().any(Mapping::is_for_nodes) {
        return Ok(holders);
    }
    for group in survey::node_groups(cx, cluster).await? {
        let group = group?;
        let holder = format!("the node group {}", group.nodegroup_name().unwrap_or_default());
        holders.extend(group.node_role().map(|role| (without_path(role), holder)));
    }
    for profile in survey::fargate_profiles(cx, cluster).await? {
        let profile = profile?;
        let holder = format!("the Fargate profile {}", profile.fargate_profile_name().unwrap_or_default());
        holders.extend(profile.pod_execution_role_arn().map(|role| (without_path(role), holder)));
    }
    holders.retain(|role, _| mappings.iter().any(|mapping| mapping.is_for_nodes() && mapping.arn == *role));
    Ok(holders)
}
