//! `eks:getClusterVersions`.

use std::cmp::Reverse;

use aws_sdk_eks::types as sdk;
use provider_core::{Function, Result, Shaped};

use crate::aws::{Aws, Context, FromAws, ToAws, list, timestamp};
use crate::formats::{KUBERNETES_VERSION, minor_version};

/// Lists the Kubernetes versions that EKS offers, and how long each is supported.
#[derive(Shaped)]
pub struct GetClusterVersions {
    /// Only those for this kind of cluster, such as `eks`.
    cluster_type: Option<String>,
    /// Only these versions.
    #[property(set, format = KUBERNETES_VERSION)]
    cluster_versions_onlies: Vec<String>,
    /// Whether to list only the version that a new cluster gets.
    default_only: Option<bool>,
    /// Whether to list versions that are no longer supported too.
    include_all: Option<bool>,
    /// Only those in this phase of support.
    #[property(one_of("VersionStatus", sdk::VersionStatus::values()))]
    version_status: Option<String>,
}

/// The Kubernetes versions that EKS offers.
#[derive(Shaped)]
pub struct ClusterVersions {
    /// The versions, newest first.
    #[property(output)]
    cluster_versions: Vec<ClusterVersion>,
}

/// A Kubernetes version that EKS offers.
#[derive(Shaped)]
struct ClusterVersion {
    /// The version, such as `1.34`.
    cluster_version: String,
    /// The kind of cluster that it is for.
    cluster_type: String,
    /// Whether a new cluster gets it unless told otherwise.
    default_version: bool,
    /// The platform version that a new cluster starts with.
    default_platform_version: String,
    /// The full version that a new cluster runs, such as `1.34.1`.
    kubernetes_patch_version: String,
    /// Its phase of support, such as `STANDARD_SUPPORT`.
    version_status: String,
    /// When EKS released it.
    release_date: String,
    /// When its price goes up, or clusters without extended support are upgraded.
    end_of_standard_support_date: String,
    /// When EKS upgrades the clusters that still have it.
    end_of_extended_support_date: String,
}

impl Function for GetClusterVersions {
    type Client = Aws;
    type Output = ClusterVersions;
    const TOKEN: &'static str = "eks:getClusterVersions";

    async fn call(self, cx: &Context) -> Result<ClusterVersions> {
        let request = (cx.eks().describe_cluster_versions())
            .set_cluster_type(self.cluster_type)
            .set_cluster_versions(self.cluster_versions_onlies.to_aws())
            .set_default_only(self.default_only)
            .set_include_all(self.include_all)
            .set_version_status(self.version_status.to_aws());
        let mut cluster_versions: Vec<ClusterVersion> = FromAws::of(&list!(cx, request)?);
        cluster_versions.sort_by_key(|offered| Reverse(minor_version(&offered.cluster_version)));
        Ok(ClusterVersions { cluster_versions })
    }
}

impl FromAws<sdk::ClusterVersionInformation> for ClusterVersion {
    fn of(found: &sdk::ClusterVersionInformation) -> Self {
        Self {
            cluster_version: FromAws::from_aws(&found.cluster_version),
            cluster_type: FromAws::from_aws(&found.cluster_type),
            default_version: found.default_version,
            default_platform_version: FromAws::from_aws(&found.default_platform_version),
            kubernetes_patch_version: FromAws::from_aws(&found.kubernetes_patch_version),
            version_status: FromAws::from_aws(&found.version_status),
            release_date: timestamp(found.release_date),
            end_of_standard_support_date: timestamp(found.end_of_standard_support_date),
            end_of_extended_support_date: timestamp(found.end_of_extended_support_date),
        }
    }
}
