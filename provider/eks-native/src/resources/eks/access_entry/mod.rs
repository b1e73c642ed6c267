//! `eks:AccessEntry`.

mod api;
mod discover;
pub mod lockout;
mod retype;
mod schema;
pub mod validate;

use aws_sdk_eks::operation::create_access_entry::builders::CreateAccessEntryFluentBuilder;
use aws_sdk_eks::types as sdk;
use lockout::Removal;
use provider_core::{ContainerFate, Deletion, Diagnostics, Error, FindBy, Resource, Result, Stage, Update};
pub use schema::*;
use validate::{NEEDS_THE_PATH, made_by_eks};

use super::{creator, tags};
use crate::aws::{Aws, Context, FromAws, Outcome, ToAws, call, idempotency_token, required, timestamp};
use crate::resources::eks::new_clusters::NewClusters;
use crate::resources::ids::split_id;
use crate::safety::users;

impl Resource for AccessEntry {
    type Client = Aws;
    const TOKEN: &'static str = "eks:AccessEntry";
    const ID_FORM: &'static str = "CLUSTER_NAME:PRINCIPAL_ARN";
    const FIND_BY_INPUTS: FindBy<Self> = FindBy::Id(Self::id);

    async fn validate(cx: &Context, stage: Stage<'_, Self>, diagnostics: &mut Diagnostics) {
        validate::validate(cx, stage, diagnostics).await;
    }

    async fn create(cx: &Context, inputs: &Self) -> Result<String> {
        let (cluster, principal) = (&inputs.cluster_name, &inputs.principal_arn);
        let id = inputs.id();
        let is_creators = inputs.r#type == STANDARD && creator::claim(cx, cluster, principal, "entry").await?;
        // When a cluster leaves CONFIG_MAP, EKS makes entries for the roles of its managed nodes.
        let may_be_migrated =
            inputs.r#type != STANDARD && cx.run_state::<NewClusters>().given_entries.claim(cluster, principal);
        match call!(cx, create_request(cx, inputs)).ignore_error("ResourceInUseException", "already in use") {
            Ok(Some(_)) => {}
            Ok(None) if may_be_migrated => {}
            Ok(None) if inputs.reuses(Self::read(cx, &id).await?.as_ref()) => {
                cx.warn(format!("this takes over the entry that the cluster has for {principal}")).await;
            }
            Ok(None) if is_creators => {
                cx.warn(format!(
                    "this takes over the entry that EKS has just made for the cluster's creator. It keeps {}, and \
                     deleting it shuts the creator out of Kubernetes. To start with no such entry, set the cluster's \
                     accessConfig.bootstrapClusterCreatorAdminPermissions to false",
                    creator::POLICY
                ))
                .await;
            }
            Ok(None) => {
                let what = format!("an access entry for {principal}");
                return Err(match made_by_eks(cx, cluster, principal).await {
                    Some(advice) => Error::new(format!("{what} already exists")).advise(advice),
                    None => cx.collision(&what, &id),
                }
                .definite());
            }
            Err(error) if error.is("InvalidParameterException", "invalid principal") => {
                return Err(error.advise(format!("Check that it exists. Also, {NEEDS_THE_PATH}")));
            }
            Err(error) => return Err(error.into()),
        }
        Ok(id)
    }

    async fn read(cx: &Context, id: &str) -> Result<Option<Self>> {
        let (cluster, principal) = split_id::<Self>(id, ':')?;
        let Some(found) = describe(cx, cluster, principal).await? else { return Ok(None) };
        Ok(Some(Self {
            cluster_name: cluster.to_owned(),
            principal_arn: principal.to_owned(),
            r#type: FromAws::from_aws(&found.r#type),
            user_name: found.username,
            kubernetes_groups: FromAws::from_aws(&found.kubernetes_groups),
            tags: tags::from_aws(cx, found.tags),
            access_entry_arn: FromAws::from_aws(&found.access_entry_arn),
            created_at: timestamp(found.created_at),
            modified_at: timestamp(found.modified_at),
            ..Self::default()
        }))
    }

