//! Queues for operations that AWS allows only one of at a time.
//!
//! They keep this process from competing with itself. An operation that someone else started shows up as an error,
//! which the retry table waits out.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use provider_core::Result;
use tokio::sync::OwnedMutexGuard;

use super::Context;

#[derive(Default)]
pub struct Turns(Mutex<HashMap<String, Arc<tokio::sync::Mutex<()>>>>);

impl Turns {
    /// Waits for a turn among `operations`, such as "updates of cluster prod". It lasts until the result is dropped.
    pub async fn take(&self, cx: &Context, operations: String) -> Result<OwnedMutexGuard<()>> {
        let queue =
            self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(operations.clone()).or_default().clone();
        if let Ok(turn) = queue.clone().try_lock_owned() {
            return Ok(turn);
        }
        let mut wait = cx.wait_for(format!("its turn among the {operations}"));
        let mut turn = std::pin::pin!(queue.lock_owned());
        loop {
            tokio::select! {
                turn = &mut turn => return Ok(turn),
                paused = wait.pause("queued") => paused?,
            }
        }
    }
}
