//! Create, Update and Delete. Once the service has accepted a create, no failure loses the resource.

use std::time::Duration;

use super::making::Made;
use super::notes::StateNotes;
use super::{Plan, ResourceType, Stored};
use crate::diff::{Change, Scope, Sides, changes, observed, target};
use crate::shape::{Role, Transition};
use crate::{Client, Context, Error, Findings, PathPattern, Place, Result, Update, Value};

/// How long a new object may stay invisible to reads.
const VISIBLE_WITHIN: Duration = Duration::from_mins(2);
/// How long reads may lag behind a change that has been made.
const READS_CATCH_UP_WITHIN: Duration = Duration::from_secs(15);
/// How often an update or a deletion starts again after a write of unknown effect.
const FRESH_STARTS: usize = 5;

pub enum Failure {
    /// Nothing has changed.
    Clean(Error),
    /// The resource exists, and the engine must record it like this.
    Partial { id: String, stored: Box<Stored>, error: Error },
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Clean(error)
    }
}

impl<C: Client> ResourceType<C> {
    /// Gives the ID and the outputs.
    pub async fn create(&self, cx: &Context<C>, wanted: &Value) -> Result<(String, Value), Failure> {
        let place = cx.bounded(C::place(cx)).await?;
        let notes = StateNotes::new(place.clone(), true, Some(wanted.clone()));
        let stored = Stored { inputs: wanted.clone(), state: notes.add_to(wanted.clone()) };
        let id = match self.make(cx, wanted).await? {
            Made::Certainly(id) => id,
            Made::Perhaps(id, error) => return Err(Failure::Partial { id, stored: stored.into(), error }),
        };
        let operation = Operation { resource: self, cx, id: &id, stored: &stored, wanted, ignored: &[], place };
        let outputs = operation.run().await?;
        Ok((id, outputs))
    }

    pub async fn update(
        &self,
        cx: &Context<C>,
        id: &str,
        stored: &Stored,
        wanted: &Value,
        ignored: &[PathPattern],
    ) -> Result<Value, Failure> {
        let place = cx.bounded(C::place(cx)).await?;
        stored.ensure_is_at(&place)?;
        let live = match cx.bounded(self.handlers.read(cx, id, wanted)).await? {
            Some(live) => live,
            // It was kept in state in case an unconfirmed call had made it.
            None if stored.is_being_created() && self.handlers.id_of(wanted).is_some_and(|same| same == id) => {
                return Ok(self.create(cx, wanted).await?.1);
            }
            None => return Err(gone().into()),
        };
        let operation = Operation { resource: self, cx, id, stored, wanted, ignored, place };
        // A creation that has failed since is reported by `settle`, with the state that lets it be made anew.
        if !(stored.is_being_created() && self.handlers.has_failed(&live)) {
            self.vet(cx, id, &operation.plan(&live), wanted).await?;
        }
        operation.run().await
    }

    pub async fn delete(&self, cx: &Context<C>, id: &str, stored: &Stored) -> Result<()> {
        stored.ensure_is_at(&C::place(cx).await?)?;
        let mut state = observed(&self.shape, &stored.state, &[stored.previous()], &stored.state);
        for option in self.shape.properties().iter().filter(|property| property.role == Role::Option) {
            state.set(option.name, stored.inputs.at(option.name).clone());
        }
        afresh_if_in_doubt(|| self.handlers.delete(cx, id, &state)).await
    }
}

/// A write that is refused when it is sent a second time may have done its work the first. `work` begins by looking at
/// the object, so starting again settles that.
async fn afresh_if_in_doubt<T, F: Future<Output = Result<T>>>(work: impl Fn() -> F) -> Result<T> {
    for _ in 0..FRESH_STARTS {
        match work().await {
            Err(error) if error.is_in_doubt => {}
            result => return result,
        }
    }
    work().await
}

fn gone() -> Error {
    Error::new("the resource no longer exists").advise("Run `pulumi refresh`, and `pulumi up` will create it anew")
}

/// Bringing an object that exists in line with its inputs.
struct Operation<'a, C> {
    resource: &'a ResourceType<C>,
    cx: &'a Context<C>,
    id: &'a str,
    stored: &'a Stored,
    wanted: &'a Value,
    ignored: &'a [PathPattern],
    place: Place,
}

