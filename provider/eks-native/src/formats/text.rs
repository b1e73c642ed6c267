//! Text as people save it.

use std::time::Duration;

use provider_core::{Data, Value};

/// Without what editors add unasked: a byte-order mark, and Windows line ends.
pub fn as_typed(text: &str) -> String {
    let text = text.trim_start_matches('\u{feff}');
    text.split('\n').map(|line| line.trim_end_matches('\r')).collect::<Vec<_>>().join("\n")
}

/// Parses JSON or YAML. The error says what is wrong and where.
pub fn document(text: &str) -> Result<serde_json::Value, String> {
    let text = as_typed(text);
    serde_json::from_str(&text).or_else(|not_json| match yaml(&text) {
        // YAML would forgive a slip in what was meant as JSON, and read it as something else.
        _ if text.trim_start().starts_with(['{', '[']) => Err(format!("not valid JSON: {not_json}")),
        Ok(document) => Ok(document),
        Err(not_yaml) => Err(format!("not valid YAML: {not_yaml}")),
    })
}

/// Whether `pulumi import` writes this text into a program as it is. In text of several lines, its Python generator
/// escapes neither backslashes nor quotes, and its TypeScript generator drops dollar signs.
pub fn survives_generation(text: &str) -> bool {
    !text.contains('\n') || !(text.contains(['\\', '$']) || text.contains(r#"""""#) || text.ends_with('"'))
}

/// A document in a form that [survives generation](survives_generation): as it is, or else as one line of JSON.
pub fn fit_for_generation(text: String) -> String {
    if survives_generation(&text) { text } else { document(&text).map_or(text, |json| json.to_string()) }
}

/// Lays `over` on `base`: objects are merged key by key, and anything else is replaced. A null takes a key out.
pub fn merge(base: &mut serde_json::Value, over: serde_json::Value) {
    let serde_json::Value::Object(entries) = over else { return *base = over };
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

fn yaml(text: &str) -> Result<serde_json::Value, serde_norway::Error> {
    let mut document: serde_norway::Value = serde_norway::from_str(text)?;
    document.apply_merge()?;
    serde_norway::from_value(document)
}

/// Parses a duration of hours, minutes and seconds, such as `1h30m`.
pub fn duration(text: &str) -> Option<Duration> {
    let seconds_of = |part: &str| {
        let (number, unit) = part.split_at_checked(part.len().checked_sub(1)?)?;
        let factor = [("h", 3600), ("m", 60), ("s", 1)].into_iter().find(|(name, _)| *name == unit)?.1;
        Some(u64::from(number.parse::<u32>().ok()?) * factor)
    };
    let parts = text.trim().split_inclusive(['h', 'm', 's']).map(seconds_of).collect::<Option<Vec<_>>>()?;
    (!parts.is_empty()).then(|| Duration::from_secs(parts.iter().sum()))
}

/// For a text property that also takes a number.
pub fn number_as_text(value: &Value) -> Result<Value, String> {
    Ok(if let Data::Number(number) = value.data { number.to_string().into() } else { value.clone() })
}

/// For a text property that also takes a document as an object.
pub fn object_as_json(value: &Value) -> Result<Value, String> {
    match value.data {
        Data::Object(_) => Ok(value.to_json().ok_or("a document of plain values")?.to_string().into()),
        _ => Ok(value.clone()),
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
    fn durations_add_their_parts_and_need_units() {
        assert_eq!(duration("1h30m5s"), Some(Duration::from_secs(5405)));
        assert_eq!(["", "90", "h", "1d", "-1h", "1é"].map(duration), [None; 6]);
    }
}
