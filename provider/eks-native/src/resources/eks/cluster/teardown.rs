//! What stands in the way of a cluster's deletion, and what the deletion leaves behind.

use provider_core::Result;

use super::shape::VpcConfig;
use crate::aws::{AwsError, Context, Outcome, call, list};
use crate::resources::ec2::{filter, holders};

/// The tag with which the VPC CNI names the cluster that it made an interface for.
const CLUSTER_TAG: &str = "tag:cluster.k8s.amazonaws.com/name";

/// The parts that must go before their cluster. EKS's refusal names only their kind.
pub async fn blockers(cx: &Context, cluster: &str) -> Result<Vec<String>, AwsError> {
    let groups = list!(cx, cx.eks().list_nodegroups().cluster_name(cluster))?;
    let profiles = list!(cx, cx.eks().list_fargate_profiles().cluster_name(cluster))?;
    let capabilities = list!(cx, cx.eks().list_capabilities().cluster_name(cluster))?;
    let capabilities = capabilities.into_iter().filter_map(|capability| capability.capability_name).collect();
    let kinds = [("node group", groups), ("Fargate profile", profiles), ("capability", capabilities)];
    Ok(kinds.iter().flat_map(|(kind, names)| names.iter().map(move |name| format!("the {kind} {name}"))).collect())
}

/// Leaked interfaces would hold the subnets for ever, and EKS abandons its own security group if one is in that.
pub async fn clear_leftovers(cx: &Context, cluster: &str, network: &VpcConfig) -> Result<()> {
    match clear(cx, cluster, network).await {
        Err(error) if error.is_denied() => {
            cx.warn(format!("the cluster is gone, but what it may have left in the VPC was not removed: {error}"))
                .await;
            Ok(())
        }
        result => Ok(result?),
    }
}

async fn clear(cx: &Context, cluster: &str, network: &VpcConfig) -> Result<(), AwsError> {
    let group = &network.cluster_security_group_id;
    // Without a group, the cluster was never ready, and had no nodes.
    if group.is_empty() {
        return Ok(());
    }
    holders::delete_leaked(cx, vec![filter("vpc-id", &network.vpc_id), filter(CLUSTER_TAG, cluster)]).await?;
    if list!(cx, cx.ec2().describe_security_groups().group_ids(group)).unless_gone()?.is_none() {
        return Ok(());
    }
    let holders = holders::of_group(cx, group).await?.join(", ");
    if holders.is_empty() {
        call!(cx, cx.ec2().delete_security_group().group_id(group)).unless_gone()?;
    } else {
        let advice = "Delete it once it is free, or it will hold up the deletion of the VPC";
        cx.warn(format!("EKS has left the cluster's security group {group} behind, held by {holders}. {advice}")).await;
    }
    Ok(())
}
