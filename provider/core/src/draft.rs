//! Drafts, which are typed views of inputs that may be partly unknown, and the rules that are written against them.
//!
//! A rule reads values with `?`. An unknown makes it answer "not yet known", and it runs again at `up`.

use std::fmt;
use std::marker::PhantomData;

use crate::shape::read_field;
use crate::{Error, Path, Shaped, Value};

/// The answer to a question about a value that the deployment has yet to compute.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NotYetKnown;

/// A rule holds (`Ok`), fails, warns or is not yet known.
pub type Verdict = Result<(), Objection>;

pub type Rule<T> = fn(&Draft<'_, T>) -> Verdict;

#[derive(Clone, Debug, PartialEq)]
pub enum Objection {
    NotYetKnown,
    Fails(Problem),
    Warns(Problem),
}

/// Something to tell the user about one property, or with the empty path about the whole.
#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    pub path: Path,
    pub reason: String,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.path.steps() {
            [] => write!(f, "{}", self.reason),
            _ => write!(f, "{}: {}", self.path, self.reason),
        }
    }
}

impl From<NotYetKnown> for Objection {
    fn from(_: NotYetKnown) -> Self {
        Self::NotYetKnown
    }
}

impl From<Error> for Objection {
    fn from(error: Error) -> Self {
        Self::Fails(Problem { path: Path::default(), reason: error.to_string() })
    }
}

/// The failures and warnings of many rules.
#[derive(Debug, Default, PartialEq)]
pub struct Findings {
    pub failures: Vec<Problem>,
    pub warnings: Vec<Problem>,
}

impl Findings {
    pub fn add(&mut self, verdict: Verdict) {
        match verdict {
            Ok(()) | Err(Objection::NotYetKnown) => {}
            Err(Objection::Fails(problem)) => self.failures.push(problem),
            Err(Objection::Warns(problem)) => self.warnings.push(problem),
        }
    }

    pub fn fail(&mut self, path: &Path, reason: impl Into<String>) {
        self.failures.push(Problem { path: path.clone(), reason: reason.into() });
    }

    pub fn warn(&mut self, path: &Path, reason: impl Into<String>) {
        self.warnings.push(Problem { path: path.clone(), reason: reason.into() });
    }

    /// All failures as one error.
    pub fn to_result(&self) -> Result<(), Error> {
        let lines: Vec<_> = self.failures.iter().map(Problem::to_string).collect();
        if lines.is_empty() { Ok(()) } else { Err(Error::new(lines.join("\n"))) }
    }
}

/// A `T` that may be partly unknown, and where it stands. Deriving [`Shaped`] gives it a method for each field.
pub struct Draft<'a, T> {
    value: &'a Value,
    default: Option<Value>,
    path: Path,
    /// Whether something that contains it is secret.
    within_secret: bool,
    of: PhantomData<fn() -> T>,
}

pub(crate) type Untyped<'a> = Draft<'a, Value>;

impl<'a, T> Draft<'a, T> {
    /// A view of checked inputs.
    pub fn root(value: &'a Value) -> Self {
        Self::placed(value, Path::default(), false)
    }

    pub(crate) fn placed(value: &'a Value, path: Path, within_secret: bool) -> Self {
        Self { value, default: None, path, within_secret, of: PhantomData }
    }

    /// The same place as another type, such as a flattened field's.
    #[doc(hidden)]
    pub fn typed<U>(&self) -> Draft<'a, U> {
        Draft::placed(self.value, self.path.clone(), self.within_secret)
    }

    fn part<U>(&self, value: &'a Value, path: Path) -> Draft<'a, U> {
        Draft::placed(value, path, self.within_secret || self.value.secret)
    }

    #[doc(hidden)]
    pub fn field<U>(&self, key: &str, default: Option<Value>) -> Draft<'a, U> {
        Draft { default, ..self.part(self.value.at(key), self.path.key(key)) }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether the program gives it a value that is not empty.
    pub fn is_set(&self) -> Result<bool, NotYetKnown> {
        if self.value.is_unknown() { Err(NotYetKnown) } else { Ok(!self.value.is_blank()) }
    }

    /// Whether the program gives it at all. An unknown counts, since a program computes a value in order to give it.
    pub fn is_given(&self) -> bool {
        !self.value.is_blank()
    }

    /// Whether any of it is secret.
    pub fn is_secret(&self) -> bool {
        self.within_secret || self.value.contains_secret()
    }

    /// The value as it stands, for passing on.
    pub fn value(&self) -> Value {
        let value = self.default.as_ref().filter(|_| self.value.is_blank()).unwrap_or(self.value);
        value.clone().secret_if(self.within_secret)
    }

    /// An error that names this input.
    pub fn error(&self, reason: impl Into<String>) -> Error {
        Error::new(Problem { path: self.path.clone(), reason: reason.into() }.to_string())
    }

    /// For an input that says which children a component has. Guessing at it would make a preview show children as
    /// deleted that are to stay.
    pub fn deciding<U>(&self, read: impl FnOnce(&Self) -> Result<U, NotYetKnown>) -> Result<U, Error> {
        read(self).map_err(|NotYetKnown| {
            self.error("decides which resources are made, so it must be known in a preview")
                .advise("Compute it from configuration or from a resource that already exists")
        })
    }

    pub fn fail(&self, reason: impl Into<String>) -> Verdict {
        Err(Objection::Fails(Problem { path: self.path.clone(), reason: reason.into() }))
    }

    pub fn warn(&self, reason: impl Into<String>) -> Verdict {
        Err(Objection::Warns(Problem { path: self.path.clone(), reason: reason.into() }))
    }

    pub fn fail_if(&self, broken: bool, reason: impl Into<String>) -> Verdict {
        if broken { self.fail(reason) } else { Ok(()) }
    }

    pub fn warn_if(&self, doubtful: bool, reason: impl Into<String>) -> Verdict {
        if doubtful { self.warn(reason) } else { Ok(()) }
    }
}

impl<T: Shaped> Draft<'_, T> {
    /// The value, once all of it is known.
    pub fn get(&self) -> Result<T, NotYetKnown> {
        read_field(self.value, self.default.clone())
    }
}

impl<'a, T> Draft<'a, Option<T>> {
    /// The draft of what is inside, if anything is given.
    pub fn given(&self) -> Result<Option<Draft<'a, T>>, NotYetKnown> {
        Ok(self.is_set()?.then(|| self.typed()))
    }
}

impl<'a, T> Draft<'a, Vec<T>> {
    /// A draft of each item, once the length is known.
    pub fn items(&self) -> Result<Vec<Draft<'a, T>>, NotYetKnown> {
        self.is_set()?;
        Ok(self.value.items().iter().enumerate().map(|(index, item)| self.part(item, self.path.index(index))).collect())
    }
}

impl<'a, T> Draft<'a, std::collections::BTreeMap<String, T>> {
    /// A draft of each entry, once the keys are known.
    pub fn entries(&self) -> Result<Vec<(&'a str, Draft<'a, T>)>, NotYetKnown> {
        self.is_set()?;
        Ok(self.value.entries().map(|(key, value)| (key, self.part(value, self.path.key(key)))).collect())
    }
}
