//! Bottlerocket, which takes one TOML document and never MIME.

use std::collections::BTreeMap;

use provider_core::Result;
use serde_json::{Value as Json, json};

use super::{Boot, unwritable};
use crate::formats::merge;

pub fn render(boot: &Boot) -> Result<Option<String>> {
    let mut kubernetes = json!({});
    if let Some(join) = &boot.join {
        kubernetes = json!({
            "api-server": join.endpoint,
            "cluster-certificate": join.certificate_authority,
            "cluster-dns-ip": join.dns_address(),
            "cluster-name": join.name,
        });
    }
    let mut taints = BTreeMap::<_, Vec<_>>::new();
    for taint in &boot.taints {
        taints.entry(&taint.key).or_default().push(format!("{}:{}", taint.value, taint.effect));
    }
    if !boot.labels.is_empty() {
        kubernetes["node-labels"] = json!(boot.labels);
    }
    if !taints.is_empty() {
        kubernetes["node-taints"] = json!(taints);
    }

    let mut document =
        if kubernetes == json!({}) { json!({}) } else { json!({"settings": {"kubernetes": kubernetes}}) };
    merge(&mut document, Json::Object(boot.settings.clone()));
    if let Some(supplied) = &boot.supplied {
        // The parser's own message quotes the line, which may be secret.
        let fault = |error: toml::de::Error| unwritable(format!("Bottlerocket takes TOML: {}", error.message()));
        merge(&mut document, toml::from_str(supplied).map_err(fault)?);
    }
    Ok(Some(toml::to_string(&document).map_err(unwritable)?).filter(|text| !text.is_empty()))
}

#[cfg(test)]
mod tests {
    use super::super::example;
    use super::*;

    #[test]
    fn the_users_settings_are_merged_into_ours_and_each_table_is_written_once() {
        let settings = json!({"settings": {"kubernetes": {"max-pods": 50, "cluster-dns-ip": "169.254.20.10"}}});
        let supplied = Some("[settings]\nmotd = 'a\" ]'\n[settings.kubernetes]\nmax-pods = 60".into());
        let boot = Boot { settings: settings.as_object().unwrap().clone(), supplied, ..example() };
        let expected = r#"[settings]
motd = 'a" ]'

[settings.kubernetes]
api-server = "https://example.eks.amazonaws.com"
cluster-certificate = "Q0E="
cluster-dns-ip = "169.254.20.10"
cluster-name = "prod"
max-pods = 60

[settings.kubernetes.node-labels]
"example.com/role" = "true"

[settings.kubernetes.node-taints]
gpu = [":NoSchedule", ":NoExecute"]
"#;
        assert_eq!(render(&boot).unwrap().unwrap(), expected);
    }

    #[test]
    fn with_nothing_to_tell_there_is_no_user_data() {
        assert_eq!(render(&Boot::default()), Ok(None));
    }
}
