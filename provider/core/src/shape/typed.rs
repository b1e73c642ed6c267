//! Between the value tree and plain Rust types.

use std::collections::BTreeMap;

use super::{Kind, Shape};
use crate::{Data, NotYetKnown, Value};

/// A Rust type that has a shape. Derive it for structs.
pub trait Shaped: Sized + Send + Sync + 'static {
    /// Whether the type has a value of its own for "absent".
    const NULLABLE: bool = false;

    fn shape() -> Shape;

    /// Reads a value that has passed Check. There is no way to read an unknown. Null gives the type's empty value,
    /// which is what an output holds in a program's inputs.
    fn from_value(value: &Value) -> Result<Self, NotYetKnown>;

    fn to_value(&self) -> Value;
}

/// Reads a property that may have a default.
pub fn read_field<T: Shaped>(value: &Value, default: Option<Value>) -> Result<T, NotYetKnown> {
    T::from_value(default.as_ref().filter(|_| value.is_blank() && !T::NULLABLE).unwrap_or(value))
}

macro_rules! scalar {
    ($type:ty, $shape:expr, $variant:ident($data:ident) => $read:expr, $this:ident => $write:expr) => {
        impl Shaped for $type {
            fn shape() -> Shape {
                $shape
            }

            fn from_value(value: &Value) -> Result<Self, NotYetKnown> {
                match &value.data {
                    Data::$variant($data) => Ok($read),
                    Data::Null => Ok(Self::default()),
                    _ => Err(NotYetKnown),
                }
            }

            fn to_value(&self) -> Value {
                let $this = self;
                Value::new(Data::$variant($write))
            }
        }
    };
}

scalar!(bool, Shape::of(Kind::Bool), Bool(flag) => *flag, flag => *flag);
scalar!(f64, Shape::of(Kind::Number), Number(number) => *number, number => *number);
scalar!(String, Shape::of(Kind::String), String(text) => text.clone(), text => text.clone());
scalar!(
    i32,
    Shape { bounds: Some((i32::MIN.into(), i32::MAX.into())), ..Shape::of(Kind::Integer) },
    Number(number) => *number as i32,
    number => f64::from(*number)
);

impl<T: Shaped> Shaped for Option<T> {
    const NULLABLE: bool = true;

    fn shape() -> Shape {
        Shape { nullable: true, ..T::shape() }
    }

    fn from_value(value: &Value) -> Result<Self, NotYetKnown> {
        if value.is_null() { Ok(None) } else { T::from_value(value).map(Some) }
    }

    fn to_value(&self) -> Value {
        self.as_ref().map_or(Value::NULL, T::to_value)
    }
}

impl<T: Shaped> Shaped for Vec<T> {
    fn shape() -> Shape {
        Shape::of(Kind::List(Box::new(T::shape())))
    }

    fn from_value(value: &Value) -> Result<Self, NotYetKnown> {
        known(value)?.items().iter().map(T::from_value).collect()
    }

    fn to_value(&self) -> Value {
        Value::array(self.iter().map(T::to_value))
    }
}

impl<T: Shaped> Shaped for BTreeMap<String, T> {
    fn shape() -> Shape {
        Shape::of(Kind::Map { keys: None, values: Box::new(T::shape()) })
    }

    fn from_value(value: &Value) -> Result<Self, NotYetKnown> {
        known(value)?.entries().map(|(key, value)| Ok((key.to_owned(), T::from_value(value)?))).collect()
    }

    fn to_value(&self) -> Value {
        Value::object(self.iter().map(|(key, value)| (key, value.to_value())))
    }
}

/// A value of any type, with its secrecy.
impl Shaped for Value {
    fn shape() -> Shape {
        Shape::of(Kind::Any)
    }

    fn from_value(value: &Value) -> Result<Self, NotYetKnown> {
        if value.contains_unknown() { Err(NotYetKnown) } else { Ok(value.clone()) }
    }

    fn to_value(&self) -> Value {
        self.clone()
    }
}

fn known(value: &Value) -> Result<&Value, NotYetKnown> {
    if value.is_unknown() { Err(NotYetKnown) } else { Ok(value) }
}
