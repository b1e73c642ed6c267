//! `eks:Addon`.

mod api;
pub mod catalog;
mod compute;
pub mod permissions;
mod schema;
mod settings;
mod validate;

use aws_sdk_eks::operation::update_addon::builders::UpdateAddonFluentBuilder;
use aws_sdk_eks::types as sdk;
pub use catalog::Catalog;
use futures::future::try_join_all;
use provider_core::{
    Deletion, Diagnostics, Draft, Error, FindBy, ForeignStateGuard, Resource, Result, Stage, Timeouts, Update,
};
pub use schema::*;

use super::status::{self, Status, status_of};
use super::tags;
use super::updates::Subject;
use crate::aws::describe;
use crate::aws::{Aws, AwsError, Context, FromAws, Outcome, ToAws, call, idempotency_token, required, timestamp};
use crate::formats::{Arn, fit_for_generation};
use crate::resources::ids::split_id;

/// Deleting one of these would cut off every pod.
const PRESERVED: [&str; 3] = ["vpc-cni", "kube-proxy", "coredns"];

pub const THEIR_ADDON: ForeignStateGuard = crate::safety::needs_migration("aws:eks/addon:Addon");

impl Resource for Addon {
    type Client = Aws;
    const TOKEN: &'static str = "eks:Addon";
    const ID_FORM: &'static str = "CLUSTER_NAME:ADDON_NAME";
    const FIND_BY_INPUTS: FindBy<Self> = FindBy::Id(Self::id);
    /// EKS can take 15 minutes to notice that pods which waited for nodes are running (terraform-aws-eks#1765).
    const TIMEOUTS: Timeouts = Timeouts::minutes(40, 40, 40);
    const BLOCKS_SWITCH_FROM: Option<ForeignStateGuard> = Some(THEIR_ADDON);

    async fn validate(cx: &Context, stage: Stage<'_, Self>, diagnostics: &mut Diagnostics) {
        validate::validate(cx, stage, diagnostics).await;
    }

    async fn create(cx: &Context, inputs: &Self) -> Result<String> {
        let (cluster, name) = (&inputs.cluster_name, &inputs.addon_name);
        let request = (cx.eks().create_addon())
            .client_request_token(idempotency_token())
            .cluster_name(cluster)
            .addon_name(name)
            .set_addon_version(first_version(cx, inputs).await?)
            .set_configuration_values(inputs.configuration_values.clone().filter(|text| !settings::are_empty(text)))
            .set_namespace_config(inputs.namespace_config.to_aws())
            .set_pod_identity_associations(inputs.pod_identity_associations.to_aws())
            .set_service_account_role_arn(inputs.service_account_role_arn.clone())
            .set_resolve_conflicts(inputs.resolve_conflicts_on_create.to_aws())
            .set_tags(inputs.tags.to_aws());
        let created =
            call!(cx, request).ignore_error("ResourceInUseException", "Addon already exists").map_err(explain)?;
        let id = inputs.id();
        created.ok_or_else(|| {
            let collision = cx.collision(&format!("the add-on {name}"), &id);
            made_by_cluster(name)
                .map_or(collision.clone(), |advice| Error::new(format!("{advice}. If not, {collision}")))
                .definite()
        })?;
        Ok(id)
    }

    async fn read(cx: &Context, id: &str) -> Result<Option<Self>> {
        let (cluster, name) = split_id::<Self>(id, ':')?;
        let Some(found) = describe::addon(cx, cluster, name).await? else { return Ok(None) };
        Ok(Some(Self {
            pod_identity_associations: pod_identities(cx, cluster, found.pod_identity_associations()).await?,
            cluster_name: cluster.to_owned(),
            addon_name: name.to_owned(),
            addon_version: found.addon_version,
            configuration_values: found.configuration_values.filter(|text| !settings::are_empty(text)),
            namespace_config: FromAws::from_aws(&found.namespace_config),
            service_account_role_arn: found.service_account_role_arn.filter(|arn| !arn.is_empty()),
            tags: tags::from_aws(cx, found.tags),
            arn: FromAws::from_aws(&found.addon_arn),
            status: FromAws::from_aws(&found.status),
            created_at: timestamp(found.created_at),
            modified_at: timestamp(found.modified_at),
            ..Self::default()
        }))
    }

