//! `iam:RolePolicyAttachment`.

mod api;
mod schema;
mod validate;

use provider_core::{Deletion, Diagnostics, FindBy, Resource, Result, Stage, Update};
pub use schema::*;

use super::Role;
use crate::aws::{Aws, Context, Outcome, call, list};
use crate::resources::ids::split_id_where;

impl Resource for RolePolicyAttachment {
    type Client = Aws;
    const TOKEN: &'static str = "iam:RolePolicyAttachment";
    const ID_FORM: &'static str = "ROLE_NAME/POLICY_ARN";
    const FIND_BY_INPUTS: FindBy<Self> = FindBy::Id(Self::id);

    async fn validate(cx: &Context, stage: Stage<'_, Self>, diagnostics: &mut Diagnostics) {
        validate::validate(cx, stage, diagnostics).await;
    }

    async fn create(cx: &Context, inputs: &Self) -> Result<String> {
        let Self { role, policy_arn } = inputs;
        let id = inputs.id();
        // IAM would accept a twin, and deleting either would then take the policy from both.
        let _turn = cx.take_turn(format!("attachments of {}", id.to_lowercase())).await?;
        if Self::read(cx, &id).await?.is_some() {
            return Err(cx.collision(&format!("an attachment of {policy_arn} to the role {role}"), &id));
        }
        call!(cx, cx.iam().attach_role_policy().role_name(role).policy_arn(policy_arn))?;
        Ok(id)
    }

    async fn read(cx: &Context, id: &str) -> Result<Option<Self>> {
        let (role, arn) = parts(id)?;
        let attached = list!(cx, cx.iam().list_attached_role_policies().role_name(role)).not_found_ok()?;
        let is_attached = attached.iter().flatten().any(|policy| policy.policy_arn() == Some(arn));
        Ok(is_attached.then(|| Self { role: role.to_owned(), policy_arn: arn.to_owned() }))
    }

    /// Every edit replaces it.
    async fn update(_: &Context, _: &str, _: Update<'_, Self>) -> Result<()> {
        Ok(())
    }

    async fn delete(cx: &Context, id: &str, deletion: Deletion<'_, Self>) -> Result<()> {
        let (role, arn) = parts(id)?;
        Role::ensure_policy_can_go(cx, role, &deletion).await?;
        call!(cx, cx.iam().detach_role_policy().role_name(role).policy_arn(arn)).not_found_ok()?;
        Ok(())
    }
}

impl RolePolicyAttachment {
    fn id(&self) -> String {
        format!("{}/{}", self.role, self.policy_arn)
    }
}

fn parts(id: &str) -> Result<(&str, &str)> {
    split_id_where::<RolePolicyAttachment>(id, '/', |arn| arn.starts_with("arn:"))
}
