//! Bringing an object that exists in line with its inputs, and telling the engine what came of it.
//!
//! An update writes only what its preview showed, and changes in state only what its preview changed or left unknown.
//! A creation writes all that the object still lacks, and records all that it finds.

use std::sync::OnceLock;
use std::time::Duration;

use parking_lot::Mutex;

use super::current_plan::CurrentPlan;
use super::notes::StateNotes;
use super::{Failure, Plan, ResourceType, Stored};
use crate::diff::{Change, Delta, changes, observed, spelled_as};
use crate::shape::Transition;
use crate::{Client, Context, Diagnostics, Error, Location, PathPattern, Result, Update, Value, secrecy};

/// How long a new object may stay invisible to reads.
const VISIBLE_WITHIN: Duration = Duration::from_mins(2);
/// How long reads may lag behind a change that has been made.
const READS_CATCH_UP_WITHIN: Duration = Duration::from_secs(15);
/// How often an update or a deletion is tried when its writes keep ending in doubt.
const ATTEMPTS: usize = 6;

/// A write that is refused when it is sent a second time may have done its work the first. `work` begins by looking at
/// the object, so starting again settles that.
pub async fn retry_if_ambiguous<T, F: Future<Output = Result<T>>>(work: impl Fn() -> F) -> Result<T> {
    for _ in 1..ATTEMPTS {
        match work().await {
            Err(error) if error.is_in_doubt => {}
            result => return result,
        }
    }
    work().await
}

pub fn gone() -> Error {
    Error::new("the resource no longer exists").advise("Run `pulumi refresh`, and `pulumi up` will create it anew")
}

pub struct Operation<'a, C> {
    resource: &'a ResourceType<C>,
    cx: &'a Context<C>,
    id: &'a str,
    stored: &'a Stored,
    inputs: &'a Value,
    ignored: &'a [PathPattern],
    location: Location,
    /// Whether there is an edit to validate. A first creation has none.
    is_edit: bool,
    /// The plan, from the moment that its writes begin.
    begun: OnceLock<Plan>,
    /// What was last read, and how many calls had been made by then.
    last_read: Mutex<Option<(usize, Value)>>,
}

impl<'a, C: Client> Operation<'a, C> {
    pub fn update(
        resource: &'a ResourceType<C>,
        cx: &'a Context<C>,
        id: &'a str,
        stored: &'a Stored,
        inputs: &'a Value,
        ignored: &'a [PathPattern],
        location: Location,
    ) -> Self {
        let (begun, last_read) = Default::default();
        Self { resource, cx, id, stored, inputs, ignored, location, is_edit: true, begun, last_read }
    }

    pub fn creation(
        resource: &'a ResourceType<C>,
        cx: &'a Context<C>,
        id: &'a str,
        stored: &'a Stored,
        location: Location,
    ) -> Self {
        Self { is_edit: false, ..Self::update(resource, cx, id, stored, &stored.inputs, &[], location) }
    }

    /// Gives the outputs.
    pub async fn run(&self) -> Result<Value, Failure> {
        self.cx.record_progress(StateNotes::of(&self.stored.state).progress.into());
        match self.cx.with_deadline(retry_if_ambiguous(|| self.converge())).await {
            Ok(outputs) => Ok(outputs),
            Err(error) if self.begun.get().is_none() && !self.stored.is_being_created() => Err(Failure::Clean(error)),
            Err(error) => {
                Err(Failure::Partial { id: self.id.to_owned(), stored: self.partial_state().await.into(), error })
            }
        }
    }

    async fn converge(&self) -> Result<Value> {
        let Self { resource, cx, id, inputs, .. } = *self;
        let is_new = self.stored.is_being_created();
        if is_new {
            self.read().await?;
        }
        resource.handlers.wait_until_stable(cx, id).await?;

        let mut plan = self.plan(&self.current().await?)?;
        if self.is_edit && self.begun.get().is_none() {
            resource.validate_update(cx, id, &plan, inputs).await?;
        } else if self.is_edit {
            plan.previewed.unfinished = true;
            resource.validate_plan(cx, id, &plan, inputs).await.to_result()?;
        }

        let previewed = &self.begun.get_or_init(|| plan.previewed.clone()).changes;
        if is_new || !previewed.is_empty() {
            let update = Update { observed: &plan.observed, desired: &plan.desired, inputs, is_new, previewed };
            resource.handlers.update(cx, id, update).await?;
        }
        if is_new {
            resource.handlers.wait_until_ready(cx, id, inputs).await?;
        }
        self.read_back(&plan).await
    }

    fn plan(&self, found: &Value) -> Result<CurrentPlan> {
        let Self { resource, stored, inputs, ignored, .. } = *self;
        let as_found = stored.is_being_created().then(|| self.unfinished(self.view(found, stored.previous()), &[]));
        let as_found = as_found.transpose()?;
        let stored = as_found.as_ref().unwrap_or(stored);
        Ok(resource.current_plan(resource.diff(stored, inputs, ignored), stored, found, inputs))
    }

    /// The object, which is read again only if a handler has called the service since it was last read.
    async fn current(&self) -> Result<Value> {
        let last = self.last_read.lock().clone();
        match last {
            Some((calls, reported)) if calls == self.cx.calls() => Ok(reported),
            _ => self.read().await,
        }
    }