    /// An import takes the add-on as fit for the cluster's version, so that only a later upgrade moves it.
    async fn read_with_options(cx: &Context, id: &str, inputs: Draft<'_, Self>) -> Result<Option<Self>> {
        let Some(found) = Self::read(cx, id).await? else { return Ok(None) };
        let kubernetes_version = if inputs.value().is_blank() {
            describe::cluster(cx, &found.cluster_name).await?.and_then(|cluster| cluster.version)
        } else {
            inputs.kubernetes_version().get().ok().flatten()
        };
        Ok(Some(Self { kubernetes_version, ..found }))
    }

    async fn wait_until_stable(cx: &Context, id: &str) -> Result<()> {
        if let Err(error) = status::wait_until_stable(cx, &format!("the add-on {id}"), || status(cx, id)).await {
            let conflicts = error.to_string().contains(sdk::AddonIssueCode::ConfigurationConflict.as_str());
            let advice = "To take over the copy that is in the cluster, set resolveConflictsOnCreate to OVERWRITE";
            return Err(if conflicts { error.advise(advice) } else { error });
        }
        subject(id)?.wait_for_updates(cx).await
    }

    async fn update(cx: &Context, _: &str, update: Update<'_, Self>) -> Result<()> {
        let Update { observed, desired, inputs, previewed, .. } = &update;
        tags::change(cx, &observed.arn, &observed.tags, &desired.tags).await?;

        let version = next_version(cx, observed, &Wish::of(desired, inputs)).await?.or(desired.addon_version.clone());
        let settings = update.changed(|addon| &addon.configuration_values);
        let identities = update.changed(|addon| &addon.pod_identity_associations);
        let changes = version != observed.addon_version
            || settings.is_some()
            || identities.is_some()
            || desired.service_account_role_arn != observed.service_account_role_arn;
        // After a failed update EKS may report the values that it was asked for, though they never took effect.
        let is_retried =
            observed.status == "UPDATE_FAILED" && previewed.iter().any(|it| it.path.property() != Self::NAMES.tags);
        if changes || is_retried {
            let request =
                || update_request(cx, desired).set_resolve_conflicts(inputs.resolve_conflicts_on_update.to_aws());
            for stop in stops_on_the_way(cx, observed, version.as_deref()).await? {
                apply(cx, observed, request().addon_version(stop)).await?;
            }
            let request = request()
                .set_addon_version(version.filter(|version| Some(version) != observed.addon_version.as_ref()))
                .set_configuration_values(settings.map(|text| text.as_deref().unwrap_or(settings::NONE).to_owned()))
                .set_pod_identity_associations(identities.map(|all| all.to_aws().unwrap_or_default()));
            apply(cx, observed, request).await?;
        }
        Ok(())
    }

    async fn wait_until_ready(cx: &Context, id: &str, _: &Self) -> Result<()> {
        wait_until_healthy(cx, id, &required(Self::read(cx, id).await?, "the add-on")?).await
    }

    async fn delete(cx: &Context, id: &str, Deletion { state, .. }: Deletion<'_, Self>) -> Result<()> {
        let (cluster, name) = split_id::<Self>(id, ':')?;
        if let Some(status) = status(cx, id).await?.filter(|status| status.name != "DELETING") {
            // An add-on that failed over a conflict never owned the software that it found.
            let conflict = sdk::AddonIssueCode::ConfigurationConflict.as_str();
            let is_foreign = status.name == "CREATE_FAILED" && status.issues.iter().any(|i| i.starts_with(conflict));
            let preserve = is_foreign || state.preserve.unwrap_or(PRESERVED.contains(&name));
            call!(cx, cx.eks().delete_addon().cluster_name(cluster).addon_name(name).preserve(preserve))
                .not_found_ok()?;
        }
        status::wait_until_gone(cx, &format!("the add-on {id}"), || status(cx, id)).await
    }

