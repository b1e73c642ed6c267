//! What EKS's catalog says of an add-on's inputs, before anything is changed.

use provider_core::{Draft, NotYetKnown, Objection, Result, Review, Verdict};

use super::catalog::Catalog;
use super::shape::*;
use super::{cluster_version, describe, settings};
use crate::aws::{Context, call};

/// It runs on the host's network, where the node's role is within reach whatever the metadata hop limit.
const USES_THE_NODE_ROLE: &str = "vpc-cni";

pub async fn review(cx: &Context, review: Review<'_, Addon>) -> Verdict {
    let wanted = &review.wanted;
    let name = wanted.addon_name().get()?;
    let Some((catalog, present)) = look_up(cx, wanted, &name).await? else { return Ok(()) };
    let version = coming_version(&review, &catalog, present.as_deref())?;
    if !catalog.has(&version) {
        let reason = catalog.why_not(&version);
        // A version that is running may have left the catalog. And without `kubernetesVersion` the catalog is that of
        // the cluster as it is now, which this same `up` may be about to upgrade.
        let is_certain = present.as_ref() != Some(&version) && wanted.kubernetes_version().is_set()?;
        wanted.addon_version().fail_if(is_certain, &reason)?;
        cx.warn(format!("addonVersion: {reason}")).await;
    }

    let request = cx.eks().describe_addon_configuration().addon_name(&name).addon_version(&version);
    let published = or_warn(cx, call!(cx, request).map_err(Into::into)).await;
    if catalog.needs_permissions(&version) && name != USES_THE_NODE_ROLE && has_role(wanted) == Ok(false) {
        let needs = published.iter().flat_map(|published| published.pod_identity_configuration()).map(|need| {
            let account = need.service_account().unwrap_or_default();
            format!(". Its service account {account} needs {}", need.recommended_managed_policies().join(", "))
        });
        cx.warn(format!(
            "{name} calls AWS and has no role of its own, and pods often cannot reach their node's. Set \
             podIdentityAssociations or serviceAccountRoleArn{}",
            needs.collect::<String>()
        ))
        .await;
    }
    let schema = published.and_then(|published| published.configuration_schema);
    schema.map_or(Ok(()), |schema| settings_fit(&wanted.configuration_values(), &schema, &format!("{name} {version}")))
}

/// The catalog for the coming Kubernetes version, and the version that is installed. There is nothing to go by while
/// the cluster is yet to be made and its version is not given.
async fn look_up(
    cx: &Context,
    wanted: &Draft<'_, Addon>,
    name: &str,
) -> Result<Option<(Catalog, Option<String>)>, NotYetKnown> {
    let (cluster, given) = (wanted.cluster_name().get().ok(), wanted.kubernetes_version().get()?);
    let found = async {
        let (kubernetes_version, installed) = match (given, &cluster) {
            (given, None) => (given, None),
            (None, Some(cluster)) => (cluster_version(cx, cluster).await?, describe(cx, cluster, name).await?),
            (given, Some(cluster)) => (given, describe(cx, cluster, name).await?),
        };
        let Some(kubernetes_version) = kubernetes_version else { return Ok(None) };
        let catalog = Catalog::fetch(cx, name, &kubernetes_version).await?;
        Ok(Some((catalog, installed.and_then(|addon| addon.addon_version))))
    };
    Ok(or_warn(cx, found.await).await.flatten())
}

/// The version that the add-on will have once these inputs are applied.
fn coming_version(review: &Review<'_, Addon>, catalog: &Catalog, present: Option<&str>) -> Result<String, Objection> {
    let wanted = &review.wanted;
    if let Some(pinned) = wanted.addon_version().get()? {
        return Ok(pinned);
    }
    let (most_recent, follows) = (wanted.most_recent().get()?, wanted.kubernetes_version().get()?);
    let version = match (present, review.previous.as_ref().map(|previous| &previous.kubernetes_version)) {
        (Some(present), Some(followed)) if follows.is_some() && follows != *followed => {
            catalog.follow(present, most_recent, followed.is_none())?
        }
        (Some(present), _) => present,
        (None, _) => catalog.choose(most_recent)?,
    };
    Ok(version.to_owned())
}

fn has_role(addon: &Draft<Addon>) -> Result<bool, NotYetKnown> {
    Ok(addon.service_account_role_arn().is_set()? || addon.pod_identity_associations().is_set()?)
}

fn settings_fit(values: &Draft<Option<String>>, schema: &str, release: &str) -> Verdict {
    let Some(Ok(parsed)) = values.get()?.as_deref().map(settings::parse) else { return Ok(()) };
    match settings::faults(schema, &parsed) {
        Ok(faults) => {
            values.fail_if(!faults.is_empty(), format!("{release} does not take this: {}", faults.join("; ")))
        }
        Err(error) => values.warn(format!("not checked, because the schema of {release} cannot be used: {error}")),
    }
}

/// EKS checks all of this again, so a role that may not read the catalog can still deploy.
async fn or_warn<T>(cx: &Context, result: Result<T>) -> Option<T> {
    match result {
        Ok(found) => Some(found),
        Err(error) => {
            cx.warn(format!("the version and the settings were not checked ahead of the change: {error}")).await;
            None
        }
    }
}
