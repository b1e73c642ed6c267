//! Resources of AWS Identity and Access Management.

mod instance_profile;
mod open_id_connect_provider;
mod role;
mod role_policy_attachment;
mod tags;

use provider_core::Provider;

use crate::aws::Aws;

pub fn register(provider: Provider<Aws>) -> Provider<Aws> {
    provider
        .resource::<instance_profile::InstanceProfile>()
        .resource::<open_id_connect_provider::OpenIdConnectProvider>()
        .resource::<role::Role>()
        .resource::<role_policy_attachment::RolePolicyAttachment>()
}
