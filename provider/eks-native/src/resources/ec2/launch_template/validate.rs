//! What is checked of a launch template.

use provider_core::{Diagnostics, Draft, Edit, NotYetKnown, Proposal, RuleError, RuleResult, Stage, check_each};

use super::schema::*;
use crate::aws::{self, Context, describe};
use crate::formats::user_data;
use crate::validation::images::{self, Image};
use crate::validation::node_replacement::{Causes, TemplateEdits};
use crate::validation::templates::security_groups_are_in_one_place;
use crate::validation::{answer, run_advisory};

pub async fn validate(cx: &Context, stage: Stage<'_, LaunchTemplate>, diagnostics: &mut Diagnostics) {
    match stage {
        Stage::Inputs(template) => check_each!(
            diagnostics,
            [
                text_would_run(&template, diagnostics),
                bytes_would_run(&template, diagnostics),
                default_has_one_master(&template)
            ]
        ),
        Stage::NewInputs(template) => diagnostics.add(default_is_the_first_version(&template)),
        Stage::UpdateImpact(edit) => {
            note_new_version(cx, &edit, diagnostics);
            run_advisory(cx, "which image it moves to", name_the_image(cx, &edit, diagnostics)).await;
        }
        Stage::Preflight(proposal) => preflight(cx, proposal, diagnostics).await,
        _ => {}
    }
}

fn text_would_run(template: &Draft<LaunchTemplate>, diagnostics: &mut Diagnostics) -> RuleResult {
    would_run(&template.user_data(), |text| Some(user_data::bytes_of(text)), diagnostics)
}

fn bytes_would_run(template: &Draft<LaunchTemplate>, diagnostics: &mut Diagnostics) -> RuleResult {
    would_run(&template.user_data_base64(), user_data::decode, diagnostics)
}

fn would_run(
    data: &Draft<Option<String>>,
    bytes: fn(&str) -> Option<Vec<u8>>,
    diagnostics: &mut Diagnostics,
) -> RuleResult {
    if let Some(cause) =
        data.get()?.as_deref().and_then(bytes).and_then(|bytes| user_data::why_it_would_not_run(&bytes))
    {
        data.warn(diagnostics, format!("Linux will not run this as a script, because {cause}"));
    }
    Ok(())
}

fn default_has_one_master(template: &Draft<LaunchTemplate>) -> RuleResult {
    template.update_default_version().fail_if(
        template.update_default_version().get()? == Some(true) && template.default_version().is_set()?,
        "cannot be true while defaultVersion names a version; keep one",
    )
}

fn default_is_the_first_version(template: &Draft<LaunchTemplate>) -> RuleResult {
    let is_later = template.default_version().get()?.is_some_and(|version| version > 1);
    template.default_version().fail_if(is_later, "a new template has only version 1. Set that, or leave this out")
}

/// Notes why there is to be a new version, for the groups that will be given its number.
fn note_new_version(cx: &Context, edit: &Edit<'_, LaunchTemplate>, diagnostics: &mut Diagnostics) {
    let causes: Causes = edit.previewed.iter().filter(|change| super::is_of_version(change)).collect();
    if causes.is_empty() {
        return;
    }
    let latest = edit.observed.latest_version;
    cx.run_state::<TemplateEdits>().record(edit.id, causes, latest);
    if latest != edit.recorded.latest_version {
        edit.inputs.warn(diagnostics, format!(
            "this edit is made to version {latest}, which this stack has not seen, so what is launched from the result \
             has that version's changes too. For a version that is as the program says, run `pulumi up --refresh`"
        ));
    }
}

