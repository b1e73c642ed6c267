//! Resources of AWS Identity and Access Management.

mod instance_profile;
mod role;
mod tags;

pub use instance_profile::InstanceProfile;
pub use role::Role;
