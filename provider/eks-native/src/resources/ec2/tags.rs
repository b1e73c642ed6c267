//! Tags as EC2 takes them: one pair of calls for objects of every kind.

use aws_sdk_ec2::types::Tag;

use crate::aws::{AwsError, Context, TagChanges, Tags, call};

pub fn to_aws(tags: &Tags) -> Vec<Tag> {
    tags.iter().map(|(key, value)| Tag::builder().key(key).value(value).build()).collect()
}

pub async fn change(cx: &Context, ids: &[String], changes: &TagChanges) -> Result<(), AwsError> {
    if !changes.remove.is_empty() {
        let tags = changes.remove.iter().map(|key| Tag::builder().key(key).build()).collect();
        call!(cx, cx.ec2().delete_tags().set_resources(Some(ids.to_vec())).set_tags(Some(tags)))?;
    }
    if !changes.set.is_empty() {
        call!(cx, cx.ec2().create_tags().set_resources(Some(ids.to_vec())).set_tags(Some(to_aws(&changes.set))))?;
    }
    Ok(())
}
