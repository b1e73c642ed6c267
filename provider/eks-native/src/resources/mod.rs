//! The resources: one folder each. It has `impl Resource` and the calls in `mod.rs`, the properties in `schema.rs`, all
//! that is checked in `validate`, and IAM actions, errors and discovery in `api.rs`. A large one also has `mapping.rs`,
//! and a file for each feature.

pub mod autoscaling;
pub mod cloudwatch;
mod common_api;
pub mod ec2;
pub mod eks;
pub mod iam;
mod ids;
pub mod kms;
pub mod kubernetes;
#[cfg(test)]
mod retry_tests;
pub mod sqs;

use futures::future::BoxFuture;
use provider_core::{Provider, Resource};

use crate::aws::Aws;
use crate::aws::api::{self, Api};
use crate::inventory::Inventory;

/// What a resource declares beside its handlers, in its `api.rs`.
pub trait AwsResource: Resource<Client = Aws> {
    const API: Api;

    /// Adds the objects of this type that belong to the inventory's cluster, for `pulumi import --from`.
    fn discover(_inventory: &mut Inventory<'_>) -> impl Future<Output = ()> + Send {
        async {}
    }
}

pub type Discover = for<'a, 'b> fn(&'a mut Inventory<'b>) -> BoxFuture<'a, ()>;

/// A resource's line in the registry.
pub struct Registration {
    pub token: &'static str,
    api: Api,
    pub discover: Discover,
    add_to: fn(Provider<Aws>) -> Provider<Aws>,
}

const fn resource<R: AwsResource>() -> Registration {
    let discover: Discover = |inventory| Box::pin(R::discover(inventory));
    Registration { token: R::TOKEN, api: R::API, discover, add_to: Provider::resource::<R> }
}

/// Every resource. Discovery goes in this order, so each comes after those that lead to its objects.
pub fn registry() -> impl Iterator<Item = Registration> {
    let modules = [
        eks::registry,
        autoscaling::registry,
        ec2::registry,
        iam::registry,
        kms::registry,
        sqs::registry,
        cloudwatch::registry,
        kubernetes::registry,
    ];
    modules.into_iter().flat_map(|registry| registry())
}

pub fn register(provider: Provider<Aws>) -> Provider<Aws> {
    let own = registry().map(|resource| (resource.token, resource.api));
    api::declare([("", common_api::COMMON_API)].into_iter().chain(own).collect());
    let mut resources = Vec::from_iter(registry());
    resources.sort_by_key(|resource| resource.token);
    resources.into_iter().fold(provider, |provider, resource| (resource.add_to)(provider))
}
