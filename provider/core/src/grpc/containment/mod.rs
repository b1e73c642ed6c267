//! What keeps one request's trouble its own. Other requests may be half-way through making a cluster.

#[cfg(test)]
mod tests;

use std::panic::AssertUnwindSafe;
use std::task::{Context, Poll};

use futures::FutureExt;
use futures::future::BoxFuture;
use tonic::Status;
use tonic::body::Body;
use tonic::codegen::{Service, http};
use tonic::server::NamedService;

use crate::value::limits::DEPTH;

/// A gRPC service in which a panic, in whichever method, fails that one call.
#[derive(Clone)]
pub struct Contained<S>(pub S);

impl<S: NamedService> NamedService for Contained<S> {
    const NAME: &'static str = S::NAME;
}

impl<S, Request> Service<Request> for Contained<S>
where
    S: Service<Request, Response = http::Response<Body>, Future: Send + 'static>,
{
    type Response = S::Response;
    type Error = S::Error;
    type Future = BoxFuture<'static, Result<S::Response, S::Error>>;

    fn poll_ready(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
        self.0.poll_ready(cx)
    }

    fn call(&mut self, request: Request) -> Self::Future {
        let outcome = AssertUnwindSafe(self.0.call(request)).catch_unwind();
        Box::pin(outcome.map(|outcome| match outcome {
            Ok(response) => response.map(with_nesting_explained),
            Err(_) => Ok(Status::internal("the provider has hit a bug of its own; please report it").into_http()),
        }))
    }
}

/// Protobuf's decoder refuses a very deep request before we see it, in a page of its own terms.
fn with_nesting_explained(response: http::Response<Body>) -> http::Response<Body> {
    let status = Status::from_header_map(response.headers()).filter(|status| status.code() == tonic::Code::Internal);
    if status.is_some_and(|status| status.message().ends_with("recursion limit reached")) {
        return Status::invalid_argument(format!("an input is nested deeper than the limit of {DEPTH} levels"))
            .into_http();
    }
    response
}

/// The engine shows a plugin's standard error, and a panic's own message may quote the secret that caused it.
pub fn keep_panics_from_quoting() {
    std::panic::set_hook(Box::new(|panic| {
        eprintln!("the provider panicked at {}", panic.location().map(ToString::to_string).unwrap_or_default());
    }));
}
