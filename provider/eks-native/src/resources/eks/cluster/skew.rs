//! Which Kubernetes a cluster's nodes run, and how far the control plane may go without them.

use aws_sdk_autoscaling::types::AutoScalingGroup;
use aws_sdk_eks::types as sdk;
use provider_core::{Error, Result};

use crate::aws::describe::{self, Template};
use crate::aws::{Context, list};
use crate::formats::minor_version;

/// How many minor versions a kubelet may be behind its API server.
pub const MAX_LAG: u32 = 3;

/// The minor versions that a group launches, as far as they can be told. EKS knows nothing of self-managed nodes, but
/// the names of the images that AWS publishes have the version in them.
pub async fn of_self_managed(cx: &Context, group: &AutoScalingGroup) -> Result<Vec<u32>> {
    let mut versions = Vec::new();
    for template in Template::all_of(group) {
        versions.extend(of_template(cx, &template).await?);
    }
    Ok(versions)
}

async fn of_template(cx: &Context, template: &Template) -> Result<Option<u32>> {
    let image = template.data(cx).await?.and_then(|data| data.image_id).filter(|id| id.starts_with("ami-"));
    let Some(image) = image else { return Ok(None) };
    let name = describe::image(cx, &image).await?.and_then(|image| image.name).unwrap_or_default();
    let mut words = name.split('-').filter(|word| word.starts_with("1.") && word.matches('.').count() == 1);
    Ok(words.find_map(minor_version))
}

/// The managed groups whose image EKS chooses, with their minor versions. It fails if any other nodes would be too far
/// behind `to`. Those of which nothing tells are taken to be on `from`, as the cluster is.
pub async fn groups_that_can_follow(
    cx: &Context,
    cluster: &sdk::Cluster,
    from: u32,
    to: u32,
) -> Result<Vec<(String, u32)>> {
    let (name, mut following, mut others) = (cluster.name().unwrap_or_default(), Vec::new(), Vec::new());
    for group in describe::node_groups(cx, name).await? {
        let group = group?;
        let name = group.nodegroup_name.unwrap_or_default();
        match group.launch_template.filter(|_| group.ami_type == Some(sdk::AmiTypes::Custom)) {
            Some(sdk::LaunchTemplateSpecification { id, name: template, version, .. }) => {
                let own = of_template(cx, &Template { id, name: template, version }).await?;
                others.push((own.unwrap_or(from), format!("the nodes of the group {name}")));
            }
            None => following.push((name, group.version.as_deref().and_then(minor_version).unwrap_or(from))),
        }
    }
    for group in describe::self_managed_groups(cx, name).await? {
        let own = of_self_managed(cx, &group).await?.into_iter().min().unwrap_or(from);
        others.push((own, format!("the nodes of the group {}", group.auto_scaling_group_name().unwrap_or_default())));
    }
    if !list!(cx, cx.eks().list_fargate_profiles().cluster_name(name))?.is_empty() {
        others.push((from, "the pods on Fargate".into()));
    }
    if cluster.remote_network_config().is_some_and(|remote| !remote.remote_node_networks().is_empty()) {
        others.push((from, "the hybrid nodes".into()));
    }

    match others.into_iter().min().filter(|(own, _)| own + MAX_LAG < to) {
        None => Ok(following),
        Some((own, nodes)) => {
            let problem = format!("{nodes} would be more than {MAX_LAG} minor versions behind 1.{to}, on 1.{own}");
            let stop = (own + MAX_LAG).max(from);
            Err(Error::new(problem).advise(format!("Go as far as 1.{stop} in one `up`, and replace them there first")))
        }
    }
}
