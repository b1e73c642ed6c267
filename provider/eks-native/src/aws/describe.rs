//! What a live cluster has, whoever made it.

use aws_sdk_autoscaling::types::{AutoScalingGroup, Filter, LaunchTemplateSpecification};
use aws_sdk_ec2::types::{Image, LaunchTemplateVersion, ResponseLaunchTemplateData};
use aws_sdk_eks::types as sdk;
use futures::{StreamExt, stream};
use provider_core::{Error, Result};

use crate::aws::{Context, Outcome, call, list, required};
use crate::formats::{Arn, cluster_tag};

/// How many reads are under way at once. EKS throttles an account as a whole.
const WIDTH: usize = 8;

/// Runs `reads` a few at a time, and gives their results in order.
pub async fn together<F: Future>(reads: Vec<F>) -> Vec<F::Output> {
    stream::iter(reads).buffered(WIDTH).collect().await
}

/// Defines a function that describes all of a cluster's objects of one kind. One that goes meanwhile is left out, and
/// one that may not be read fails by itself.
macro_rules! described {
    ($function:ident -> $kind:ident: $list:ident $(.$listed:ident)?, $describe:ident($key:ident).$member:ident) => {
        pub async fn $function(cx: &Context, cluster: &str) -> Result<Vec<Result<sdk::$kind>>> {
            let describe = async |key: String| {
                let reply = call!(cx, cx.eks().$describe().cluster_name(cluster).$key(&key)).not_found_ok();
                reply.map(|reply| reply?.$member).map_err(|error| Error::from(error).about(&key)).transpose()
            };
            let listed = list!(cx, cx.eks().$list().cluster_name(cluster))?;
            let reads = Vec::from_iter(listed.into_iter().map(|item| describe(item$(.$listed.unwrap_or_default())?)));
            Ok(together(reads).await.into_iter().flatten().collect())
        }
    };
}

described!(node_groups -> Nodegroup: list_nodegroups, describe_nodegroup(nodegroup_name).nodegroup);
described!(addons -> Addon: list_addons, describe_addon(addon_name).addon);
described!(fargate_profiles -> FargateProfile:
    list_fargate_profiles, describe_fargate_profile(fargate_profile_name).fargate_profile);
described!(capabilities -> Capability:
    list_capabilities.capability_name, describe_capability(capability_name).capability);
described!(pod_identities -> PodIdentityAssociation:
    list_pod_identity_associations.association_id, describe_pod_identity_association(association_id).association);
described!(access_entries -> AccessEntry: list_access_entries, describe_access_entry(principal_arn).access_entry);

pub async fn cluster(cx: &Context, name: &str) -> Result<Option<sdk::Cluster>> {
    let reply = call!(cx, cx.eks().describe_cluster().name(name)).not_found_ok()?;
    reply.map(|reply| required(reply.cluster, "the cluster")).transpose()
}

pub async fn addon(cx: &Context, cluster: &str, name: &str) -> Result<Option<sdk::Addon>> {
    let reply = call!(cx, cx.eks().describe_addon().cluster_name(cluster).addon_name(name)).not_found_ok()?;
    reply.map(|reply| required(reply.addon, "the add-on")).transpose()
}

/// EC2 answers for an image that has been deregistered with an empty list, and later as for one that never was.
pub async fn image(cx: &Context, id: &str) -> Result<Option<Image>> {
    let reply = call!(cx, cx.ec2().describe_images().image_ids(id)).ignore_error("InvalidAMIID.NotFound", "")?;
    Ok(reply.and_then(|reply| reply.images?.pop()))
}

pub async fn access_policies(cx: &Context, cluster: &str, principal: &str) -> Result<Vec<sdk::AssociatedAccessPolicy>> {
    let request = cx.eks().list_associated_access_policies().cluster_name(cluster).principal_arn(principal);
    Ok(list!(cx, request).not_found_ok()?.unwrap_or_default())
}

/// Auto Scaling answers for a group that does not exist with an empty list.
pub async fn scaling_group(cx: &Context, name: &str) -> Result<Option<AutoScalingGroup>> {
    Ok(list!(cx, cx.autoscaling().describe_auto_scaling_groups().auto_scaling_group_names(name))?.pop())
}

/// The Auto Scaling groups that have the tag without which nodes cannot join, less those behind managed groups.
pub async fn self_managed_groups(cx: &Context, cluster: &str) -> Result<Vec<AutoScalingGroup>> {
    let tagged = Filter::builder().name("tag-key").values(cluster_tag(cluster)).build();
    let mut groups = list!(cx, cx.autoscaling().describe_auto_scaling_groups().filters(tagged))?;
    groups.retain(|group| group.tags().iter().all(|tag| tag.key() != Some("eks:nodegroup-name")));
    Ok(groups)
}

/// A version of a launch template, as a group names it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Template {
    pub id: Option<String>,
    pub name: Option<String>,
    pub version: Option<String>,
}

impl Template {
    /// Those that a group launches from.
    pub fn all_of(group: &AutoScalingGroup) -> Vec<Self> {
        let mixed = group.mixed_instances_policy().and_then(|policy| policy.launch_template());
        let overrides = mixed.iter().flat_map(|mixed| mixed.overrides());
        let all = (group.launch_template().into_iter())
            .chain(mixed.and_then(|mixed| mixed.launch_template_specification()))
            .chain(overrides.filter_map(|item| item.launch_template_specification()));
        let of = |LaunchTemplateSpecification { launch_template_id, launch_template_name, version, .. }| Self {
            id: launch_template_id,
            name: launch_template_name,
            version,
        };
        all.cloned().map(of).collect()
    }

    pub async fn describe(&self, cx: &Context) -> Result<Option<LaunchTemplateVersion>> {
        let request = (cx.ec2().describe_launch_template_versions())
            .set_launch_template_id(self.id.clone())
            .set_launch_template_name(self.name.clone().filter(|_| self.id.is_none()))
            .versions(self.version.as_deref().unwrap_or("$Default"));
        let found = list!(cx, request).not_found_ok().ignore_error("InvalidLaunchTemplateId.VersionNotFound", "")?;
        Ok(found.flatten().and_then(|mut versions| versions.pop()))
    }

    pub async fn data(&self, cx: &Context) -> Result<Option<ResponseLaunchTemplateData>> {
        Ok(self.describe(cx).await?.and_then(|version| version.launch_template_data))
    }
}

pub fn profile_name(data: &ResponseLaunchTemplateData) -> Option<&str> {
    let profile = data.iam_instance_profile()?;
    profile.name().filter(|name| !name.is_empty()).or_else(|| Some(Arn::parse(profile.arn()?)?.name()))
}

/// The ARN of the role in an instance profile.
pub async fn role_in(cx: &Context, profile: &str) -> Result<Option<String>> {
    let reply = call!(cx, cx.iam().get_instance_profile().instance_profile_name(profile)).not_found_ok()?;
    Ok(reply.and_then(|reply| reply.instance_profile?.roles.pop()).map(|role| role.arn))
}
