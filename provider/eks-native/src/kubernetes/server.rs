//! Requests to an API server. Each is verified against the cluster's own authority, and ends within a bounded time.

use std::time::{Duration, SystemTime};

use aws_sdk_eks::types::{AuthenticationMode, ClusterStatus};
use provider_core::{Error, Result};
use serde_json::json;

use super::{Token, kubeconfig};
use crate::aws::describe;
use crate::aws::{Aws, Context, required};

/// How long one try may take, connecting included.
const ATTEMPT: Duration = Duration::from_secs(10);
/// For how long a request is tried again.
const RETRY_TIMEOUT: Duration = Duration::from_secs(3);
/// A new cluster's name takes a while to resolve, and new access a while to count.
const RETRY_TIMEOUT_OF_CREATE: Duration = Duration::from_secs(90);

/// For [`ApiServer::send`], where no refusal is expected.
pub const NEVER: &str = "no reason of Kubernetes's";

/// The API server of one cluster. Nothing is sent to it until [`ApiServer::send`].
pub struct ApiServer<'a> {
    cx: &'a Context,
    cluster: &'a str,
    endpoint: String,
    has_proxy: bool,
    retry_timeout: Duration,
    pub client: kube::Client,
    /// When the client's token ends.
    pub expires: SystemTime,
    /// False in the authentication mode `API`, from which there is no way back.
    pub heeds_aws_auth: bool,
}

/// Why a try came to nothing, and might not the next time.
enum Obstacle {
    Network(String),
    Denied(String),
    Busy(String),
}

impl<'a> ApiServer<'a> {
    /// Nothing for a cluster that is gone, is going, or has never been ready, since that holds no objects.
    pub async fn find(cx: &'a Context, cluster: &'a str, proxy: Option<&str>) -> Result<Option<Self>> {
        let found = describe::cluster(cx, cluster).await?.filter(|found| found.status != Some(ClusterStatus::Deleting));
        let Some(found) = found else { return Ok(None) };
        let Some(endpoint) = found.endpoint else { return Ok(None) };
        let authority = required(found.certificate_authority.and_then(|it| it.data), "the cluster's certificate")?;
        if !endpoint.starts_with("https://") {
            return Err(Error::new(format!("the endpoint of the cluster {cluster} is {endpoint}, which has no TLS")));
        }

        let Token { text, expires } = Token::sign(cx, cluster).await?;
        let user = json!({"token": text});
        let config = configure(kubeconfig(&endpoint, &authority, proxy, user), proxy)?;
        let has_proxy = config.proxy_url.is_some();
        let client = kube::Client::try_from(config).map_err(|error| match error {
            // These quote the URL, which may hold a password.
            kube::Error::ProxyProtocolDisabled { .. } | kube::Error::ProxyProtocolUnsupported { .. } => {
                Error::new("HTTPS_PROXY names a kind of proxy that is not supported")
                    .advise("Set `proxy` to an HTTP one")
            }
            error => unusable(&error),
        })?;
        let heeds_aws_auth = found.access_config.and_then(|it| it.authentication_mode) != Some(AuthenticationMode::Api);
        Ok(Some(Self {
            cx,
            cluster,
            endpoint,
            has_proxy,
            retry_timeout: RETRY_TIMEOUT,
            client,
            expires,
            heeds_aws_auth,
        }))
    }

    pub async fn require(cx: &'a Context, cluster: &'a str, proxy: Option<&str>) -> Result<Self> {
        Self::find(cx, cluster, proxy).await?.ok_or_else(|| {
            Error::new(format!("there is no running cluster {cluster} in {}", cx.region))
                .advise("Take clusterName from the cluster's `name` output, so that the cluster is made first")
        })
    }

    /// For making a new object in a cluster that may be new too, and for long work that a hiccup should not end.
    pub fn patiently(self) -> Self {
        Self { retry_timeout: RETRY_TIMEOUT_OF_CREATE, ..self }
    }