    fn create_has_failed(&self) -> bool {
        self.status == "CREATE_FAILED"
    }

    fn into_import_inputs(self) -> Self {
        Self { addon_version: None, configuration_values: self.configuration_values.map(fit_for_generation), ..self }
    }
}

impl Addon {
    fn id(&self) -> String {
        format!("{}:{}", self.cluster_name, self.addon_name)
    }
}

/// What to do about a second declaration of an add-on that the component `Cluster` makes too.
pub fn made_by_cluster(addon: &str) -> Option<String> {
    let options = match addon {
        "vpc-cni" => "vpcCniOptions",
        "kube-proxy" => "kubeProxyAddonOptions",
        "coredns" => "corednsAddonOptions",
        _ => return None,
    };
    Some(format!("If a Cluster component manages {addon}, take this resource out and use that one's {options}"))
}

/// Given no version, EKS takes the default for the cluster.
async fn first_version(cx: &Context, inputs: &Addon) -> Result<Option<String>> {
    if inputs.addon_version.is_some() || !inputs.most_recent {
        return Ok(inputs.addon_version.clone());
    }
    let kubernetes_version = match &inputs.kubernetes_version {
        Some(version) => Some(version.clone()),
        None => cluster_version(cx, &inputs.cluster_name).await?,
    };
    // Without a cluster, the create itself gives the better error.
    let Some(kubernetes_version) = kubernetes_version else { return Ok(None) };
    Ok(Some(Catalog::fetch(cx, &inputs.addon_name, &kubernetes_version).await?.choose(true)?.to_owned()))
}

/// What an edit says of an add-on's version.
struct Wish {
    is_pinned: bool,
    most_recent: bool,
    kubernetes_version: Option<String>,
    revision: Option<String>,
}

impl Wish {
    fn of(desired: &Addon, inputs: &Addon) -> Self {
        Self {
            is_pinned: inputs.addon_version.is_some(),
            most_recent: inputs.most_recent,
            kubernetes_version: desired.kubernetes_version.clone(),
            revision: desired.addon_revision.clone(),
        }
    }
}

/// The version that is chosen for an add-on which is not pinned, if the edit asks for a new choice.
async fn next_version(cx: &Context, observed: &Addon, wish: &Wish) -> Result<Option<String>> {
    let is_new = |now: &Option<String>, before| now.is_some() && now != before;
    let is_revised = is_new(&wish.revision, &observed.addon_revision);
    let asks = !wish.is_pinned && (is_revised || is_new(&wish.kubernetes_version, &observed.kubernetes_version));
    let Some(present) = observed.addon_version.as_deref().filter(|_| asks) else { return Ok(None) };
    let kubernetes_version = match &wish.kubernetes_version {
        Some(version) => version.clone(),
        None => required(cluster_version(cx, &observed.cluster_name).await?, "the cluster's version")?,
    };
    let catalog = Catalog::fetch(cx, &observed.addon_name, &kubernetes_version).await?;
    let is_first = observed.kubernetes_version.is_none() && !is_revised;
    Ok(Some(catalog.follow(present, wish.most_recent, is_first)?.to_owned()))
}

/// Changes only the version, for the cluster's upgrade. Edits that were made inside the cluster stay.
pub async fn move_to(cx: &Context, cluster: &str, name: &str, version: &str) -> Result<()> {
    let addon = required(Addon::read(cx, &format!("{cluster}:{name}")).await?, "the add-on")?;
    for stop in stops_on_the_way(cx, &addon, Some(version)).await?.into_iter().chain([version.to_owned()]) {
        let request = update_request(cx, &addon).resolve_conflicts(sdk::ResolveConflicts::Preserve);
        apply(cx, &addon, request.addon_version(stop)).await?;
    }
    Ok(())
}

