//! The engine's resource monitor, through which a component registers itself and its children.

use std::collections::{BTreeMap, BTreeSet};

use tonic::Status;
use tonic::transport::{Channel, Endpoint};

use super::proto::register_resource_request::{CustomTimeouts, PropertyDependencies, ResourceHooksBinding};
use super::proto::resource_monitor_client::ResourceMonitorClient;
use super::proto::{self, ConstructRequest, RegisterResourceRequest};
use crate::component::{Child, Handle};
use crate::value::wire::{UNKNOWN, decode, encode};
use crate::{Data, Error, Package, Path, Problem, Result, Urn, Value};

#[derive(Clone)]
pub struct Monitor(ResourceMonitorClient<Channel>);

impl Monitor {
    pub fn at(address: &str) -> Result<Self, Status> {
        let endpoint = Endpoint::from_shared(format!("http://{address}"));
        let channel =
            endpoint.map_err(|_| Status::invalid_argument("the monitor's address is not one"))?.connect_lazy();
        Ok(Self(ResourceMonitorClient::new(channel).max_decoding_message_size(super::MAX_MESSAGE_BYTES)))
    }

    pub async fn look_up(&self, reference: &Value) -> Result<Handle> {
        let Data::Reference(resource) = &reference.data else { return Err(Error::new("expected a resource")) };
        let request = proto::ResourceInvokeRequest {
            tok: "pulumi:pulumi:getResource".into(),
            args: Some(encode(&Value::object([("urn", resource.urn.as_str().into())]))),
            accept_resources: true,
        };
        let reply = self.0.clone().invoke(request).await.map_err(refused)?.into_inner();
        if let Some(failure) = reply.failures.first() {
            return Err(Error::new(&failure.reason));
        }
        let id = resource.id.as_deref().map(|id| id.clone().secret_if(reference.secret));
        let state = decode(reply.r#return).at("state").clone();
        Ok(Handle::new(resource.urn.clone(), id, state.secret_if(reference.secret)))
    }

    async fn register(&self, request: RegisterResourceRequest) -> Result<proto::RegisterResourceResponse> {
        let request = RegisterResourceRequest {
            accept_secrets: true,
            accept_resources: true,
            supports_partial_values: true,
            alias_specs: true,
            ..request
        };
        Ok(self.0.clone().register_resource(request).await.map_err(refused)?.into_inner())
    }
}

fn refused(status: Status) -> Error {
    Error::new(status.message())
}

/// A registered component, and the options that its children get from it. Older engines pass none of them on.
pub struct Family {
    pub monitor: Monitor,
    pub urn: Urn,
    package: &'static str,
    version: &'static str,
    request: ConstructRequest,
}

impl Family {
    pub async fn register(monitor: Monitor, package: &Package, request: ConstructRequest) -> Result<Self> {
        let hooks = request.resource_hooks.clone().map(|hooks| ResourceHooksBinding {
            before_create: hooks.before_create,
            after_create: hooks.after_create,
            before_update: hooks.before_update,
            after_update: hooks.after_update,
            before_delete: hooks.before_delete,
            after_delete: hooks.after_delete,
            on_error: hooks.on_error,
        });
        let registration = RegisterResourceRequest {
            r#type: request.r#type.clone(),
            name: request.name.clone(),
            parent: request.parent.clone(),
            protect: request.protect,
            retain_on_delete: request.retain_on_delete,
            dependencies: request.dependencies.clone(),
            providers: request.providers.clone(),
            deleted_with: request.deleted_with.clone(),
            aliases: request.aliases.clone(),
            additional_secret_outputs: request.additional_secret_outputs.clone(),
            replace_with: request.replace_with.clone(),
            replacement_trigger: request.replacement_trigger.clone(),
            hooks,
            ..Default::default()
        };
        let urn = Urn(monitor.register(registration).await?.urn);
        Ok(Self { monitor, urn, package: package.name, version: package.version, request })
    }

    /// Options that name a resource's properties or steer its replacement. A component has neither.
    pub fn unsupported_options(&self) -> impl Iterator<Item = Problem> {
        let options = [
            ("ignoreChanges", !self.request.ignore_changes.is_empty()),
            ("replaceOnChanges", !self.request.replace_on_changes.is_empty()),
            ("deleteBeforeReplace", self.request.delete_before_replace == Some(true)),
        ];
        options.into_iter().filter(|(_, set)| *set).map(|(option, _)| Problem {
            path: Path::default(),
            reason: format!(
                "the option {option} does nothing on a component. Set it on a child with the option transforms"
            ),
        })
    }

    pub fn is_preview(&self) -> bool {
        self.request.dry_run
    }

