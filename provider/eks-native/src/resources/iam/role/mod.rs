//! `iam:Role`.

mod api;
mod attachments;
mod schema;
mod validate;

use std::time::Duration;

use attachments::Attachments;
use futures::future::try_join_all;
use provider_core::{Deletion, Diagnostics, Error, FindBy, Lookup, Path, Resource, Result, Stage, Update};
pub use schema::*;

use super::tags;
use crate::aws::{Aws, AwsError, Context, Outcome, call, list, required, retag, timestamp};
use crate::formats::{decoded_policy, fit_for_generation};
use crate::resources::eks::addon::permissions::recommended_policies;
use crate::safety::{karpenter, users};

/// How long IAM may go on listing something that another resource has just taken off the role.
const DETACHED_WITHIN: Duration = Duration::from_secs(10);

impl Resource for Role {
    type Client = Aws;
    const TOKEN: &'static str = "iam:Role";
    const ID_FORM: &'static str = "ROLE_NAME";
    const FIND_BY_INPUTS: FindBy<Self> = FindBy::Id(|inputs| inputs.name.clone());
    const LOOKUPS: &'static [Lookup<Aws>] = &[Lookup {
        option: Self::NAMES.addon_policies,
        fills: || Path::of(Self::NAMES.managed_policy_arns),
        ask: |cx, question| Box::pin(recommended_policies(cx, question)),
    }];

    async fn validate(cx: &Context, stage: Stage<'_, Self>, diagnostics: &mut Diagnostics) {
        validate::validate(cx, stage, diagnostics).await;
    }

    async fn create(cx: &Context, inputs: &Self) -> Result<String> {
        let request = (cx.iam().create_role())
            .role_name(&inputs.name)
            .path(&inputs.path)
            .assume_role_policy_document(&inputs.assume_role_policy)
            .set_description(inputs.description.clone())
            .max_session_duration(inputs.max_session_duration)
            .set_permissions_boundary(inputs.permissions_boundary.clone())
            .set_tags(tags::to_aws(&inputs.tags));
        let created = call!(cx, request).ignore_error("EntityAlreadyExists", "")?;
        created.ok_or_else(|| cx.collision(&format!("the role {}", inputs.name), &inputs.name))?;
        Ok(inputs.name.clone())
    }

    async fn read(cx: &Context, name: &str) -> Result<Option<Self>> {
        let Some(role) = describe(cx, name).await? else { return Ok(None) };
        let (managed_policy_arns, inline_policies) =
            tokio::try_join!(attached_policies(cx, name), inline_policies(cx, name))?;
        Ok(Some(Self {
            name: role.role_name,
            path: role.path,
            assume_role_policy: decoded_policy(&required(role.assume_role_policy_document, "the role's trust policy")?),
            description: role.description.filter(|text| !text.is_empty()),
            max_session_duration: role.max_session_duration.unwrap_or(3600),
            permissions_boundary: role.permissions_boundary.and_then(|boundary| boundary.permissions_boundary_arn),
            managed_policy_arns,
            inline_policies,
            tags: tags::from_aws(cx, role.tags),
            arn: role.arn,
            unique_id: role.role_id,
            create_date: timestamp(Some(role.create_date)),
            ..Self::default()
        }))
    }

    async fn update(cx: &Context, name: &str, update: Update<'_, Self>) -> Result<()> {
        let (iam, Update { observed, desired, .. }) = (cx.iam(), &update);
        if let Some(policy) = update.changed(|role| &role.assume_role_policy) {
            call!(cx, iam.update_assume_role_policy().role_name(name).policy_document(policy))?;
        }
        if (&observed.description, observed.max_session_duration)
            != (&desired.description, desired.max_session_duration)
        {
            let request = iam.update_role().role_name(name).max_session_duration(desired.max_session_duration);
            call!(cx, request.description(desired.description.clone().unwrap_or_default()))?;
        }
        match update.changed(|role| &role.permissions_boundary) {
            Some(Some(arn)) => {
                drop(call!(cx, iam.put_role_permissions_boundary().role_name(name).permissions_boundary(arn))?)
            }
            Some(None) => drop(call!(cx, iam.delete_role_permissions_boundary().role_name(name))?),
            None => {}
        }

        // Grant before revoking, so that a workload is never without a permission that it keeps.
        for arn in desired.managed_policy_arns.iter().filter(|arn| !observed.managed_policy_arns.contains(arn)) {
            call!(cx, iam.attach_role_policy().role_name(name).policy_arn(arn))?;
        }
        for inline in desired.inline_policies.iter().filter(|inline| !observed.inline_policies.contains(inline)) {
            call!(cx, iam.put_role_policy().role_name(name).policy_name(&inline.name).policy_document(&inline.policy))?;
        }
        Attachments::listed_by(observed).without(&Attachments::listed_by(desired)).remove(cx, name).await?;

        retag!(cx, update, iam.tag_role().role_name(name), iam.untag_role().role_name(name), tags::to_aws);
        Ok(())
    }

    async fn delete(cx: &Context, name: &str, Deletion { state, goes_first, .. }: Deletion<'_, Self>) -> Result<()> {
        if state.assume_role_policy.contains("\"ec2.") && !state.force_detach_policies {
            karpenter::ensure_nothing_is_left(cx, name).await?;
        }
        users::ensure_none(cx, &format!("the role {name}"), !goes_first, || state.users(cx)).await?;
        let mut wait = cx.wait_for("others to let go of the role");
        let attachments = loop {
            let Some(attachments) = Attachments::of(cx, name).await.not_found_ok()? else { return Ok(()) };
            let mut others = attachments.without(&Attachments::listed_by(state));
            others.profiles.retain(|profile| !is_made_by_eks(profile, &cx.region));
            let foreign = others.describe();
            if foreign.is_empty() || state.force_detach_policies {
                break attachments;
            }
            if wait.elapsed() > DETACHED_WITHIN {
                let message = format!("the role {name} was not deleted, because it still has {foreign}");
                return Err(Error::new(message).advise(format!(
                    "Set the role's forceDetachPolicies and run `pulumi up`, or remove those yourself:{}",
                    others.commands(name)
                )));
            }
            wait.pause(foreign).await?;
        };
        attachments.remove(cx, name).await?;
        call!(cx, cx.iam().delete_role().role_name(name)).not_found_ok()?;
        Ok(())
    }

    fn into_import_inputs(self) -> Self {
        let fit = |InlinePolicy { name, policy }| InlinePolicy { name, policy: fit_for_generation(policy) };
        let inline_policies = self.inline_policies.into_iter().map(fit).collect();
        Self { assume_role_policy: fit_for_generation(self.assume_role_policy), inline_policies, ..self }
    }
}