    async fn update(cx: &Context, _: &str, update: Update<'_, Self>) -> Result<()> {
        let Update { observed, desired, .. } = update;
        retype::restore(cx, observed).await?;
        if desired.r#type != observed.r#type {
            return retype::retype(cx, observed, desired).await;
        }
        if (&desired.user_name, &desired.kubernetes_groups) != (&observed.user_name, &observed.kubernetes_groups) {
            // EKS does not say what an update does with a member that it leaves out, so a chosen name is always sent,
            // and one that is taken away gives way to the name that EKS would have made.
            let reset = observed.chosen_user_name().map(|_| generated_user_name(&observed.principal_arn));
            let request = (cx.eks().update_access_entry())
                .client_request_token(idempotency_token())
                .cluster_name(&observed.cluster_name)
                .principal_arn(&observed.principal_arn)
                .set_username(desired.chosen_user_name().or(reset))
                .set_kubernetes_groups(Some(desired.kubernetes_groups.clone()));
            call!(cx, request)?;
        }
        tags::change(cx, &observed.access_entry_arn, &observed.tags, &desired.tags).await
    }

    async fn delete(cx: &Context, id: &str, Deletion { state, container, .. }: Deletion<'_, Self>) -> Result<()> {
        let (cluster, principal) = split_id::<Self>(id, ':')?;
        let removal = Removal { cx, cluster, principal, fate: container, is_allowed: state.allow_lockout };
        let mut _turn = None;
        if state.r#type == STANDARD {
            _turn = removal.of_an_administrator().await?;
        } else if container != ContainerFate::Goes {
            if let Some(managed) = users::staying(cx, false, || users::managed_with(cx, cluster, principal)).await? {
                cx.warn(format!("the entry stays in the cluster as EKS's own, since {managed} has this role")).await;
                return Ok(());
            }
            removal
                .of_nodes(users::staying(cx, true, || users::self_managed_with(cx, cluster, principal)).await?)
                .await?;
        }
        call!(cx, cx.eks().delete_access_entry().cluster_name(cluster).principal_arn(principal)).not_found_ok()?;
        Ok(())
    }

    fn into_import_inputs(self) -> Self {
        Self { user_name: self.chosen_user_name(), ..self }
    }
}

impl AccessEntry {
    fn id(&self) -> String {
        format!("{}:{}", self.cluster_name, self.principal_arn)
    }

    fn reuses(&self, found: Option<&Self>) -> bool {
        self.reuse_existing && self.r#type != STANDARD && found.is_some_and(|found| found.r#type == self.r#type)
    }

    /// The user name, unless it is EKS's own, which EKS may refuse to take back.
    fn chosen_user_name(&self) -> Option<String> {
        let is_generated =
            |name: &String| name.starts_with("system:") || *name == generated_user_name(&self.principal_arn);
        self.user_name.clone().filter(|name| self.r#type == STANDARD && !is_generated(name))
    }
}

fn create_request(cx: &Context, entry: &AccessEntry) -> CreateAccessEntryFluentBuilder {
    (cx.eks().create_access_entry())
        .client_request_token(idempotency_token())
        .cluster_name(&entry.cluster_name)
        .principal_arn(&entry.principal_arn)
        .r#type(&entry.r#type)
        .set_username(entry.chosen_user_name())
        .set_kubernetes_groups(entry.kubernetes_groups.to_aws().filter(|_| entry.r#type == STANDARD))
        .set_tags(entry.tags.to_aws())
}

async fn describe(cx: &Context, cluster: &str, principal: &str) -> Result<Option<sdk::AccessEntry>> {
    let request = cx.eks().describe_access_entry().cluster_name(cluster).principal_arn(principal);
    match call!(cx, request).not_found_ok() {
        Err(error) if error.is("InvalidRequestException", "authentication mode") => {
            Err(error.advise("Set the cluster's accessConfig.authenticationMode to API_AND_CONFIG_MAP"))
        }
        reply => reply?.map(|reply| required(reply.access_entry, "the access entry")).transpose(),
    }
}
