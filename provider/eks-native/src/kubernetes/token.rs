//! The token that an EKS cluster takes: a signed request that asks STS who its signer is, which EKS then sends.

use std::fmt::Display;
use std::time::{Duration, SystemTime};

use aws_sdk_sts::config::endpoint::{DefaultResolver, Params, ResolveEndpoint};
use aws_sigv4::http_request::{SignableBody, SignableRequest, SignatureLocation, SigningSettings, sign};
use aws_sigv4::sign::v4::SigningParams;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use provider_core::{Error, Result};

use crate::aws::{Aws, Context};

/// EKS takes a token for 15 minutes, whatever the request says. One is left for clocks that differ.
const LIFETIME: Duration = Duration::from_mins(14);

pub struct Token {
    pub text: String,
    pub expires: SystemTime,
}

impl Token {
    /// For the provider's own credentials.
    pub async fn sign(cx: &Context, cluster: &str) -> Result<Self> {
        let (credentials, now) = (Aws::credentials(cx).await?, SystemTime::now());
        let expires = credentials.expiry().into_iter().fold(now + LIFETIME, SystemTime::min);
        let identity = credentials.into();

        let mut settings = SigningSettings::default();
        settings.signature_location = SignatureLocation::QueryParams;
        settings.expires_in = Some(Duration::from_mins(1));
        let signer = SigningParams::builder().identity(&identity).region(&cx.region).name("sts").time(now);
        let signer = signer.settings(settings).build().map_err(unsigned)?.into();

        let url = format!("{}/?Action=GetCallerIdentity&Version=2011-06-15", sts_url(&cx.region).await?);
        let headers = [("x-k8s-aws-id", cluster)].into_iter();
        let signable = SignableRequest::new("GET", &url, headers, SignableBody::Bytes(&[])).map_err(unsigned)?;
        let (signature, _) = sign(signable, &signer).map_err(unsigned)?.into_parts();
        let mut request = http::Request::get(&url).body(()).map_err(unsigned)?;
        signature.apply_to_request_http1x(&mut request);
        Ok(Self { text: format!("k8s-aws-v1.{}", URL_SAFE_NO_PAD.encode(request.uri().to_string())), expires })
    }
}

/// EKS takes only STS's public names, so an endpoint that is configured for the provider's own calls has no say.
async fn sts_url(region: &str) -> Result<String> {
    let params = Params::builder().region(region).build().map_err(unsigned)?;
    Ok(DefaultResolver::new().resolve_endpoint(&params).await.map_err(unsigned)?.url().to_owned())
}

fn unsigned(cause: impl Display) -> Error {
    Error::new(format!("a token for the cluster could not be signed: {cause}"))
}
