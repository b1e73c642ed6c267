//! `index:getCallerIdentity`.

use provider_core::shape::{ObjectDeclaration, Shape};
use provider_core::{Function, NotYetKnown, Result, Shaped, Value};

use crate::aws::{Aws, Context};

pub struct GetCallerIdentity;

/// By hand, since deriving a shape takes at least one field.
impl Shaped for GetCallerIdentity {
    fn shape() -> Shape {
        ObjectDeclaration::<Self>::new("Tells whose credentials the provider uses, and where.").finish()
    }

    fn from_value(_: &Value) -> Result<Self, NotYetKnown> {
        Ok(Self)
    }

    fn to_value(&self) -> Value {
        Value::NULL
    }
}

/// Whose credentials the provider uses, and where.
#[derive(Shaped)]
pub struct CallerIdentity {
    /// The account's ID.
    account_id: String,
    /// The ARN of the user, or of the role's session.
    arn: String,
    /// The unique ID of the user, or of the role's session.
    user_id: String,
    /// The same as `accountId`.
    id: String,
    /// The second part of every ARN here, such as `aws` or `aws-cn`.
    partition: String,
    /// The provider's region.
    region: String,
}

impl Function for GetCallerIdentity {
    type Client = Aws;
    type Output = CallerIdentity;
    const TOKEN: &'static str = "index:getCallerIdentity";

    async fn call(self, cx: &Context) -> Result<CallerIdentity> {
        let caller = Aws::caller(cx).await?;
        Ok(CallerIdentity {
            account_id: caller.account.clone(),
            arn: caller.arn.clone(),
            user_id: caller.user_id.clone(),
            id: caller.account.clone(),
            partition: caller.partition.clone(),
            region: cx.region.clone(),
        })
    }
}
