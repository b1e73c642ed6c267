//! Objects inside a cluster. These are the only resources that contact its API server.

pub mod aws_auth;
pub mod storage_class;

pub use aws_auth::AwsAuth;
use provider_core::Provider;
pub use storage_class::StorageClass;

use crate::aws::Aws;

pub fn register(provider: Provider<Aws>) -> Provider<Aws> {
    provider.resource::<AwsAuth>().resource::<StorageClass>()
}
