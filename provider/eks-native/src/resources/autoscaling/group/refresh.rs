//! Replacing a group's instances.
//!
//! A new template goes to Auto Scaling as the aim of a refresh, and the group takes it on only when that succeeds.
//! After a failure AWS therefore still reports the old one, and any later `up` sees the work that is left.

use aws_sdk_autoscaling::operation::start_instance_refresh::builders::StartInstanceRefreshFluentBuilder;
use aws_sdk_autoscaling::types as sdk;
use aws_sdk_autoscaling::types::InstanceRefreshStatus as Status;
use provider_core::{Error, Result, Update};

use super::debt::Debt;
use super::refresh_settings::{LAUNCH_FIRST, TRIGGERS};
use super::shape::Group;
use super::{describe, mapping};
use crate::aws::{Context, Outcome, ToAws, call, present};

/// A refresh that an update needs.
pub struct Refresh {
    /// Whether even instances that have the right template and type are to go.
    of_all: bool,
}

impl Refresh {
    /// First sees out a refresh that is running, if that bears on this update.
    pub async fn needed_by(
        cx: &Context,
        name: &str,
        update: &Update<'_, Group>,
        debt: Option<&Debt>,
    ) -> Result<Option<Self>> {
        let Update { live, target, wanted, finishing } = *update;
        let is_triggered = is_triggered(update);
        let is_asked = is_triggered || target.launches_otherwise_than(live);
        if !is_asked && !finishing {
            return Ok(None);
        }

        let mut last = latest(cx, name).await?;
        let is_owed = debt.is_some_and(|debt| debt.is_unpaid(last.as_ref()));
        if let Some(running) = last.as_ref().filter(|refresh| is_running(refresh)) {
            // One that an interrupted update left behind would go on to a template that the program no longer has.
            let aim = running.desired_configuration();
            let is_stale = finishing && aim.is_some_and(|aim| *aim != mapping::source(update));
            if is_stale && matches!(running.status, Some(Status::Pending | Status::InProgress | Status::Baking)) {
                let request = cx.autoscaling().cancel_instance_refresh().auto_scaling_group_name(name);
                call!(cx, request).unless("ActiveInstanceRefreshNotFound", "")?;
            }
            let is_same = finishing && aim.is_some() && !is_stale && !is_owed;
            let ended = follow(cx, name, running.instance_refresh_id().unwrap_or_default()).await?;
            if is_same && ended.status == Some(Status::Successful) {
                return Ok(None);
            }
            last = Some(ended);
        }
        let is_unfinished =
            is_owed || (finishing && last.is_some_and(|refresh| refresh.status != Some(Status::Successful)));
        if !wanted.instance_refresh.enabled || !(is_asked || is_unfinished) {
            return Ok(None);
        }

        let group = present(describe(cx, name).await?, "the Auto Scaling group")?;
        let has_instances = !group.instances().is_empty() || group.warm_pool_size.is_some_and(|size| size > 0);
        // Nothing tells any longer whether the refresh that did not finish was a triggered one.
        let of_all = is_triggered || (is_unfinished && !wanted.instance_refresh.triggers.is_empty());
        Ok(has_instances.then_some(Self { of_all }))
    }

    pub async fn run(&self, cx: &Context, name: &str, update: &Update<'_, Group>) -> Result<()> {
        let request = (cx.autoscaling().start_instance_refresh())
            .auto_scaling_group_name(name)
            .set_strategy(update.wanted.instance_refresh.strategy.to_aws())
            .desired_configuration(mapping::source(update))
            .set_preferences(self.preferences(update.wanted));
        let id = start(cx, name, request).await?;
        let ended = follow(cx, name, &id).await?;
        if ended.status != Some(Status::Successful) {
            let message = format!("the instance refresh {id} did not replace the instances: {}", progress(&ended));
            return Err(Error::new(message).advise("Remove the cause and run `pulumi up`, which tries again"));
        }
        warn_of_passed_over(cx, name, update.wanted).await
    }

