//! Whether a write may have taken effect. The SDK sends a call again by itself, and reports only the last answer.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use aws_smithy_runtime_api::box_error::BoxError;
use aws_smithy_runtime_api::client::interceptors::Intercept;
use aws_smithy_runtime_api::client::interceptors::context::{
    BeforeTransmitInterceptorContextRef, FinalizerInterceptorContextRef,
};
use aws_smithy_runtime_api::client::orchestrator::Metadata;
use aws_smithy_runtime_api::client::runtime_components::RuntimeComponents;
use aws_smithy_types::config_bag::ConfigBag;

use super::Context;

tokio::task_local! {
    static UNREFUSED: Arc<AtomicUsize>;
}

pub fn is_read(operation: &str) -> bool {
    ["Describe", "List", "Get"].iter().any(|verb| operation.starts_with(verb))
}

/// The attempts at one call. The context hears of them even if the call is dropped in flight.
pub struct Attempts<'a> {
    cx: &'a Context,
    unrefused: Arc<AtomicUsize>,
}

impl<'a> Attempts<'a> {
    pub fn new(cx: &'a Context) -> Self {
        Self { cx, unrefused: Arc::default() }
    }

    pub async fn count<T>(&self, call: impl Future<Output = T>) -> T {
        UNREFUSED.scope(self.unrefused.clone(), call).await
    }

    pub fn may_have_written(&self) -> bool {
        self.unrefused.load(Ordering::Relaxed) > 0
    }
}

impl Drop for Attempts<'_> {
    fn drop(&mut self) {
        if self.may_have_written() {
            self.cx.note_write();
        }
    }
}

/// Counts each write that a client sends, less those that AWS turns away with a status in the 400s.
#[derive(Debug)]
pub struct Tally;

impl Intercept for Tally {
    fn name(&self) -> &'static str {
        "Tally"
    }

    fn read_before_transmit(
        &self,
        _: &BeforeTransmitInterceptorContextRef<'_>,
        _: &RuntimeComponents,
        config: &mut ConfigBag,
    ) -> Result<(), BoxError> {
        if is_write(config) {
            UNREFUSED.try_with(|count| count.fetch_add(1, Ordering::Relaxed))?;
        }
        Ok(())
    }

    fn read_after_attempt(
        &self,
        attempt: &FinalizerInterceptorContextRef<'_>,
        _: &RuntimeComponents,
        config: &mut ConfigBag,
    ) -> Result<(), BoxError> {
        if is_write(config) && attempt.response().is_some_and(|response| response.status().is_client_error()) {
            UNREFUSED.try_with(|count| count.fetch_sub(1, Ordering::Relaxed))?;
        }
        Ok(())
    }
}

fn is_write(config: &ConfigBag) -> bool {
    config.load::<Metadata>().is_some_and(|operation| !is_read(operation.name()))
}
