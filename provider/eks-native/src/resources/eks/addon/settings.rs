//! An add-on's settings: their spellings, and the check against the schema that EKS publishes.

use boon::{Compiler, Draft, ErrorKind, InstanceToken, Schemas, SchemeUrlLoader, ValidationError};
use provider_core::{Also, Format, Path};
use serde_json::{Value as Json, json};

use crate::formats::{as_typed, document, object_as_json};

/// The settings that set nothing. Sending them takes all earlier ones away, where sending none would keep them.
pub const NONE: &str = "{}";

pub const SETTINGS: Format = Format::read_by(read)
    .also(Also::Document, object_as_json)
    .compared_by(|a, b| parse(a).is_ok_and(|a| Ok(a) == parse(b)));

/// The text stays as it was written, so that it can be recognised in the console.
fn read(text: &str) -> Result<String, String> {
    parse(text).map_err(|fault| format!("settings as JSON or YAML, but this is {fault}"))?;
    Ok(if are_empty(text) { NONE.to_owned() } else { tidied(text) })
}

/// YAML gets one final line break. Otherwise a block at its very end would depend on whether the file had one.
fn tidied(text: &str) -> String {
    let text = as_typed(text);
    let end = if text.trim_start().starts_with('{') { "" } else { "\n" };
    format!("{}{end}", text.trim_end())
}

pub fn parse(text: &str) -> Result<Json, String> {
    match document(&tidied(text))? {
        Json::Null => Ok(json!({})),
        settings @ Json::Object(_) => Ok(settings),
        _ => Err("not an object of names and values".into()),
    }
}

pub fn are_empty(text: &str) -> bool {
    parse(text) == Ok(json!({}))
}

/// Where and how `settings` break `schema`, without quoting any value. It fails for a schema that cannot be used.
pub fn faults(schema: &str, settings: &Json) -> Result<Vec<String>, String> {
    const LOCATION: &str = "https://eks.invalid/settings.json";
    let (mut compiler, mut schemas) = (Compiler::new(), Schemas::new());
    // A vendor writes the schema, so its references may reach neither the disk nor the network.
    compiler.use_loader(Box::new(SchemeUrlLoader::new()));
    compiler.set_default_draft(Draft::V7);
    let schema = serde_json::from_str(schema).map_err(|error| error.to_string())?;
    compiler.add_resource(LOCATION, schema).map_err(|error| error.to_string())?;
    let compiled = compiler.compile(LOCATION, &mut schemas).map_err(|error| error.to_string())?;
    let mut faults = schemas.validate(settings, compiled).err().as_ref().map(described).unwrap_or_default();
    faults.sort();
    faults.dedup();
    Ok(faults)
}

fn described(error: &ValidationError<'_, '_>) -> Vec<String> {
    let path = error.instance_location.tokens.iter().fold(Path::default(), |path, token| match token {
        InstanceToken::Prop(key) => path.key(key),
        InstanceToken::Item(index) => path.index(*index),
    });
    let reason = match &error.kind {
        ErrorKind::AdditionalProperties { got } => {
            return got.iter().map(|key| format!("{}: there is no such setting", path.key(key))).collect();
        }
        ErrorKind::AnyOf | ErrorKind::OneOf(_) => "has none of the forms that are allowed".to_owned(),
        _ if !error.causes.is_empty() => return error.causes.iter().flat_map(described).collect(),
        // The library's own words for these would quote the value.
        ErrorKind::Pattern { want, .. } => format!("must match {want}"),
        ErrorKind::Format { want, .. }
        | ErrorKind::ContentEncoding { want, .. }
        | ErrorKind::ContentMediaType { want, .. } => format!("must be valid {want}"),
        ErrorKind::Minimum { want, .. } => format!("must be at least {want}"),
        ErrorKind::Maximum { want, .. } => format!("must be at most {want}"),
        ErrorKind::ExclusiveMinimum { want, .. } => format!("must be more than {want}"),
        ErrorKind::ExclusiveMaximum { want, .. } => format!("must be less than {want}"),
        ErrorKind::MultipleOf { want, .. } => format!("must be a multiple of {want}"),
        kind => kind.to_string(),
    };
    vec![if path.steps().is_empty() { reason } else { format!("{path}: {reason}") }]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn settings_mean_the_same_however_they_were_saved() {
        let spellings = [
            "{\"replicaCount\": 3, \"corefile\": \"errors\\n\"}",
            "replicaCount: 3\ncorefile: |\n  errors",
            "\u{feff}# DNS\r\nreplicaCount: 3\r\ncorefile: |\r\n  errors\r\n\r\n",
        ];
        for text in spellings {
            assert_eq!(
                document(&read(text).unwrap()),
                Ok(json!({"replicaCount": 3, "corefile": "errors\n"})),
                "{text:?}"
            );
        }
    }

    #[test]
    fn settings_are_an_object_or_nothing() {
        assert_eq!(["\n", "{ }", "# none yet"].map(|text| read(text).unwrap()), [NONE; 3]);
        assert!(read("values.yaml").unwrap_err().ends_with("not an object of names and values"));
    }

    #[test]
    fn a_fault_names_its_place_and_not_its_value() {
        let schema = json!({"additionalProperties": false, "properties": {
            "keys": {"items": {"pattern": "^k-"}}, "port": {"maximum": 10}, "env": {"type": "object"},
        }});
        let settings = json!({"keys": ["k-1", "hunter2"], "port": 4711, "env": "hunter2", "prot": 1});
        let expected = [
            "env: want object, but got string",
            "keys[1]: must match ^k-",
            "port: must be at most 10",
            "prot: there is no such setting",
        ];
        assert_eq!(faults(&schema.to_string(), &settings).unwrap(), expected);
    }

    #[test]
    fn a_schema_cannot_refer_to_a_file() {
        let file = format!("file://{}/src/languages.json", env!("CARGO_MANIFEST_DIR"));
        assert!(faults(&json!({"$ref": file}).to_string(), &json!({})).is_err());
    }
}
