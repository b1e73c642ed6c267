//! Remembering that a refresh is owed.
//!
//! Some changes must be made to the group before the refresh that they call for. Between the two, nothing else in AWS
//! shows that work is left. So a tag goes on first, which names the last refresh: while that is the last, one is owed.

use aws_sdk_autoscaling::types as sdk;
use provider_core::{Result, Update};

use super::shape::Group;
use super::{describe, refresh};
use crate::aws::{Context, call};

pub const TAG: &str = "eks-native:refresh-after";

pub struct Debt {
    /// The ID of the last refresh before the change, or nothing if there was none.
    after: String,
}

impl Debt {
    /// Records the debt that this update is about to incur, or else finds one that an earlier update left.
    pub async fn of(cx: &Context, name: &str, update: &Update<'_, Group>, must_fit: bool) -> Result<Option<Self>> {
        let hides_its_cause =
            refresh::is_triggered(update) || (must_fit && update.target.launches_otherwise_than(update.live));
        if update.wanted.instance_refresh.enabled && hides_its_cause {
            let after = refresh::latest(cx, name).await?.and_then(|last| last.instance_refresh_id).unwrap_or_default();
            let tag = tag(name).value(&after).propagate_at_launch(false);
            call!(cx, cx.autoscaling().create_or_update_tags().tags(tag.build()))?;
            return Ok(Some(Self { after }));
        }
        if !update.finishing {
            return Ok(None);
        }
        let mut tags = describe(cx, name).await?.and_then(|group| group.tags).into_iter().flatten();
        Ok(tags.find(|tag| tag.key() == Some(TAG)).map(|tag| Self { after: tag.value.unwrap_or_default() }))
    }

    pub fn is_unpaid(&self, last: Option<&sdk::InstanceRefresh>) -> bool {
        last.and_then(sdk::InstanceRefresh::instance_refresh_id).unwrap_or_default() == self.after
    }

    pub async fn clear(self, cx: &Context, name: &str) -> Result<()> {
        call!(cx, cx.autoscaling().delete_tags().tags(tag(name).build()))?;
        Ok(())
    }
}

fn tag(group: &str) -> sdk::builders::TagBuilder {
    sdk::Tag::builder().resource_type("auto-scaling-group").resource_id(group).key(TAG)
}
