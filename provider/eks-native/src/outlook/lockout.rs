//! Changes after which no administrator, or no node, can get into a cluster.

use std::collections::BTreeMap;

use aws_sdk_eks::types::AuthenticationMode;
use provider_core::{Draft, Edit, Result, Verdict};

use super::look;
use crate::aws::{Arn, Aws, Context, Outcome, list};
use crate::formats::listed;
use crate::resources::ec2;
use crate::resources::eks::cluster::shape::{AccessConfigFields, ClusterFields};
use crate::resources::eks::{Cluster, creator};
use crate::survey::{self, Template};

const GROUPS_MAY_COUNT: &str = "unless a Kubernetes group of an entry is bound to cluster-admin";

/// Whether an access policy with this type of scope gives all of the cluster.
pub fn makes_administrator(policy_arn: &str, scope: &str) -> bool {
    policy_arn.ends_with(&format!("/{}", creator::POLICY)) && scope == "cluster"
}

/// For a change that takes from `principal` whatever makes it an administrator.
pub async fn on_removing(cx: &Context, cluster: &str, principal: &str) {
    let check = async {
        let holders = holders_of_the_policy(cx, cluster).await?;
        let (own, others): (Vec<_>, Vec<_>) = holders.into_iter().partition(|holder| holder == principal);
        let is_last = has_administrator(cx, cluster, &own).await? && !has_administrator(cx, cluster, &others).await?;
        if is_last && !reads_aws_auth(cx, cluster).await? {
            cx.warn(format!(
                "no administrator is left in {cluster} after this, {GROUPS_MAY_COUNT}: {principal} is the last with {} \
                 for the whole cluster. Whoever may call eks:CreateAccessEntry can add one",
                creator::POLICY
            ))
            .await;
        }
        Ok(())
    };
    look(cx, "that an administrator is left", check).await;
}

/// For an edit of a cluster, if it ends the use of `aws-auth`.
pub async fn on_leaving_aws_auth(cx: &Context, edit: &Edit<'_, Cluster>) {
    let (mode, present) =
        (edit.target.access_config().authentication_mode(), &edit.live.access_config.authentication_mode);
    if mode.get() != Ok(Some("API".into())) || present.as_deref() == Some("API") {
        return;
    }
    let leaving =
        Leaving { cx, cluster: &edit.live.name, mode, has_entries: present.as_deref() == Some("API_AND_CONFIG_MAP") };
    look(cx, "that an administrator is left", leaving.administrators()).await;
    look(cx, "that the nodes keep their access", leaving.nodes()).await;
}

struct Leaving<'a> {
    cx: &'a Context,
    cluster: &'a str,
    mode: Draft<'a, Option<String>>,
    /// In `CONFIG_MAP` mode there are none, and EKS refuses to be asked.
    has_entries: bool,
}

impl Leaving<'_> {
    /// Entries that the same `up` makes come after the cluster's update, so there would be a gap.
    fn advice(&self, grant: &str) -> String {
        let first = if self.has_entries { "In an earlier `up`," } else { "Go to API_AND_CONFIG_MAP first, and" };
        format!("{first} {grant}")
    }

    async fn administrators(&self) -> Verdict {
        let Self { cx, cluster, mode, .. } = self;
        let advice = self.advice(&format!("give one an access entry with {}", creator::POLICY));
        if !self.has_entries {
            return mode
                .warn(format!("no administrator is left but whoever created the cluster, who may be gone. {advice}"));
        }
        let is_left = has_administrator(cx, cluster, &holders_of_the_policy(cx, cluster).await?).await?;
        mode.warn_if(!is_left, format!("no administrator is left, {GROUPS_MAY_COUNT}. {advice}"))
    }

    /// When a cluster first gets entries, EKS makes those of its managed groups and Fargate profiles.
    async fn nodes(&self) -> Verdict {
        let Self { cx, cluster, mode, .. } = self;
        let mut managed = BTreeMap::new();
        for group in survey::node_groups(cx, cluster).await? {
            let group = group?;
            managed.extend(group.node_role.zip(group.nodegroup_name));
        }
        for profile in survey::fargate_profiles(cx, cluster).await? {
            let profile = profile?;
            managed.extend(profile.pod_execution_role_arn.zip(profile.fargate_profile_name));
        }
        let admitted = match self.has_entries {
            true => list!(cx, cx.eks().list_access_entries().cluster_name(*cluster))?,
            false => managed.keys().cloned().collect(),
        };
        let users = managed.into_iter().chain(self_managed_roles(cx, cluster).await?);
        let lacking = users.filter(|(role, _)| !admitted.contains(role)).map(|(role, user)| format!("{user} ({role})"));
        let lacking = listed(lacking);
        let advice = self.advice("give each role an access entry of its nodes' type, such as EC2_LINUX");
        mode.warn_if(
            !lacking.is_empty(),
            format!("the nodes of {lacking} are cut off, because their role has no access entry. {advice}"),
        )
    }
}

/// The ARN of each role of self-managed nodes, with a group or an instance that has it. Karpenter's have no group.
async fn self_managed_roles(cx: &Context, cluster: &str) -> Result<BTreeMap<String, String>> {
    let mut profiles = BTreeMap::new();
    for instance in ec2::live_instances(cx, ec2::filter("tag-key", &format!("kubernetes.io/cluster/{cluster}"))).await?
    {
        let is_managed = instance.tags().iter().any(|tag| tag.key() == Some("eks:nodegroup-name"));
        let profile = instance.iam_instance_profile().and_then(|profile| Arn::parse(profile.arn()?));
        profiles
            .extend(profile.filter(|_| !is_managed).map(|arn| arn.name().to_owned()).zip(instance.instance_id.clone()));
    }
    for group in survey::self_managed_groups(cx, cluster).await? {
        for template in Template::all_of(&group) {
            let profile = template.data(cx).await?.as_ref().and_then(survey::profile_name).map(str::to_owned);
            profiles.extend(profile.zip(group.auto_scaling_group_name.clone()));
        }
    }
    let mut roles = BTreeMap::new();
    for (profile, user) in profiles {
        roles.extend(survey::role_in(cx, &profile).await?.map(|role| (role, user)));
    }
    Ok(roles)
}

async fn holders_of_the_policy(cx: &Context, cluster: &str) -> Result<Vec<String>> {
    let policy = format!("arn:{}:eks::aws:cluster-access-policy/{}", Aws::caller(cx).await?.partition, creator::POLICY);
    let request = cx.eks().list_access_entries().cluster_name(cluster).associated_policy_arn(policy);
    Ok(list!(cx, request).unless_gone()?.unwrap_or_default())
}

async fn has_administrator(cx: &Context, cluster: &str, principals: &[String]) -> Result<bool> {
    for principal in principals {
        for policy in survey::access_policies(cx, cluster, principal).await? {
            let scope = policy.access_scope().and_then(|scope| scope.r#type()).map_or("", |kind| kind.as_str());
            if makes_administrator(policy.policy_arn().unwrap_or_default(), scope) {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

async fn reads_aws_auth(cx: &Context, cluster: &str) -> Result<bool> {
    let mode = survey::cluster(cx, cluster).await?.and_then(|cluster| cluster.access_config?.authentication_mode);
    Ok(mode != Some(AuthenticationMode::Api))
}