/// The diff has an unknown there, since AWS may publish another image before `up`.
async fn name_the_image(cx: &Context, edit: &Edit<'_, LaunchTemplate>, diagnostics: &mut Diagnostics) -> RuleResult {
    let Edit { observed, desired, inputs, .. } = edit;
    let asked = (desired.image_parameter().get()?, desired.image_revision().get()?);
    let is_new = (&asked.0, &asked.1) != (&observed.image_parameter, &observed.image_revision);
    let Some(parameter) = asked.0.filter(|_| is_new && !inputs.image_parameter().is_secret()) else { return Ok(()) };
    let id = aws::parameter(cx, &parameter).await?;
    let Some(id) = id.filter(|id| id.starts_with("ami-") && Some(id) != observed.image_id.as_ref()) else {
        return Ok(());
    };
    if let Some(name) = describe::image(cx, &id).await?.and_then(|image| image.name) {
        inputs.warn(diagnostics, format!("the template moves to the image {name} ({id})"));
    }
    Ok(())
}

/// EC2 stores a version from which nothing can be launched, so that only warns here, and is refused for a group.
async fn preflight(cx: &Context, proposal: Proposal<'_, LaunchTemplate>, diagnostics: &mut Diagnostics) {
    let (proposal, inputs) = (&proposal, &proposal.inputs);
    let (parameter, id, kind) = (inputs.image_parameter(), inputs.image_id(), inputs.instance_type());
    let sets_groups = proposal.sets(&inputs.vpc_security_group_ids()) || proposal.sets(&inputs.network_interfaces());
    check_each!(
        diagnostics,
        [
            if proposal.sets(&parameter) && parameter.is_set()? {
                images::boots_on(cx, &parameter, Image::of(inputs)?, Vec::new(), diagnostics).await
            } else {
                Ok(())
            },
            if proposal.sets(&id) || proposal.sets(&kind) {
                named_image_boots(cx, inputs, diagnostics).await
            } else {
                Ok(())
            },
            {
                if sets_groups {
                    add_as_advice(diagnostics, security_groups_are_in_one_place(inputs, inputs));
                }
                Ok(())
            },
            held_image_exists(cx, proposal).await,
            default_version_exists(proposal),
        ]
    );
}

async fn named_image_boots(
    cx: &Context,
    template: &Draft<'_, LaunchTemplate>,
    diagnostics: &mut Diagnostics,
) -> RuleResult {
    let (id, kind) = (template.image_id(), template.instance_type());
    if id.is_set()? && !id.is_secret() {
        let (types, mut found) = (Vec::from_iter(kind.get()?), Diagnostics::default());
        let subject = if types.is_empty() { &id } else { &kind };
        let result = images::boots_on(cx, subject, Image::of(template)?, types, &mut found).await;
        diagnostics.advice.extend(found.warnings);
        add_as_advice(diagnostics, result);
    }
    Ok(())
}

/// A new version gets the image that `imageParameter` named long ago, which may have been deregistered since.
async fn held_image_exists(cx: &Context, proposal: &Proposal<'_, LaunchTemplate>) -> RuleResult {
    let (parameter, revision) = (proposal.inputs.image_parameter(), proposal.inputs.image_revision());
    let makes_version = proposal.changes.is_some_and(|changes| changes.iter().any(super::is_of_version));
    let is_held = makes_version && parameter.is_set()? && !proposal.sets(&parameter) && !proposal.sets(&revision);
    let Some(id) = proposal.observed.as_ref().and_then(|observed| observed.image_id.clone()).filter(|_| is_held) else {
        return Ok(());
    };
    revision.fail_if(
        answer(cx, "the image", describe::image(cx, &id).await).await?.is_none(),
        "the image that this template holds has been deregistered, so nothing could be launched from a new version. \
         Set this to a new value to move to the newest image",
    )
}

/// For what EC2 would store all the same.
fn add_as_advice(diagnostics: &mut Diagnostics, result: RuleResult) {
    if let Err(RuleError::Fails(diagnostic)) = result {
        diagnostics.advice.push(diagnostic);
    }
}

fn default_version_exists(proposal: &Proposal<LaunchTemplate>) -> RuleResult {
    let subject = proposal.inputs.default_version();
    let latest = proposal.observed.as_ref().ok_or(NotYetKnown)?.latest_version;
    subject.fail_if(
        proposal.new_value(&subject)?.is_some_and(|version| version > latest + 1),
        format!("the template has no such version. Its latest is {latest}"),
    )
}
