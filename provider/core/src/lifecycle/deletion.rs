//! Delete, and the guard in it. Every route by which the engine destroys something ends here, and most get past Diff.

use super::notes::{InputNotes, StateNotes};
use super::operation::retry_if_ambiguous;
use super::{ResourceType, Stored};
use crate::diff::observed;
use crate::run::{Entry, Record};
use crate::shape::{Identity, Role};
use crate::{Client, Container, Context, Declared, Draft, Error, Result, Urn, Value};

/// A deletion that has passed the guard, and what the run has shown of its cause.
pub struct Deletion<'a, R> {
    /// The object as it was last seen, with its options.
    pub state: &'a R,
    /// The inputs that it was last given.
    pub inputs: Draft<'a, R>,
    /// The resource as the program has it now, if this object has been replaced or is about to be.
    pub successor: Option<Declared<R>>,
    /// Whether it is to be replaced, and goes before its successor is made.
    pub goes_first: bool,
    /// What becomes of the container that it lives in.
    pub container: ContainerFate,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ContainerFate {
    Stays,
    /// It is in this stack, and the run has not shown that the program keeps it.
    Goes,
    /// It is in no stack that is known, and this stack is being destroyed.
    Unknown,
}

impl<'a> Deletion<'a, Value> {
    pub(super) fn typed<'b, R>(&self, state: &'b R) -> Deletion<'b, R>
    where
        'a: 'b,
    {
        let successor = self.successor.as_ref().map(Declared::typed);
        Deletion {
            state,
            inputs: self.inputs.typed(),
            successor,
            goes_first: self.goes_first,
            container: self.container,
        }
    }
}

/// The ID of the container that stored inputs are in.
fn container_in<C: Client>(inputs: &Value) -> Option<String> {
    C::container_of(inputs).or(InputNotes::of(inputs).container).as_str().map(str::to_owned)
}

/// What Delete will need to know of a resource's container, since a destroy runs no program. `served` is the one that
/// its component is for.
pub(super) fn container_notes<C: Client>(
    cx: &Context<C>,
    earlier: &Value,
    inputs: &Value,
    served: Value,
) -> InputNotes {
    let own = C::container_of(inputs);
    let container = Some(served).filter(|served| own.is_null() && served.as_str().is_some());
    let container_in_stack = own.or(container.clone()).as_str().map(|id| {
        // A run with targets does not show the others.
        let was_in_stack = InputNotes::of(earlier).container_in_stack == Some(true);
        cx.run.record().keeps_container(id) || (was_in_stack && container_in::<C>(earlier).as_deref() == Some(id))
    });
    InputNotes { container, container_in_stack, ..InputNotes::default() }
}

/// What the guard decides.
enum Ruling {
    Delete,
    /// The object has passed to another entry in the state, so only this entry goes.
    Leave,
    Refuse(Error),
    /// As `Refuse`, for the sake of a container. All else that belongs to one is then refused too.
    Halt(Error),
}

impl<C: Client> ResourceType<C> {
    pub async fn delete(&self, cx: &Context<C>, id: &str, stored: &Stored) -> Result<()> {
        stored.ensure_is_at(&C::location(cx).await?)?;
        let container = container_in::<C>(&stored.inputs);
        let (entry, fate, mut ruling) = {
            let record = cx.run.record();
            let entry = record.resources.get(&cx.urn.0).cloned().unwrap_or_default();
            let fate = fate(&record, container.as_deref(), &stored.inputs);
            let ruling = self.rule(cx, &record, &entry, id, stored);
            (entry, fate, ruling)
        };
        if let (Ruling::Delete | Ruling::Halt(_), ContainerFate::Goes, Some(container)) = (&ruling, fate, &container) {
            match C::container_deletability(cx, container).await? {
                Container::Gone => ruling = Ruling::Delete,
                Container::Deletable => {}
                Container::Protected(reason) => ruling = Ruling::Halt(reason),
            }
        }
        let must_look = match ruling {
            Ruling::Leave => return Ok(()),
            Ruling::Delete => self.unique_id(&stored.state).is_some(),
            Ruling::Refuse(_) | Ruling::Halt(_) => true,
        };
        let reported = if must_look { self.handlers.read(cx, id, &stored.inputs).await? } else { None };
        match (reported, ruling) {
            (Some(reported), _) if self.is_another(stored, &reported) => {
                cx.warn(format!("the one that this stack made is gone. {id} is now another, which is left alone"))
                    .await;
                return Ok(());
            }
            (Some(_), Ruling::Refuse(error)) => return Err(error),
            (Some(_), Ruling::Halt(error)) => return Err(cx.run.record().refusal.insert(error).clone()),
            _ => {}
        }
        if self.deletes_only_what_it_made && StateNotes::of(&stored.state).made.is_none() {
            cx.warn(format!("{id} stays, with all that it holds, because this stack did not make it")).await;
            return Ok(());
        }

        let mut state = observed(&self.shape, &stored.state, &[stored.previous()], &stored.state);
        for option in self.shape.properties().iter().filter(|property| property.role == Role::ProviderOption) {
            state.set(option.name, stored.inputs.at(option.name).clone());
        }
        let deletion = || Deletion {
            state: &state,
            inputs: Draft::root(&stored.inputs),
            successor: entry.declared(&cx.urn.0).filter(|_| !entry.keeps(id)),
            goes_first: goes_first(&entry),
            container: fate,
        };
        retry_if_ambiguous(|| self.handlers.delete(cx, id, deletion())).await?;
        if entry.keeps(id) {
            cx.run.record().resources.remove(&cx.urn.0);
        }
        Ok(())
    }

