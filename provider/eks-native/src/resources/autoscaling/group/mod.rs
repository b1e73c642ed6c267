//! `autoscaling:Group`.

mod api;
mod attachments;
mod capacity;
mod instances;
mod mapping;
mod refresh;
mod refresh_settings;
mod retag;
mod roll;
mod schema;
mod shrink;
mod source;
mod validate;

use aws_sdk_autoscaling::types as sdk;
pub use instances::{instance_ids, wait_until_joined};
use provider_core::{
    Deletion, Diagnostics, Draft, Error, FindBy, ForeignStateGuard, Lookup, NotYetKnown, Path, Resource, Result, Stage,
    Timeouts, Update, Value,
};
use refresh::{ImageInSsm, Refresh};
pub use refresh_settings::*;
pub use schema::*;
pub use source::*;

use crate::aws::describe::{Template, scaling_group as describe};
use crate::aws::{self, Aws, Context, Outcome, call};
use crate::formats::cluster_of_tag;
use crate::kubernetes::{ClusterNodes, Drain};
use crate::network::{Tenant, choose_subnets};
use crate::safety::capacity::{Nodes, ensure_it_may_go, inherited_size, keep_max_size};
use crate::safety::draining;

pub const THEIR_GROUP: ForeignStateGuard = crate::safety::needs_migration("aws:autoscaling/group:Group");

