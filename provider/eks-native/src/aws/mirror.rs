//! Between our structs and the SDK's, where the two have the same fields.

use std::collections::{BTreeMap, HashMap};

use aws_smithy_types::DateTime;

/// Gives what to put in a request's optional field: nothing for what is absent or empty.
pub trait ToAws<T> {
    fn to_aws(&self) -> Option<T>;
}

/// Reads a reply's optional field.
pub trait FromAws<T> {
    fn from_aws(field: &Option<T>) -> Self
    where
        Self: Sized + Default,
    {
        field.as_ref().map(Self::of).unwrap_or_default()
    }

    fn of(found: &T) -> Self;
}

/// Implements both traits for a struct: `mirror!(Ours => Request, Reply { same_name, ours = theirs })`.
///
/// Every field of our struct must be listed, so none can be accepted and then not sent.
macro_rules! mirror {
    ($ours:ty => $request:ty, $reply:ty { $($field:ident $(= $theirs:ident)?),* $(,)? }) => {
        impl $crate::aws::ToAws<$request> for $ours {
            fn to_aws(&self) -> Option<$request> {
                let mut request = <$request>::builder().build();
                $($crate::aws::mirror!(@their request, $field $($theirs)?) = $crate::aws::ToAws::to_aws(&self.$field);)*
                (*self != Self::default()).then_some(request)
            }
        }

        impl $crate::aws::FromAws<$reply> for $ours {
            fn of(found: &$reply) -> Self {
                Self { $($field: $crate::aws::FromAws::from_aws(&$crate::aws::mirror!(@their found, $field $($theirs)?)),)* }
            }
        }
    };
    (@their $object:ident, $field:ident) => { $object.$field };
    (@their $object:ident, $field:ident $theirs:ident) => { $object.$theirs };
}

pub(crate) use mirror;

macro_rules! unchanged {
    ($($type:ty),*) => {$(
        impl ToAws<$type> for $type {
            fn to_aws(&self) -> Option<$type> {
                Some(*self)
            }
        }

        impl FromAws<$type> for $type {
            fn of(found: &$type) -> Self {
                *found
            }
        }
    )*};
}

unchanged!(bool, i32, f64);

/// A string, or any of the SDK's enums, which keep a value that they do not know.
impl<T: for<'a> From<&'a str>> ToAws<T> for String {
    fn to_aws(&self) -> Option<T> {
        Some(self.as_str().into())
    }
}

impl<T: AsRef<str>> FromAws<T> for String {
    fn of(found: &T) -> Self {
        found.as_ref().to_owned()
    }
}

impl<T, A: ToAws<T>> ToAws<T> for Option<A> {
    fn to_aws(&self) -> Option<T> {
        self.as_ref()?.to_aws()
    }
}

impl<T, A: FromAws<T>> FromAws<T> for Option<A> {
    fn of(found: &T) -> Self {
        Some(A::of(found))
    }
}

impl<T, A: ToAws<T>> ToAws<Vec<T>> for Vec<A> {
    fn to_aws(&self) -> Option<Vec<T>> {
        (!self.is_empty()).then(|| self.iter().filter_map(A::to_aws).collect())
    }
}

impl<T, A: FromAws<T>> FromAws<Vec<T>> for Vec<A> {
    fn of(found: &Vec<T>) -> Self {
        found.iter().map(A::of).collect()
    }
}

impl ToAws<HashMap<String, String>> for BTreeMap<String, String> {
    fn to_aws(&self) -> Option<HashMap<String, String>> {
        (!self.is_empty()).then(|| self.clone().into_iter().collect())
    }
}

impl FromAws<HashMap<String, String>> for BTreeMap<String, String> {
    fn of(found: &HashMap<String, String>) -> Self {
        found.clone().into_iter().collect()
    }
}

/// A time in the form of RFC 3339.
pub fn timestamp(time: Option<DateTime>) -> String {
    time.map(|time| time.to_string()).unwrap_or_default()
}
