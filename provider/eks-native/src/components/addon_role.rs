//! The role that `Addon` makes from what EKS recommends.

use provider_core::component::{Child, Handle, Input, Output};
use provider_core::{Draft, Result, computed_async};

use super::ComponentContext;
use super::addon::{Addon, AddonFields};
use super::cluster::outputs::CoreGetters;
use super::cluster_ref::ClusterRef;
use super::workload::pod_identity_trust;
use crate::aws::{Context, Tags, describe};
use crate::resources::eks::addon::permissions::{AddonReleaseArgs, Recommendation};
use crate::resources::eks::addon::{PodIdentity, PodIdentityArgs};
use crate::resources::iam::{Role, RoleArgs, RoleGetters};

/// Makes `NAME-role`, and gives it with the add-on's association.
pub async fn create(
    cx: &ComponentContext,
    inputs: &Draft<'_, Addon>,
    cluster: &ClusterRef,
    tags: Input<Tags>,
) -> Result<(Handle<Role>, Input<Vec<PodIdentity>>)> {
    let service_account = service_account(cx, inputs, cluster).await?;
    let release = AddonReleaseArgs {
        addon_name: inputs.addon_name().into(),
        addon_version: inputs.addon_version().into(),
        kubernetes_version: cluster.version(),
        revision: inputs.addon_revision().into(),
    };
    let role = RoleArgs {
        assume_role_policy: pod_identity_trust(cluster, &Input::ABSENT, &service_account)?,
        addon_policies: release.into(),
        permissions_boundary: cluster.core.permissions_boundary().into(),
        tags,
        ..Default::default()
    };
    let role: Handle<Role> = cx.register(Child::new("role", role)).await?;
    let association = PodIdentityArgs { service_account, role_arn: role.arn() };
    Ok((role, vec![association].into()))
}

/// All versions of an add-on use the same one, so it need not be held.
async fn service_account(cx: &Context, inputs: &Draft<'_, Addon>, cluster: &ClusterRef) -> Result<Output<String>> {
    computed_async!([inputs.addon_name(), inputs.addon_version(), cluster.name(), cluster.version()], |sources| {
        let name = sources.get(&inputs.addon_name())?;
        let version = match sources.get(&inputs.addon_version())? {
            None => describe::addon(cx, &sources.get(&cluster.name())?, &name).await?.and_then(|it| it.addon_version),
            pinned => pinned,
        };
        let found = Recommendation::fetch(cx, &name, version, &sources.get(&cluster.version())?).await;
        found.map_err(|error| error.about(Addon::NAMES.create_role))?.service_account
    })
}