    /// Makes `attempt`, which is to `action`. Gives nothing if the server refuses for the reason `unless`, such as
    /// `NotFound`. A bare status, as a proxy might send, has no reason.
    pub async fn send<T, F>(&self, action: &str, unless: &str, attempt: impl Fn() -> F) -> Result<Option<T>>
    where
        F: Future<Output = kube::Result<T>>,
    {
        let mut wait = self.cx.wait_for(format!("the API server at {}", self.endpoint));
        loop {
            self.cx.note_call();
            let obstacle = match tokio::time::timeout(ATTEMPT, attempt()).await {
                Ok(Ok(reply)) => return Ok(Some(reply)),
                Ok(Err(kube::Error::Api(status))) => match status.code {
                    _ if status.reason == unless => return Ok(None),
                    401 | 403 => Obstacle::Denied(status.message),
                    429 | 500.. => Obstacle::Busy(status.message),
                    code => return Err(self.failure(action, &format!("it answered {code}: {}", status.message))),
                },
                Ok(Err(error)) => Obstacle::Network(root_cause(&error)),
                Err(_) => Obstacle::Network(format!("no answer within {} s", ATTEMPT.as_secs())),
            };
            if wait.elapsed() > self.retry_timeout {
                return Err(self.give_up(action, obstacle).await.out_of_reach());
            }
            let (Obstacle::Network(cause) | Obstacle::Denied(cause) | Obstacle::Busy(cause)) = obstacle;
            wait.pause(cause).await?;
        }
    }

    async fn give_up(&self, action: &str, obstacle: Obstacle) -> Error {
        match obstacle {
            Obstacle::Network(cause) if cause.contains("certificate") => self
                .failure(action, &format!("what answered could not prove to be that server: {cause}"))
                .advise("Check the clock, and exempt the endpoint from any proxy that inspects TLS"),
            Obstacle::Network(cause) => {
                let route = if self.has_proxy { " through the proxy" } else { "" };
                self.failure(action, &format!("it cannot be reached{route}: {cause}")).advise(
                    "Run Pulumi from an address in its publicAccessCidrs, or set `proxy` to one that is there. From \
                     the cluster's VPC, a security group of the control plane must admit the caller on port 443, as \
                     privateAccessFromVpc on a Cluster does",
                )
            }
            Obstacle::Denied(cause) => {
                let caller = Aws::caller(self.cx).await.map_or("the provider", |caller| &caller.arn);
                let mut error = self.failure(action, &format!("it refuses {caller}: {cause}"));
                error.is_denied = true;
                error.advise(
                    "Give that principal an access entry with AmazonEKSClusterAdminPolicy, or list it in aws-auth",
                )
            }
            Obstacle::Busy(cause) => {
                self.failure(action, &format!("it is not well: {cause}")).advise("Try again later")
            }
        }
    }

    fn failure(&self, action: &str, cause: &str) -> Error {
        let Self { cluster, endpoint, .. } = self;
        Error::new(format!("the API server of the cluster {cluster} ({endpoint}) was asked to {action}, and {cause}"))
    }
}

/// Without a `proxy`, HTTPS_PROXY and NO_PROXY decide.
fn configure(kubeconfig: serde_json::Value, proxy: Option<&str>) -> Result<kube::Config> {
    let kubeconfig: kube::config::Kubeconfig = serde_json::from_value(kubeconfig).map_err(|error| unusable(&error))?;
    let mut config = kube::Config::try_from(kubeconfig).map_err(|error| unusable(&error))?;
    config.proxy_url = proxy.and_then(|url| url.parse().ok()).or(config.proxy_url);
    config.default_retry = false;
    Ok(config)
}

fn unusable(error: &dyn std::error::Error) -> Error {
    Error::new(format!("no connection to the cluster can be set up: {error}"))
}

/// The layers above it only say that a service failed.
fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}