fn update_request(cx: &Context, addon: &Addon) -> UpdateAddonFluentBuilder {
    (cx.eks().update_addon())
        .client_request_token(idempotency_token())
        .cluster_name(&addon.cluster_name)
        .addon_name(&addon.addon_name)
        // EKS drops a role that an update leaves out.
        .set_service_account_role_arn(addon.service_account_role_arn.clone())
}

async fn apply(cx: &Context, addon: &Addon, request: UpdateAddonFluentBuilder) -> Result<()> {
    let id = addon.id();
    subject(&id)?.follow(cx, call!(cx, request).map_err(explain)?.update).await?;
    wait_until_healthy(cx, &id, addon).await
}

/// The VPC CNI moves one minor version at a time. AWS advises that, and EKS has refused more (terraform-aws-eks#2749).
async fn stops_on_the_way(cx: &Context, observed: &Addon, to: Option<&str>) -> Result<Vec<String>> {
    let ("vpc-cni", Some(from), Some(to)) = (observed.addon_name.as_str(), &observed.addon_version, to) else {
        return Ok(Vec::new());
    };
    if !catalog::skips_a_minor(from, to) {
        return Ok(Vec::new());
    }
    let kubernetes_version = required(cluster_version(cx, &observed.cluster_name).await?, "the cluster's version")?;
    Ok(Catalog::fetch(cx, &observed.addon_name, &kubernetes_version).await?.between(from, to))
}

/// DEGRADED passes once pods have started, which they cannot while there is nowhere to run them.
async fn wait_until_healthy(cx: &Context, id: &str, addon: &Addon) -> Result<()> {
    let what = format!("the add-on {id}");
    let namespace = addon.namespace_config.namespace.as_deref().unwrap_or("kube-system");
    let (mut wait, mut has_compute) = (cx.wait_for(format!("{what} to become healthy")), false);
    loop {
        let status = status::wait_until_stable(cx, &what, || status(cx, id)).await?;
        if status.name != "DEGRADED" {
            return Ok(());
        }
        has_compute = has_compute || compute::exists(cx, &addon.cluster_name, namespace).await?;
        if !has_compute {
            let advice = "It starts once there are some. To wait for that, make it depend on a node group";
            cx.warn(format!("{what} is {status}, and the cluster has no nodes for it. {advice}")).await;
            return Ok(());
        }
        wait.pause(format!("{status}. EKS can take 15 minutes to notice that its pods have started")).await?;
    }
}

fn explain(error: AwsError) -> Error {
    if error.is("ResourceInUseException", "Association already exists") {
        error
            .advise("Delete that Pod Identity association, or leave its service account out of podIdentityAssociations")
    } else {
        error.into()
    }
}

fn subject(id: &str) -> Result<Subject<'_>> {
    let (cluster, name) = split_id::<Addon>(id, ':')?;
    Ok(Subject { addon: Some(name), ..Subject::cluster(cluster) })
}

async fn status(cx: &Context, id: &str) -> Result<Option<Status>> {
    let (cluster, name) = split_id::<Addon>(id, ':')?;
    Ok(describe::addon(cx, cluster, name).await?.map(|addon| status_of!(addon)))
}

async fn cluster_version(cx: &Context, cluster: &str) -> Result<Option<String>> {
    Ok(describe::cluster(cx, cluster).await?.and_then(|cluster| cluster.version))
}

/// An add-on reports only the ARNs of its associations.
async fn pod_identities(cx: &Context, cluster: &str, arns: &[String]) -> Result<Vec<PodIdentity>, AwsError> {
    let found = try_join_all(arns.iter().map(|arn| async move {
        let id = Arn::parse(arn).map_or(arn.as_str(), |arn| arn.name());
        call!(cx, cx.eks().describe_pod_identity_association().cluster_name(cluster).association_id(id)).not_found_ok()
    }));
    let associations = found.await?.into_iter().filter_map(|reply| reply?.association);
    Ok(associations
        .filter_map(|found| Some(PodIdentity { service_account: found.service_account?, role_arn: found.role_arn? }))
        .collect())
}
