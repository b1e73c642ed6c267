//! `eks:NodeGroup`.

mod api;
mod mapping;
mod schema;
mod validate;

use aws_sdk_autoscaling::types::Tag;
use aws_sdk_eks::types as sdk;
use aws_sdk_eks::types::{NodegroupIssueCode, NodegroupStatus};
pub use mapping::CUSTOM;
use provider_core::{
    ContainerFate, Deletion, Diagnostics, Draft, Error, FindBy, ForeignStateGuard, Lookup, NotYetKnown, Path, Resource,
    Result, Stage, Timeouts, Update, Value,
};
pub use schema::*;

use super::status::{self, Status, status_of};
use super::tags;
use super::updates::Subject;
use crate::aws::{self, Aws, AwsError, Context, Outcome, TagChanges, call, idempotency_token};
use crate::kubernetes::Drain;
use crate::network::{Tenant, choose_subnets};
use crate::resources::ec2;
use crate::resources::ids::split_id;
use crate::resources::kubernetes::aws_auth;
use crate::safety::capacity::{self, Nodes};
use crate::safety::draining;

pub const THEIR_NODE_GROUP: ForeignStateGuard = crate::safety::needs_migration("aws:eks/nodeGroup:NodeGroup");

impl Resource for NodeGroup {
    type Client = Aws;
    const TOKEN: &'static str = "eks:NodeGroup";
    const ID_FORM: &'static str = "CLUSTER_NAME:NODE_GROUP_NAME";
    const FIND_BY_INPUTS: FindBy<Self> = FindBy::Id(Self::id);
    const LOOKUPS: &'static [Lookup<Aws>] = &[Lookup {
        option: Self::NAMES.subnet_choice,
        fills: || Path::of(Self::NAMES.subnet_ids),
        ask: |cx, question| Box::pin(choose_subnets(cx, question, Tenant::ManagedNodes)),
    }];
    const TIMEOUTS: Timeouts = Timeouts::minutes(60, 180, 60);
    const BLOCKS_SWITCH_FROM: Option<ForeignStateGuard> = Some(THEIR_NODE_GROUP);

    async fn validate(cx: &Context, stage: Stage<'_, Self>, diagnostics: &mut Diagnostics) {
        validate::validate(cx, stage, diagnostics).await;
    }

    async fn create(cx: &Context, inputs: &Self) -> Result<String> {
        let id = inputs.id();
        start_creating(cx, inputs).await?;
        // An error here must not lose the ID, and `wait_until_stable` will meet it again.
        if let Ok(Some(status)) = cx.with_deadline(failure_that_passes(cx, &id)).await {
            cx.warn(format!("the node group {id} is {status}. That passes by itself, so it is made once more")).await;
            remove(cx, &id).await?;
            start_creating(cx, inputs).await?;
        }
        Ok(id)
    }

    async fn read(cx: &Context, id: &str) -> Result<Option<Self>> {
        Ok(describe(cx, id).await?.map(|found| mapping::from_aws(cx, found)))
    }

    async fn wait_until_stable(cx: &Context, id: &str) -> Result<()> {
        status::wait_until_stable(cx, &format!("the node group {id}"), || status(cx, id)).await?;
        subject(id)?.wait_for_updates(cx).await
    }

    async fn update(cx: &Context, id: &str, update: Update<'_, Self>) -> Result<()> {
        let (Update { observed, desired, .. }, subject) = (&update, subject(id)?);
        // The instances go first: once the group has lost a tag, nothing says that it must come off them.
        let passed_on = tags::to_pass_on(&update, |group| &group.tags);
        for group in observed.scaling_groups().iter().filter(|_| !passed_on.is_empty()) {
            tags::passed_on_to("the Auto Scaling group", tag_instances(cx, group, &passed_on).await)?;
        }
        tags::change(cx, &observed.arn, &observed.tags, &desired.tags).await?;

        // Settings come before the roll, which they steer.
        if let Some(request) = mapping::config_request(&update) {
            let request = request.cluster_name(subject.cluster).nodegroup_name(&observed.node_group_name);
            let request = request.client_request_token(idempotency_token());
            subject.follow(cx, aws::send(cx, || request.clone().send_with(cx.eks())).await?.update).await?;
        }
        if let Some(request) = mapping::roll_request(&update) {
            let request = request.cluster_name(subject.cluster).nodegroup_name(&observed.node_group_name);
            let request = request.client_request_token(idempotency_token());
            let started = match aws::send(cx, || request.clone().send_with(cx.eks())).await {
                Err(error) if error.is("InvalidParameterException", "release version") => {
                    let advice = "If AWS has withdrawn that release, change imageRevision to move to the newest, or \
                        name another in releaseVersion";
                    return Err(error.advise(advice));
                }
                reply => reply?.update,
            };
            subject.follow(cx, started).await?;
        }
        Ok(())
    }

    /// A replacement that is not healthy must not be the reason that its predecessor is deleted.
    async fn wait_until_ready(cx: &Context, id: &str, _: &Self) -> Result<()> {
        let status = status::wait_until_stable(cx, &format!("the node group {id}"), || status(cx, id)).await?;
        if status.name == "DEGRADED" {
            return Err(
                Error::new(format!("the node group {id} is {status}")).advise("Remove the cause and run `pulumi up`")
            );
        }
        Ok(())
    }

    async fn delete(cx: &Context, id: &str, deletion: Deletion<'_, Self>) -> Result<()> {
        let observed =
            Self::read(cx, id).await?.filter(|group| !group.create_has_failed() && !group.status.starts_with("DELET"));
        let (running, groups) = observed.map(|group| (group.running(), group.scaling_groups())).unwrap_or_default();
        let successors = capacity::ensure_it_may_go(cx, id, running, &deletion).await?;
        draining::before_deletion(cx, &groups, &successors, &deletion).await?;
        let Self { cluster_name: cluster, node_role_arn: role, .. } = deletion.state;
        match deletion.container {
            ContainerFate::Goes => remove_with_its_security_group(cx, id).await,
            _ => aws_auth::keeping_mapping(cx, cluster, role, remove_with_its_security_group(cx, id)).await,
        }
    }

    fn apply_keep_options(previous: &Value, inputs: &mut Value) {
        let (config, max) = (Self::NAMES.scaling_config, ScalingConfig::NAMES.max_size);
        if let Some(size) =
            capacity::keep_max_size(previous, inputs, Self::NAMES.keep_max_size, |it| it.at(config).at(max))
        {
            let mut scaling = inputs.at(config).clone();
            scaling.set(max, size);
            inputs.set(config, scaling);
        }
    }

    fn create_has_failed(&self) -> bool {
        self.status == "CREATE_FAILED"
    }

    fn into_import_inputs(mut self) -> Self {
        self.scaling_config.desired_size = None;
        self.release_version = None;
        self.disk_size.take_if(|size| *size == 20);
        if self.ami_type.take_if(|kind| kind == mapping::CUSTOM).is_some() {
            self.version = None;
        }
        if let Some(template) = &mut self.launch_template {
            template.name = None;
        }
        self
    }
}

