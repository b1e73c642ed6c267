//! The names of Kubernetes objects, as EKS's resources take them.

use provider_core::Format;

pub const NAMESPACE: Format =
    Format::pattern(r"[a-z0-9]([a-z0-9-]*[a-z0-9])?", "a Kubernetes namespace: small letters, digits and -")
        .at_most(63);
pub const NAMESPACE_PATTERN: Format =
    Format::pattern(r"[a-z0-9*?-]+", "a Kubernetes namespace: small letters, digits, - and wildcards").at_most(63);
pub const SERVICE_ACCOUNT: Format =
    Format::pattern(r"[a-z0-9]([a-z0-9.-]*[a-z0-9])?", "a service account's name: small letters, digits, . and -")
        .at_most(253);