    pub fn token(&self, local: &str) -> String {
        format!("{}:{local}", self.package)
    }

    fn provider(&self) -> String {
        self.request.providers.get(self.package).cloned().unwrap_or_default()
    }

    /// `own` and the component's `dependsOn`, which the engine mixes with the dependencies of its inputs.
    fn dependencies(&self, own: BTreeSet<String>) -> Vec<String> {
        let is_of_input = |urn: &String| self.request.input_dependencies.values().any(|input| input.urns.contains(urn));
        let explicit = self.request.dependencies.iter().filter(|urn| !is_of_input(urn)).cloned();
        explicit.chain(own).collect::<BTreeSet<_>>().into_iter().collect()
    }

    pub async fn register_child(&self, child: Child<'_>) -> Result<Handle> {
        let Child { token, name, inputs, after, ignored, secret_outputs, tripwire, container, .. } = child;
        let alias = tripwire.map(|[component, child]| self.urn.with_type(component).child(child, &name));
        let timeouts = self.request.custom_timeouts.clone();
        let registration = RegisterResourceRequest {
            r#type: self.token(token),
            name,
            parent: self.urn.0.clone(),
            custom: true,
            object: Some(encode(&inputs)),
            dependencies: self.dependencies(inputs.all_dependencies().into_iter().chain(after).collect()),
            property_dependencies: dependencies(&inputs, |urns| PropertyDependencies { urns }),
            provider: self.provider(),
            version: self.version.to_owned(),
            protect: self.request.protect,
            retain_on_delete: self.request.retain_on_delete,
            deleted_with: Some(self.request.deleted_with.clone())
                .filter(|urn| !urn.is_empty())
                .or(container)
                .unwrap_or_default(),
            ignore_changes: ignored,
            additional_secret_outputs: secret_outputs,
            custom_timeouts: timeouts.map(|t| CustomTimeouts {
                create: t.create,
                update: t.update,
                delete: t.delete,
                read: t.read,
            }),
            aliases: alias
                .into_iter()
                .map(|urn| proto::Alias { alias: Some(proto::alias::Alias::Urn(urn.0)) })
                .collect(),
            ..Default::default()
        };
        let reply = self.monitor.register(registration).await?;
        let id = if reply.id.is_empty() || reply.id == UNKNOWN { Value::UNKNOWN } else { reply.id.into() };
        Ok(Handle::new(reply.urn, Some(id), decode(reply.object)))
    }

    pub async fn read(&self, token: &str, name: String, id: Value, exists: bool) -> Result<Handle> {
        let request = proto::ReadResourceRequest {
            id: id.as_str().filter(|_| exists).unwrap_or(UNKNOWN).to_owned(),
            r#type: self.token(token),
            name,
            parent: self.urn.0.clone(),
            properties: Some(Default::default()),
            dependencies: self.dependencies(id.all_dependencies()),
            provider: self.provider(),
            version: self.version.to_owned(),
            accept_secrets: true,
            accept_resources: true,
        };
        let reply = self.monitor.0.clone().read_resource(request).await.map_err(refused)?.into_inner();
        let state = if exists { decode(reply.properties) } else { Value::UNKNOWN };
        let mut handle = Handle::new(reply.urn, Some(id.clone()), state.secret_if(id.secret));
        handle.is_referable = self.monitor.look_up(&Value::from(&handle)).await.is_ok();
        Ok(handle)
    }

    pub async fn finish(&self, outputs: &mut Value) -> Result<()> {
        for key in &self.request.additional_secret_outputs {
            outputs.set(key, outputs.at(key).clone().secret_if(true));
        }
        let request = proto::RegisterResourceOutputsRequest { urn: self.urn.0.clone(), outputs: Some(encode(outputs)) };
        self.monitor.0.clone().register_resource_outputs(request).await.map_err(refused)?;
        Ok(())
    }
}

/// The dependencies of each property, in the message type that `wrap` makes.
pub fn dependencies<T>(properties: &Value, wrap: fn(Vec<String>) -> T) -> BTreeMap<String, T> {
    properties
        .entries()
        .map(|(key, value)| (key.to_owned(), wrap(value.all_dependencies().into_iter().collect())))
        .collect()
}

/// The inputs of a component. An SDK that sends no output values gives dependencies only for each input as a whole.
pub fn inputs_with_dependencies(request: &ConstructRequest) -> Value {
    let mut inputs = decode(request.inputs.clone());
    for (key, of_input) in &request.input_dependencies {
        let mut value = inputs.at(key).clone();
        if value.all_dependencies().is_empty() {
            value.dependencies.extend(of_input.urns.iter().cloned());
            inputs.set(key, value);
        }
    }
    inputs
}
