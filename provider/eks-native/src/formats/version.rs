//! Kubernetes versions.

use provider_core::Format;

/// A number is refused, since YAML and JSON read 1.30 as 1.3.
pub const KUBERNETES_VERSION: Format =
    Format::pattern(r"1\.\d{1,3}", "a Kubernetes version in quotes, such as \"1.34\"");

/// The 34 of `1.34`.
pub fn minor_version(version: &str) -> Option<u32> {
    version.strip_prefix("1.")?.parse().ok()
}
