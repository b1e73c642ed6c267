//! What EKS recommends that an add-on be allowed.

use provider_core::{Error, Question, Result, RuleError, Shaped, Value};

use super::{ADDON_NAME, ADDON_VERSION, Catalog};
use crate::aws::{Context, call, required};
use crate::formats::{KUBERNETES_VERSION, REVISION};

/// Which release of which add-on a role is for.
#[derive(Shaped)]
#[shape(name = "AddonRelease")]
pub struct AddonRelease {
    /// The add-on's name.
    #[property(format = ADDON_NAME)]
    addon_name: String,
    /// The add-on's version. If left out, it is EKS's default for `kubernetesVersion`.
    #[property(format = ADDON_VERSION)]
    addon_version: Option<String>,
    /// The cluster's version.
    #[property(format = KUBERNETES_VERSION)]
    kubernetes_version: String,
    /// Any text or number. Change it to take what EKS recommends now.
    #[property(format = REVISION)]
    revision: Option<String>,
}

pub struct Recommendation {
    /// The service account that calls AWS.
    pub service_account: String,
    pub policy_arns: Vec<String>,
}

impl Recommendation {
    /// Without a `version`, it is for the default one.
    pub async fn fetch(cx: &Context, addon: &str, version: Option<String>, kubernetes_version: &str) -> Result<Self> {
        let version = match version {
            Some(version) => version,
            None => Catalog::fetch(cx, addon, kubernetes_version).await?.choose(false)?.to_owned(),
        };
        let published = call!(cx, cx.eks().describe_addon_configuration().addon_name(addon).addon_version(version))?;
        let (problem, advice) = match published.pod_identity_configuration() {
            [only] if !only.recommended_managed_policies().is_empty() => {
                let service_account = required(only.service_account.clone(), "the add-on's service account")?;
                return Ok(Self { service_account, policy_arns: only.recommended_managed_policies().to_vec() });
            }
            [] | [_] => ("EKS recommends no policy for this add-on", "Leave it out"),
            _ => (
                "this add-on has several service accounts",
                "Give roles to those that you use in podIdentityAssociations",
            ),
        };
        Err(Error::new(problem).advise(advice))
    }
}

pub async fn recommended_policies(cx: &Context, Question { now, .. }: Question<'_>) -> Result<Value, RuleError> {
    let AddonRelease { addon_name, addon_version, kubernetes_version, .. } = now.typed().get()?;
    let found = Recommendation::fetch(cx, &addon_name, addon_version, &kubernetes_version).await;
    Ok(found.map_err(|error| error.about(now.path()))?.policy_arns.to_value())
}
