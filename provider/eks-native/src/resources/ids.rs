//! IDs that have two parts.

use provider_core::{Error, Resource, Result};

/// The parts before and after the first `separator`, neither of which may be empty.
pub fn split_id<R: Resource>(id: &str, separator: char) -> Result<(&str, &str)> {
    split_id_where::<R>(id, separator, |_| true)
}

/// As [`split_id`], for an ID whose second part must also be `valid`.
pub fn split_id_where<R: Resource>(id: &str, separator: char, valid: fn(&str) -> bool) -> Result<(&str, &str)> {
    let parts = id.split_once(separator).filter(|(first, rest)| !first.is_empty() && !rest.is_empty() && valid(rest));
    parts.ok_or_else(|| Error::new(format!("expected an ID of the form {}; got {id:?}", R::ID_FORM)))
}
