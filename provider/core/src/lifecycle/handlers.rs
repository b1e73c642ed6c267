//! A resource with its type erased, so that the lifecycle is compiled once.

use std::marker::PhantomData;
use std::sync::LazyLock;

use futures::future::BoxFuture;

use super::Deletion;
use super::lookup::Lookup;
use super::making::Claims;
use crate::shape::Shape;
use crate::{Client, Context, Diagnostics, Draft, Edit, FindBy, InputChange, NotYetKnown, Proposal, Replaced};
use crate::{ForeignStateGuard, Resource, Result, Shaped, Stage, Timeouts, Update, Value};

pub struct ResourceType<C> {
    pub token: &'static str,
    pub id_form: &'static str,
    /// Built when it is first needed, since a run uses few of the types.
    pub shape: LazyLock<Shape>,
    pub timeouts: Timeouts,
    pub guard: Option<&'static str>,
    pub foreign_state_guard: Option<ForeignStateGuard>,
    pub(super) handlers: Box<dyn Handlers<C>>,
    pub(super) claims: Claims,
    pub(super) lookups: Vec<Lookup<C>>,
    pub(super) apply_keep_options: fn(&Value, &mut Value),
    pub owns_part_of_object: bool,
    pub(super) deletes_only_what_it_made: bool,
}

impl<C: Client> ResourceType<C> {
    /// The last word of its token.
    pub(super) fn noun(&self) -> &str {
        self.token.rsplit(':').next().unwrap_or_default()
    }

    /// Whether these inputs let the resource be replaced.
    pub(super) fn may_be_replaced(&self, inputs: &Value) -> bool {
        self.guard.is_none_or(|guard| inputs.at(guard).data == crate::Data::Bool(true))
    }

    /// What the resource's `validate` finds at one stage.
    pub(crate) async fn validate(&self, cx: &Context<C>, stage: Stage<'_, Value>) -> Diagnostics {
        let mut diagnostics = Diagnostics::default();
        self.handlers.validate(cx, stage, &mut diagnostics).await;
        diagnostics
    }

    pub fn of<R: Resource<Client = C>>() -> Self {
        Self {
            token: R::TOKEN,
            id_form: R::ID_FORM,
            shape: LazyLock::new(R::shape),
            timeouts: R::TIMEOUTS,
            guard: R::ALLOW_REPLACEMENT_OPTION,
            foreign_state_guard: R::BLOCKS_SWITCH_FROM,
            handlers: Box::new(Typed::<R>(PhantomData)),
            claims: Claims::default(),
            lookups: R::LOOKUPS.iter().map(|&Lookup { option, fills, ask }| Lookup { option, fills, ask }).collect(),
            apply_keep_options: R::apply_keep_options,
            owns_part_of_object: R::OWNS_PART_OF_OBJECT,
            deletes_only_what_it_made: R::DELETES_ONLY_WHAT_IT_MADE,
        }
    }
}

type Pending<'a, T> = BoxFuture<'a, Result<T>>;

/// The methods of [`Resource`], on value trees.
pub(super) trait Handlers<C>: Send + Sync {
    fn create<'a>(&self, cx: &'a Context<C>, inputs: &'a Value) -> Pending<'a, String>;
    fn read<'a>(&self, cx: &'a Context<C>, id: &'a str, inputs: &'a Value) -> Pending<'a, Option<Value>>;
    fn update<'a>(&self, cx: &'a Context<C>, id: &'a str, update: Update<'a, Value>) -> Pending<'a, ()>;
    fn delete<'a>(&self, cx: &'a Context<C>, id: &'a str, deletion: Deletion<'a, Value>) -> Pending<'a, ()>;
    fn wait_until_stable<'a>(&self, cx: &'a Context<C>, id: &'a str) -> Pending<'a, ()>;
    fn wait_until_ready<'a>(&self, cx: &'a Context<C>, id: &'a str, inputs: &'a Value) -> Pending<'a, ()>;
    fn validate<'a>(
        &self,
        cx: &'a Context<C>,
        stage: Stage<'a, Value>,
        diagnostics: &'a mut Diagnostics,
    ) -> BoxFuture<'a, ()>;
    fn id_of(&self, inputs: &Value) -> Option<String>;
    fn find<'a>(&self, cx: &'a Context<C>, inputs: &'a Value) -> Pending<'a, Option<String>>;
    fn create_has_failed(&self, state: &Value) -> bool;
    fn import_inputs_of(&self, observed: &Value) -> Result<Value>;
}

struct Typed<R>(PhantomData<R>);

/// The object as it is and as it was recorded.
fn typed_objects<R: Shaped>(edit: &Edit<'_, Value>) -> Result<(R, R), NotYetKnown> {
    Ok((R::from_value(edit.observed)?, R::from_value(edit.recorded)?))
}

fn typed_edit<'a, R>(edit: Edit<'a, Value>, (observed, recorded): &'a (R, R)) -> Edit<'a, R> {
    let Edit { id, desired, inputs, changes, previewed, previous, .. } = edit;
    let (desired, inputs, previous) = (desired.typed(), inputs.typed(), previous.as_ref().map(Draft::typed));
    Edit { id, observed, recorded, desired, inputs, changes, previewed, previous }
}