    fn rule(&self, cx: &Context<C>, record: &Record, entry: &Entry, id: &str, stored: &Stored) -> Ruling {
        if entry.keeps(id) {
            return if entry.returns == stored.returns() { Ruling::Delete } else { Ruling::Leave };
        }
        let noun = self.noun();
        if let Some((urn, holder)) = self.holder_of(record, &cx.urn, id) {
            let forget = format!("To drop only the old name, run{}", cx.command_to_forget());
            let message = format!("{id} was not deleted, because the resource '{}' stands for it too", urn.name());
            return if holder.is_new { Ruling::Leave } else { Ruling::Refuse(Error::new(message).advise(forget)) };
        }
        if self.failed_for_good(stored) {
            return Ruling::Delete;
        }
        let is_replaced = entry.inputs.is_some() || goes_first(entry);
        if let Some(guard) = self.guard
            && is_replaced
            && !self.may_be_replaced(entry.inputs.as_ref().unwrap_or(&stored.inputs))
        {
            let message = format!("the {noun} {id} was not deleted, because it is being replaced without {guard}");
            return Ruling::Halt(Error::new(message).advise(format!(
                "Set that to true if you want to lose all that is in it. Otherwise, if a new {noun} has been made, put \
                 back the state from before that run with `pulumi stack import`, and delete the new one"
            )));
        }
        if entry.inputs.is_some() && !entry.is_ready && (entry.id.is_some() || record.has_failed) && !goes_first(entry)
        {
            let message = format!("{id} was not deleted, because the {noun} that is to replace it is not ready");
            return Ruling::Refuse(
                Error::new(message).advise("Remove the cause and run `pulumi up`, or undo the edit"),
            );
        }

        let container = if self.guard.is_some() { Some(id.to_owned()) } else { container_in::<C>(&stored.inputs) };
        if container.is_none() && !cx.urn.is_a_components_child() {
            return Ruling::Delete;
        }
        if let Some(refusal) = &record.refusal {
            return Ruling::Refuse(refusal.clone());
        }
        if record.has_failed && !goes_first(entry) {
            let message = format!("{id} was not deleted, because what failed in this run may have been its successor");
            return Ruling::Refuse(Error::new(message).advise("The next `pulumi up` without a failure deletes it"));
        }
        let renamed = container.and_then(|it| as_a_rename(record, &it, stored, &format!("{id} was not deleted")));
        renamed.map_or(Ruling::Delete, Ruling::Halt)
    }

    /// An update that takes an object out of a container which seems to be renamed costs that as much as a deletion.
    pub(super) async fn ensure_may_move(
        &self,
        cx: &Context<C>,
        id: &str,
        stored: &Stored,
        inputs: &Value,
    ) -> Result<()> {
        let (from, to) = (container_in::<C>(&stored.inputs), container_in::<C>(inputs));
        let Some(from) = from.filter(|from| to.is_some_and(|to| to != *from)) else { return Ok(()) };
        let refusal = as_a_rename(&cx.run.record(), &from, stored, &format!("{id} was not moved"));
        match refusal {
            Some(error) if !matches!(C::container_deletability(cx, &from).await?, Container::Gone) => Err(error),
            _ => Ok(()),
        }
    }

    /// Another resource of the program that stands for this object.
    fn holder_of<'a>(&self, record: &'a Record, own: &Urn, id: &str) -> Option<(Urn, &'a Entry)> {
        let in_any_case = self.shape.properties().iter().any(|property| property.identity == Some(Identity::AnyCase));
        let is_it = |other: &str| other == id || (in_any_case && other.eq_ignore_ascii_case(id));
        let mut all = record.resources.iter().map(|(urn, entry)| (Urn(urn.clone()), entry));
        all.find(|(urn, entry)| {
            let is_alike = !self.owns_part_of_object && urn != own && urn.token() == own.token();
            is_alike && entry.inputs.is_some() && entry.id.as_deref().is_some_and(is_it)
        })
    }
}

fn goes_first(entry: &Entry) -> bool {
    let awaits_creation = entry.is_new && !entry.has_been_tried;
    awaits_creation || entry.existing.as_ref().is_some_and(|existing| existing.goes_first)
}

fn fate(record: &Record, container: Option<&str>, inputs: &Value) -> ContainerFate {
    let is_elsewhere = InputNotes::of(inputs).container_in_stack == Some(false);
    match container {
        Some(id) if record.keeps_container(id) => ContainerFate::Stays,
        Some(_) if !is_elsewhere => ContainerFate::Goes,
        _ if record.has_program() => ContainerFate::Stays,
        _ => ContainerFate::Unknown,
    }
}

/// The error for an object of `container`, if the run has dropped that and makes another. It begins with the `outcome`.
fn as_a_rename(record: &Record, container: &str, stored: &Stored, outcome: &str) -> Option<Error> {
    let is_elsewhere = InputNotes::of(&stored.inputs).container_in_stack == Some(false);
    if is_elsewhere || record.keeps_container(container) {
        return None;
    }
    let (urn, _) = record.resources.iter().find(|(_, other)| other.is_new && other.may_replace == Some(false))?;
    let newcomer = Urn(urn.clone());
    let noun = newcomer.token().rsplit(':').next().unwrap_or_default();
    Some(Error::new(format!(
        "{outcome}. The program no longer has the {noun} {container}, and this run makes the {noun} '{}', \
         which is how a rename looks. To keep {container}, put the old name back and run `pulumi up`, and then rename \
         it with the option `aliases`, which a component needs a current CLI for. To delete {container} and all that is \
         in it, run `pulumi up` again",
        newcomer.name()
    )))
}
