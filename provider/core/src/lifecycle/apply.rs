//! Create and Update. Once the service has accepted a create, no failure loses the resource.

use std::time::Duration;

use super::making::Made;
use super::notes::StateNotes;
use super::operation::{Operation, gone};
use super::{ResourceType, Stored};
use crate::{Client, Context, Error, Location, PathPattern, Result, Value};

/// How long the engine may take to show a first resource that exists.
const SHOWS_ONE_WITHIN: Duration = Duration::from_secs(2);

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
    pub async fn create(&self, cx: &Context<C>, inputs: &Value) -> Result<(String, Value), Failure> {
        cx.run.record().entry(&cx.urn).has_been_tried = true;
        recorded(cx, self.create_or_take_back(cx, inputs).await)
    }

    pub async fn update(
        &self,
        cx: &Context<C>,
        id: &str,
        stored: &Stored,
        inputs: &Value,
        ignored: &[PathPattern],
    ) -> Result<Value, Failure> {
        let outcome = self.converge(cx, id, stored, inputs, ignored).await;
        Ok(recorded(cx, outcome.map(|outputs| (id.to_owned(), outputs)))?.1)
    }

    async fn create_or_take_back(&self, cx: &Context<C>, inputs: &Value) -> Result<(String, Value), Failure> {
        let location = cx.with_deadline(location_for_new(cx)).await?;
        let predecessors = cx.with_deadline(self.lineage(cx, inputs)).await?;
        let notes = StateNotes { location: location.clone(), predecessors, ..StateNotes::default() };
        let earlier = cx.run.record().entry(&cx.urn).goes_back_to.take();
        if let Some(earlier) = earlier {
            return self.take_back(cx, &earlier, notes, inputs).await;
        }
        let outcome = self.make(cx, inputs).await?;
        let made = (self.deletes_only_what_it_made && cx.has_written()).then_some(true);
        let notes = StateNotes { creating: Some(true), applied: Some(inputs.clone()), made, ..notes };
        let stored = Stored { inputs: inputs.clone(), state: notes.add_to(inputs.clone()) };
        let id = match outcome {
            Made::Certainly(id) => id,
            Made::Perhaps(id, error) => return Err(Failure::Partial { id, stored: stored.into(), error }),
        };
        let outputs = Operation::creation(self, cx, &id, &stored, location).run().await?;
        Ok((id, outputs))
    }

    pub(super) async fn converge(
        &self,
        cx: &Context<C>,
        id: &str,
        stored: &Stored,
        inputs: &Value,
        ignored: &[PathPattern],
    ) -> Result<Value, Failure> {
        ensure_is_not_blocked(cx)?;
        let location = cx.with_deadline(C::location(cx)).await?;
        stored.ensure_is_at(&location)?;
        cx.with_deadline(self.ensure_may_move(cx, id, stored, inputs)).await?;
        match cx.with_deadline(self.read_own(cx, id, stored, inputs)).await? {
            Some(_) => Operation::update(self, cx, id, stored, inputs, ignored, location).run().await,
            // It was kept in state in case an unconfirmed call had made it.
            None if stored.is_being_created() && self.handlers.id_of(inputs).is_some_and(|same| same == id) => {
                Ok(Box::pin(self.create_or_take_back(cx, inputs)).await?.1)
            }
            None => Err(gone().into()),
        }
    }
}

/// Tells the record of the run what came of a create or an update.
fn recorded<C>(cx: &Context<C>, outcome: Result<(String, Value), Failure>) -> Result<(String, Value), Failure> {
    let mut record = cx.run.record();
    record.has_failed |= outcome.is_err();
    let (id, state) = match &outcome {
        Ok((id, state)) => (id, state),
        Err(Failure::Partial { id, stored, .. }) => (id, &stored.state),
        Err(Failure::Clean(_)) => return outcome,
    };
    let (entry, notes) = (record.entry(&cx.urn), StateNotes::of(state));
    (entry.id, entry.is_ready) = (Some(id.clone()), notes.creating.is_none());
    entry.returns = notes.returns.unwrap_or_default();
    outcome
}

/// The engine skips a resource whose dependency has failed. This is for one that it knows no dependency of.
fn ensure_is_not_blocked<C>(cx: &Context<C>) -> Result<()> {
    match cx.run.parentage(&cx.urn).is_blocked {
        true => Err(Error::new("this needs a value from a resource that has failed, or that this run leaves out")),
        false => Ok(()),
    }
}

/// Where a new object goes, which must be where the provider's others are.
async fn location_for_new<C: Client>(cx: &Context<C>) -> Result<Location> {
    ensure_is_not_blocked(cx)?;
    let location = C::location(cx).await?;
    cx.run.record().location = Some(location.clone());
    // With no preview, a new resource may come before any that would show that the provider has moved.
    let mut wait = cx.wait_for("the engine to show where the stack's other resources are");
    let is_in_doubt = || Some(cx.run.record()).is_some_and(|record| record.is_reconfigured && !record.knows_of_any());
    while is_in_doubt() && wait.elapsed() < SHOWS_ONE_WITHIN {
        wait.pause("the provider's settings have changed").await?;
    }
    cx.run.record().ensure_all_are_in_place()?;
    Ok(location)
}
