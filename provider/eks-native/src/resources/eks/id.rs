//! The IDs of what lives inside a cluster: the cluster's name, a separator and the object's own key.

use provider_core::{Error, Resource, Result};

/// Splits at the first `separator`, since the second part may be an ARN.
pub fn split<R: Resource>(id: &str, separator: char) -> Result<(&str, &str)> {
    let parts = id.split_once(separator).filter(|(cluster, key)| !cluster.is_empty() && !key.is_empty());
    parts.ok_or_else(|| Error::new(format!("expected an ID of the form {}; got {id:?}", R::ID_FORM)))
}
