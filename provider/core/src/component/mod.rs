//! Components: they register resources and change nothing themselves.
//!
//! A component runs in previews too, so any of its inputs may be unknown. It passes them on as they are, and computes
//! with them only inside [`computed!`](crate::computed), which carries unknowns, secrecy and dependencies along.
//!
//! Pure functions say what each [`Child`] is to be, in the [`Args`] of its resource. [`ComponentContext::register`] makes
//! it and gives a [`Handle`], from whose outputs the next children are planned.

mod child;
mod computed;
mod context;
mod handle;
mod output;
mod properties;

pub use child::{Child, ChildOptions, Existing};
pub use computed::{IntoOutput, Source, Sources};
pub use context::ComponentContext;
use std::sync::LazyLock;

use futures::future::BoxFuture;
pub use handle::{AnyResource, Handle, Ref, ResourceObject};
pub use output::{Input, Output};
pub use properties::{Args, HasArgs, HasProperties, PropertyPath, object_of};

use crate::grpc::ParentRegistration;
use crate::shape::Shape;
use crate::{Client, Context, Diagnostics, Draft, Error, Result, Shaped, Urn, Value, check};

/// A component. The struct holds its inputs.
///
/// ```
/// # use provider_core::component::{Component, ComponentContext};
/// # use provider_core::{Client, Context, Draft, Location, Result, Shaped, Value};
/// # struct Cloud;
/// # impl Client for Cloud {
/// #     type Config = Value;
/// #     async fn connect(_: Draft<'_, Value>) -> Result<Self> { Ok(Self) }
/// #     async fn location(_: &Context<Self>) -> Result<Location> { Err(provider_core::Error::new("it is nowhere")) }
/// # }
/// /// A web server.
/// #[derive(Shaped)]
/// struct Server {
///     /// Its host's name.
///     host: String,
/// }
///
/// /// What a server tells.
/// #[derive(Shaped)]
/// struct Outputs {
///     /// Where it is.
///     address: String,
/// }
///
/// impl Component for Server {
///     type Client = Cloud;
///     type Outputs = Outputs;
///     const TOKEN: &'static str = "index:Server";
///
///     async fn construct(_: &ComponentContext<Cloud>, inputs: Draft<'_, Self>) -> Result<OutputsArgs> {
///         Ok(OutputsArgs { address: inputs.host().into(), ..Default::default() })
///     }
/// }
/// ```
///
/// An output that it does not declare is refused:
///
/// ```compile_fail,E0560
/// # use provider_core::component::{Component, ComponentContext};
/// # use provider_core::{Client, Context, Draft, Location, Result, Shaped, Value};
/// # struct Cloud;
/// # impl Client for Cloud {
/// #     type Config = Value;
/// #     async fn connect(_: Draft<'_, Value>) -> Result<Self> { Ok(Self) }
/// #     async fn location(_: &Context<Self>) -> Result<Location> { Err(provider_core::Error::new("it is nowhere")) }
/// # }
/// # /// A web server.
/// # #[derive(Shaped)]
/// # struct Server {
/// #     /// Its host's name.
/// #     host: String,
/// # }
/// #
/// # /// What a server tells.
/// # #[derive(Shaped)]
/// # struct Outputs {
/// #     /// Where it is.
/// #     address: String,
/// # }
/// #
/// impl Component for Server {
///     type Client = Cloud;
///     type Outputs = Outputs;
///     const TOKEN: &'static str = "index:Server";
///
///     async fn construct(_: &ComponentContext<Cloud>, inputs: Draft<'_, Self>) -> Result<OutputsArgs> {
///         Ok(OutputsArgs { adress: inputs.host().into(), ..Default::default() })
///     }
/// }
/// ```
pub trait Component: Shaped {
    type Client: Client;
    /// Declares the outputs.
    type Outputs: Shaped + HasArgs;

    /// The module and the name, as in `index:Cluster`.
    const TOKEN: &'static str;

