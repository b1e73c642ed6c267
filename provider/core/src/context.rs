//! What a handler has at hand: its client, the user's attention, and the limits on how long it may take.

use std::ops::Deref;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use futures::FutureExt;
use parking_lot::Mutex;
use tokio::sync::RwLock;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::grpc::{Log, Severity};
use crate::run::Run;
use crate::secrecy::Redactor;
use crate::{Diagnostics, Error, Result, Urn, Value, Wait};

/// One operation on one resource. It dereferences to the client.
pub struct Context<C> {
    pub(crate) client: Arc<C>,
    pub(crate) urn: Urn,
    pub(crate) run: Arc<Run>,
    pub(crate) log: Log,
    pub(crate) redactor: Redactor,
    pub(crate) cancellation: CancellationToken,
    pub(crate) started: Instant,
    pub(crate) timeout: Duration,
    /// Read-locked during work that must not be dropped half-way.
    pub(crate) interruptible: RwLock<()>,
    /// What is being waited for and how it last looked, for the error if the wait is cut short.
    pub(crate) waiting: Mutex<Option<String>>,
    pub(crate) has_status: AtomicBool,
    has_written: AtomicBool,
    calls: AtomicUsize,
    progress: Mutex<Value>,
}

impl<C> Deref for Context<C> {
    type Target = C;

    fn deref(&self) -> &C {
        &self.client
    }
}

impl<C> Context<C> {
    /// A context whose time starts now.
    pub(crate) fn new(
        client: Arc<C>,
        urn: Urn,
        log: Log,
        redactor: Redactor,
        cancellation: CancellationToken,
        timeout: Duration,
    ) -> Self {
        let (interruptible, waiting, has_status, has_written, calls) = Default::default();
        Self {
            client,
            urn,
            run: Arc::default(),
            log,
            redactor,
            cancellation,
            started: Instant::now(),
            timeout,
            interruptible,
            waiting,
            has_status,
            has_written,
            calls,
            progress: Mutex::default(),
        }
    }

    pub fn urn(&self) -> &Urn {
        &self.urn
    }

    pub async fn warn(&self, message: impl AsRef<str>) {
        self.log.send(Severity::Warning, &self.urn, self.redactor.redact(message.as_ref())).await;
    }

    /// Shows a line beside the resource until the next one takes its place.
    pub async fn status(&self, message: impl AsRef<str>) {
        self.has_status.store(true, Ordering::Relaxed);
        self.log.send(Severity::Status, &self.urn, self.redactor.redact(message.as_ref())).await;
    }

    /// Runs `work`, and then takes away the last status, which would otherwise stand beside a finished resource.
    pub(crate) async fn clearing_status<T>(&self, work: impl Future<Output = T>) -> T {
        let outcome = work.await;
        if self.has_status.load(Ordering::Relaxed) {
            self.status("").await;
        }
        outcome
    }

    /// Shows the warnings among `diagnostics`, and fails if there are failures.
    pub async fn report(&self, diagnostics: &Diagnostics) -> Result<()> {
        self.show_warnings(diagnostics).await;
        diagnostics.to_result()
    }

    pub(crate) async fn show_warnings(&self, diagnostics: &Diagnostics) {
        for warning in diagnostics.advice.iter().chain(&diagnostics.warnings) {
            self.warn(warning.to_string()).await;
        }
    }

    /// A setting of the stack by its full key. The engine tells these only to components.
    pub fn stack_setting(&self, key: &str) -> Option<String> {
        self.run.record().settings.as_ref()?.get(key).cloned()
    }

    /// Records a call to the service, of any kind. What was read of the object before it is then read again.
    pub fn note_call(&self) {
        self.calls.fetch_add(1, Ordering::Relaxed);
    }

    pub(crate) fn calls(&self) -> usize {
        self.calls.load(Ordering::Relaxed)
    }

    /// Records a write that the service has not refused, and that so may have taken effect.
    pub fn note_write(&self) {
        self.has_written.store(true, Ordering::Relaxed);
    }

    pub(crate) fn has_written(&self) -> bool {
        self.has_written.load(Ordering::Relaxed)
    }

    /// Records how far an update has come, where the object itself would not tell. If the update fails, state keeps
    /// this for the next one. Null takes it back.
    pub fn record_progress(&self, progress: Value) {
        *self.progress.lock() = progress;
    }

    /// What this update has recorded, or else the one before it that was cut short.
    pub fn progress(&self) -> Value {
        self.progress.lock().clone()
    }

    /// Whether the operation has begun to change something or to wait, so that giving up would leave it half done.
    pub fn is_under_way(&self) -> bool {
        self.has_written() || self.has_status.load(Ordering::Relaxed)
    }

    /// Starts to wait. `awaited` completes "waiting for ...".
    pub fn wait_for(&self, awaited: impl Into<String>) -> Wait<'_, C> {
        Wait::new(self, awaited.into())
    }

    /// Runs `work` until it ends, the user cancels or the time is up. Then it is dropped where it stands.
    /// A panic in it is an error like any other, so that it cannot lose an ID.
    pub async fn with_deadline<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let interruption = async {
            let cause = self.interruption().await;
            drop(self.interruptible.write().await);
            self.cut_short(&cause)
        };
        tokio::select! {
            // Work that has ended counts, however late.
            biased;
            result = AssertUnwindSafe(work).catch_unwind() => {
                result.unwrap_or_else(|_| Err(Error::new("the provider has hit a bug of its own; please report it")))
            }
            error = interruption => Err(error),
        }
    }

    /// Ends when the user cancels or the time is up, and says which.
    async fn interruption(&self) -> String {
        tokio::select! {
            () = self.cancellation.cancelled() => "cancelled".to_owned(),
            () = tokio::time::sleep_until(self.started + self.timeout) => {
                format!("timed out after {}", crate::wait::spoken(self.timeout))
            }
        }
    }

    fn cut_short(&self, cause: &str) -> Error {
        let waiting = self.waiting.lock().clone();
        Error::new(format!("{cause}{}", waiting.map(|what| format!(" while {what}")).unwrap_or_default()))
            .advise("The work may go on without Pulumi. Run the command again to see it through")
    }

    /// Runs `work`. If that fails or is cut short, `undo` gets a moment before the operation ends.
    pub async fn or_undo<T>(&self, work: impl Future<Output = Result<T>>, undo: impl Future<Output = ()>) -> Result<T> {
        let _held = self.interruptible.read().await;
        let outcome = tokio::select! {
            biased;
            result = work => result,
            error = self.interruption().map(|cause| self.cut_short(&cause)) => Err(error),
        };
        if outcome.is_err() && tokio::time::timeout(self.time_to_clean_up(), undo).await.is_err() {
            self.warn("there was no time to undo what this had begun. The next run sees it through").await;
        }
        outcome
    }

    fn time_to_clean_up(&self) -> Duration {
        Duration::from_millis(if self.cancellation.is_cancelled() { 1_200 } else { 20_000 })
    }

    /// Lets `work` finish whatever happens meanwhile. It is for a few calls that would lose something if parted.
    pub async fn uninterrupted<T>(&self, work: impl Future<Output = T>) -> T {
        let _held = self.interruptible.read().await;
        work.await
    }

    /// A context for a last look at the resource after this one has failed or been cancelled.
    pub(crate) fn cleanup_context(&self) -> Self {
        let timeout = self.time_to_clean_up();
        let Self { client, urn, log, redactor, .. } = self;
        Self::new(client.clone(), urn.clone(), log.clone(), redactor.clone(), CancellationToken::new(), timeout)
    }
}
