//! The value decoder. The input is JSON for a wire value, with a short word for each of the protocol's long ones.

#![no_main]

#[allow(dead_code, unused_imports)]
#[path = "../../provider/core/src/value/mod.rs"]
mod value;

use std::collections::BTreeSet;

use prost_types::value::Kind;
use prost_types::{ListValue, Struct, Value as Wire};
use serde_json::{Value as Json, json};
use value::Value;
use value::wire::{UNKNOWN, decode_value, encode_value};

const SIGNATURE: &str = "4dabf18193072939515e22adb298388d";
const SECRET: &str = "1b47061264138c4ac30d75fd1eb44270";
const OUTPUT: &str = "d0e6a833031e9bbcd3f4e8bde6ca49a4";
const REFERENCE: &str = "5cf8f73096256a8f31e491e813e4eb8e";

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Ok(json) = serde_json::from_slice::<Json>(input) else { return };
    let (as_secret, wire) = (to_wire(json!({"$": "S", "value": json})), to_wire(json));

    let value = decode_value(wire.clone());
    let sent = encode_value(&value);

    assert!(!has_wrapper(&value), "a wrapper got past the decoder");
    assert_eq!(encode_value(&decode_value(sent.clone())), sent, "what is sent on does not read back");
    assert!(in_clear(&sent).is_subset(&in_clear(&wire)), "a secret is sent on in clear");
    assert_eq!(decode_value(as_secret), value.secret_if(true), "being secret changes a value");
});

fn to_wire(json: Json) -> Wire {
    let spelled = |word: String| match &word[..] {
        "$" => SIGNATURE.to_owned(),
        "S" => SECRET.to_owned(),
        "O" => OUTPUT.to_owned(),
        "R" => REFERENCE.to_owned(),
        "?" => UNKNOWN.to_owned(),
        _ => word,
    };
    match json {
        Json::Null => Kind::NullValue(0).into(),
        Json::Bool(flag) => flag.into(),
        // JSON has no word for infinity.
        Json::Number(number) => (number.as_f64().unwrap_or_default() * 2.0).into(),
        Json::String(text) => spelled(text).into(),
        Json::Array(items) => Kind::ListValue(ListValue { values: items.into_iter().map(to_wire).collect() }).into(),
        Json::Object(entries) => {
            let fields = entries.into_iter().map(|(key, entry)| (spelled(key), to_wire(entry)));
            Kind::StructValue(Struct { fields: fields.collect() }).into()
        }
    }
}

fn has_wrapper(value: &Value) -> bool {
    value.get(SIGNATURE).is_some() || value.as_str() == Some(UNKNOWN) || value.children().any(has_wrapper)
}

/// The program's texts that the engine would not encrypt, found without the decoder's help.
fn in_clear(wire: &Wire) -> BTreeSet<&str> {
    match &wire.kind {
        Some(Kind::StringValue(text)) if !["", UNKNOWN].contains(&&text[..]) => [&text[..]].into(),
        Some(Kind::ListValue(list)) => list.values.iter().flat_map(in_clear).collect(),
        Some(Kind::StructValue(Struct { fields })) => {
            let has = |key, wanted: Wire| fields.get(key) == Some(&wanted);
            let is_secret =
                has(SIGNATURE, SECRET.into()) || (has(SIGNATURE, OUTPUT.into()) && has("secret", true.into()));
            let is_wrapper = fields.contains_key(SIGNATURE);
            let shown = fields.iter().filter(|(key, _)| !is_secret && (!is_wrapper || *key == "value" || *key == "id"));
            shown.flat_map(|(_, field)| in_clear(field)).collect()
        }
        _ => BTreeSet::new(),
    }
}
