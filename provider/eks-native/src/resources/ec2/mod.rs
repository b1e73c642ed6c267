//! Resources of Amazon EC2.

pub mod tags;

use provider_core::Provider;

use crate::aws::Aws;

pub fn register(provider: Provider<Aws>) -> Provider<Aws> {
    provider
}
