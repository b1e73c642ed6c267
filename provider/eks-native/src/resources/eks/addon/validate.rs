//! What is checked of an add-on.

use provider_core::{
    Diagnostics, Draft, Edit, InputChange, NotYetKnown, Proposal, Result, RuleError, RuleResult, Stage, check_each,
};

use super::catalog::Catalog;
use super::schema::*;
use super::{Wish, cluster_version, describe, next_version, settings};
use crate::aws::{Context, call};
use crate::formats::document;
use crate::resources::eks::addon;
use crate::validation::parent::{Parent, inside};
use crate::validation::pod_identity::{PODS, agent_runs};
use crate::validation::{cni, is_free, roles, run_advisory};

/// It runs on the host's network, where the node's role is within reach whatever the metadata hop limit.
const USES_THE_NODE_ROLE: &str = "vpc-cni";

pub async fn validate(cx: &Context, stage: Stage<'_, Addon>, diagnostics: &mut Diagnostics) {
    match stage {
        Stage::ChangedInputs(change) => check_each!(diagnostics, [catalog_offers_it(cx, change, diagnostics).await]),
        Stage::Preflight(proposal) => preflight(cx, proposal, diagnostics).await,
        Stage::UpdateImpact(edit) => {
            run_advisory(cx, "which version it moves to", name_the_move(cx, &edit, diagnostics)).await;
        }
        _ => {}
    }
}

/// The diff has an unknown there, since AWS may publish another version before `up`.
async fn name_the_move(cx: &Context, edit: &Edit<'_, Addon>, diagnostics: &mut Diagnostics) -> RuleResult {
    let Edit { observed, desired, inputs, .. } = edit;
    let wish = Wish {
        is_pinned: inputs.addon_version().is_set()?,
        most_recent: inputs.most_recent().get()?,
        kubernetes_version: desired.kubernetes_version().get()?,
        revision: desired.addon_revision().get()?,
    };
    let (from, to) = (&observed.addon_version, next_version(cx, observed, &wish).await?);
    if let Some((from, to)) = from.as_ref().zip(to.as_ref()).filter(|(from, to)| from != to) {
        inputs.warn(diagnostics, format!("the add-on {} moves from {from} to {to}", observed.addon_name));
    }
    Ok(())
}

async fn catalog_offers_it(cx: &Context, change: InputChange<'_, Addon>, diagnostics: &mut Diagnostics) -> RuleResult {
    let inputs = &change.inputs;
    let name = inputs.addon_name().get()?;
    let Some((catalog, present)) = look_up(cx, inputs, &name).await? else { return Ok(()) };
    let version = coming_version(&change, &catalog, present.as_deref())?;
    if !catalog.has(&version) {
        let reason = catalog.why_not(&version);
        // A version that is running may have left the catalog. And without `kubernetesVersion` the catalog is that of
        // the cluster as it is now, which this same `up` may be about to upgrade.
        let is_certain = present.as_ref() != Some(&version) && inputs.kubernetes_version().is_set()?;
        inputs.addon_version().fail_if(is_certain, &reason)?;
        inputs.addon_version().warn(diagnostics, reason);
    }

    let request = cx.eks().describe_addon_configuration().addon_name(&name).addon_version(&version);
    let published = or_warn(cx, call!(cx, request).map_err(Into::into)).await;
    if catalog.needs_permissions(&version) && name != USES_THE_NODE_ROLE && has_role(inputs) == Ok(false) {
        let needs = published.iter().flat_map(|published| published.pod_identity_configuration()).map(|need| {
            let account = need.service_account().unwrap_or_default();
            format!(". Its service account {account} needs {}", need.recommended_managed_policies().join(", "))
        });
        inputs.warn(
            diagnostics,
            format!(
                "{name} calls AWS and has no role of its own, and pods often cannot reach their node's. Set \
             podIdentityAssociations or serviceAccountRoleArn, or on the component createRole{}",
                needs.collect::<String>()
            ),
        );
    }
    let schema = published.and_then(|published| published.configuration_schema);
    schema.map_or(Ok(()), |schema| {
        settings_fit(&inputs.configuration_values(), &schema, &format!("{name} {version}"), diagnostics)
    })
}