impl Nodes for NodeGroup {
    const SIZE: &'static str = ScalingConfig::NAMES.desired_size;

    fn running(&self) -> i32 {
        self.scaling_config.desired_size.unwrap_or_default()
    }

    fn stated(inputs: &Draft<Self>) -> Option<i32> {
        inputs.scaling_config().desired_size().get().ok()?
    }

    fn allows_replacement(inputs: &Draft<Self>) -> bool {
        inputs.allow_replacement().get() == Ok(true)
    }

    fn draining(inputs: &Draft<Self>) -> Result<(Drain, Option<String>), NotYetKnown> {
        Ok((inputs.drain().get()?, inputs.proxy().get()?))
    }

    fn scaling_groups(&self) -> Vec<String> {
        self.resources.iter().flat_map(|made| &made.autoscaling_groups).map(|group| group.name.clone()).collect()
    }
}

impl NodeGroup {
    fn id(&self) -> String {
        format!("{}:{}", self.cluster_name, self.node_group_name)
    }
}

fn subject(id: &str) -> Result<Subject<'_>> {
    let (cluster, name) = split_id::<NodeGroup>(id, ':')?;
    Ok(Subject { node_group: Some(name), ..Subject::cluster(cluster) })
}

async fn describe(cx: &Context, id: &str) -> Result<Option<sdk::Nodegroup>> {
    let (cluster, name) = split_id::<NodeGroup>(id, ':')?;
    let reply = call!(cx, cx.eks().describe_nodegroup().cluster_name(cluster).nodegroup_name(name)).not_found_ok()?;
    reply.map(|reply| aws::required(reply.nodegroup, "the node group")).transpose()
}

