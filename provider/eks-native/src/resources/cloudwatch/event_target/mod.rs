//! `cloudwatch:EventTarget`.

mod api;
mod schema;

use aws_sdk_eventbridge::types::Target;
use provider_core::{Deletion, Diagnostics, Error, FindBy, Resource, Result, Stage, Update, check_each};
pub use schema::*;

use super::all_pages;
use crate::aws::{Aws, Context, Outcome, call, required};
use crate::resources::ids::split_id_where;
use crate::validation::{claim, id_is_free};

impl Resource for EventTarget {
    type Client = Aws;
    const TOKEN: &'static str = "cloudwatch:EventTarget";
    const ID_FORM: &'static str = "RULE_NAME/TARGET_ID";
    const FIND_BY_INPUTS: FindBy<Self> = FindBy::Id(|inputs| id(&inputs.rule, &inputs.target_id));

    async fn validate(cx: &Context, stage: Stage<'_, Self>, diagnostics: &mut Diagnostics) {
        let Stage::Preflight(proposal) = stage else { return };
        check_each!(
            diagnostics,
            [{
                let id = id(&proposal.desired.rule().get()?, &proposal.desired.target_id().get()?);
                id_is_free(cx, &proposal, &format!("the target {id}"), id.clone(), diagnostics).await
            }]
        );
    }

    async fn create(cx: &Context, inputs: &Self) -> Result<String> {
        let id = id(&inputs.rule, &inputs.target_id);
        let _turn = claim::<Self>(cx, &format!("the target {id}"), &id).await?;
        let blank = Target::builder().id(&inputs.target_id).arn(&inputs.arn).build();
        put(cx, inputs, blank.map_err(|error| Error::new(error.to_string()))?).await?;
        Ok(id)
    }

    async fn read(cx: &Context, id: &str) -> Result<Option<Self>> {
        let rule = parts(id)?.0.to_owned();
        Ok(describe(cx, id).await?.map(|Target { id, arn, role_arn, input, input_path, .. }| Self {
            rule,
            target_id: id,
            arn,
            role_arn,
            input,
            input_path,
        }))
    }

    async fn update(cx: &Context, id: &str, update: Update<'_, Self>) -> Result<()> {
        if update.observed == update.desired {
            return Ok(());
        }
        put(cx, update.desired, required(describe(cx, id).await?, "the target")?).await
    }

    async fn delete(cx: &Context, id: &str, _: Deletion<'_, Self>) -> Result<()> {
        let (rule, target) = parts(id)?;
        let reply = call!(cx, cx.events().remove_targets().rule(rule).ids(target)).not_found_ok()?;
        let failure = reply.and_then(|reply| reply.failed_entries?.pop());
        failure.map_or(Ok(()), |it| Err(refusal("RemoveTargets", it.error_code, it.error_message)))
    }
}

/// PutTargets replaces a target whole, so the settings that are no properties are sent as `target` has them.
async fn put(cx: &Context, desired: &EventTarget, mut target: Target) -> Result<()> {
    let EventTarget { rule, arn, role_arn, input, input_path, .. } = desired.clone();
    (target.arn, target.role_arn, target.input, target.input_path) = (arn, role_arn, input, input_path);
    let failure =
        call!(cx, cx.events().put_targets().rule(rule).targets(target))?.failed_entries.and_then(|mut all| all.pop());
    failure.map_or(Ok(()), |it| Err(refusal("PutTargets", it.error_code, it.error_message)))
}

/// These calls succeed, and list what they have not done.
fn refusal(operation: &str, code: Option<String>, message: Option<String>) -> Error {
    Error::new(format!("{operation} failed with {}: {}", code.unwrap_or_default(), message.unwrap_or_default()))
}

async fn targets_of(cx: &Context, rule: &str) -> Result<Vec<Target>> {
    Ok(all_pages!(cx, cx.events().list_targets_by_rule().rule(rule), targets).not_found_ok()?.unwrap_or_default())
}

async fn describe(cx: &Context, id: &str) -> Result<Option<Target>> {
    let (rule, target) = parts(id)?;
    Ok(targets_of(cx, rule).await?.into_iter().find(|found| found.id == target))
}

fn id(rule: &str, target: &str) -> String {
    format!("{rule}/{target}")
}

fn parts(id: &str) -> Result<(&str, &str)> {
    split_id_where::<EventTarget>(id, '/', |target| !target.contains('/'))
}