impl<C: Client> Operation<'_, C> {
    async fn run(&self) -> Result<Value, Failure> {
        match self.cx.bounded(afresh_if_in_doubt(|| self.converge())).await {
            Ok(outputs) => Ok(outputs),
            Err(error) => Err(Failure::Partial { id: self.id.to_owned(), stored: self.salvage().await.into(), error }),
        }
    }

    fn plan(&self, live: &Value) -> Plan {
        let scope = if self.stored.is_unfinished() { Scope::Everything } else { Scope::EditsAndDrift };
        self.resource.plan(self.stored, live, self.wanted, self.ignored, scope)
    }

    async fn converge(&self) -> Result<Value> {
        let Self { cx, id, wanted, .. } = *self;
        let handlers = &self.resource.handlers;
        let creating = self.stored.is_being_created();
        if creating {
            self.read().await?;
        }
        handlers.settle(cx, id).await?;

        let Plan { actual, target, mut changes, unfinished, .. } = self.plan(&self.read().await?);
        changes.retain(|change| change.transition == Transition::InPlace);
        // A process that was killed left no note. It shows in an edit that has taken effect already.
        let edits = self.resource.diff(self.stored, wanted, self.ignored).changes;
        let finishing = unfinished || edits.iter().any(|edit| !changes.iter().any(|c| c.path.overlaps(&edit.path)));
        if finishing || !changes.is_empty() {
            handlers.update(cx, id, Update { live: &actual, target: &target, wanted, finishing }).await?;
        }
        if creating {
            handlers.await_ready(cx, id, wanted).await?;
        }
        self.read_back(&changes).await
    }

    async fn read(&self) -> Result<Value> {
        let mut wait = self.cx.wait_for("the new resource to become visible");
        loop {
            match self.resource.handlers.read(self.cx, self.id, self.wanted).await? {
                Some(live) => return Ok(live),
                None if self.stored.is_being_created() && wait.elapsed() < VISIBLE_WITHIN => {
                    wait.pause("not found").await?;
                }
                None => return Err(gone()),
            }
        }
    }

    /// The outputs, once they show the changes. One that never shows is reported and stays pending.
    async fn read_back(&self, made: &[Change]) -> Result<Value> {
        let Self { resource, stored, wanted, .. } = *self;
        let mut wait = self.cx.wait_for("the changes to show");
        loop {
            let live = self.read().await?;
            let view = self.view(&live, wanted);
            let target = target(&resource.shape, Sides { previous: wanted, wanted, actual: &view }, Scope::Everything);
            let left = changes(&resource.shape, &view, &target);
            let was_made = |left: &&Change| made.iter().any(|made| made.path.overlaps(&left.path));
            let missing: Vec<_> = left.iter().filter(was_made).map(|change| change.path.to_string()).collect();
            if missing.is_empty() {
                return Ok(StateNotes::new(self.place.clone(), false, None).add_to(resource.outputs(wanted, view)));
            }
            let missing = missing.join(", ");
            if wait.elapsed() > READS_CATCH_UP_WITHIN {
                let warning = "the change was accepted but does not show. The next `up` will try it again";
                self.cx.warn(format!("{missing}: {warning}")).await;
                let applied = resource.inputs_in_effect(stored.previous(), &view, &mut Findings::default())?;
                let notes = StateNotes::new(self.place.clone(), false, Some(applied));
                return Ok(notes.add_to(resource.outputs(wanted, resource.outputs(stored.previous(), view))));
            }
            wait.pause(missing).await?;
        }
    }

    /// The resource with all that it owned before or owns now, and the remembered properties of `program`.
    fn view(&self, live: &Value, program: &Value) -> Value {
        let previous = if self.stored.is_imported() { self.wanted } else { self.stored.previous() };
        observed(&self.resource.shape, live, &[previous, self.wanted, program], &self.stored.state)
    }

    /// The truest state that can be had after a failure.
    async fn salvage(&self) -> Stored {
        let Self { resource, stored, wanted, .. } = *self;
        let (cx, previous) = (&self.cx.afterwards(), stored.previous());
        let (view, applied) = match cx.bounded(resource.handlers.read(cx, self.id, wanted)).await {
            Ok(Some(live)) => {
                let view = self.view(&live, previous);
                let applied = resource.inputs_in_effect(previous, &view, &mut Findings::default());
                (view, applied.unwrap_or_else(|_| previous.clone()))
            }
            Ok(None) | Err(_) => (stored.state.clone(), previous.clone()),
        };
        // Either version of a value may be in the service now, so it is secret if either is.
        let applied = crate::secrecy::carry(&resource.shape, wanted, &applied);
        let outputs = resource.outputs(wanted, resource.outputs(previous, view));
        let notes = StateNotes::new(self.place.clone(), stored.is_being_created(), Some(applied));
        Stored { inputs: wanted.clone(), state: notes.add_to(outputs) }
    }
}