async fn status(cx: &Context, id: &str) -> Result<Option<Status>> {
    Ok(describe(cx, id).await?.map(|group| status_of!(group)))
}

async fn start_creating(cx: &Context, inputs: &NodeGroup) -> Result<()> {
    let created = call!(cx, mapping::create_request(cx, inputs, capacity::inherited_size(cx)))
        .ignore_error("ResourceInUseException", "already exists")?;
    created
        .map(drop)
        .ok_or_else(|| cx.collision(&format!("the node group {}", inputs.node_group_name), &inputs.id()).definite())
}

async fn remove(cx: &Context, id: &str) -> Result<()> {
    let (cluster, name) = split_id::<NodeGroup>(id, ':')?;
    if status(cx, id).await?.is_some_and(|status| status.name != "DELETING") {
        call!(cx, cx.eks().delete_nodegroup().cluster_name(cluster).nodegroup_name(name)).not_found_ok()?;
    }
    status::wait_until_gone(cx, &format!("the node group {id}"), || status(cx, id)).await
}

/// EKS gives up if it cannot delete the security group that it made for remote access.
async fn remove_with_its_security_group(cx: &Context, id: &str) -> Result<()> {
    let Err(error) = remove(cx, id).await else { return Ok(()) };
    let failed = describe(cx, id).await?.filter(|group| group.status == Some(sdk::NodegroupStatus::DeleteFailed));
    let Some(group) = failed.and_then(|group| group.resources?.remote_access_security_group) else {
        return Err(error);
    };
    match &ec2::holders::of_group(cx, &group).await?[..] {
        [] => remove(cx, id).await,
        holders => Err(error.advise(format!("Its security group {group} is held by {}", holders.join(", ")))),
    }
}

/// Tags the Auto Scaling group, for the instances to come, and the instances that it runs now, with their volumes.
async fn tag_instances(cx: &Context, group: &str, changes: &TagChanges) -> Result<(), AwsError> {
    let autoscaling = cx.autoscaling();
    let tag = |key: &String| Tag::builder().resource_type("auto-scaling-group").resource_id(group).key(key);
    if !changes.remove.is_empty() {
        call!(
            cx,
            autoscaling.delete_tags().set_tags(Some(changes.remove.iter().map(|key| tag(key).build()).collect()))
        )?;
    }
    if !changes.set.is_empty() {
        let tags = changes.set.iter().map(|(key, value)| tag(key).value(value).propagate_at_launch(true).build());
        call!(cx, autoscaling.create_or_update_tags().set_tags(Some(tags.collect())))?;
    }
    ec2::tags::change_on_instances(cx, group, changes).await
}

/// Waits for a new group to be made, and gives its status if that failed only for such reasons.
async fn failure_that_passes(cx: &Context, id: &str) -> Result<Option<Status>> {
    let mut wait = cx.wait_for(format!("the node group {id} to become ACTIVE"));
    while let Some(group) = describe(cx, id).await? {
        if group.status != Some(NodegroupStatus::Creating) {
            let issues = group.health().map(|health| health.issues()).unwrap_or_default();
            let has_failed = group.status == Some(NodegroupStatus::CreateFailed) && !issues.is_empty();
            return Ok((has_failed && issues.iter().all(passes)).then(|| status_of!(group)));
        }
        wait.pause(status_of!(group).to_string()).await?;
    }
    Ok(None)
}

/// EKS makes its service-linked role for an account's first group, and cannot always assume it at once. And IAM or
/// Auto Scaling may throttle it when many groups are made together (terraform-provider-aws#44853).
fn passes(issue: &sdk::Issue) -> bool {
    match issue.code() {
        Some(NodegroupIssueCode::AccessDenied) => {
            issue.message().is_some_and(|message| message.contains("unable to assume the service-linked role"))
        }
        Some(NodegroupIssueCode::IamThrottling | NodegroupIssueCode::AutoScalingGroupRateLimitExceeded) => true,
        _ => false,
    }
}
