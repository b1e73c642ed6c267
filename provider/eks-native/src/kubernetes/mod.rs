//! The way to a cluster's Kubernetes API server.

mod kubeconfig;
mod server;
mod token;

pub use kubeconfig::{PROXY, kubeconfig};
pub use server::ApiServer;
pub use token::Token;
