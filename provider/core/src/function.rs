//! Functions: questions that a program asks of the service.

use std::sync::LazyLock;

use futures::future::BoxFuture;

use crate::shape::{Kind, Shape};
use crate::{Client, Context, Error, Result, Shaped, Value};

/// A function. The struct holds its arguments, and its doc comment describes the function.
pub trait Function: Shaped {
    type Client: Client;
    type Output: Shaped;

    /// The module and the name, as in `eks:getCluster`.
    const TOKEN: &'static str;

    fn call(self, cx: &Context<Self::Client>) -> impl Future<Output = Result<Self::Output>> + Send;
}

/// A function with its types erased.
pub(crate) struct FunctionType<C> {
    pub token: &'static str,
    pub arguments: LazyLock<Shape>,
    pub result: LazyLock<Shape>,
    pub call: for<'a> fn(&'a Context<C>, &'a Value) -> BoxFuture<'a, Result<Value>>,
}

impl<C: Client> FunctionType<C> {
    pub fn of<F: Function<Client = C>>() -> Self {
        Self {
            token: F::TOKEN,
            arguments: LazyLock::new(F::shape),
            result: LazyLock::new(F::Output::shape),
            call: |cx, arguments| {
                Box::pin(async move {
                    let result = F::from_value(arguments).map_err(Error::from)?.call(cx).await?;
                    Ok(with_required_collections(&F::Output::shape(), result.to_value()))
                })
            },
        }
    }
}

/// A value leaves out what is empty, but the SDKs promise a program each collection that is marked `required`.
fn with_required_collections(shape: &Shape, mut result: Value) -> Value {
    for property in shape.properties().iter().filter(|property| property.required) {
        let empty = match property.shape.kind {
            Kind::List(_) | Kind::Set(_) => Value::array([]),
            Kind::Map { .. } => Value::object::<String>([]),
            _ => continue,
        };
        if result.get(property.name).is_none() {
            result.set(property.name, empty);
        }
    }
    result
}
