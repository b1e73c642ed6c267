//! What goes wrong in an operation, in words for the user.

/// A failed operation. The engine adds which resource it was.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }

    /// Adds what the user can do about it.
    pub fn advise(self, advice: impl std::fmt::Display) -> Self {
        Self(format!("{}. {advice}", self.0.trim_end_matches('.')))
    }
}

/// The engine sends unknowns only in a preview, and no handler runs in one.
impl From<crate::NotYetKnown> for Error {
    fn from(_: crate::NotYetKnown) -> Self {
        Self::new("a value is unknown or of the wrong type where a checked, known one is needed")
    }
}
