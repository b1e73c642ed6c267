//! Whether a refusal passes by itself. The SDK retries throttling, server errors and broken connections up to
//! `maxRetries` times, and none of these. docs/retries.md has them all.
//!
//! The status of the object tells, and what this run has just made. The table has the rest.

mod busy;
mod new_objects;

use std::time::Duration;

use busy::Activity;
use futures::future::BoxFuture;
pub use new_objects::NewObjects;

use super::attempts::{Attempts, is_read};
use super::error::Failure;
use super::{AwsError, Context, api};

/// What an error may be waiting for, and for how long.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RetryPolicy {
    pub reason: &'static str,
    pub timeout: Duration,
}

pub const IAM_PROPAGATION: RetryPolicy =
    RetryPolicy { reason: "a change in IAM to spread", timeout: Duration::from_mins(2) };
pub const NEW_OBJECT: RetryPolicy =
    RetryPolicy { reason: "a new object to be known everywhere", timeout: Duration::from_mins(2) };
/// For a read that comes before any change, to which "not found" is an answer like any other.
const BRIEFLY_NEW: RetryPolicy = RetryPolicy { timeout: Duration::from_secs(10), ..NEW_OBJECT };
pub const OTHER_OPERATION: RetryPolicy = RetryPolicy { reason: "another operation to end", timeout: Duration::MAX };
pub const CONCURRENT_CHANGE: RetryPolicy =
    RetryPolicy { reason: "another change of the object to end", timeout: Duration::from_mins(2) };
pub const NOT_ACTIVE: RetryPolicy =
    RetryPolicy { reason: "EKS to take changes again", timeout: Duration::from_mins(2) };
pub const IN_USE: RetryPolicy = RetryPolicy { reason: "whatever uses it to let go", timeout: Duration::from_mins(15) };
pub const EXPIRED_CREDENTIALS: RetryPolicy =
    RetryPolicy { reason: "the credentials to be renewed", timeout: Duration::from_secs(5) };
const OUTAGE: RetryPolicy = RetryPolicy { reason: "AWS to answer again", timeout: Duration::MAX };

/// The future is boxed because it may call AWS, and so come back here.
pub fn policy_for<'a>(
    cx: &'a Context,
    error: &'a AwsError,
    attempts: &'a Attempts,
) -> BoxFuture<'a, Result<Option<RetryPolicy>, AwsError>> {
    Box::pin(async move {
        let AwsError::Failed { operation, kind, .. } = error else { return Ok(None) };
        if *kind == Failure::Outage {
            // An operation that is under way outlasts any outage of its reads, up to its own time-out.
            return Ok((is_read(operation) && cx.is_under_way()).then_some(OUTAGE));
        }
        let by_words = api::declared()
            .flat_map(|(_, api)| api.retries)
            .find(|(pattern, _)| pattern.matches(error))
            .map(|row| row.1);
        if by_words.is_none() && cx.new_objects.explain(error, &attempts.record()) {
            return Ok(Some(if is_read(operation) && !cx.is_under_way() { BRIEFLY_NEW } else { NEW_OBJECT }));
        }
        if is_read(operation) || by_words == Some(OTHER_OPERATION) || !busy::may_explain(error) {
            return Ok(by_words);
        }
        let uri = attempts.record().uri.clone();
        Ok(match busy::activity(cx, &uri).await {
            Ok(Activity::Changing) => Some(OTHER_OPERATION),
            Ok(Activity::Unusable) => None,
            Err(interruption @ AwsError::Interrupted(_)) => return Err(interruption),
            Ok(Activity::Idle) | Err(_) => by_words,
        })
    })
}
