//! `eks:getAddonVersion`.

use provider_core::{Function, Result, Shaped};

use crate::aws::{Aws, Context};
use crate::formats::KUBERNETES_VERSION;
use crate::resources::eks::addon::ADDON_NAME;
use crate::resources::eks::addon::catalog::Catalog;

/// Looks up the default or the newest version of an add-on.
///
/// The answer changes as AWS publishes, and an `Addon` that is given it is upgraded by whichever `up` comes next. To
/// upgrade only with the cluster, give the add-on `kubernetesVersion` instead.
#[derive(Shaped)]
pub struct GetAddonVersion {
    /// Which add-on, such as `vpc-cni`.
    #[property(format = ADDON_NAME)]
    addon_name: String,
    /// The Kubernetes version that it must work with.
    #[property(format = KUBERNETES_VERSION)]
    kubernetes_version: String,
    /// Whether to give the newest version, and not EKS's default.
    #[property(default = false)]
    most_recent: bool,
}

/// A version of an add-on.
#[derive(Shaped)]
pub struct AddonVersion {
    /// The version, such as `v1.20.4-eksbuild.1`.
    version: String,
    /// The add-on.
    addon_name: String,
    /// The Kubernetes version that it works with.
    kubernetes_version: String,
    /// Whether the newest was asked for.
    most_recent: bool,
}

impl Function for GetAddonVersion {
    type Client = Aws;
    type Output = AddonVersion;
    const TOKEN: &'static str = "eks:getAddonVersion";

    async fn call(self, cx: &Context) -> Result<AddonVersion> {
        let Self { addon_name, kubernetes_version, most_recent } = self;
        let version = Catalog::fetch(cx, &addon_name, &kubernetes_version).await?.choose(most_recent)?.to_owned();
        Ok(AddonVersion { version, addon_name, kubernetes_version, most_recent })
    }
}
