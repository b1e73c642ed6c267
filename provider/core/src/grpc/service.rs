//! The `ResourceProvider` service: each method decodes its request, hands it on and encodes the answer.

use std::panic::AssertUnwindSafe;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures::FutureExt;
use tokio_util::sync::CancellationToken;
use tonic::{Request, Response, Status};

use super::monitor::{dependencies, inputs_with_dependencies};
use super::proto::check_request::autonaming_options::Mode;
use super::proto::resource_provider_server::ResourceProvider;
use super::{Family, Log, Monitor, proto, replies};
use crate::lifecycle::{CheckRequest, Naming, ResourceType, Stored};
use crate::secrecy::{self, Redactor};
use crate::value::wire::{decode, encode};
use crate::{Client, Context, Draft, Error, Findings, PathPattern, Provider, Urn, Value, check, config};

/// The time allowed for a request that only reads.
const READ_TIMEOUT: Duration = Duration::from_mins(10);
/// The time allowed for a component, whose children have their own limits.
const UNLIMITED: Duration = Duration::from_hours(24 * 365);

type Reply<T> = Result<Response<T>, Status>;

pub struct Service<C> {
    provider: Provider<C>,
    /// The client, and the secrets of the configuration that it was made from.
    configured: OnceLock<(Arc<C>, Redactor)>,
    log: Log,
    cancellation: CancellationToken,
}

impl<C: Client> Service<C> {
    pub fn new(provider: Provider<C>, engine_address: Option<&str>) -> Self {
        let log = Log::default();
        log.attach(engine_address.unwrap_or_default());
        Self { provider, configured: OnceLock::new(), log, cancellation: CancellationToken::new() }
    }

    fn resource(&self, urn: &str) -> Result<&ResourceType<C>, Status> {
        self.provider.find_resource(Urn(urn.to_owned()).token()).map_err(unknown_token)
    }

    /// The context for a request about `urn` that carries `values`.
    fn context(&self, urn: &str, values: &[&Value], timeout: Duration) -> Result<Context<C>, Status> {
        let configured = self.configured.get().cloned();
        let (client, mut redactor) = configured.ok_or(Status::failed_precondition("the provider is not configured"))?;
        values.iter().for_each(|value| redactor.learn(value));
        Ok(Context::new(client, Urn(urn.to_owned()), self.log.clone(), redactor, self.cancellation.clone(), timeout))
    }
}

/// Answers with what `work` gives. A bug in it fails this one request, and leaves the others to finish.
async fn reply<T>(work: impl Future<Output = Result<T, Status>>) -> Reply<T> {
    let outcome = AssertUnwindSafe(work).catch_unwind().await;
    outcome.map_err(|_| Status::internal("the provider has hit a bug of its own; please report it"))?.map(Response::new)
}

/// The program's `customTimeouts` value, which is 0 when it sets none.
fn timeout(seconds: f64, default: Duration) -> Duration {
    let custom = Duration::try_from_secs_f64(seconds).ok().filter(|custom| !custom.is_zero());
    custom.map_or(default, |custom| custom.min(UNLIMITED))
}

fn unknown_token(error: Error) -> Status {
    Status::invalid_argument(error.to_string())
}

fn patterns(paths: &[String]) -> Vec<PathPattern> {
    paths.iter().filter_map(|path| PathPattern::parse(path)).collect()
}

#[tonic::async_trait]
impl<C: Client> ResourceProvider for Service<C> {
    async fn handshake(
        &self,
        request: Request<proto::ProviderHandshakeRequest>,
    ) -> Reply<proto::ProviderHandshakeResponse> {
        self.log.attach(&request.into_inner().engine_address);
        Ok(Response::new(proto::ProviderHandshakeResponse {
            accept_secrets: true,
            accept_resources: true,
            accept_outputs: true,
            supports_autonaming_configuration: true,
        }))
    }

    async fn attach(&self, request: Request<proto::PluginAttach>) -> Reply<()> {
        self.log.attach(&request.into_inner().address);
        Ok(Response::new(()))
    }

    async fn get_plugin_info(&self, _: Request<()>) -> Reply<proto::PluginInfo> {
        Ok(Response::new(proto::PluginInfo { version: self.provider.package.version.to_owned() }))
    }

    async fn get_schema(&self, request: Request<proto::GetSchemaRequest>) -> Reply<proto::GetSchemaResponse> {
        match request.into_inner().version {
            0 => Ok(Response::new(proto::GetSchemaResponse { schema: self.provider.schema().to_string() })),
            version => Err(Status::invalid_argument(format!("there is no schema of version {version}"))),
        }
    }

    async fn get_mapping(&self, _: Request<proto::GetMappingRequest>) -> Reply<proto::GetMappingResponse> {
        Ok(Response::new(proto::GetMappingResponse {}))
    }

    async fn get_mappings(&self, _: Request<proto::GetMappingsRequest>) -> Reply<proto::GetMappingsResponse> {
        Ok(Response::new(proto::GetMappingsResponse {}))
    }