/// The catalog for the coming Kubernetes version, and the version that is installed. There is nothing to go by while
/// the cluster is yet to be made and its version is not given.
async fn look_up(
    cx: &Context,
    inputs: &Draft<'_, Addon>,
    name: &str,
) -> Result<Option<(Catalog, Option<String>)>, NotYetKnown> {
    let (cluster, given) = (inputs.cluster_name().get().ok(), inputs.kubernetes_version().get()?);
    let found = async {
        let (kubernetes_version, installed) = match (given, &cluster) {
            (given, None) => (given, None),
            (None, Some(cluster)) => (cluster_version(cx, cluster).await?, describe::addon(cx, cluster, name).await?),
            (given, Some(cluster)) => (given, describe::addon(cx, cluster, name).await?),
        };
        let Some(kubernetes_version) = kubernetes_version else { return Ok(None) };
        let catalog = Catalog::fetch(cx, name, &kubernetes_version).await?;
        Ok(Some((catalog, installed.and_then(|addon| addon.addon_version))))
    };
    Ok(or_warn(cx, found.await).await.flatten())
}

/// The version that the add-on will have once these inputs are applied.
fn coming_version(
    change: &InputChange<'_, Addon>,
    catalog: &Catalog,
    present: Option<&str>,
) -> Result<String, RuleError> {
    let inputs = &change.inputs;
    if let Some(pinned) = inputs.addon_version().get()? {
        return Ok(pinned);
    }
    let (most_recent, follows) = (inputs.most_recent().get()?, inputs.kubernetes_version().get()?);
    let revision = inputs.addon_revision().get()?;
    let is_revised = revision.is_some() && change.previous.as_ref().is_some_and(|it| it.addon_revision != revision);
    let version = match (present, change.previous.as_ref().map(|previous| &previous.kubernetes_version)) {
        (Some(present), _) if is_revised => catalog.follow(present, most_recent, false)?,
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

fn settings_fit(
    values: &Draft<Option<String>>,
    schema: &str,
    release: &str,
    diagnostics: &mut Diagnostics,
) -> RuleResult {
    let Some(Ok(parsed)) = values.get()?.as_deref().map(settings::parse) else { return Ok(()) };
    match settings::faults(schema, &parsed) {
        Ok(faults) => {
            values.fail_if(!faults.is_empty(), format!("{release} does not take this: {}", faults.join("; ")))
        }
        Err(error) => {
            values.warn(diagnostics, format!("not checked, because the schema of {release} cannot be used: {error}"));
            Ok(())
        }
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

async fn preflight(cx: &Context, proposal: Proposal<'_, Addon>, diagnostics: &mut Diagnostics) {
    let (proposal, desired) = (&proposal, &proposal.desired);
    let (identities, role) = (desired.pod_identity_associations(), desired.service_account_role_arn());
    let parent = Parent::of_new(cx, proposal, desired.cluster_name()).await;
    let parent = parent.as_ref().map_err(|_| NotYetKnown);
    let roles_of_pods = identities.items().ok().filter(|_| proposal.sets(&identities)).unwrap_or_default();
    for role in roles_of_pods.iter().map(PodIdentityFields::role_arn) {
        if let Ok(arn) = role.get() {
            check_each!(
                diagnostics,
                [roles::can_be_passed(cx, &role, &arn, PODS, roles::ASSUME_AND_TAG, diagnostics).await]
            );
        }
    }
    check_each!(
        diagnostics,
        [
            parent?.exists(&desired.cluster_name(), diagnostics),
            {
                let (parent, name) = (parent?, desired.addon_name().get()?);
                let found = inside::<Addon>(cx, parent, &name);
                is_free(
                    cx,
                    proposal,
                    &format!("the add-on {name}"),
                    addon::made_by_cluster(&name).as_deref(),
                    found,
                    diagnostics,
                )
                .await
            },
            {
                let arn = proposal.new_value(&role)?.ok_or(NotYetKnown)?;
                roles::can_be_passed(cx, &role, &arn, "", &[], diagnostics).await
            },
            if roles_of_pods.is_empty() { Ok(()) } else { agent_runs(cx, &desired.cluster_name()).await },
            cni_has_its_controller(cx, proposal, diagnostics).await,
        ]
    );
}

async fn cni_has_its_controller(
    cx: &Context,
    proposal: &Proposal<'_, Addon>,
    diagnostics: &mut Diagnostics,
) -> RuleResult {
    let (desired, property) = (&proposal.desired, proposal.desired.configuration_values());
    let needs_it = |settings: Option<&str>| {
        settings.and_then(|text| document(text).ok()).is_some_and(|settings| cni::needs_controller(&settings))
    };
    let before = proposal.observed.as_ref().and_then(|observed| observed.configuration_values.as_deref());
    if desired.addon_name().get()? != "vpc-cni" || !needs_it(property.get()?.as_deref()) || needs_it(before) {
        return Ok(());
    }
    let parent = Parent::named(cx, desired.cluster_name().get()?).await?;
    cni::role_has_controller_policy(
        cx,
        &parent,
        &property,
        "Pods with security groups, and those on Windows,",
        diagnostics,
    )
    .await
}
