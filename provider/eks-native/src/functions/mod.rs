//! The functions: questions that a program can ask of AWS.

use provider_core::Provider;

use crate::aws::Aws;

pub fn register(provider: Provider<Aws>) -> Provider<Aws> {
    provider
}
