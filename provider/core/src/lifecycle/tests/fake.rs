//! A service that keeps queues in memory, its one resource, and an engine that asks what Pulumi's would.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::Value as Json;
use tokio_util::sync::CancellationToken;

use crate::grpc::Log;
use crate::lifecycle::{CheckRequest, Failure, Naming, Plan, ResourceType, Stored};
use crate::run::Run;
use crate::secrecy::Redactor;
use crate::{Client, Context, Deletion, Diagnostics, Draft, Error, FindBy, Location, Resource, Result, Shaped, Stage};
use crate::{RuleResult, Update, Urn, Value, check_each};

#[derive(Default)]
pub struct Service {
    pub queues: Mutex<BTreeMap<String, Queue>>,
    /// The writes that it has taken, in order.
    pub writes: Mutex<Vec<String>>,
    pub reads: Mutex<usize>,
    pub fault: Mutex<Option<Fault>>,
    /// The stages that were validated, in order.
    pub stages: Mutex<Vec<&'static str>>,
}

/// What goes wrong once.
#[derive(Clone, Copy, PartialEq)]
pub enum Fault {
    AnswerToCreateIsLost,
    OwnerIsRefused,
}

impl Service {
    fn fail_on(&self, fault: Fault) -> Result<()> {
        self.fault.lock().take_if(|due| *due == fault).map_or(Ok(()), |_| Err(Error::new("the service has failed")))
    }

    pub fn edit(&self, name: &str, edit: impl FnOnce(&mut Queue)) {
        edit(self.queues.lock().get_mut(name).unwrap());
    }
}

impl Client for Service {
    type Config = Value;

    async fn connect(_: Draft<'_, Value>) -> Result<Self> {
        Ok(Self::default())
    }

    async fn location(_: &Context<Self>) -> Result<Location> {
        Ok(Location::from([("region".into(), "north".into())]))
    }
}

/// A queue.
#[derive(Shaped, Clone, Default)]
pub struct Queue {
    /// Is its ID.
    #[property(identity)]
    pub name: String,
    /// Is set by the call that creates it.
    #[property(default = 1)]
    pub size: i32,
    /// Takes a call of its own.
    pub owner: Option<String>,
    /// Guards it.
    #[property(provider_option, default = false)]
    pub allow_replacement: bool,
    /// Counts the changes of its size.
    #[property(output, changes_with(size))]
    pub revision: i32,
    /// Tells it from another of the same name.
    #[property(unique_id)]
    pub serial: String,
}

impl Resource for Queue {
    type Client = Service;
    const TOKEN: &'static str = "mq:Queue";
    const ID_FORM: &'static str = "NAME";
    const FIND_BY_INPUTS: FindBy<Self> = FindBy::Id(|inputs| inputs.name.clone());
    const ALLOW_REPLACEMENT_OPTION: Option<&'static str> = Some(Self::NAMES.allow_replacement);

    async fn validate(cx: &Context<Service>, stage: Stage<'_, Self>, diagnostics: &mut Diagnostics) {
        let name = match stage {
            Stage::Inputs(queue) => {
                check_each!(diagnostics, [queue.size().fail_if(queue.size().get()? < 0, "is negative")]);
                "inputs"
            }
            Stage::NewInputs(_) => "new inputs",
            Stage::ChangedInputs(_) => "changed inputs",
            Stage::Update(edit) => {
                check_each!(diagnostics, [shrinks_safely(edit.observed, &edit.desired, diagnostics)]);
                "update"
            }
            Stage::UpdateImpact(_) => "impact",
            Stage::Preflight(_) => "preflight",
        };
        cx.stages.lock().push(name);
    }

    async fn create(cx: &Context<Service>, inputs: &Self) -> Result<String> {
        let name = inputs.name.clone();
        cx.note_write();
        if cx.queues.lock().contains_key(&name) {
            return Err(cx.collision(&format!("the queue {name}"), &name));
        }
        let queue = Self { name: name.clone(), size: inputs.size, serial: "first".into(), ..Self::default() };
        cx.queues.lock().insert(name.clone(), queue);
        cx.writes.lock().push(format!("create {name}"));
        cx.fail_on(Fault::AnswerToCreateIsLost).map(|()| name)
    }

    async fn read(cx: &Context<Service>, name: &str) -> Result<Option<Self>> {
        *cx.reads.lock() += 1;
        Ok(cx.queues.lock().get(name).cloned())
    }

    async fn update(cx: &Context<Service>, name: &str, update: Update<'_, Self>) -> Result<()> {
        if let Some(&size) = update.changed(|queue| &queue.size) {
            cx.note_call();
            cx.edit(name, |queue| (queue.size, queue.revision) = (size, queue.revision + 1));
            cx.writes.lock().push(format!("size {size}"));
        }
        if let Some(owner) = update.changed(|queue| &queue.owner) {
            cx.note_call();
            cx.fail_on(Fault::OwnerIsRefused)?;
            cx.edit(name, |queue| queue.owner.clone_from(owner));
            cx.writes.lock().push(format!("owner {}", owner.as_deref().unwrap_or("none")));
        }
        Ok(())
    }

