//! Resources of Amazon EC2.

pub mod instance_requirements;
mod launch_template;
pub mod tags;

use provider_core::{Provider, Result};

use crate::aws::{Aws, Context};

pub fn register(provider: Provider<Aws>) -> Provider<Aws> {
    provider.resource::<launch_template::LaunchTemplate>()
}

/// The ARN of one of the caller's objects, for the kinds whose ARN EC2 does not report.
async fn arn(cx: &Context, kind: &str, id: &str) -> Result<String> {
    let caller = Aws::caller(cx).await?;
    Ok(format!("arn:{}:ec2:{}:{}:{kind}/{id}", caller.partition, cx.region, caller.account))
}