    async fn read(&self) -> Result<Value> {
        let mut wait = self.cx.wait_for("the new resource to become visible");
        loop {
            match self.resource.handlers.read(self.cx, self.id, self.inputs).await? {
                Some(reported) => {
                    *self.last_read.lock() = Some((self.cx.calls(), reported.clone()));
                    return Ok(reported);
                }
                None if self.stored.is_being_created() && wait.elapsed() < VISIBLE_WITHIN => {
                    wait.pause("not found").await?;
                }
                None => return Err(gone()),
            }
        }
    }

    /// The outputs, once they show the changes. One that never shows fails the operation, and stays pending.
    async fn read_back(&self, plan: &CurrentPlan) -> Result<Value> {
        let mut wait = self.cx.wait_for("the changes to show");
        let mut reported = self.current().await?;
        loop {
            let view = self.view(&reported, self.inputs);
            let missing = self.not_shown_in(&view, plan)?;
            if missing.is_empty() {
                let outputs = self.resource.outputs(self.inputs, self.to_record(view));
                return Ok(StateNotes::of(&self.stored.state).finished(self.location.clone()).add_to(outputs));
            }
            let paths = missing.iter().map(|change| change.path.to_string()).collect::<Vec<_>>().join(", ");
            if wait.elapsed() > READS_CATCH_UP_WITHIN {
                let message = format!("{paths}: the change was accepted but does not show");
                return Err(Error::new(message).advise("Run `pulumi up` to try it again"));
            }
            wait.pause(paths).await?;
            reported = self.read().await?;
        }
    }

    /// The changes that `view` has neither as they were planned nor in another form that gives what the program asks.
    fn not_shown_in(&self, view: &Value, plan: &CurrentPlan) -> Result<Vec<Change>> {
        let Self { resource, inputs, .. } = *self;
        let desired = Delta { from: &plan.observed, to: &plan.desired }.copy(&resource.shape, &plan.desired, view);
        let mut missing = changes(&resource.shape, view, &desired);
        if !missing.is_empty() {
            let in_effect = resource.inputs_in_effect(inputs, view, &mut Diagnostics::default())?;
            let unmet = resource.diff(&Stored { inputs: in_effect, state: view.clone() }, inputs, &[]).changes;
            missing.retain(|change| {
                change.transition == Transition::InPlace && unmet.iter().any(|other| other.path.overlaps(&change.path))
            });
        }
        Ok(missing)
    }

    /// The resource with all that it owned before or owns now, and the state-only properties of `program`.
    fn view(&self, reported: &Value, program: &Value) -> Value {
        let previous = if self.stored.is_imported() { self.inputs } else { self.stored.previous() };
        observed(&self.resource.shape, reported, &[previous, self.inputs, program], &self.stored.state)
    }

    /// As much of `view` as may enter state. Other news would flow on into resources that were previewed as the same.
    fn to_record(&self, view: Value) -> Value {
        let shape = &self.resource.shape;
        let Some(plan) = self.begun.get().filter(|_| !self.stored.is_being_created()) else {
            return spelled_as(shape, self.inputs, view);
        };
        let promised = self.resource.promised_outputs(plan, self.inputs);
        spelled_as(shape, &promised, Delta { from: &plan.observed, to: &promised }.copy(shape, &view, &plan.observed))
    }

    /// The truest state that can be had after a failure.
    async fn partial_state(&self) -> Stored {
        let Self { resource, stored, inputs, .. } = *self;
        let (cx, previous) = (&self.cx.cleanup_context(), stored.previous());
        let pending = self.begun.get().map_or(&[][..], |plan| &plan.changes);
        let found = cx.with_deadline(resource.handlers.read(cx, self.id, inputs)).await.ok().flatten();
        let found =
            found.and_then(|reported| self.unfinished(self.to_record(self.view(&reported, previous)), pending).ok());
        found.unwrap_or_else(|| self.with_work_left(stored.state.clone(), previous, pending))
    }

    /// The state of a resource that looks like `view`, and whose `pending` changes have not been seen through.
    fn unfinished(&self, view: Value, pending: &[Change]) -> Result<Stored> {
        let applied = self.resource.inputs_in_effect(self.stored.previous(), &view, &mut Diagnostics::default())?;
        Ok(self.with_work_left(view, &applied, pending))
    }

    fn with_work_left(&self, view: Value, applied: &Value, pending: &[Change]) -> Stored {
        let Self { resource, stored, inputs, .. } = *self;
        let earlier = StateNotes::of(&stored.state);
        let in_place = pending.iter().filter(|change| change.transition == Transition::InPlace);
        let written = |change: &Change| {
            secrecy::without_secret_keys(&resource.shape, &change.path.writable(), &[&stored.state, inputs]).to_string()
        };
        let notes = StateNotes {
            location: self.location.clone(),
            // Either version of a value may be in the service now, so it is secret if either is.
            applied: Some(secrecy::carry(&resource.shape, inputs, applied)),
            pending: if pending.is_empty() { earlier.pending.clone() } else { in_place.map(written).collect() },
            progress: Some(self.cx.progress()).filter(|progress| !progress.is_null()),
            ..earlier
        };
        let outputs = resource.outputs(inputs, resource.outputs(stored.previous(), view));
        Stored { inputs: inputs.clone(), state: notes.add_to(outputs) }
    }
}