    async fn delete(cx: &Context<Service>, name: &str, _: Deletion<'_, Self>) -> Result<()> {
        cx.queues.lock().remove(name);
        cx.writes.lock().push(format!("delete {name}"));
        Ok(())
    }
}

fn shrinks_safely(observed: &Queue, desired: &Draft<Queue>, diagnostics: &mut Diagnostics) -> RuleResult {
    let size = desired.size();
    size.warn_if(diagnostics, size.get()? < observed.size, "shrinking drops messages");
    size.fail_if(size.get()? == 0, "cannot go to 0")
}

/// One run of the engine, for one resource.
pub struct Engine {
    pub service: Arc<Service>,
    pub urn: Urn,
    resource: ResourceType<Service>,
    run: Arc<Run>,
    log: Log,
}

impl Engine {
    pub fn new() -> Self {
        Self::against(Arc::default())
    }

    fn against(service: Arc<Service>) -> Self {
        let urn = Urn("urn:pulumi:dev::shop::fake:mq:Queue::orders".into());
        Self { service, urn, resource: ResourceType::of::<Queue>(), run: Arc::default(), log: Log::default() }
    }

    /// A later run, in which the service has yet to be written to.
    pub fn next_run(&self) -> Self {
        self.service.writes.lock().clear();
        self.service.stages.lock().clear();
        Self::against(self.service.clone())
    }

    pub fn writes(&self) -> Vec<String> {
        self.service.writes.lock().clone()
    }

    pub fn warnings(&self) -> Vec<String> {
        self.log.warnings.lock().clone()
    }

    fn context(&self) -> Context<Service> {
        let (service, urn, log) = (self.service.clone(), self.urn.clone(), self.log.clone());
        let mut cx =
            Context::new(service, urn, log, Redactor::default(), CancellationToken::new(), Duration::from_secs(30));
        cx.run = self.run.clone();
        cx
    }

    /// The checked inputs, or the failures.
    pub async fn check(&self, stored: Option<&Stored>, program: Json) -> Result<Value, Vec<String>> {
        let previous = stored.map(|stored| stored.inputs.clone()).unwrap_or_default();
        let request = CheckRequest { previous, given: program.into(), naming: Naming::Disabled { seed: Vec::new() } };
        let (inputs, failures) = self.resource.check(&self.context(), request).await;
        if failures.is_empty() { Ok(inputs) } else { Err(failures) }
    }

    /// Check and Diff of a resource that exists.
    pub async fn diff(&self, stored: &Stored, program: Json) -> (Value, Plan) {
        let inputs = self.check(Some(stored), program).await.unwrap();
        self.run.note_diff(&self.urn, id_in(stored), stored, &inputs).unwrap();
        let plan = self.resource.shown_diff(stored, &inputs, &[]);
        (inputs, plan)
    }

    pub async fn create(&self, program: Json) -> Result<Stored, Failed> {
        let inputs = self.check(None, program).await.unwrap();
        let (_, state) = self.resource.create(&self.context(), &inputs).await?;
        Ok(Stored { inputs, state })
    }

    pub async fn preview_update(&self, stored: &Stored, program: Json) -> Result<Value> {
        let ((inputs, plan), cx) = (self.diff(stored, program).await, self.context());
        let outputs = self.resource.preview_update(&cx, id_in(stored), stored, &inputs, &[]).await?;
        self.resource.preflight_update(&cx, &plan, &inputs).await.map(|()| outputs)
    }

    pub async fn update(&self, stored: &Stored, program: Json) -> Result<Stored, Failed> {
        let (inputs, _) = self.diff(stored, program).await;
        let state = self.resource.update(&self.context(), id_in(stored), stored, &inputs, &[]).await?;
        Ok(Stored { inputs, state })
    }

    pub async fn refresh(&self, stored: &Stored) -> Option<Stored> {
        self.resource.read(&self.context(), id_in(stored), stored).await.unwrap()
    }

    pub async fn delete(&self, stored: &Stored) -> Result<()> {
        self.resource.delete(&self.context(), id_in(stored), stored).await
    }
}

fn id_in(stored: &Stored) -> &str {
    stored.state.at(Queue::NAMES.name).as_str().unwrap()
}

/// A failure, and what the engine is to store in spite of it.
#[derive(Debug)]
pub struct Failed {
    pub message: String,
    pub partial: Option<Stored>,
}

impl From<Failure> for Failed {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Clean(error) => Self { message: error.to_string(), partial: None },
            Failure::Partial { stored, error, .. } => Self { message: error.to_string(), partial: Some(*stored) },
        }
    }
}
