//! The one way to call AWS.

use aws_smithy_runtime_api::client::orchestrator::HttpResponse;
use aws_smithy_runtime_api::client::result::SdkError;
use aws_smithy_types::error::metadata::ProvideErrorMetadata;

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

/// As [`list!`], unless this run has sent the same request before.
macro_rules! list_once {
    ($cx:expr, $request:expr) => {{
        let request = $request;
        $cx.once(request.as_input().clone(), async { $crate::aws::list!($cx, request) }).await
    }};
}

pub(crate) use {call, list, list_once};

/// Makes `attempt` until it succeeds, or fails in a way that no retry policy covers any longer.
pub async fn send<T, E, F>(cx: &Context, attempt: impl Fn() -> F) -> Result<T, AwsError>
where
    F: Future<Output = Result<T, SdkError<E, HttpResponse>>>,
    E: ProvideErrorMetadata + std::error::Error + 'static,
{
    let (call, mut wait) = (Call { cx, attempts: Attempts::default() }, None);
    loop {
        cx.pace.turn().await;
        // The SDK's futures are deep enough to reach the compiler's limit unless they are boxed.
        let error = match cx.traced(call.attempts.make(Box::pin(attempt()))).await {
            Ok(reply) => return Ok(reply),
            Err(error) => error,
        };
        let policy = retry::policy_for(cx, &error, &call.attempts).await?;
        let (Some(policy), AwsError::Failed { operation, message, .. }) = (policy, &error) else {
            return Err(error);
        };
        // Each cause has its own limit, so another cause starts another wait.
        wait.take_if(|(reason, _)| *reason != policy.reason);
        let (_, wait) = wait.get_or_insert_with(|| (policy.reason, cx.wait_for(policy.reason)));
        if wait.elapsed() > policy.timeout {
            return Err(error);
        }
        wait.pause(format!("{operation} says: {message}")).await.map_err(AwsError::Interrupted)?;
    }
}

/// As [`send`], without waiting for any refusal to pass.
pub async fn send_once<T, E>(
    cx: &Context,
    attempt: impl Future<Output = Result<T, SdkError<E, HttpResponse>>>,
) -> Result<T, AwsError>
where
    E: ProvideErrorMetadata + std::error::Error + 'static,
{
    let call = Call { cx, attempts: Attempts::default() };
    cx.pace.turn().await;
    cx.traced(call.attempts.make(Box::pin(attempt))).await
}

/// Tells the context of the call, and of a write that may have taken effect, even if the call is dropped in flight.
struct Call<'a> {
    cx: &'a Context,
    attempts: Attempts,
}

impl Drop for Call<'_> {
    fn drop(&mut self) {
        self.cx.note_call();
        if self.attempts.may_have_written() {
            self.cx.note_write();
        }
    }
}
