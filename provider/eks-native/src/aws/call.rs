//! The one way to call AWS.

use super::attempts::Attempts;
use super::{AwsError, Context, retry};

/// Sends a request that the SDK has built: `call!(cx, cx.iam().get_role().role_name(name))`.
macro_rules! call {
    ($cx:expr, $request:expr) => {{
        let request = $request;
        $crate::aws::send($cx, || request.clone().send()).await
    }};
}

/// Sends a list request, and gives the items of all its pages.
macro_rules! list {
    ($cx:expr, $request:expr) => {{
        let request = $request;
        $crate::aws::send($cx, || request.clone().into_paginator().items().send().try_collect()).await
    }};
}

pub(crate) use {call, list};

/// Makes `attempt` until it succeeds, or fails in a way that the retry table has no more patience for.
pub async fn send<T, E, F>(cx: &Context, attempt: impl Fn() -> F) -> Result<T, AwsError>
where
    F: Future<Output = Result<T, E>>,
    AwsError: From<E>,
{
    let (attempts, mut wait) = (Attempts::new(cx), None);
    loop {
        // The SDK's futures are deep enough to reach the compiler's limit unless they are boxed.
        let error = match attempts.count(Box::pin(attempt())).await {
            Ok(reply) => return Ok(reply),
            Err(error) => AwsError::from(error).after(&attempts),
        };
        let patience = retry::patience_for(&error, cx.is_under_way());
        let (Some(patience), AwsError::Failed { operation, message, .. }) = (patience, &error) else {
            return Err(error);
        };
        // Each cause has its own limit, so another cause starts another wait.
        wait.take_if(|(awaited, _)| *awaited != patience.awaited);
        let (_, wait) = wait.get_or_insert_with(|| (patience.awaited, cx.wait_for(patience.awaited)));
        if wait.elapsed() > patience.limit {
            return Err(error);
        }
        wait.pause(format!("{operation} says: {message}")).await.map_err(AwsError::Interrupted)?;
    }
}