impl Role {
    pub async fn users(&self, cx: &Context) -> Result<Vec<users::User>> {
        users::of_role(cx, &self.arn, &self.assume_role_policy).await
    }

    /// A policy goes first when its role is about to, which would then be refused without its policies.
    pub async fn ensure_policy_can_go<R: Sync>(cx: &Context, role: &str, deletion: &Deletion<'_, R>) -> Result<()> {
        if deletion.goes_first
            && deletion.successor.is_none()
            && let Some(found) = Self::read(cx, role).await?
        {
            users::ensure_none(cx, &format!("the role {role}, with this policy,"), false, || found.users(cx)).await?;
        }
        Ok(())
    }
}

/// EKS puts a node role in an instance profile of its own, and may leave it there. A managed group's is named with a
/// UUID, and Auto Mode's with the region.
fn is_made_by_eks(profile: &str, region: &str) -> bool {
    let rest = profile.strip_prefix("eks").and_then(|rest| rest.strip_prefix(['-', '_']));
    rest.is_some_and(|rest| rest.starts_with(region) || uuid::Uuid::try_parse(rest).is_ok())
}

/// Just after a role is made, IAM may give its unique ID in place of its ARN. terraform-provider-aws waits that out too.
async fn describe(cx: &Context, name: &str) -> Result<Option<aws_sdk_iam::types::Role>> {
    let mut wait = cx.wait_for(format!("the role {name} to have an ARN"));
    while let Some(reply) = call!(cx, cx.iam().get_role().role_name(name)).not_found_ok()? {
        match required(reply.role, "the role")? {
            role if role.arn.starts_with("arn:") => return Ok(Some(role)),
            role => wait.pause(role.arn).await?,
        }
    }
    Ok(None)
}

async fn attached_policies(cx: &Context, role: &str) -> Result<Vec<String>, AwsError> {
    let policies = list!(cx, cx.iam().list_attached_role_policies().role_name(role))?;
    Ok(policies.into_iter().filter_map(|policy| policy.policy_arn).collect())
}

async fn inline_policies(cx: &Context, role: &str) -> Result<Vec<InlinePolicy>, AwsError> {
    let names = list!(cx, cx.iam().list_role_policies().role_name(role))?;
    let policies = try_join_all(names.into_iter().map(|name| async move {
        let reply = call!(cx, cx.iam().get_role_policy().role_name(role).policy_name(&name)).not_found_ok()?;
        Ok::<_, AwsError>(reply.map(|reply| InlinePolicy { name, policy: decoded_policy(&reply.policy_document) }))
    }));
    Ok(policies.await?.into_iter().flatten().collect())
}
