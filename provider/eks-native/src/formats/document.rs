//! JSON and YAML inside strings. Both parsers stop at 128 levels of nesting by themselves.

use std::cell::Cell;
use std::fmt;

use serde::de::{self, DeserializeSeed, EnumAccess, MapAccess, SeqAccess, VariantAccess, Visitor};
use serde_json::Value as Json;

use super::as_typed;

/// Twice what IAM takes of a policy.
const LIMIT_KIB: usize = 256;
/// The YAML scanner's time grows with the square of the brackets that are open.
const BRACKETS: usize = 2_000;

/// Parses JSON or YAML. The error says what is wrong and where.
pub fn document(text: &str) -> Result<Json, String> {
    if text.len() > LIMIT_KIB * 1024 {
        return Err(format!("larger than the limit of {LIMIT_KIB} KiB"));
    }
    let text = as_typed(text);
    match serde_json::from_str(&text) {
        Ok(document) => Ok(document),
        // YAML would forgive a slip in what was meant as JSON, and read it as something else.
        Err(fault) if text.trim_start().starts_with(['{', '[']) => Err(format!("not valid JSON: {fault}")),
        Err(_) => yaml(&text),
    }
}

/// Lays `over` on `base`: objects are merged key by key, and anything else is replaced. A null takes a key out.
pub fn merge(base: &mut Json, over: Json) {
    let Json::Object(entries) = over else { return *base = over };
    if !base.is_object() {
        *base = serde_json::Map::new().into();
    }
    for (key, value) in entries {
        match (base.as_object_mut(), value.is_null()) {
            (Some(base), true) => drop(base.remove(&key)),
            _ => merge(&mut base[key], value),
        }
    }
}

fn yaml(text: &str) -> Result<Json, String> {
    if text.matches(['[', '{']).count() > BRACKETS {
        return Err(format!("YAML with more than the limit of {BRACKETS} opening brackets. Give it as JSON"));
    }
    let invalid = |fault| format!("not valid YAML: {fault}");
    let size = Cell::new(0);
    Measure(&size).deserialize(serde_norway::Deserializer::from_str(text)).map_err(|fault| match size.get() {
        size if size > EXPANDED_BYTES => {
            format!("YAML whose aliases expand it past the limit of {} MiB", EXPANDED_BYTES >> 20)
        }
        _ => invalid(fault),
    })?;
    let mut document: serde_norway::Value = serde_norway::from_str(text).map_err(invalid)?;
    document.apply_merge().map_err(invalid)?;
    serde_norway::from_value(document).map_err(invalid)
}

const EXPANDED_BYTES: usize = 2 * 1024 * 1024;
/// What a value counts for besides its text. No document within the limit comes to too much without aliases.
const VALUE_BYTES: usize = 4;

/// Adds up a document's size with its aliases expanded, without building it, and stops once that is too much.
#[derive(Clone, Copy)]
struct Measure<'a>(&'a Cell<usize>);

impl Measure<'_> {
    fn add<E: de::Error>(self, text_bytes: usize) -> Result<(), E> {
        self.0.set(self.0.get() + VALUE_BYTES + text_bytes);
        if self.0.get() > EXPANDED_BYTES { Err(E::custom("too large")) } else { Ok(()) }
    }
}

impl<'de> DeserializeSeed<'de> for Measure<'_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! scalars {
    ($($method:ident($($type:ty)?)),*) => {
        $(fn $method<E: de::Error>(self $(, _: $type)?) -> Result<(), E> {
            self.add(0)
        })*
    };
}

impl<'de> Visitor<'de> for Measure<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value that JSON has too")
    }

    scalars!(visit_unit(), visit_none(), visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64));

    fn visit_str<E: de::Error>(self, text: &str) -> Result<(), E> {
        self.add(text.len())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while items.next_element_seed(self)?.is_some() {}
        self.add(0)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        while entries.next_entry_seed(self, self)?.is_some() {}
        self.add(0)
    }

    fn visit_enum<A: EnumAccess<'de>>(self, tagged: A) -> Result<(), A::Error> {
        tagged.variant_seed(self)?.1.newtype_variant_seed(self)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_document_reads_the_same_however_it_was_saved() {
        for text in ["{\"a\": [1]}", "\u{feff}{\r\n\t\"a\": [1]\r\n}\r\n", "a:\r\n  - 1\r\n", "\u{feff}---\na: [1]"] {
            assert_eq!(document(text), Ok(json!({"a": [1]})), "{text:?}");
        }
    }

    #[test]
    fn yaml_anchors_are_merged() {
        assert_eq!(document("a: &a {x: 1}\nb:\n  <<: *a"), Ok(json!({"a": {"x": 1}, "b": {"x": 1}})));
    }

    #[test]
    fn broken_json_is_reported_as_json_with_its_place() {
        assert_eq!(document("{\"a\": 1,\n}"), Err("not valid JSON: trailing comma at line 2 column 1".into()));
    }

    #[test]
    fn aliases_that_would_fill_the_memory_are_refused() {
        let long = format!("a: &a {}\nb:\n{}", "x".repeat(100_000), "- *a\n".repeat(30_000));
        assert_eq!(document(&long), Err("YAML whose aliases expand it past the limit of 2 MiB".into()));
    }

    #[test]
    fn the_densest_yaml_within_the_limit_is_read() {
        assert!(document(&format!("a: [{}]", "1,".repeat(LIMIT_KIB * 512 - 3))).is_ok());
    }
}
