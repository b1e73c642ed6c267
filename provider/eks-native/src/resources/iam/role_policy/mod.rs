//! `iam:RolePolicy`.

mod api;
mod schema;
mod validate;

use provider_core::{Deletion, Diagnostics, FindBy, Resource, Result, Stage, Update};
pub use schema::*;

use super::Role;
use crate::aws::{Aws, Context, Outcome, call};
use crate::formats::{decoded_policy, fit_for_generation};
use crate::resources::ids::split_id_where;
use crate::validation::claim;

impl Resource for RolePolicy {
    type Client = Aws;
    const TOKEN: &'static str = "iam:RolePolicy";
    const ID_FORM: &'static str = "ROLE_NAME:POLICY_NAME";
    const FIND_BY_INPUTS: FindBy<Self> = FindBy::Id(|inputs| id(&inputs.role, &inputs.name));

    async fn validate(cx: &Context, stage: Stage<'_, Self>, diagnostics: &mut Diagnostics) {
        validate::validate(cx, stage, diagnostics).await;
    }

    async fn create(cx: &Context, inputs: &Self) -> Result<String> {
        let id = id(&inputs.role, &inputs.name);
        let _turn = claim::<Self>(cx, &words(&inputs.role, &inputs.name), &id).await?;
        put(cx, inputs).await?;
        Ok(id)
    }

    async fn read(cx: &Context, id: &str) -> Result<Option<Self>> {
        let (role, name) = parts(id)?;
        let reply = call!(cx, cx.iam().get_role_policy().role_name(role).policy_name(name)).not_found_ok()?;
        Ok(reply.map(|reply| Self {
            role: role.to_owned(),
            name: name.to_owned(),
            policy: decoded_policy(&reply.policy_document),
            ..Self::default()
        }))
    }

    async fn update(cx: &Context, _: &str, update: Update<'_, Self>) -> Result<()> {
        if update.changed(|inline| &inline.policy).is_some() { put(cx, update.desired).await } else { Ok(()) }
    }

    async fn delete(cx: &Context, id: &str, deletion: Deletion<'_, Self>) -> Result<()> {
        let (role, name) = parts(id)?;
        Role::ensure_policy_can_go(cx, role, &deletion).await?;
        call!(cx, cx.iam().delete_role_policy().role_name(role).policy_name(name)).not_found_ok()?;
        Ok(())
    }

    fn into_import_inputs(self) -> Self {
        Self { policy: fit_for_generation(self.policy), ..self }
    }
}

async fn put(cx: &Context, RolePolicy { role, name, policy, .. }: &RolePolicy) -> Result<()> {
    call!(cx, cx.iam().put_role_policy().role_name(role).policy_name(name).policy_document(policy))?;
    Ok(())
}

fn id(role: &str, name: &str) -> String {
    format!("{role}:{name}")
}

fn words(role: &str, name: &str) -> String {
    format!("the policy {name} of the role {role}")
}

fn parts(id: &str) -> Result<(&str, &str)> {
    split_id_where::<RolePolicy>(id, ':', |name| !name.contains(':'))
}