    async fn cancel(&self, _: Request<()>) -> Reply<()> {
        self.cancellation.cancel();
        Ok(Response::new(()))
    }

    async fn check_config(&self, request: Request<proto::CheckRequest>) -> Reply<proto::CheckResponse> {
        let given = decode(request.into_inner().news);
        let mut findings = Findings::default();
        let checked = config::read(&self.provider.config, &given, &mut findings);
        Ok(Response::new(proto::CheckResponse {
            inputs: Some(encode(&config::with_secrets_marked(&given, &checked))),
            failures: replies::check_failures(findings.failures, &Redactor::default()),
        }))
    }

    async fn diff_config(&self, request: Request<proto::DiffRequest>) -> Reply<proto::DiffResponse> {
        let request = request.into_inner();
        let (old, new) = (decode(request.old_inputs.or(request.olds)), decode(request.news));
        let changed = config::changed_settings(&self.provider.config, &old, &new);
        Ok(Response::new(replies::config_diff(&changed, &old, &new)))
    }

    async fn configure(&self, request: Request<proto::ConfigureRequest>) -> Reply<proto::ConfigureResponse> {
        reply(async {
            // Refresh and destroy come here without CheckConfig.
            let (mut findings, mut redactor) = (Findings::default(), Redactor::default());
            let config = config::read(&self.provider.config, &decode(request.into_inner().args), &mut findings);
            redactor.learn(&config);
            findings.to_result().map_err(|error| replies::error(&error, &redactor))?;
            let client = C::connect(Draft::root(&config)).await.map_err(|error| replies::error(&error, &redactor))?;
            let first = self.configured.set((Arc::new(client), redactor));
            first.map_err(|_| Status::failed_precondition("the provider is already configured; start another"))?;
            Ok(proto::ConfigureResponse {
                accept_secrets: true,
                accept_resources: true,
                accept_outputs: true,
                supports_preview: true,
                supports_autonaming_configuration: true,
            })
        })
        .await
    }

    async fn check(&self, request: Request<proto::CheckRequest>) -> Reply<proto::CheckResponse> {
        let proto::CheckRequest { urn, olds, news, random_seed, autonaming } = request.into_inner();
        reply(async {
            let (previous, given) = (decode(olds), decode(news));
            let cx = self.context(&urn, &[&previous, &given], READ_TIMEOUT)?;
            let naming = match autonaming {
                None => Naming::Random { logical_name: cx.urn.name().to_owned(), seed: random_seed },
                Some(options) if options.mode() == Mode::Disable => Naming::Disabled,
                Some(options) => Naming::Proposed(options.proposed_name),
            };
            let (inputs, failures) = self.resource(&urn)?.check(&cx, CheckRequest { previous, given, naming }).await;
            // What failed is unknown in `inputs`, and outside a preview the engine would report that instead.
            let inputs = failures.is_empty().then(|| encode(&inputs));
            Ok(proto::CheckResponse { inputs, failures: replies::check_failures(failures, &cx.redactor) })
        })
        .await
    }

    async fn diff(&self, request: Request<proto::DiffRequest>) -> Reply<proto::DiffResponse> {
        let proto::DiffRequest { urn, olds, news, ignore_changes, old_inputs } = request.into_inner();
        reply(async {
            let (stored, wanted) = (Stored { inputs: decode(old_inputs), state: decode(olds) }, decode(news));
            Ok(replies::diff(&self.resource(&urn)?.diff(&stored, &wanted, &patterns(&ignore_changes)), &wanted))
        })
        .await
    }

    async fn create(&self, request: Request<proto::CreateRequest>) -> Reply<proto::CreateResponse> {
        let request = request.into_inner();
        reply(async {
            let (resource, wanted) = (self.resource(&request.urn)?, decode(request.properties));
            let cx = self.context(&request.urn, &[&wanted], timeout(request.timeout, resource.timeouts.create))?;
            let (id, outputs) = if request.preview {
                (String::new(), resource.preview_create(&wanted))
            } else {
                let created = cx.tidily(resource.create(&cx, &wanted)).await;
                created.map_err(|failure| replies::failure(failure, &cx.redactor))?
            };
            Ok(proto::CreateResponse { id, properties: Some(encode(&outputs)) })
        })
        .await
    }

    async fn read(&self, request: Request<proto::ReadRequest>) -> Reply<proto::ReadResponse> {
        let proto::ReadRequest { id, urn, properties, inputs, timeout: seconds } = request.into_inner();
        reply(async {
            let stored = Stored { inputs: decode(inputs), state: decode(properties) };
            let cx = self.context(&urn, &[&stored.inputs, &stored.state], timeout(seconds, READ_TIMEOUT))?;
            let found = cx.bounded(self.resource(&urn)?.read(&cx, &id, &stored)).await;
            Ok(match found.map_err(|error| replies::error(&error, &cx.redactor))? {
                Some(Stored { inputs, state }) => {
                    proto::ReadResponse { id, properties: Some(encode(&state)), inputs: Some(encode(&inputs)) }
                }
                None => proto::ReadResponse::default(),
            })
        })
        .await
    }

