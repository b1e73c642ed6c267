//! `eks:Capability`.

mod api;
mod mapping;
mod schema;
mod validate;

use aws_sdk_eks::types as sdk;
use provider_core::{Deletion, Diagnostics, Error, FindBy, Resource, Result, Stage, Timeouts, Update};
pub use schema::*;

use super::status::{self, Status, status_of};
use super::tags;
use super::updates::Subject;
use crate::aws::{Aws, Context, FromAws, Outcome, ToAws, call, idempotency_token, list, required};
use crate::resources::ids::split_id;

impl Resource for Capability {
    type Client = Aws;
    const TOKEN: &'static str = "eks:Capability";
    const ID_FORM: &'static str = "CLUSTER_NAME,CAPABILITY_NAME";
    const FIND_BY_INPUTS: FindBy<Self> = FindBy::Id(Self::id);
    const TIMEOUTS: Timeouts = Timeouts::minutes(30, 30, 30);

    async fn validate(cx: &Context, stage: Stage<'_, Self>, diagnostics: &mut Diagnostics) {
        validate::validate(cx, stage, diagnostics).await;
    }

    async fn create(cx: &Context, inputs: &Self) -> Result<String> {
        let request = (cx.eks().create_capability())
            .client_request_token(idempotency_token())
            .cluster_name(&inputs.cluster_name)
            .capability_name(&inputs.capability_name)
            .set_type(inputs.r#type.to_aws())
            .role_arn(&inputs.role_arn)
            .set_delete_propagation_policy(inputs.delete_propagation_policy.to_aws())
            .set_configuration(inputs.configuration.to_aws())
            .set_tags(inputs.tags.to_aws());
        match call!(cx, request) {
            Ok(_) => Ok(inputs.id()),
            Err(error) if error.is("ResourceInUseException", "") => {
                Err(collision(cx, inputs).await?.map_or(error.into(), Error::definite))
            }
            Err(error) => Err(error.into()),
        }
    }

    async fn read(cx: &Context, id: &str) -> Result<Option<Self>> {
        Ok(describe(cx, id).await?.map(|found| {
            // A capability of another type may come with an empty block for Argo CD.
            let mut configuration = Configuration::from_aws(&found.configuration);
            configuration.argo_cd.take_if(|_| found.r#type != Some(sdk::CapabilityType::Argocd));
            Self {
                cluster_name: FromAws::from_aws(&found.cluster_name),
                capability_name: FromAws::from_aws(&found.capability_name),
                r#type: FromAws::from_aws(&found.r#type),
                role_arn: FromAws::from_aws(&found.role_arn),
                delete_propagation_policy: FromAws::from_aws(&found.delete_propagation_policy),
                configuration,
                arn: FromAws::from_aws(&found.arn),
                version: FromAws::from_aws(&found.version),
                status: FromAws::from_aws(&found.status),
                tags: tags::from_aws(cx, found.tags),
                ..Self::default()
            }
        }))
    }

    async fn wait_until_stable(cx: &Context, id: &str) -> Result<()> {
        status::wait_until_stable(cx, &format!("the capability {id}"), || status(cx, id)).await?;
        subject(id)?.wait_for_updates(cx).await
    }

    async fn update(cx: &Context, id: &str, update: Update<'_, Self>) -> Result<()> {
        let Update { observed, desired, .. } = &update;
        tags::change(cx, &observed.arn, &observed.tags, &desired.tags).await?;

        let role = update.changed(|capability| &capability.role_arn);
        let policy = update.changed(|capability| &capability.delete_propagation_policy);
        let configuration = mapping::changes(&observed.configuration, &desired.configuration);
        if role.is_some() || policy.is_some() || configuration.is_some() {
            let request = (cx.eks().update_capability())
                .client_request_token(idempotency_token())
                .cluster_name(&observed.cluster_name)
                .capability_name(&observed.capability_name)
                .set_role_arn(role.cloned())
                .set_delete_propagation_policy(policy.and_then(ToAws::to_aws))
                .set_configuration(configuration);
            subject(id)?.follow(cx, call!(cx, request)?.update).await?;
        }
        Ok(())
    }

    /// A new capability is DEGRADED until its role has reached the cluster.
    async fn wait_until_ready(cx: &Context, id: &str, _: &Self) -> Result<()> {
        let what = format!("the capability {id}");
        let mut wait = cx.wait_for(format!("{what} to become healthy"));
        loop {
            match status::wait_until_stable(cx, &what, || status(cx, id)).await? {
                status if status.name == "DEGRADED" => wait.pause(status.to_string()).await?,
                _ => return Ok(()),
            }
        }
    }

    async fn delete(cx: &Context, id: &str, _: Deletion<'_, Self>) -> Result<()> {
        let (cluster, name) = split_id::<Self>(id, ',')?;
        if status(cx, id).await?.is_some_and(|status| status.name != "DELETING") {
            call!(cx, cx.eks().delete_capability().cluster_name(cluster).capability_name(name)).not_found_ok()?;
        }
        status::wait_until_gone(cx, &format!("the capability {id}"), || status(cx, id)).await
    }

    fn create_has_failed(&self) -> bool {
        self.status == "CREATE_FAILED"
    }
}

impl Capability {
    fn id(&self) -> String {
        format!("{},{}", self.cluster_name, self.capability_name)
    }
}

/// Names the capability that has the same name or the same type, if there is one.
async fn collision(cx: &Context, inputs: &Capability) -> Result<Option<Error>> {
    let all = list!(cx, cx.eks().list_capabilities().cluster_name(&inputs.cluster_name))?;
    Ok(all.iter().find_map(|found| {
        let (name, kind) = (found.capability_name()?, found.r#type()?.as_str());
        let id = format!("{},{name}", inputs.cluster_name);
        (name == inputs.capability_name || kind == inputs.r#type)
            .then(|| cx.collision(&format!("the {kind} capability {name}"), &id))
    }))
}

fn subject(id: &str) -> Result<Subject<'_>> {
    let (cluster, name) = split_id::<Capability>(id, ',')?;
    Ok(Subject { capability: Some(name), ..Subject::cluster(cluster) })
}

async fn describe(cx: &Context, id: &str) -> Result<Option<sdk::Capability>> {
    let (cluster, name) = split_id::<Capability>(id, ',')?;
    let reply = call!(cx, cx.eks().describe_capability().cluster_name(cluster).capability_name(name)).not_found_ok()?;
    reply.map(|reply| required(reply.capability, "the capability")).transpose()
}

async fn status(cx: &Context, id: &str) -> Result<Option<Status>> {
    Ok(describe(cx, id).await?.map(|capability| status_of!(capability)))
}
