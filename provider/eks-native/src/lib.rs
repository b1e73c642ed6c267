//! The eks-native provider. It knows AWS, and nothing of gRPC.

mod aws;
mod formats;
mod resources;

use provider_core::{Package, Provider};
use serde_json::{Map, Value, json};

use crate::aws::Aws;
use crate::resources::{eks, iam};

/// The registry of all that the package offers.
pub fn provider() -> Provider<Aws> {
    Provider::new(Package { name: "eks-native", version: env!("CARGO_PKG_VERSION"), metadata })
        .resource::<eks::Cluster>()
        .resource::<eks::NodeGroup>()
        .resource::<iam::InstanceProfile>()
        .resource::<iam::Role>()
}

fn metadata() -> Map<String, Value> {
    let languages: Value = serde_json::from_str(include_str!("languages.json")).expect("languages.json is JSON");
    let entries = [
        ("displayName", json!("EKS Native")),
        ("publisher", json!("eks-native")),
        ("description", json!(env!("CARGO_PKG_DESCRIPTION"))),
        ("keywords", json!(["pulumi", "aws", "eks", "kubernetes", "category/cloud", "kind/native"])),
        ("license", json!(env!("CARGO_PKG_LICENSE"))),
        ("language", languages),
    ];
    entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}