    async fn update(&self, request: Request<proto::UpdateRequest>) -> Reply<proto::UpdateResponse> {
        let request = request.into_inner();
        reply(async {
            let (resource, ignored) = (self.resource(&request.urn)?, patterns(&request.ignore_changes));
            let stored = Stored { inputs: decode(request.old_inputs), state: decode(request.olds) };
            let (wanted, timeout) = (decode(request.news), timeout(request.timeout, resource.timeouts.update));
            let cx = self.context(&request.urn, &[&stored.inputs, &stored.state, &wanted], timeout)?;
            let outcome = if request.preview {
                resource.preview_update(&cx, &request.id, &stored, &wanted, &ignored).await.map_err(Into::into)
            } else {
                cx.tidily(resource.update(&cx, &request.id, &stored, &wanted, &ignored)).await
            };
            let outputs = outcome.map_err(|failure| replies::failure(failure, &cx.redactor))?;
            Ok(proto::UpdateResponse { properties: Some(encode(&outputs)) })
        })
        .await
    }

    async fn delete(&self, request: Request<proto::DeleteRequest>) -> Reply<()> {
        let request = request.into_inner();
        reply(async {
            let resource = self.resource(&request.urn)?;
            let stored = Stored { inputs: decode(request.old_inputs), state: decode(request.properties) };
            let timeout = timeout(request.timeout, resource.timeouts.delete);
            let cx = self.context(&request.urn, &[&stored.inputs, &stored.state], timeout)?;
            let outcome = cx.tidily(cx.bounded(resource.delete(&cx, &request.id, &stored))).await;
            outcome.map_err(|error| replies::error(&error, &cx.redactor))
        })
        .await
    }

    async fn construct(&self, request: Request<proto::ConstructRequest>) -> Reply<proto::ConstructResponse> {
        let request = request.into_inner();
        reply(async {
            let component = self.provider.find_component(&request.r#type).map_err(unknown_token)?;
            let (given, monitor) = (inputs_with_dependencies(&request), Monitor::at(&request.monitor_endpoint)?);
            let mut cx = self.context("", &[&given], UNLIMITED)?;
            let (redactor, settings) = (cx.redactor.clone(), request.config.clone());
            let construct = async {
                let family = Family::register(monitor, &self.provider.package, request).await?;
                cx.urn = family.urn.clone();
                cx.check_stack(&settings)?;
                component.construct(cx, family, &given).await
            };
            let (urn, outputs) = construct.await.map_err(|error| replies::error(&error, &redactor))?;
            let state_dependencies =
                dependencies(&outputs, |urns| proto::construct_response::PropertyDependencies { urns });
            Ok(proto::ConstructResponse { urn: urn.0, state: Some(encode(&outputs)), state_dependencies })
        })
        .await
    }

    async fn call(&self, request: Request<proto::CallRequest>) -> Reply<proto::CallResponse> {
        let proto::CallRequest { tok, args, monitor_endpoint } = request.into_inner();
        reply(async {
            let (method, given) = (self.provider.find_method(&tok).map_err(unknown_token)?, decode(args));
            let (cx, monitor) = (self.context("", &[&given], READ_TIMEOUT)?, Monitor::at(&monitor_endpoint)?);
            let mut findings = Findings::default();
            let arguments = check(&method.arguments, &given, &mut findings);
            if cx.report(&findings).await.is_err() {
                let failures = replies::check_failures(findings.failures, &cx.redactor);
                return Ok(proto::CallResponse { failures, ..Default::default() });
            }
            let result = async { (method.call)(&cx, &monitor.look_up(given.at("__self__")).await?, &arguments).await };
            let result = result.await.map_err(|error| replies::error(&error, &cx.redactor))?;
            let return_dependencies = dependencies(&result, |urns| proto::call_response::ReturnDependencies { urns });
            Ok(proto::CallResponse { r#return: Some(encode(&result)), return_dependencies, failures: Vec::new() })
        })
        .await
    }

    async fn invoke(&self, request: Request<proto::InvokeRequest>) -> Reply<proto::InvokeResponse> {
        let proto::InvokeRequest { tok, args } = request.into_inner();
        reply(async {
            let function = self.provider.find_function(&tok).map_err(unknown_token)?;
            let (given, mut findings) = (decode(args), Findings::default());
            let cx = self.context("", &[&given], READ_TIMEOUT)?;
            let arguments = check(&function.arguments, &given, &mut findings);
            if cx.report(&findings).await.is_err() || arguments.contains_unknown() {
                let failures = replies::check_failures(findings.failures, &cx.redactor);
                return Ok(proto::InvokeResponse { r#return: None, failures });
            }
            let result = cx.bounded((function.call)(&cx, &arguments)).await;
            let result = result.map_err(|error| replies::error(&error, &cx.redactor))?;
            let result = secrecy::carry(&function.result, &arguments, &result);
            Ok(proto::InvokeResponse { r#return: Some(encode(&result)), failures: Vec::new() })
        })
        .await
    }
}
