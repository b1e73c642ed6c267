//! `eks:PodIdentityAssociation`.

mod api;
mod schema;
mod validate;

use provider_core::{Deletion, Diagnostics, Error, FindBy, Resource, Result, Stage, Update};
pub use schema::*;

use super::tags;
use crate::aws::{Aws, Context, FromAws, Outcome, ToAws, call, idempotency_token, list, required};
use crate::formats::fit_for_generation;
use crate::resources::ids::split_id;

impl Resource for PodIdentityAssociation {
    type Client = Aws;
    const TOKEN: &'static str = "eks:PodIdentityAssociation";
    const ID_FORM: &'static str = "CLUSTER_NAME,ASSOCIATION_ID";
    const FIND_BY_INPUTS: FindBy<Self> = FindBy::Search(|cx, inputs| Box::pin(find(cx, inputs)));

    async fn validate(cx: &Context, stage: Stage<'_, Self>, diagnostics: &mut Diagnostics) {
        validate::validate(cx, stage, diagnostics).await;
    }

    async fn create(cx: &Context, inputs: &Self) -> Result<String> {
        let request = (cx.eks().create_pod_identity_association())
            .client_request_token(idempotency_token())
            .cluster_name(&inputs.cluster_name)
            .namespace(&inputs.namespace)
            .service_account(&inputs.service_account)
            .role_arn(&inputs.role_arn)
            .set_target_role_arn(inputs.target_role_arn.clone())
            .disable_session_tags(inputs.disable_session_tags)
            .set_policy(inputs.policy.clone())
            .set_tags(inputs.tags.to_aws());
        let Some(reply) = call!(cx, request).ignore_error("ResourceInUseException", "already exists")? else {
            return Err(collision(cx, inputs).await?.definite());
        };
        let id = required(reply.association.and_then(|made| made.association_id), "the association's ID")?;
        Ok(format!("{},{id}", inputs.cluster_name))
    }

    async fn read(cx: &Context, id: &str) -> Result<Option<Self>> {
        let (cluster, key) = split_id::<Self>(id, ',')?;
        let request = cx.eks().describe_pod_identity_association().cluster_name(cluster).association_id(key);
        let Some(reply) = call!(cx, request).not_found_ok()? else { return Ok(None) };
        let found = required(reply.association, "the association")?;
        Ok(Some(Self {
            cluster_name: cluster.to_owned(),
            namespace: FromAws::from_aws(&found.namespace),
            service_account: FromAws::from_aws(&found.service_account),
            role_arn: FromAws::from_aws(&found.role_arn),
            target_role_arn: found.target_role_arn.filter(|arn| !arn.is_empty()),
            disable_session_tags: FromAws::from_aws(&found.disable_session_tags),
            policy: found.policy.filter(|policy| !policy.is_empty()),
            tags: tags::from_aws(cx, found.tags),
            association_arn: FromAws::from_aws(&found.association_arn),
            association_id: key.to_owned(),
            external_id: found.external_id,
            ..Self::default()
        }))
    }

    async fn update(cx: &Context, _: &str, update: Update<'_, Self>) -> Result<()> {
        let Update { observed, desired, .. } = &update;
        // EKS refuses an update that changes nothing.
        if desired.settings() != observed.settings() {
            // An empty string takes a value away.
            let edit =
                |part: fn(&Self) -> &Option<String>| update.changed(part).map(|new| new.clone().unwrap_or_default());
            let request = (cx.eks().update_pod_identity_association())
                .client_request_token(idempotency_token())
                .cluster_name(&observed.cluster_name)
                .association_id(&observed.association_id)
                .role_arn(&desired.role_arn)
                .disable_session_tags(desired.disable_session_tags)
                .set_target_role_arn(edit(|association| &association.target_role_arn))
                .set_policy(edit(|association| &association.policy));
            call!(cx, request)?;
        }
        tags::change(cx, &observed.association_arn, &observed.tags, &desired.tags).await
    }

    async fn delete(cx: &Context, id: &str, _: Deletion<'_, Self>) -> Result<()> {
        let (cluster, key) = split_id::<Self>(id, ',')?;
        call!(cx, cx.eks().delete_pod_identity_association().cluster_name(cluster).association_id(key))
            .not_found_ok()?;
        Ok(())
    }

    fn into_import_inputs(self) -> Self {
        Self { policy: self.policy.map(fit_for_generation), ..self }
    }
}

async fn find(cx: &Context, inputs: &PodIdentityAssociation) -> Result<Option<String>> {
    let found = of_service_account(cx, inputs).await?.filter(|found| found.owner_arn.is_none());
    Ok(found.and_then(|found| found.association_id).map(|id| format!("{},{id}", inputs.cluster_name)))
}

impl PodIdentityAssociation {
    fn settings(&self) -> (&String, &Option<String>, bool, &Option<String>) {
        (&self.role_arn, &self.target_role_arn, self.disable_session_tags, &self.policy)
    }
}

async fn of_service_account(
    cx: &Context,
    inputs: &PodIdentityAssociation,
) -> Result<Option<aws_sdk_eks::types::PodIdentityAssociationSummary>> {
    let request = (cx.eks().list_pod_identity_associations())
        .cluster_name(&inputs.cluster_name)
        .namespace(&inputs.namespace)
        .service_account(&inputs.service_account);
    Ok(list!(cx, request).not_found_ok()?.and_then(|mut found| found.pop()))
}

/// What to say of the association that the service account already has.
async fn collision(cx: &Context, inputs: &PodIdentityAssociation) -> Result<Error> {
    let PodIdentityAssociation { cluster_name: cluster, namespace, service_account: account, .. } = inputs;
    let found = required(of_service_account(cx, inputs).await?, "the association that is in the way")?;
    let what = format!("a Pod Identity association for {namespace}/{account}");
    Ok(match &found.owner_arn {
        Some(owner) => Error::new(format!("{what} already exists, and belongs to {owner}"))
            .advise("Set the role in that add-on's podIdentityAssociations instead"),
        None => cx.collision(&what, &format!("{cluster},{}", found.association_id().unwrap_or_default())),
    })
}
