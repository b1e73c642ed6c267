//! Tags for children.

use provider_core::{Data, Value};

/// All the maps in one, later ones winning. Each tag keeps its own secrecy and dependencies.
pub fn merged(maps: impl IntoIterator<Item = Value>) -> Value {
    maps.into_iter().fold(Value::NULL, |mut all, map| {
        match &map.data {
            Data::Object(entries) if !all.is_unknown() => {
                entries.iter().for_each(|(key, value)| all.set(key, value.clone().secret_if(map.secret)));
            }
            Data::Null => {}
            _ => all = Value::UNKNOWN.derived_from(&all).derived_from(&map),
        }
        all
    })
}

pub fn name(name: String) -> Value {
    Value::object([("Name", name.into())])
}
