//! A stack's configuration. The engine tells a converter nothing of it, so the CLI is asked.

use std::collections::BTreeMap;
use std::process::Stdio;

use provider_core::{Error, Result, Value};
use serde::Deserialize;

const OURS: &str = "eks-native:";

/// By full key.
#[derive(Default, Deserialize)]
pub struct Configuration(BTreeMap<String, Setting>);

#[derive(Deserialize)]
struct Setting {
    /// Missing from a secret that has not been decrypted.
    value: Option<String>,
    secret: bool,
}

impl Configuration {
    /// An empty name is the selected stack's.
    pub async fn of(stack: &str) -> Result<Self> {
        let plain = Self::ask(stack, false).await?;
        // Decrypting may need a passphrase, which nobody can be asked for here.
        let needs_secrets = plain.0.iter().any(|(key, setting)| setting.secret && key.starts_with(OURS));
        if needs_secrets { Self::ask(stack, true).await } else { Ok(plain) }
    }

    async fn ask(stack: &str, with_secrets: bool) -> Result<Self> {
        let failure = |cause: &dyn std::fmt::Display| {
            Error::new(format!("`pulumi config` could not read the stack's settings: {}", cause.to_string().trim()))
                .advise("Run `pulumi stack select` in the project's folder first")
        };
        let mut command = tokio::process::Command::new("pulumi");
        command.args(["config", "--json", "--non-interactive"]).stdin(Stdio::null());
        command.args((!stack.is_empty()).then(|| format!("--stack={stack}")));
        command.args(with_secrets.then_some("--show-secrets"));
        let output = command.output().await.map_err(|error| failure(&error))?;
        if !output.status.success() {
            return Err(failure(&String::from_utf8_lossy(&output.stderr)));
        }
        serde_json::from_slice(&output.stdout).map_err(|error| failure(&error))
    }

    /// This provider's settings.
    pub fn ours(&self) -> Value {
        Value::object(self.0.iter().filter_map(|(key, Setting { value, secret })| {
            Some((key.strip_prefix(OURS)?, Value::from(value.as_deref()?).secret_if(*secret)))
        }))
    }

    pub fn without_secrets(self) -> BTreeMap<String, String> {
        let plain = self.0.into_iter().filter(|(_, setting)| !setting.secret);
        plain.filter_map(|(key, setting)| Some((key, setting.value?))).collect()
    }
}
