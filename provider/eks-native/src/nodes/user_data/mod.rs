//! User data, built from typed parts by real YAML, TOML, MIME and shell writers, so that no value can leave its place.
//! The same parts always give the same text.

mod al2;
mod al2023;
mod bottlerocket;
mod mime;

use std::collections::BTreeMap;

use ipnet::IpNet;
pub use mime::Part;
use provider_core::{Error, Result};
use serde_json::{Map, Value as Json};

use super::system::OperatingSystem;

/// All that a node is told at its first boot.
#[derive(Default)]
pub struct Boot {
    /// Left out where EKS chooses the image, and adds this itself.
    pub join: Option<Join>,
    pub labels: BTreeMap<String, String>,
    pub taints: Vec<Taint>,
    pub kubelet_arguments: Vec<String>,
    /// For AL2's bootstrap script.
    pub bootstrap_arguments: Vec<String>,
    /// For Bottlerocket, from the root of its configuration.
    pub settings: Map<String, Json>,
    /// For AL2023, after our own.
    pub parts: Vec<Part>,
    /// The user's own user data, to be merged in.
    pub supplied: Option<String>,
}

/// What a node needs to find its cluster.
pub struct Join {
    pub name: String,
    pub endpoint: String,
    /// In base64.
    pub certificate_authority: String,
    pub service_cidr: IpNet,
}

pub struct Taint {
    pub key: String,
    pub value: String,
    /// As Kubernetes spells it, such as `NoSchedule`.
    pub effect: String,
}

impl Boot {
    /// The user data, or nothing if there is nothing to tell.
    pub fn render(&self, system: OperatingSystem) -> Result<Option<String>> {
        match system {
            OperatingSystem::Al2 => al2::render(self),
            OperatingSystem::Al2023 => al2023::render(self),
            OperatingSystem::Bottlerocket => bottlerocket::render(self),
        }
    }

    fn kubelet_flags(&self) -> Vec<String> {
        let labels: Vec<_> = self.labels.iter().map(|(key, value)| format!("{key}={value}")).collect();
        let taints = self.taints.iter().map(|Taint { key, value, effect }| format!("{key}={value}:{effect}")).collect();
        let lists = [("--node-labels", labels), ("--register-with-taints", taints)];
        let own = lists.into_iter().filter(|(_, items)| !items.is_empty());
        self.kubelet_arguments
            .iter()
            .cloned()
            .chain(own.map(|(flag, items)| format!("{flag}={}", items.join(","))))
            .collect()
    }
}

impl Join {
    /// The cluster's DNS service has the tenth address of the service range.
    fn dns_address(&self) -> String {
        use ipnet::IpAdd;
        match self.service_cidr {
            IpNet::V4(block) => block.network().saturating_add(10).to_string(),
            IpNet::V6(block) => block.network().saturating_add(10).to_string(),
        }
    }
}

fn unwritable(error: impl std::fmt::Display) -> Error {
    Error::new(format!("the user data cannot be written: {error}"))
}

#[cfg(test)]
fn example() -> Boot {
    Boot {
        join: Some(Join {
            name: "prod".into(),
            endpoint: "https://example.eks.amazonaws.com".into(),
            certificate_authority: "Q0E=".into(),
            service_cidr: "172.20.0.0/16".parse().unwrap(),
        }),
        labels: [("example.com/role".into(), "true".into())].into(),
        taints: ["NoSchedule", "NoExecute"]
            .map(|effect| Taint { key: "gpu".into(), value: String::new(), effect: effect.into() })
            .into(),
        ..Boot::default()
    }
}