fn typed_change<R: Shaped>(InputChange { previous, inputs, replaced }: InputChange<'_, Value>) -> InputChange<'_, R> {
    let previous = previous.and_then(|previous| R::from_value(&previous).ok());
    let replaced = replaced.and_then(|Replaced { observed, inputs, order, causes, is_certain }| {
        Some(Replaced { observed: R::from_value(&observed).ok()?, inputs, order, causes, is_certain })
    });
    InputChange { previous, inputs: inputs.typed(), replaced }
}

fn typed_proposal<R: Shaped>(proposal: Proposal<'_, Value>) -> Result<Proposal<'_, R>, NotYetKnown> {
    let Proposal { desired, inputs, observed, twin, may_collide, changes } = proposal;
    let observed = observed.as_ref().map(R::from_value).transpose()?;
    Ok(Proposal { desired: desired.typed(), inputs: inputs.typed(), observed, twin, may_collide, changes })
}

/// There is nothing to validate against an object of which a part is unknown.
async fn validate<R: Resource>(
    cx: &Context<R::Client>,
    stage: Stage<'_, Value>,
    diagnostics: &mut Diagnostics,
) -> Result<(), NotYetKnown> {
    let objects;
    let stage = match stage {
        Stage::Inputs(inputs) => Stage::Inputs(inputs.typed()),
        Stage::NewInputs(inputs) => Stage::NewInputs(inputs.typed()),
        Stage::ChangedInputs(change) => Stage::ChangedInputs(typed_change(change)),
        Stage::Update(edit) => {
            objects = typed_objects(&edit)?;
            Stage::Update(typed_edit(edit, &objects))
        }
        Stage::UpdateImpact(edit) => {
            objects = typed_objects(&edit)?;
            Stage::UpdateImpact(typed_edit(edit, &objects))
        }
        Stage::Preflight(proposal) => Stage::Preflight(typed_proposal(proposal)?),
    };
    R::validate(cx, stage, diagnostics).await;
    Ok(())
}

impl<R: Resource> Handlers<R::Client> for Typed<R> {
    fn create<'a>(&self, cx: &'a Context<R::Client>, inputs: &'a Value) -> Pending<'a, String> {
        Box::pin(async move { R::create(cx, &R::from_value(inputs)?).await })
    }

    fn read<'a>(&self, cx: &'a Context<R::Client>, id: &'a str, inputs: &'a Value) -> Pending<'a, Option<Value>> {
        Box::pin(async move { Ok(R::read_with_options(cx, id, Draft::root(inputs)).await?.as_ref().map(R::to_value)) })
    }

    fn update<'a>(&self, cx: &'a Context<R::Client>, id: &'a str, update: Update<'a, Value>) -> Pending<'a, ()> {
        Box::pin(async move {
            let (observed, desired) = (&R::from_value(update.observed)?, &R::from_value(update.desired)?);
            let (inputs, Update { is_new, previewed, .. }) = (&R::from_value(update.inputs)?, update);
            R::update(cx, id, Update { observed, desired, inputs, is_new, previewed }).await
        })
    }

    fn delete<'a>(&self, cx: &'a Context<R::Client>, id: &'a str, deletion: Deletion<'a, Value>) -> Pending<'a, ()> {
        Box::pin(async move { R::delete(cx, id, deletion.typed(&R::from_value(deletion.state)?)).await })
    }

    fn wait_until_stable<'a>(&self, cx: &'a Context<R::Client>, id: &'a str) -> Pending<'a, ()> {
        Box::pin(R::wait_until_stable(cx, id))
    }

    fn wait_until_ready<'a>(&self, cx: &'a Context<R::Client>, id: &'a str, inputs: &'a Value) -> Pending<'a, ()> {
        Box::pin(async move { R::wait_until_ready(cx, id, &R::from_value(inputs)?).await })
    }

    fn validate<'a>(
        &self,
        cx: &'a Context<R::Client>,
        stage: Stage<'a, Value>,
        diagnostics: &'a mut Diagnostics,
    ) -> BoxFuture<'a, ()> {
        Box::pin(async move { validate::<R>(cx, stage, diagnostics).await.unwrap_or_default() })
    }

    fn id_of(&self, inputs: &Value) -> Option<String> {
        let FindBy::Id(id_of) = R::FIND_BY_INPUTS else { return None };
        Some(id_of(&R::from_value(inputs).ok()?))
    }

    fn find<'a>(&self, cx: &'a Context<R::Client>, inputs: &'a Value) -> Pending<'a, Option<String>> {
        Box::pin(async move {
            let typed = R::from_value(inputs)?;
            let id = match R::FIND_BY_INPUTS {
                FindBy::Id(id_of) => id_of(&typed),
                FindBy::Search(search) => return search(cx, &typed).await,
            };
            Ok(R::read_with_options(cx, &id, Draft::root(inputs)).await?.map(|_| id))
        })
    }

    fn create_has_failed(&self, state: &Value) -> bool {
        R::from_value(state).is_ok_and(|state| state.create_has_failed())
    }

    fn import_inputs_of(&self, observed: &Value) -> Result<Value> {
        Ok(R::from_value(observed)?.into_import_inputs().to_value())
    }
}
