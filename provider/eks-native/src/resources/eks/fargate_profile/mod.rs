//! `eks:FargateProfile`.

mod api;
mod schema;
mod validate;

use aws_sdk_eks::types as sdk;
use provider_core::{Deletion, Diagnostics, FindBy, Lookup, Path, Resource, Result, Stage, Timeouts, Update};
pub use schema::*;
use tokio::sync::OwnedMutexGuard;

use super::status::{self, Status, status_of};
use super::tags;
use crate::aws::{Aws, Context, FromAws, Outcome, ToAws, call, idempotency_token, mirror, required};
use crate::network::{Tenant, choose_subnets};
use crate::resources::ids::split_id;

mirror!(Selector => sdk::FargateProfileSelector, sdk::FargateProfileSelector { namespace, labels });

impl Resource for FargateProfile {
    type Client = Aws;
    const TOKEN: &'static str = "eks:FargateProfile";
    const ID_FORM: &'static str = "CLUSTER_NAME:FARGATE_PROFILE_NAME";
    const FIND_BY_INPUTS: FindBy<Self> = FindBy::Id(Self::id);
    const LOOKUPS: &'static [Lookup<Aws>] = &[Lookup {
        option: Self::NAMES.subnet_choice,
        fills: || Path::of(Self::NAMES.subnet_ids),
        ask: |cx, question| Box::pin(choose_subnets(cx, question, Tenant::FargatePods)),
    }];
    /// Long enough for the last of a cluster's ten profiles to get its turn.
    const TIMEOUTS: Timeouts = Timeouts::minutes(60, 20, 60);

    async fn validate(cx: &Context, stage: Stage<'_, Self>, diagnostics: &mut Diagnostics) {
        validate::validate(cx, stage, diagnostics).await;
    }

    async fn create(cx: &Context, inputs: &Self) -> Result<String> {
        let (cluster, name) = (&inputs.cluster_name, &inputs.fargate_profile_name);
        let request = (cx.eks().create_fargate_profile())
            .client_request_token(idempotency_token())
            .cluster_name(cluster)
            .fargate_profile_name(name)
            .pod_execution_role_arn(&inputs.pod_execution_role_arn)
            .set_selectors(inputs.selectors.to_aws())
            .set_subnets(inputs.subnet_ids.to_aws())
            .set_tags(inputs.tags.to_aws());
        let (id, _turn) = (inputs.id(), turn(cx, cluster).await?);
        let created = call!(cx, request).ignore_error("ResourceInUseException", "already exists")?;
        created.ok_or_else(|| cx.collision(&format!("the Fargate profile {name}"), &id).definite())?;
        // This only holds the turn. A failure here must not lose the ID, and `wait_until_stable` will meet it again.
        let _ = cx.with_deadline(Self::wait_until_stable(cx, &id)).await;
        Ok(id)
    }

    async fn read(cx: &Context, id: &str) -> Result<Option<Self>> {
        Ok(describe(cx, id).await?.map(|found| Self {
            cluster_name: FromAws::from_aws(&found.cluster_name),
            fargate_profile_name: FromAws::from_aws(&found.fargate_profile_name),
            pod_execution_role_arn: FromAws::from_aws(&found.pod_execution_role_arn),
            selectors: FromAws::from_aws(&found.selectors),
            subnet_ids: FromAws::from_aws(&found.subnets),
            arn: FromAws::from_aws(&found.fargate_profile_arn),
            status: FromAws::from_aws(&found.status),
            tags: tags::from_aws(cx, found.tags),
            ..Self::default()
        }))
    }

    async fn wait_until_stable(cx: &Context, id: &str) -> Result<()> {
        status::wait_until_stable(cx, &format!("the Fargate profile {id}"), || status(cx, id)).await.map(drop)
    }

    async fn update(cx: &Context, _: &str, update: Update<'_, Self>) -> Result<()> {
        tags::change(cx, &update.observed.arn, &update.observed.tags, &update.desired.tags).await
    }

    async fn delete(cx: &Context, id: &str, _: Deletion<'_, Self>) -> Result<()> {
        let (cluster, name) = split_id::<Self>(id, ':')?;
        let _turn = turn(cx, cluster).await?;
        if status(cx, id).await?.is_some_and(|status| status.name != "DELETING") {
            let request = cx.eks().delete_fargate_profile().cluster_name(cluster).fargate_profile_name(name);
            call!(cx, request).not_found_ok()?;
        }
        status::wait_until_gone(cx, &format!("the Fargate profile {id}"), || status(cx, id)).await
    }

    fn create_has_failed(&self) -> bool {
        self.status == "CREATE_FAILED"
    }
}

impl FargateProfile {
    fn id(&self) -> String {
        format!("{}:{}", self.cluster_name, self.fargate_profile_name)
    }
}

/// Only one of a cluster's profiles at a time may be in the making or on its way out.
async fn turn(cx: &Context, cluster: &str) -> Result<OwnedMutexGuard<()>> {
    cx.take_turn(format!("Fargate profiles of cluster {cluster}")).await
}

async fn describe(cx: &Context, id: &str) -> Result<Option<sdk::FargateProfile>> {
    let (cluster, name) = split_id::<FargateProfile>(id, ':')?;
    let request = cx.eks().describe_fargate_profile().cluster_name(cluster).fargate_profile_name(name);
    call!(cx, request).not_found_ok()?.map(|reply| required(reply.fargate_profile, "the Fargate profile")).transpose()
}

async fn status(cx: &Context, id: &str) -> Result<Option<Status>> {
    Ok(describe(cx, id).await?.map(|profile| status_of!(profile)))
}
