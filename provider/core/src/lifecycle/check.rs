//! Check of a resource: its name, its shape, and what can be said of the edit from the inputs alone.

use super::deletion::container_notes;
use super::exposure::warn_of_secret_ids;
use super::notes::InputNotes;
use super::{Naming, ResourceType, Stored};
use crate::check::check_edit;
use crate::run::Existing;
use crate::shape::{Role, Shape};
use crate::{Client, Context, Diagnostics, Draft, Error, InputChange, Path, Planned, Replacement, Result, Stage};
use crate::{ForeignStateGuard, Value, secrecy};

pub struct CheckRequest {
    /// Empty for a resource that is to be created.
    pub previous: Value,
    pub given: Value,
    pub naming: Naming,
}

impl<C: Client> ResourceType<C> {
    /// Gives the checked inputs, and the failures. Inputs that have not changed cause no warning and no call.
    pub async fn check(&self, cx: &Context<C>, request: CheckRequest) -> (Value, Vec<String>) {
        let CheckRequest { previous, mut given, mut naming } = request;
        let is_new = previous.is_blank();
        if let Err(error) = self.ensure_is_ours(!is_new && !InputNotes::are_in(&previous)) {
            return (given, vec![error.to_string()]);
        }
        let parentage = cx.run.parentage(&cx.urn);
        if parentage.is_blocked {
            return (if is_new { given } else { previous }, Vec::new());
        }
        // The engine checks a replacement a second time with no previous inputs, and it is to keep what is held.
        let (predecessor, earlier) = cx.run.begin_check(&cx.urn, &previous).unzip();
        let held = if InputNotes::are_in(&previous) { &previous } else { &Value::NULL };
        let earlier = earlier.as_ref().unwrap_or(held);

        let mut diagnostics = Diagnostics::default();
        if self.guard.is_some() {
            naming.sign(&cx.urn);
        }
        let generated_name = naming.apply(&self.shape, &previous, &mut given, &mut diagnostics).then_some(true);
        let answers = self.look_up(cx, earlier, &mut given, &mut diagnostics).await;
        let mut inputs = check_edit(&self.shape, held, &given, &mut diagnostics);
        self.handlers.validate(cx, Stage::Inputs(Draft::root(&inputs)), &mut diagnostics).await;
        cx.add_provider_defaults(&self.shape, &previous, &mut inputs, &mut diagnostics);
        if !earlier.is_blank() {
            (self.apply_keep_options)(earlier, &mut inputs);
        }
        let notes = container_notes(cx, earlier, &inputs, parentage.container);
        let mut inputs = InputNotes { generated_name, answers, ..notes }.add_to(inputs);
        self.declare(cx, &inputs);
        if is_new {
            self.handlers.validate(cx, Stage::NewInputs(Draft::root(&inputs)), &mut diagnostics).await;
        }

        if diagnostics.failures.is_empty() && !self.is_unchanged(&previous, &inputs) {
            let validation = self.validate_change(cx, &previous, predecessor, &mut inputs, &mut diagnostics);
            let outcome = cx.with_deadline(validation).await;
            diagnostics.add(outcome.map_err(Into::into));
            cx.show_warnings(&diagnostics).await;
        }
        (inputs, diagnostics.failures.iter().map(ToString::to_string).collect())
    }

    /// Stops at the [`ForeignStateGuard`], if what the engine has stored `is_foreign`.
    pub(super) fn ensure_is_ours(&self, is_foreign: bool) -> Result<()> {
        let Some(ForeignStateGuard { token, advice }) = self.foreign_state_guard.filter(|_| is_foreign) else {
            return Ok(());
        };
        let danger = format!("this stack holds a {token} of the same name. Going on would make its provider delete it");
        Err(Error::new(danger).advise(advice))
    }

    pub(super) fn declare(&self, cx: &Context<C>, inputs: &Value) {
        cx.run.declare(&cx.urn, &self.shape, inputs, Planned::Nothing);
        cx.run.record().entry(&cx.urn).may_replace = self.guard.map(|_| self.may_be_replaced(inputs));
    }

    /// A program need not spell what it has imported as the import did.
    fn is_unchanged(&self, previous: &Value, inputs: &Value) -> bool {
        let (previous, inputs) = (&self.without_questions(previous), &self.without_questions(inputs));
        let stored = Stored { inputs: previous.clone(), state: previous.clone() };
        let is_same = inputs.to_json().is_some_and(|inputs| Some(inputs) == previous.to_json());
        (is_same && !secrecy::hides_more(previous, inputs))
            || (stored.is_imported() && self.diff(&stored, inputs, &[]).changes.is_empty())
    }

    async fn validate_change(
        &self,
        cx: &Context<C>,
        previous: &Value,
        predecessor: Option<Existing>,
        inputs: &mut Value,
        diagnostics: &mut Diagnostics,
    ) -> Result<()> {
        let previous = Some(previous).filter(|previous| !previous.is_blank());
        if previous.is_none() && predecessor.is_none() {
            C::ensure_intended_location(cx, &cx.run.stack_settings(&cx.urn)).await?;
        }
        // The engine checks one resource at a time, so credentials that do not work are reported here, once.
        let location = C::location(cx).await?;
        warn_of_secret_ids(&self.shape, inputs, &Path::default(), diagnostics);
        if let Some(previous) = previous {
            // Check gets no outputs. The previous inputs stand in for them.
            let stored = Stored { inputs: previous.clone(), state: previous.clone() };
            if !stored.is_imported() && self.diff(&stored, inputs, &[]).replacement.is_none() {
                warn_of_idle_edits(&self.shape, previous, inputs, &Path::default(), diagnostics);
            }
        } else {
            cx.run.record().location = Some(location);
            cx.run.record().ensure_all_are_in_place()?;
        }
        let mut replaced = None;
        if let Some(predecessor) = &predecessor {
            self.ensure_may_replace(predecessor, inputs)?;
            if self.goes_back(cx, predecessor, inputs).await? {
                return Ok(());
            }
            replaced = self.replaced(cx, predecessor, inputs).await?;
        }
        if replaced.as_ref().is_some_and(|replaced| replaced.is_certain && replaced.order == Replacement::DeleteFirst) {
            self.preflight_successor(cx, inputs, diagnostics).await;
        }
        let change = InputChange { previous: previous.cloned(), inputs: Draft::root(inputs), replaced };
        self.handlers.validate(cx, Stage::ChangedInputs(change), diagnostics).await;
        Ok(())
    }
}

/// Some edits change nothing. The user is told, since the diff cannot show that.
fn warn_of_idle_edits(shape: &Shape, previous: &Value, inputs: &Value, path: &Path, diagnostics: &mut Diagnostics) {
    for property in shape.properties() {
        let (before, now, path) = (previous.at(property.name), inputs.at(property.name), path.key(property.name));
        let edited = !now.is_null() && !now.contains_unknown() && now.to_json() != before.to_json();
        match property.on_omit {
            Some(advice) if now.is_null() && !before.is_null() => {
                diagnostics.warn(&path, format!("leaving this out keeps it as it is. {advice}"));
            }
            _ if property.role == Role::CreationOnly && edited => {
                diagnostics.warn(&path, "counts only at creation, so this edit changes nothing");
            }
            _ if property.role == Role::SentOnChange && edited && before.is_null() => {
                diagnostics
                    .warn(&path, "is sent when it changes from one value to another, so adding it changes nothing");
            }
            _ => warn_of_idle_edits(&property.shape, before, now, &path, diagnostics),
        }
    }
}