    /// A resource under which the stack may hold this component, wherever the program puts it. It becomes an alias.
    /// The `inputs` have not been checked yet.
    fn former_parent(_cx: &Context<Self::Client>, _inputs: Draft<'_, Self>) -> Option<Urn> {
        None
    }

    /// Registers the children, and gives the outputs.
    fn construct(
        cx: &ComponentContext<Self::Client>,
        inputs: Draft<'_, Self>,
    ) -> impl Future<Output = Result<Args<Self::Outputs>>> + Send;
}

/// A method of a component. The struct holds its arguments.
pub trait Method: Shaped {
    type Client: Client;
    type Component: Component;
    /// Declares the result.
    type Output: Shaped + HasArgs;

    const NAME: &'static str;

    fn call(
        cx: &Context<Self::Client>,
        this: &Handle<<Self::Component as Component>::Outputs>,
        arguments: Draft<'_, Self>,
    ) -> impl Future<Output = Result<Args<Self::Output>>> + Send;
}

/// A component with its types erased.
pub(crate) struct ComponentType<C> {
    pub token: &'static str,
    pub inputs: LazyLock<Shape>,
    pub outputs: LazyLock<Shape>,
    pub former_parent: fn(&Context<C>, &Value) -> Option<Urn>,
    construct: for<'a> fn(&'a ComponentContext<C>, &'a Value) -> BoxFuture<'a, Result<Value>>,
}

impl<C: Client> ComponentType<C> {
    pub fn of<K: Component<Client = C>>() -> Self {
        Self {
            token: K::TOKEN,
            inputs: LazyLock::new(K::shape),
            outputs: LazyLock::new(K::Outputs::shape),
            former_parent: |cx, inputs| K::former_parent(cx, Draft::root(inputs)),
            construct: |cx, inputs| {
                Box::pin(async { K::construct(cx, Draft::root(inputs)).await.map(K::Outputs::into_value) })
            },
        }
    }

    /// The engine never checks a component's inputs, so that is done here, before any child is registered.
    pub async fn construct(&self, cx: Context<C>, parent: ParentRegistration, given: &Value) -> Result<(Urn, Value)> {
        let mut diagnostics = Diagnostics::default();
        let mut inputs = check(&self.inputs, given, &mut diagnostics);
        inputs.hand_down_dependencies();
        diagnostics.warnings.extend(parent.ineffective_options());
        // Older engines show the error as the program's own, with nothing to say where it is from.
        let subject = format!("{} '{}'", self.token.rsplit(':').next().unwrap_or_default(), parent.urn.name());
        let named = |error: Error| Error::new(format!("{subject}: {error}"));
        cx.report(&diagnostics).await.map_err(named)?;

        let cx = ComponentContext::new(cx, parent);
        let mut outputs = (self.construct)(&cx, &inputs).await.map_err(named)?;
        cx.parent.finish(&mut outputs).await?;
        Ok((cx.parent.urn.clone(), outputs))
    }
}

/// A method with its types erased.
pub(crate) struct MethodType<C> {
    pub component: &'static str,
    pub name: &'static str,
    pub token: String,
    pub arguments: LazyLock<Shape>,
    pub result: LazyLock<Shape>,
    pub call: Call<C>,
}

type Call<C> = for<'a> fn(&'a Context<C>, &'a Handle<Value>, &'a Value) -> BoxFuture<'a, Result<Value>>;

impl<C: Client> MethodType<C> {
    pub fn of<M: Method<Client = C>>() -> Self {
        Self {
            component: M::Component::TOKEN,
            name: M::NAME,
            token: format!("{}/{}", M::Component::TOKEN, M::NAME),
            arguments: LazyLock::new(M::shape),
            result: LazyLock::new(M::Output::shape),
            call: |cx, this, arguments| {
                Box::pin(async { M::call(cx, &this.cast(), Draft::root(arguments)).await.map(M::Output::into_value) })
            },
        }
    }
}
