//! `eks:AccessPolicyAssociation`.

mod api;
mod schema;
mod validate;

use aws_sdk_eks::types as sdk;
use provider_core::{ContainerFate, Deletion, Diagnostics, Error, FindBy, Resource, Result, Stage, Update};
pub use schema::*;
use tokio::sync::OwnedMutexGuard;

use super::access_entry::lockout::{self, Removal};
use super::creator;
use crate::aws::describe;
use crate::aws::{Aws, Context, FromAws, Outcome, ToAws, call, mirror, timestamp};
use crate::resources::ids::split_id;

mirror!(AccessScope => sdk::AccessScope, sdk::AccessScope { r#type, namespaces });

impl Resource for AccessPolicyAssociation {
    type Client = Aws;
    const TOKEN: &'static str = "eks:AccessPolicyAssociation";
    const ID_FORM: &'static str = "CLUSTER_NAME#PRINCIPAL_ARN#POLICY_ARN";
    const FIND_BY_INPUTS: FindBy<Self> = FindBy::Id(Self::id);

    async fn validate(cx: &Context, stage: Stage<'_, Self>, diagnostics: &mut Diagnostics) {
        validate::validate(cx, stage, diagnostics).await;
    }

    async fn create(cx: &Context, inputs: &Self) -> Result<String> {
        let Self { cluster_name: cluster, principal_arn: principal, policy_arn: policy, .. } = inputs;
        let id = inputs.id();
        // EKS would accept a twin, and deleting either would then take the policy from both.
        let _turn = cx.take_turn(format!("associations of {id}")).await?;
        let is_creators = policy.ends_with(&format!("/{}", creator::POLICY))
            && creator::claim(cx, cluster, principal, "policy").await?;
        if !is_creators && Self::read(cx, &id).await?.is_some() {
            return Err(cx.collision(&format!("an association of {policy} with {principal}"), &id));
        }
        associate(cx, inputs).await?;
        Ok(id)
    }

    async fn read(cx: &Context, id: &str) -> Result<Option<Self>> {
        let (cluster, principal, policy) = parts(id)?;
        let all = describe::access_policies(cx, cluster, principal).await?;
        Ok(all.into_iter().find(|found| found.policy_arn() == Some(policy)).map(|found| Self {
            cluster_name: cluster.to_owned(),
            principal_arn: principal.to_owned(),
            policy_arn: policy.to_owned(),
            access_scope: FromAws::from_aws(&found.access_scope),
            associated_at: timestamp(found.associated_at),
            modified_at: timestamp(found.modified_at),
            ..Self::default()
        }))
    }

    /// Associating again replaces the scope, and leaves no moment without access.
    async fn update(cx: &Context, _: &str, update: Update<'_, Self>) -> Result<()> {
        if update.changed(|association| &association.access_scope).is_some() {
            // Another may have been narrowed since this was validated.
            let is_narrowed = !update.desired.makes_administrator() && !update.inputs.allow_lockout;
            let _turn = if is_narrowed {
                update.observed.ensure_it_can_be_spared(cx, ContainerFate::Stays, false).await?
            } else {
                None
            };
            associate(cx, update.desired).await?;
        }
        Ok(())
    }

    async fn delete(cx: &Context, id: &str, Deletion { state, container, .. }: Deletion<'_, Self>) -> Result<()> {
        let (cluster, principal, policy) = parts(id)?;
        let _turn = state.ensure_it_can_be_spared(cx, container, state.allow_lockout).await?;
        let request = cx.eks().disassociate_access_policy().cluster_name(cluster).principal_arn(principal);
        call!(cx, request.policy_arn(policy)).not_found_ok()?;
        Ok(())
    }
}

impl AccessPolicyAssociation {
    fn id(&self) -> String {
        format!("{}#{}#{}", self.cluster_name, self.principal_arn, self.policy_arn)
    }

    fn makes_administrator(&self) -> bool {
        lockout::makes_administrator(&self.policy_arn, &self.access_scope.r#type)
    }

    /// For an association that goes, or that is to make no administrator any longer.
    async fn ensure_it_can_be_spared(
        &self,
        cx: &Context,
        fate: ContainerFate,
        is_allowed: bool,
    ) -> Result<Option<OwnedMutexGuard<()>>> {
        let Self { cluster_name: cluster, principal_arn: principal, .. } = self;
        match self.makes_administrator() {
            true => Removal { cx, cluster, principal, fate, is_allowed }.of_an_administrator().await,
            false => Ok(None),
        }
    }
}

/// A role's path may hold a `#`, and neither a cluster's name nor a policy's can.
fn parts(id: &str) -> Result<(&str, &str, &str)> {
    let (cluster, rest) = split_id::<AccessPolicyAssociation>(id, '#')?;
    let form = AccessPolicyAssociation::ID_FORM;
    let (principal, policy) =
        rest.rsplit_once('#').ok_or_else(|| Error::new(format!("expected an ID of the form {form}; got {id:?}")))?;
    Ok((cluster, principal, policy))
}

async fn associate(cx: &Context, inputs: &AccessPolicyAssociation) -> Result<()> {
    let request = (cx.eks().associate_access_policy())
        .cluster_name(&inputs.cluster_name)
        .principal_arn(&inputs.principal_arn)
        .policy_arn(&inputs.policy_arn)
        .set_access_scope(inputs.access_scope.to_aws());
    match call!(cx, request) {
        Ok(_) => Ok(()),
        Err(error) if error.is("ResourceNotFoundException", "principalArn") => {
            Err(error.advise("The principal needs an AccessEntry first; take principalArn from that resource"))
        }
        Err(error) if error.is("ResourceNotFoundException", "policyArn") => {
            Err(error.advise("`aws eks list-access-policies` lists the ARNs for this partition"))
        }
        Err(error) => Err(error.into()),
    }
}