impl Resource for Group {
    type Client = Aws;
    const TOKEN: &'static str = "autoscaling:Group";
    const ID_FORM: &'static str = "GROUP_NAME";
    const FIND_BY_INPUTS: FindBy<Self> = FindBy::Id(|inputs| inputs.name.clone());
    const LOOKUPS: &'static [Lookup<Aws>] = &[Lookup {
        option: Self::NAMES.subnet_choice,
        fills: || Path::of(Self::NAMES.vpc_zone_identifiers),
        ask: |cx, question| Box::pin(choose_subnets(cx, question, Tenant::SelfManagedNodes)),
    }];
    const TIMEOUTS: Timeouts = Timeouts::minutes(60, 180, 60);
    const BLOCKS_SWITCH_FROM: Option<ForeignStateGuard> = Some(THEIR_GROUP);

    async fn validate(cx: &Context, stage: Stage<'_, Self>, diagnostics: &mut Diagnostics) {
        validate::validate(cx, stage, diagnostics).await;
    }

    async fn create(cx: &Context, inputs: &Self) -> Result<String> {
        let created =
            call!(cx, mapping::create_request(cx, inputs, inherited_size(cx))).ignore_error("AlreadyExists", "")?;
        created.ok_or_else(|| cx.collision(&format!("the Auto Scaling group {}", inputs.name), &inputs.name))?;
        Ok(inputs.name.clone())
    }

    async fn read(cx: &Context, name: &str) -> Result<Option<Self>> {
        with_hooks(cx, name, describe(cx, name).await?).await
    }

    /// Only an import needs a template. A group that a program declares or looks up is read without one too.
    async fn read_with_options(cx: &Context, name: &str, inputs: Draft<'_, Self>) -> Result<Option<Self>> {
        let found = describe(cx, name).await?;
        if let Some(group) = found.as_ref().filter(|_| inputs.value().is_null()) {
            ensure_has_a_template(group, name)?;
        }
        with_hooks(cx, name, found).await
    }

    async fn update(cx: &Context, name: &str, update: Update<'_, Self>) -> Result<()> {
        let Update { observed, desired, inputs, is_new, .. } = update;
        // Other subnets or another unit of capacity may not fit the old template, which then cannot wait for a refresh.
        let must_fit =
            observed.place() != desired.place() || observed.desired_capacity_type != desired.desired_capacity_type;
        let image = ImageInSsm::of(cx, &update).await?;
        let must_fit = must_fit || image.before || image.after;
        if !inputs.drain.enabled {
            roll::abandon(cx).await?;
        }
        refresh::forget_earlier_if_outdated(cx, &update, must_fit);
        let new_tags = retag::in_place_of_a_refresh(cx, &update).await?;
        let replaces = refresh::is_asked_for(&update) && inputs.instance_refresh.enabled && new_tags.is_none();
        let smaller = shrink::target(&update);
        let nodes = if replaces || smaller.is_some() { nodes_to_drain(cx, name, &update).await? } else { None };

        // These come first, so that they apply to the instances that the rest launches and terminates.
        attachments::tags(cx, name, &update).await?;
        attachments::hooks(cx, name, &update).await?;
        attachments::traffic(cx, name, &update).await?;
        attachments::metrics(cx, name, &update).await?;
        attachments::processes(cx, name, &update).await?;
        // A group with a warm pool cannot have Spot, so the pool goes before the template changes, and comes after.
        if let Some(None) = update.changed(|group| &group.warm_pool) {
            attachments::delete_warm_pool(cx, name, inputs.force_delete || inputs.force_delete_warm_pool).await?;
        }

        if let Some(new_tags) = &new_tags {
            new_tags.apply(cx, name).await?;
        }
        if let Some((nodes, size)) = nodes.as_ref().zip(smaller) {
            shrink::to(cx, name, size, &update, nodes).await?;
        }
        let roll = nodes.as_ref().filter(|_| replaces);
        let refresh = match (&new_tags, roll) {
            (None, None) => Refresh::needed_by(cx, name, &update, image).await?,
            (_, Some(_)) => refresh::see_out(cx, name, &update).await.map(|_| None)?,
            _ => None,
        };
        if let Some(request) = mapping::update_request(&update, refresh.is_none() || must_fit) {
            aws::send(cx, || request.clone().send_with(cx.autoscaling())).await?;
        }
        if let Some(refresh) = refresh {
            refresh.run(cx, name, &update).await?;
        }
        if let Some(nodes) = roll {
            roll::run(cx, name, &update, nodes).await?;
        }
        if let Some(Some(pool)) = update.changed(|group| &group.warm_pool) {
            attachments::put_warm_pool(cx, name, pool).await?;
        }

        // This also finishes a creation, so a replacement has its capacity before its predecessor is deleted.
        let grows = mapping::capacity_to_send(&update).max(Some(desired.min_size)) > observed.desired_capacity;
        // A size that is there already may be one whose instances an earlier run did not see start.
        let has_grown = (desired.min_size, desired.desired_capacity) == (observed.min_size, observed.desired_capacity)
            && [Self::NAMES.min_size, Self::NAMES.desired_capacity].iter().any(|size| update.showed(&Path::of(size)));
        if is_new || grows || has_grown {
            capacity::wait_until_healthy(cx, name, inputs).await?;
        }
        Ok(())
    }

    async fn delete(cx: &Context, name: &str, deletion: Deletion<'_, Self>) -> Result<()> {
        let state = deletion.state;
        if let Some(group) = describe(cx, name).await?.filter(|group| group.status.is_none()) {
            ensure_deletable(&group, name, state.force_delete)?;
            let successors = ensure_it_may_go(cx, name, group.desired_capacity.unwrap_or_default(), &deletion).await?;
            let request = cx.autoscaling().delete_auto_scaling_group().auto_scaling_group_name(name);
            if !group.instances().is_empty() {
                capacity::ensure_deletion_is_permitted(cx, name).await?;
                draining::before_deletion(cx, &[name.to_owned()], &successors, &deletion).await?;
            }
            if !state.force_delete {
                attachments::delete_warm_pool(cx, name, state.force_delete_warm_pool).await?;
                capacity::scale_to_zero(cx, name).await?;
            }
            call!(cx, request.force_delete(state.force_delete)).ignore_error("ValidationError", "not found")?;
        }
        let mut wait = cx.wait_for(format!("the group {name} to go"));
        while let Some(group) = describe(cx, name).await? {
            wait.pause(format!("it has {} instances", group.instances().len())).await?;
        }
        Ok(())
    }

    fn apply_keep_options(previous: &Value, inputs: &mut Value) {
        if let Some(size) = keep_max_size(previous, inputs, Self::NAMES.keep_max_size, |it| it.at(Self::NAMES.max_size))
        {
            inputs.set(Self::NAMES.max_size, size);
        }
    }

    fn into_import_inputs(mut self) -> Self {
        self.desired_capacity = None;
        self.availability_zone_ids.clear();
        if !self.vpc_zone_identifiers.is_empty() {
            self.availability_zones.clear();
        }
        self.service_linked_role_arn.take_if(|arn| arn.ends_with("/AWSServiceRoleForAutoScaling"));
        self.launch_template.iter_mut().for_each(|template| template.name = None);
        self.mixed_instances_policy.iter_mut().for_each(source::MixedInstancesPolicy::drop_names);
        self
    }
}

impl Nodes for Group {
    const SIZE: &'static str = Self::NAMES.desired_capacity;

    fn running(&self) -> i32 {
        self.desired_capacity.unwrap_or_default()
    }

    fn stated(inputs: &Draft<Self>) -> Option<i32> {
        inputs.desired_capacity().get().ok()?
    }

    fn allows_replacement(inputs: &Draft<Self>) -> bool {
        inputs.allow_replacement().get() == Ok(true)
    }

