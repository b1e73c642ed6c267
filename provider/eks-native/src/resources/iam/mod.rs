//! Resources of AWS Identity and Access Management.

mod instance_profile;
mod role;
mod tags;

use provider_core::Provider;

use crate::aws::Aws;

pub fn register(provider: Provider<Aws>) -> Provider<Aws> {
    provider.resource::<instance_profile::InstanceProfile>().resource::<role::Role>()
}
