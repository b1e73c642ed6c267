//! `eks:IdentityProviderConfig`.

mod api;
mod schema;
mod validate;

use aws_sdk_eks::types as sdk;
use provider_core::{Deletion, Diagnostics, Error, FindBy, Resource, Result, Stage, Timeouts, Update};
pub use schema::*;

use super::status::{self, Status};
use super::tags;
use super::updates::{Subject, control_plane_turn};
use crate::aws::{Aws, Context, FromAws, Outcome, ToAws, call, idempotency_token, required};
use crate::resources::ids::split_id;

impl Resource for IdentityProviderConfig {
    type Client = Aws;
    const TOKEN: &'static str = "eks:IdentityProviderConfig";
    const ID_FORM: &'static str = "CLUSTER_NAME:CONFIG_NAME";
    const FIND_BY_INPUTS: FindBy<Self> = FindBy::Id(Self::id);
    const TIMEOUTS: Timeouts = Timeouts::minutes(60, 60, 60);

    async fn validate(cx: &Context, stage: Stage<'_, Self>, diagnostics: &mut Diagnostics) {
        validate::validate(cx, stage, diagnostics).await;
    }

    async fn create(cx: &Context, inputs: &Self) -> Result<String> {
        let (cluster, name) = (&inputs.cluster_name, &inputs.oidc.identity_provider_config_name);
        let (id, _turn) = (inputs.id(), control_plane_turn(cx, cluster).await?);
        if describe(cx, &id).await?.is_some() {
            return Err(cx.collision(&format!("the identity provider configuration {name}"), &id).definite());
        }
        let request = (cx.eks().associate_identity_provider_config())
            .client_request_token(idempotency_token())
            .cluster_name(cluster)
            .set_oidc(inputs.oidc.to_aws())
            .set_tags(inputs.tags.to_aws());
        let started = call!(cx, request)?.update;
        // This holds the turn. Only a failure that left nothing behind may go without the ID.
        if let Err(error) = cx.with_deadline(Subject::cluster(cluster).follow(cx, started)).await {
            if matches!(cx.with_deadline(describe(cx, &id)).await, Ok(None)) {
                return Err(error);
            }
            cx.warn(error.to_string()).await;
        }
        Ok(id)
    }

    async fn read(cx: &Context, id: &str) -> Result<Option<Self>> {
        Ok(describe(cx, id).await?.map(|found| Self {
            cluster_name: FromAws::from_aws(&found.cluster_name),
            oidc: FromAws::of(&found),
            arn: FromAws::from_aws(&found.identity_provider_config_arn),
            identity_provider_config_name: FromAws::from_aws(&found.identity_provider_config_name),
            status: FromAws::from_aws(&found.status),
            tags: tags::from_aws(cx, found.tags),
            ..Self::default()
        }))
    }

    async fn wait_until_stable(cx: &Context, id: &str) -> Result<()> {
        status::wait_until_stable(cx, &format!("the identity provider {id}"), || status(cx, id)).await.map(drop)
    }

    async fn update(cx: &Context, _: &str, update: Update<'_, Self>) -> Result<()> {
        tags::change(cx, &update.observed.arn, &update.observed.tags, &update.desired.tags).await
    }

    async fn delete(cx: &Context, id: &str, _: Deletion<'_, Self>) -> Result<()> {
        let (cluster, config) = locate(id)?;
        let _turn = control_plane_turn(cx, cluster).await?;
        if status(cx, id).await?.is_some_and(|status| status.name != "DELETING") {
            let request = cx.eks().disassociate_identity_provider_config().client_request_token(idempotency_token());
            let reply = call!(cx, request.cluster_name(cluster).identity_provider_config(config)).not_found_ok();
            if let Some(reply) = reply.ignore_error("InvalidRequestException", "is not associated")?.flatten() {
                Subject::cluster(cluster).follow(cx, reply.update).await?;
            }
        }
        status::wait_until_gone(cx, &format!("the identity provider {id}"), || status(cx, id)).await
    }
}

impl IdentityProviderConfig {
    fn id(&self) -> String {
        format!("{}:{}", self.cluster_name, self.oidc.identity_provider_config_name)
    }
}

fn locate(id: &str) -> Result<(&str, sdk::IdentityProviderConfig)> {
    let (cluster, name) = split_id::<IdentityProviderConfig>(id, ':')?;
    let config = sdk::IdentityProviderConfig::builder().r#type("oidc").name(name).build();
    Ok((cluster, config.map_err(|error| Error::new(error.to_string()))?))
}

async fn describe(cx: &Context, id: &str) -> Result<Option<sdk::OidcIdentityProviderConfig>> {
    let (cluster, config) = locate(id)?;
    let request = cx.eks().describe_identity_provider_config().cluster_name(cluster).identity_provider_config(config);
    let found = call!(cx, request).not_found_ok()?.map(|reply| reply.identity_provider_config?.oidc);
    found.map(|found| required(found, "the identity provider configuration")).transpose()
}

async fn status(cx: &Context, id: &str) -> Result<Option<Status>> {
    Ok(describe(cx, id).await?.map(|found| Status { name: FromAws::from_aws(&found.status), issues: Vec::new() }))
}

impl ToAws<sdk::OidcIdentityProviderConfigRequest> for Oidc {
    fn to_aws(&self) -> Option<sdk::OidcIdentityProviderConfigRequest> {
        let request = sdk::OidcIdentityProviderConfigRequest::builder()
            .identity_provider_config_name(&self.identity_provider_config_name)
            .issuer_url(&self.issuer_url)
            .client_id(&self.client_id)
            .set_username_claim(self.username_claim.clone())
            .set_username_prefix(self.username_prefix.clone())
            .set_groups_claim(self.groups_claim.clone())
            .set_groups_prefix(self.groups_prefix.clone())
            .set_required_claims(self.required_claims.to_aws());
        request.build().ok()
    }
}

impl FromAws<sdk::OidcIdentityProviderConfig> for Oidc {
    fn of(found: &sdk::OidcIdentityProviderConfig) -> Self {
        Self {
            identity_provider_config_name: FromAws::from_aws(&found.identity_provider_config_name),
            issuer_url: FromAws::from_aws(&found.issuer_url),
            client_id: FromAws::from_aws(&found.client_id),
            username_claim: found.username_claim.clone().or(Some(SUBJECT_CLAIM.into())),
            username_prefix: found.username_prefix.clone(),
            groups_claim: found.groups_claim.clone(),
            groups_prefix: found.groups_prefix.clone(),
            required_claims: FromAws::from_aws(&found.required_claims),
        }
    }
}
