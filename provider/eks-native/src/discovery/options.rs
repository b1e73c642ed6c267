//! What the user asks of discovery, and the connection that follows from it.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Stdio;

use provider_core::{Error, Result, Value};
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

    /// The provider's settings: the stack's, beneath the flags.
    pub(super) async fn settings(&self) -> Result<Value> {
        let mut settings = match &self.stack {
            Some(stack) => stack_settings(stack).await?,
            None => Value::NULL,
        };
        if let (Some(region), Some(stacks)) = (&self.region, settings.at("region").as_str())
            && region.trim() != stacks
        {
            let message = format!(
                "--region is {region}, but the stack sets eks-native:region to {stacks}, where the import would look"
            );
            return Err(Error::new(message).advise("Change one of the two"));
        }
        let of_arn = self.arn().map(|arn| arn.region.to_owned()).filter(|_| settings.at("region").is_null());
        for (key, value) in [("region", self.region.clone().or(of_arn)), ("profile", self.profile.clone())] {
            if let Some(value) = value {
                settings.set(key, value.as_str().into());
            }
        }
        Ok(settings.or(Value::from(serde_json::json!({}))))
    }
}

/// The engine tells a converter nothing of the stack, so the CLI is asked. An empty name is the selected stack's.
async fn stack_settings(stack: &str) -> Result<Value> {
    let mut settings = pulumi_config(stack, false).await?;
    // Decrypting may need a passphrase, which nobody can be asked for here.
    if settings.values().any(|setting| setting.secret) {
        settings = pulumi_config(stack, true).await?;
    }
    let entry = |(key, Setting { value, secret })| Some((key, Value::from(value?.as_str()).secret_if(secret)));
    Ok(Value::object(settings.into_iter().filter_map(entry)))
}

/// The stack's settings for this provider.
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
