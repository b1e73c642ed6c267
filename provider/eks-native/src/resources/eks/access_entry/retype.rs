//! Changing an entry's type. EKS can only delete the entry and make it anew, which drops its policy associations.
//!
//! Those belong to other resources, so nothing in this one's state could bring them back after an interruption. The
//! new entry is therefore created with a list of them in its tags, and loses the list once all are restored.

use aws_sdk_eks::types as sdk;
use base64::prelude::{BASE64_STANDARD, Engine};
use provider_core::{Error, Result};
use serde::{Deserialize, Serialize};

use super::shape::{AccessEntry, STANDARD};
use super::{create_request, describe};
use crate::aws::{AwsError, Context, FromAws, Outcome, Tags, ToAws, call, list};

const TAG_PREFIX: &str = "eks-native:restore:";
const LONGEST_TAG_VALUE: usize = 256;
const MOST_TAGS: usize = 50;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Grant {
    policy: String,
    /// None means the whole cluster.
    namespaces: Vec<String>,
}

pub fn is_own_tag(key: &str) -> bool {
    key.starts_with(TAG_PREFIX)
}

pub async fn retype(cx: &Context, live: &AccessEntry, wanted: &AccessEntry) -> Result<()> {
    let (cluster, principal) = (&live.cluster_name, &live.principal_arn);
    let request = cx.eks().list_associated_access_policies().cluster_name(cluster).principal_arn(principal);
    let grants: Vec<Grant> = list!(cx, request)?.iter().map(FromAws::of).collect();
    let policies = grants.iter().map(|grant| grant.policy.as_str()).collect::<Vec<_>>().join(", ");
    if !grants.is_empty() && ![STANDARD, "EC2"].contains(&wanted.r#type.as_str()) {
        let message =
            format!("type: an entry of type {} takes no policies, and this one has {policies}", wanted.r#type);
        return Err(Error::new(message).advise("Remove those associations in an `up` of their own first"));
    }

    // Tags that others put on the entry and the provider ignores must survive too.
    let mut carried = all_tags(cx, cluster, principal).await?.map(|(_, tags)| tags).unwrap_or_default();
    carried.retain(|key, _| cx.tags.ignores(key) && !key.starts_with("aws:"));
    carried.extend(as_tags(&grants));
    let create = |entry: &AccessEntry| {
        let tags: Tags = entry.tags.clone().into_iter().chain(carried.clone()).collect();
        create_request(cx, entry).set_tags(tags.to_aws())
    };
    if carried.len() + live.tags.len().max(wanted.tags.len()) > MOST_TAGS {
        let message = format!("type: changing it needs room for {} more tags on the entry", carried.len());
        return Err(Error::new(message).advise("Remove some tags in an `up` of their own first"));
    }

    let swap = async {
        // Either call may have taken effect though it failed.
        let deleted = call!(cx, cx.eks().delete_access_entry().cluster_name(cluster).principal_arn(principal));
        if let Err(error) = deleted.unless_gone()
            && describe(cx, cluster, principal).await?.is_some()
        {
            return Err(error.into());
        }
        let Err(refusal) = call!(cx, create(wanted)) else { return Ok(()) };
        Err(match call!(cx, create(live)) {
            Ok(_) => refusal.advise("The entry was put back as it was"),
            Err(error) if error.is("ResourceInUseException", "already in use") => refusal.into(),
            Err(error) => refusal.advise(format!(
                "The old entry could not be put back ({error}), so it is gone, with its policies [{policies}]. Run \
                 `pulumi refresh`, and `pulumi up` will create anew what the program declares"
            )),
        })
    };
    let swapped = cx.uninterrupted(swap).await;
    let restored = restore(cx, cluster, principal).await;
    swapped.and(restored)
}

/// Associates the policies that an entry's tags list, if it has any such tags.
pub async fn restore(cx: &Context, cluster: &str, principal: &str) -> Result<()> {
    let Some((arn, mut tags)) = all_tags(cx, cluster, principal).await? else { return Ok(()) };
    tags.retain(|key, _| is_own_tag(key));
    if tags.is_empty() {
        return Ok(());
    }
    let grants = from_tags(&tags).ok_or_else(|| {
        Error::new(format!("the entry's tags {TAG_PREFIX}* are damaged")).advise("Remove them and run `pulumi refresh`")
    })?;
    for Grant { policy, namespaces } in grants {
        let kind = if namespaces.is_empty() { sdk::AccessScopeType::Cluster } else { sdk::AccessScopeType::Namespace };
        let scope = sdk::AccessScope::builder().r#type(kind).set_namespaces(namespaces.to_aws()).build();
        let request = cx.eks().associate_access_policy().cluster_name(cluster).principal_arn(principal);
        call!(cx, request.policy_arn(policy).access_scope(scope))
            .map_err(|error: AwsError| error.advise("The next `pulumi up` restores the entry's remaining policies"))?;
    }
    call!(cx, cx.eks().untag_resource().resource_arn(arn).set_tag_keys(Some(tags.into_keys().collect())))?;
    Ok(())
}

/// The entry's ARN and its tags, with those that are hidden from programs.
async fn all_tags(cx: &Context, cluster: &str, principal: &str) -> Result<Option<(String, Tags)>> {
    let entry = describe(cx, cluster, principal).await?;
    Ok(entry.map(|entry| (FromAws::from_aws(&entry.access_entry_arn), FromAws::from_aws(&entry.tags))))
}

/// A tag can hold all of base64's alphabet, and not all of JSON's.
fn as_tags(grants: &[Grant]) -> Tags {
    if grants.is_empty() {
        return Tags::new();
    }
    let text = BASE64_STANDARD.encode(serde_json::json!(grants).to_string());
    let parts = text.as_bytes().chunks(LONGEST_TAG_VALUE).map(|part| String::from_utf8_lossy(part).into_owned());
    parts.enumerate().map(|(index, part)| (format!("{TAG_PREFIX}{index:02}"), part)).collect()
}

fn from_tags(tags: &Tags) -> Option<Vec<Grant>> {
    serde_json::from_slice(&BASE64_STANDARD.decode(tags.values().cloned().collect::<String>()).ok()?).ok()
}

impl FromAws<sdk::AssociatedAccessPolicy> for Grant {
    fn of(found: &sdk::AssociatedAccessPolicy) -> Self {
        let namespaces = found.access_scope.iter().flat_map(sdk::AccessScope::namespaces).cloned().collect();
        Self { policy: FromAws::from_aws(&found.policy_arn), namespaces }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_list_of_policies_survives_in_tags() {
        let grant = |n| Grant { policy: format!("policy-{n}"), namespaces: vec![format!("team-{n}-*"); 20] };
        let grants: Vec<_> = (0..12).map(grant).collect();
        let tags = as_tags(&grants);
        assert!(tags.len() > 10 && tags.iter().all(|(key, value)| is_own_tag(key) && value.len() <= 256));
        assert_eq!(from_tags(&tags), Some(grants));
    }
}