    fn preferences(&self, wanted: &Group) -> Option<sdk::RefreshPreferences> {
        let mut preferences: sdk::RefreshPreferences = wanted.instance_refresh.preferences.to_aws()?;
        let overrides = wanted.mixed_instances_policy.iter().flat_map(|policy| &policy.launch_template.overrides);
        // Auto Scaling cannot tell which instances match a description by attributes.
        let can_match = overrides.into_iter().all(|item| item.instance_requirements.is_none());
        preferences.skip_matching.get_or_insert(can_match && !self.of_all);
        let is_paced = preferences.max_healthy_percentage.is_none() && wanted.instance_maintenance_policy.is_some();
        if preferences.min_healthy_percentage.is_none() && !is_paced {
            preferences.min_healthy_percentage = Some(LAUNCH_FIRST.0);
            preferences.max_healthy_percentage.get_or_insert(LAUNCH_FIRST.1);
        }
        Some(preferences)
    }
}

pub fn is_triggered(Update { live, target, wanted, .. }: &Update<'_, Group>) -> bool {
    let is_trigger = |name: &str| wanted.instance_refresh.triggers.iter().any(|trigger| trigger == name);
    TRIGGERS.iter().any(|(name, differs)| is_trigger(name) && differs(live, target))
}

/// Gives the refresh's ID. The call has no token, so a refresh that is in its way may be its own first attempt's.
async fn start(cx: &Context, name: &str, request: StartInstanceRefreshFluentBuilder) -> Result<String> {
    let mut wait = cx.wait_for(format!("another refresh of {name} to end"));
    loop {
        let error = match call!(cx, request.clone()) {
            Err(error) if error.is("InstanceRefreshInProgress", "") => error,
            started => return present(started?.instance_refresh_id, "the refresh's ID"),
        };
        let running = present(latest(cx, name).await?, "the refresh that is in progress")?;
        if error.is_in_doubt() && running.desired_configuration == *request.get_desired_configuration() {
            return present(running.instance_refresh_id, "the refresh's ID");
        }
        wait.pause(progress(&running)).await?;
    }
}

/// The list is newest first, so one item of it is read.
pub async fn latest(cx: &Context, name: &str) -> Result<Option<sdk::InstanceRefresh>> {
    let request = cx.autoscaling().describe_instance_refreshes().auto_scaling_group_name(name).max_records(1);
    Ok(call!(cx, request)?.instance_refreshes.into_iter().flatten().next())
}

/// Gives the refresh as it ended.
async fn follow(cx: &Context, name: &str, id: &str) -> Result<sdk::InstanceRefresh> {
    let mut wait = cx.wait_for(format!("the instances of {name} to be replaced"));
    loop {
        let request = cx.autoscaling().describe_instance_refreshes().auto_scaling_group_name(name);
        match call!(cx, request.instance_refresh_ids(id))?.instance_refreshes.into_iter().flatten().next() {
            Some(refresh) if !is_running(&refresh) => return Ok(refresh),
            Some(refresh) => wait.pause(progress(&refresh)).await?,
            None => wait.pause("the refresh is not listed yet").await?,
        }
    }
}

fn is_running(refresh: &sdk::InstanceRefresh) -> bool {
    use Status::{Cancelled, Failed, RollbackFailed, RollbackSuccessful, Successful};
    !matches!(refresh.status, Some(Successful | Failed | Cancelled | RollbackFailed | RollbackSuccessful))
}

fn progress(refresh: &sdk::InstanceRefresh) -> String {
    let status = refresh.status().map_or("Pending", Status::as_str);
    let cause = refresh.rollback_details().and_then(|details| details.rollback_reason()).or(refresh.status_reason());
    let cause = cause.map(|cause| format!(". {cause}")).unwrap_or_default();
    format!("{status} at {}%{cause}", refresh.percentage_complete.unwrap_or_default())
}

/// A refresh that passes instances over still reports success.
async fn warn_of_passed_over(cx: &Context, name: &str, wanted: &Group) -> Result<()> {
    let group = present(describe(cx, name).await?, "the Auto Scaling group")?;
    let count =
        group.instances().iter().filter(|instance| wanted.instance_refresh.preferences.passes_over(instance)).count();
    if count > 0 {
        cx.warn(format!(
            "the refresh passes over instances that are protected from scale-in or on standby, and the group has \
             {count}. To replace those too, set scaleInProtectedInstances or standbyInstances in \
             instanceRefresh.preferences"
        ))
        .await;
    }
    Ok(())
}
