//! What a preview says of a node group: which nodes an edit replaces, and whether new ones can join.

use aws_sdk_ec2::types::ResponseLaunchTemplateData;
use provider_core::{Draft, Edit, Replaced, Replacement, Resource, Review, Verdict};

use super::describe;
use super::shape::*;
use crate::aws::Context;
use crate::formats::{counted, listed, user_data};
use crate::outlook::architecture::{self, Image};
use crate::outlook::{Causes, look};
use crate::survey::{self, Template};

/// What EKS gives a group that names no image, and one that names no instance type.
const USUAL_IMAGE: &str = "AL2023_x86_64_STANDARD";
const USUAL_INSTANCE_TYPE: &str = "t3.medium";

pub async fn review(cx: &Context, review: Review<'_, NodeGroup>) -> Verdict {
    look(cx, "that the nodes can join", nodes_can_join(cx, &review)).await;
    match &review.replaced {
        Some(replaced) if !replaced.live.has_failed() => replacement_keeps_capacity(&review.wanted, replaced),
        _ => Ok(()),
    }
}

fn replacement_keeps_capacity(wanted: &Draft<NodeGroup>, replaced: &Replaced<NodeGroup>) -> Verdict {
    let (scaling, running) = (wanted.scaling_config(), replaced.live.scaling_config.desired_size.unwrap_or_default());
    let start = scaling.get()?.start(wanted.initial_size().get()?);
    scaling.desired_size().fail_if(
        start < running,
        format!(
            "this edit replaces the group, which runs {running} nodes, with one of {start}. Set desiredSize to \
             {running}, or shrink the group in an update of its own first"
        ),
    )?;
    let subject = format!("the group and its {}", counted(running, "node"));
    let news = Causes::from_iter(&replaced.causes).sentence(&subject, "all at once");
    let budgets = "EKS deletes a group without regard to disruption budgets";
    wanted.warn(match replaced.order {
        Replacement::CreateFirst => format!("{news}: the old group goes once the new one is ready. {budgets}"),
        Replacement::DeleteFirst => format!(
            "{news}: with a fixed nodeGroupName the old group must go first, and there will be no nodes for a while. \
             {budgets}. Leave the name out, or change it too, and the new group comes first"
        ),
    })
}

async fn nodes_can_join(cx: &Context, Review { previous, wanted, .. }: &Review<'_, NodeGroup>) -> Verdict {
    let (template, kind, types) =
        (wanted.launch_template().get()?, wanted.ami_type().get()?, wanted.instance_types().get()?);
    if previous
        .as_ref()
        .is_some_and(|it| (&it.launch_template, &it.ami_type, &it.instance_types) == (&template, &kind, &types))
    {
        return Ok(());
    }
    let data = match template {
        Some(LaunchTemplate { id, name, version }) => {
            let Some(data) = (Template { id, name, version }).data(cx).await? else { return Ok(()) };
            data
        }
        None => ResponseLaunchTemplateData::builder().build(),
    };
    // A group that exists keeps whichever image type it has, so for one that names none that is not known here.
    let kind = kind.or_else(|| previous.as_ref().map_or(Some(USUAL_IMAGE.into()), |it| it.ami_type.clone()));
    let faults = listed(faults_of(&data, kind.as_deref(), wanted.capacity_type().get()?.as_deref()));
    if !faults.is_empty() {
        cx.warn(format!("launchTemplate: no node can join from this version, because it {faults}")).await;
    }

    let Some(image) = data.image_id.map(Image::Named).or(kind.map(Image::OfType)) else { return Ok(()) };
    let usual = previous.is_none().then(|| USUAL_INSTANCE_TYPE.to_owned());
    let fallback = data.instance_type.map(|kind| kind.to_string()).or(usual);
    architecture::fits(cx, wanted, image, if types.is_empty() { Vec::from_iter(fallback) } else { types }).await
}

/// What EKS forbids in a node group's template, each with what to do instead.
fn faults_of(
    data: &ResponseLaunchTemplateData,
    ami_type: Option<&str>,
    capacity_type: Option<&str>,
) -> Vec<&'static str> {
    let has_market = data.instance_market_options().is_some_and(|options| options.market_type.is_some());
    let script = data.user_data().and_then(user_data::decode).filter(|bytes| !bytes.is_empty());
    let is_merged = data.image_id.is_none() && ami_type.is_some_and(|kind| kind.starts_with("AL2"));
    let faults = [
        (survey::profile_name(data).is_some(), "sets iamInstanceProfile (EKS makes one from nodeRoleArn)"),
        (
            data.network_interfaces().iter().any(|it| it.subnet_id.is_some()),
            "sets a subnetId (use the group's subnetIds)",
        ),
        (
            has_market && capacity_type != Some("CAPACITY_BLOCK"),
            "sets instanceMarketOptions (use the group's capacityType)",
        ),
        (data.hibernation_options().is_some_and(|it| it.configured == Some(true)), "sets hibernationOptions"),
        (data.instance_initiated_shutdown_behavior.is_some(), "sets instanceInitiatedShutdownBehavior"),
        (
            is_merged && script.is_some_and(|bytes| !user_data::shown(&bytes).to_lowercase().contains("multipart/")),
            "has userData that is not MIME multipart (EKS adds a part of its own)",
        ),
    ];
    faults.into_iter().filter_map(|(is_present, fault)| is_present.then_some(fault)).collect()
}

pub async fn foresee(cx: &Context, id: &str, edit: &Edit<'_, NodeGroup>) {
    let mut causes = Causes::default();
    for change in edit.changes {
        match change.path.property() {
            "launchTemplate" => {
                let template = edit.live.launch_template.as_ref().and_then(|template| template.id.as_deref());
                causes.add_version(change, cx.template_edits.of(template));
            }
            "version" | "releaseVersion" => causes.add(&change.path, change.certain),
            "imageRevision" if edit.target.image_revision().is_given() => causes.add(&change.path, false),
            _ => {}
        }
    }
    if !causes.is_empty() {
        look(cx, "how many nodes this replaces", roll(cx, id, edit, &causes)).await;
    }
}

/// New sizes and a new pace are applied before the roll.
async fn roll(
    cx: &Context,
    id: &str,
    Edit { live, target, wanted, .. }: &Edit<'_, NodeGroup>,
    causes: &Causes,
) -> Verdict {
    let scaling = target.scaling_config().get()?;
    // An autoscaler may have moved the size since the stack last read it.
    let running = describe(cx, id).await?.and_then(|group| group.scaling_config?.desired_size);
    let size = scaling.desired_size.filter(|_| scaling.desired_size != live.scaling_config.desired_size).or(running);
    let nodes = ScalingConfig { desired_size: None, ..scaling }.start(size.unwrap_or_default());

    let UpdateConfig { max_unavailable, max_unavailable_percentage, update_strategy } = target.update_config().get()?;
    let pace = match max_unavailable_percentage {
        Some(percentage) => format!("about {} at a time ({percentage}%)", (nodes * percentage + 99) / 100),
        None => format!("{} at a time", max_unavailable.unwrap_or(1).min(nodes)),
    };
    let order = match update_strategy.as_deref() {
        Some("MINIMAL") => "Each goes before its successor starts",
        _ => "Each is drained once its successor is ready",
    };
    let force =
        if wanted.force_update_version().get()? { ", and forceUpdateVersion overrides disruption budgets" } else { "" };
    wanted.warn_if(nodes > 0, format!("{}. {order}{force}", causes.sentence(&counted(nodes, "node"), &pace)))
}
