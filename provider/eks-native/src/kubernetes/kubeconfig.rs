//! The kubeconfig, in the one form that both the provider and its users connect with.

use provider_core::Format;
use serde_json::{Value, json};

/// The connection to a proxy over TLS would be checked against the cluster's authority, which no proxy could pass.
pub const PROXY: Format = Format::read_by(|text| {
    let is_plain = |url: http::Uri| url.scheme_str() == Some("http") && url.host().is_some_and(|host| !host.is_empty());
    let expected = "a URL such as http://HOST:3128 or http://USER:PASSWORD@HOST:3128, with special characters escaped";
    if text.trim().parse().is_ok_and(is_plain) { Ok(text.trim().to_owned()) } else { Err(expected.into()) }
});

/// `authority` is a certificate in base64, and `user` says how to sign in.
pub fn kubeconfig(endpoint: &str, authority: &str, proxy: Option<&str>, user: Value) -> Value {
    let mut cluster = json!({"server": endpoint, "certificate-authority-data": authority});
    if let Some(proxy) = proxy {
        cluster["proxy-url"] = proxy.into();
    }
    json!({
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "kubernetes", "cluster": cluster}],
        "users": [{"name": "aws", "user": user}],
        "contexts": [{"name": "aws", "context": {"cluster": "kubernetes", "user": "aws"}}],
        "current-context": "aws",
    })
}
