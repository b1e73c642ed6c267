//! What EC2 says of the hardware of instance types.

use aws_sdk_ec2::types::InstanceTypeInfo;
use provider_core::Result;

use super::{Context, ToAws, list_once};

pub async fn instance_types(cx: &Context, mut names: Vec<String>) -> Result<Vec<InstanceTypeInfo>> {
    names.sort();
    Ok(list_once!(cx, cx.ec2().describe_instance_types().set_instance_types(names.to_aws()))?)
}
