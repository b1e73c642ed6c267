//! Parameters in SSM, where AWS publishes the IDs of its images.

use provider_core::Result;

use super::{Context, Outcome, call, present};

/// The value, or nothing if there is no such parameter.
pub async fn parameter(cx: &Context, name: &str) -> Result<Option<String>> {
    let reply = call!(cx, cx.ssm().get_parameter().name(name)).unless_gone()?;
    reply.map(|reply| present(reply.parameter.and_then(|found| found.value), "the parameter's value")).transpose()
}
