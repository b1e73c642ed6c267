//! What the user asks of discovery, and the connection that follows from it.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Stdio;

use provider_core::{Error, Result, Value, object};
use serde::Deserialize;

use crate::aws::Arn;
use crate::formats::CLUSTER_NAME;

/// The arguments of `discover`, which `pulumi import --from eks-native` takes too.
#[derive(clap::Args)]
pub struct Options {
    /// The cluster's name or ARN.
    cluster: String,

    /// The cluster's region. Otherwise the ARN, the stack, AWS_REGION or the profile says.
    #[arg(long)]
    region: Option<String>,

    /// The profile to use from AWS's shared configuration files.
    #[arg(long)]
    profile: Option<String>,

    /// Connect as the eks-native settings of this stack, in the current project, say. Without a name, the selected one.
    #[arg(long, value_name = "NAME", num_args = 0..=1, default_missing_value = "")]
    pub stack: Option<String>,

    /// Types to leave out, such as `iam:Role`, or whole modules, such as `iam`.
    #[arg(long, value_name = "TYPES", value_delimiter = ',')]
    exclude: Vec<String>,
}

/// An entry of `pulumi config --json`.
#[derive(Deserialize)]
struct Setting {
    value: Option<String>,
    secret: bool,
}

impl Options {
    fn arn(&self) -> Option<Arn<'_>> {
        Arn::parse(self.cluster.trim()).filter(|arn| arn.service == "eks" && arn.resource.starts_with("cluster/"))
    }

    pub(super) fn cluster_name(&self) -> Result<String> {
        let name = CLUSTER_NAME.read(self.arn().map_or(self.cluster.trim(), |arn| arn.name()));
        name.map_err(|expected| Error::new(format!("expected a cluster's ARN, or {expected}; got {:?}", self.cluster)))
    }

    /// A cluster of the same name elsewhere is another cluster.
    pub(super) fn ensure_is_in(&self, account: &str, region: &str) -> Result<()> {
        match self.arn().filter(|arn| (arn.account, arn.region) != (account, region)) {
            Some(arn) => Err(Error::new(format!(
                "the cluster is in account {} and region {}, but the connection is to {account} and {region}",
                arn.account, arn.region
            ))),
            None => Ok(()),
        }
    }

    /// Those of `tokens` that `--exclude` names.
    pub(super) fn excluded(&self, tokens: &[&'static str]) -> Result<BTreeSet<&'static str>> {
        let mut excluded = BTreeSet::new();
        for given in self.exclude.iter().map(|given| given.trim().trim_start_matches("eks-native:")) {
            let is_meant = |token: &&str| token.split(':').chain([*token]).any(|name| name.eq_ignore_ascii_case(given));
            let meant = Vec::from_iter(tokens.iter().copied().filter(is_meant));
            if meant.is_empty() {
                return Err(Error::new(format!(
                    "--exclude: expected a module or one of {}; got {given:?}",
                    tokens.join(", ")
                )));
            }
            excluded.extend(meant);
        }
        Ok(excluded)
    }

    /// The stack's settings for this provider, if there is a stack. The engine tells a converter nothing of them.
    pub(super) async fn stack_settings(&self) -> Result<Value> {
        let mut settings = BTreeMap::new();
        if let Some(stack) = &self.stack {
            settings = pulumi_config(stack, false).await?;
            // Decrypting may need a passphrase, which nobody can be asked for here.
            if settings.values().any(|setting| setting.secret) {
                settings = pulumi_config(stack, true).await?;
            }
        }
        let entry = |(key, Setting { value, secret })| Some((key, Value::from(value?.as_str()).secret_if(secret)));
        Ok(Value::object(settings.into_iter().filter_map(entry)))
    }

    /// `settings`, with what the arguments say in place of theirs.
    pub(super) fn laid_over(&self, settings: &Value) -> Value {
        let region = self.region.as_deref().or(self.arn().map(|arn| arn.region));
        Value::merged([settings.clone(), object! {"region": region, "profile": self.profile.as_deref()}])
    }
}

/// Asks the CLI. An empty name is the selected stack's.
async fn pulumi_config(stack: &str, with_secrets: bool) -> Result<BTreeMap<String, Setting>> {
    let failure = |cause: &dyn std::fmt::Display| {
        Error::new(format!("`pulumi config` could not read the stack's settings: {}", cause.to_string().trim()))
            .advise("Run `pulumi stack select` in the project's folder first")
    };
    let mut command = tokio::process::Command::new("pulumi");
    command.args(["config", "--json", "--non-interactive"]).stdin(Stdio::null());
    command
        .args((!stack.is_empty()).then(|| format!("--stack={stack}")))
        .args(with_secrets.then_some("--show-secrets"));
    let output = command.output().await.map_err(|error| failure(&error))?;
    if !output.status.success() {
        return Err(failure(&String::from_utf8_lossy(&output.stderr)));
    }
    let all: BTreeMap<String, Setting> = serde_json::from_slice(&output.stdout).map_err(|error| failure(&error))?;
    Ok(all
        .into_iter()
        .filter_map(|(key, setting)| Some((key.strip_prefix("eks-native:")?.to_owned(), setting)))
        .collect())
}
