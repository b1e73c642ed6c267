//! The one way to wait: poll with growing pauses, show progress, and stop on Ctrl-C or when the time is up.

use std::time::Duration;

use tokio::time::Instant;

use crate::{Context, Result};

const SHORTEST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);
/// How often a status that has not changed is shown again, with the time so far.
const REPEAT_STATUS: Duration = Duration::from_secs(10);

/// A wait in progress. Look at the thing awaited, call [`Wait::pause`] with what you saw, and look again.
pub struct Wait<'a, C> {
    cx: &'a Context<C>,
    awaited: String,
    started: Instant,
    shown: Option<(String, Instant)>,
}

impl<'a, C> Wait<'a, C> {
    pub(crate) fn new(cx: &'a Context<C>, awaited: String) -> Self {
        Self { cx, awaited, started: Instant::now(), shown: None }
    }

    pub fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    /// Shows `status` and sleeps for an eighth of the time so far, so that a wait ends soon after its cause and a long
    /// one makes few calls.
    pub async fn pause(&mut self, status: impl AsRef<str>) -> Result<()> {
        let (status, awaited) = (status.as_ref(), &self.awaited);
        if !self.shown.as_ref().is_some_and(|(shown, at)| shown == status && at.elapsed() < REPEAT_STATUS) {
            self.cx.status(format!("waiting for {awaited}: {status} ({})", spoken(self.elapsed()))).await;
            self.shown = Some((status.to_owned(), Instant::now()));
        }
        let sleep = async {
            tokio::time::sleep((self.elapsed() / 8).clamp(SHORTEST_PAUSE, LONGEST_PAUSE)).await;
            Ok(())
        };
        self.cx.bounded(sleep).await.map_err(|cause| {
            let advice = "The work may go on without Pulumi. Run the command again to see it through";
            crate::Error::new(format!("{cause} while waiting for {awaited}: {status}")).advise(advice)
        })
    }
}

/// `45s`, `2m05s` or `1h02m`.
pub(crate) fn spoken(duration: Duration) -> String {
    match duration.as_secs() {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3600 => format!("{}m{:02}s", seconds / 60, seconds % 60),
        seconds => format!("{}h{:02}m", seconds / 3600, seconds % 3600 / 60),
    }
}