    fn draining(inputs: &Draft<Self>) -> Result<(Drain, Option<String>), NotYetKnown> {
        Ok((inputs.drain().get()?, inputs.proxy().get()?))
    }

    fn scaling_groups(&self) -> Vec<String> {
        vec![self.name.clone()]
    }
}

impl Group {
    /// The cluster whose nodes the instances are.
    fn cluster(&self) -> Option<&str> {
        self.tags.iter().find_map(|tag| cluster_of_tag(&tag.key))
    }

    /// Whether the template, its version or the instance types differ.
    fn launches_otherwise_than(&self, other: &Self) -> bool {
        let [ours, theirs] = [self, other].map(|group| {
            (&group.launch_template, group.mixed_instances_policy.as_ref().map(|policy| &policy.launch_template))
        });
        ours != theirs
    }

    /// If not, it describes types by their attributes, and there is no telling which instances match.
    fn lists_its_types(&self) -> bool {
        let mut overrides = self.mixed_instances_policy.iter().flat_map(|policy| &policy.launch_template.overrides);
        overrides.all(|item| item.instance_requirements.is_none())
    }

    /// The templates that are given by name.
    fn template_names(&self) -> Vec<&str> {
        let mixed = self.mixed_instances_policy.iter().map(|policy| &policy.launch_template).flat_map(|template| {
            let others = template.overrides.iter().flat_map(|item| &item.launch_template_specification);
            others.chain([&template.launch_template_specification]).map(|it| &it.launch_template_name)
        });
        self.launch_template.iter().map(|it| &it.name).chain(mixed).filter_map(Option::as_deref).collect()
    }

    /// The template for all instance types that have none of their own.
    fn main_template(&self) -> Option<Template> {
        let mixed = self.mixed_instances_policy.as_ref().map(|it| &it.launch_template.launch_template_specification);
        let mixed = mixed.map(|it| (&it.launch_template_id, &it.launch_template_name, &it.version));
        let (id, name, version) = mixed.or(self.launch_template.as_ref().map(|it| (&it.id, &it.name, &it.version)))?;
        Some(Template { id: id.clone(), name: name.clone(), version: Some(version.clone()) })
    }

    fn place(&self) -> [&Vec<String>; 3] {
        [&self.vpc_zone_identifiers, &self.availability_zones, &self.availability_zone_ids]
    }
}

/// Nothing for a group that has none, or that is moving to another cluster, where its successors would be of no use.
async fn nodes_to_drain<'a>(
    cx: &'a Context,
    name: &str,
    update: &Update<'a, Group>,
) -> Result<Option<ClusterNodes<'a>>> {
    let Update { observed, desired, inputs, .. } = *update;
    let cluster = observed.cluster().filter(|own| inputs.drain.enabled && desired.cluster() == Some(own));
    if cluster.is_none() || instance_ids(cx, name).await?.is_empty() {
        return Ok(None);
    }
    ClusterNodes::reach(cx, cluster, &inputs.drain, inputs.proxy.as_deref()).await
}

fn ensure_has_a_template(group: &sdk::AutoScalingGroup, name: &str) -> Result<()> {
    if group.launch_template.is_some() || group.mixed_instances_policy.is_some() {
        return Ok(());
    }
    let instead = group.launch_configuration_name().map(|it| format!(", but the launch configuration {it}"));
    Err(Error::new(format!("the group {name} has no launch template{}", instead.unwrap_or_default())).advise(
        "Copy the configuration to a launch template in the EC2 console, point the group at that with `aws autoscaling \
         update-auto-scaling-group --launch-template`, which replaces no instance, and import it then",
    ))
}

async fn with_hooks(cx: &Context, name: &str, found: Option<sdk::AutoScalingGroup>) -> Result<Option<Group>> {
    let Some(found) = found else { return Ok(None) };
    let request = cx.autoscaling().describe_lifecycle_hooks().auto_scaling_group_name(name);
    let hooks = call!(cx, request).ignore_error("ValidationError", "not found")?;
    Ok(hooks.map(|reply| mapping::from_aws(cx, found, reply.lifecycle_hooks())))
}

/// Auto Scaling would refuse too, but only after the group had been scaled to nothing.
fn ensure_deletable(group: &sdk::AutoScalingGroup, name: &str, force: bool) -> Result<()> {
    let advice = match group.deletion_protection {
        Some(sdk::DeletionProtection::PreventAllDeletion) => "Set deletionProtection to none",
        Some(sdk::DeletionProtection::PreventForceDeletion) if force => "Take out forceDelete",
        _ => return Ok(()),
    };
    let message = format!("the group {name} has deletion protection, and was left as it is");
    Err(Error::new(message).advise(format!("{advice} and run `pulumi up` first")))
}
