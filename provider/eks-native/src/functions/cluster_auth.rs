//! `eks:getClusterAuth`.

use provider_core::{Function, Result, Shaped};

use crate::aws::{Aws, Context, timestamp};
use crate::formats::CLUSTER_NAME;
use crate::kubernetes::Token;

/// Makes a token with which the provider's credentials sign in to a cluster's API server. It needs no AWS CLI.
///
/// Call the `Output` form, since only that can keep the token secret. The token is new at every run and soon expires,
/// so for anything that is stored, use the kubeconfig of `Cluster`.
#[derive(Shaped)]
pub struct GetClusterAuth {
    /// The cluster's name. The cluster need not exist yet.
    #[property(format = CLUSTER_NAME)]
    name: String,
}

/// A token for one cluster.
#[derive(Shaped)]
pub struct ClusterAuth {
    /// The cluster's name.
    name: String,
    /// The same as `name`.
    id: String,
    /// The bearer token.
    #[property(secret)]
    token: String,
    /// When it expires: in 14 minutes, or sooner if the credentials do.
    expires_at: String,
}

impl Function for GetClusterAuth {
    type Client = Aws;
    type Output = ClusterAuth;
    const TOKEN: &'static str = "eks:getClusterAuth";

    async fn call(self, cx: &Context) -> Result<ClusterAuth> {
        let Token { text, expires } = Token::sign(cx, &self.name).await?;
        Ok(ClusterAuth {
            id: self.name.clone(),
            name: self.name,
            token: text,
            expires_at: timestamp(Some(expires.into())),
        })
    }
}
