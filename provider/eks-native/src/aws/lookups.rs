//! What components have asked of AWS. A run has one provider process, in which each question is asked once.

use std::any::Any;
use std::collections::HashMap;
use std::fmt::Debug;
use std::sync::{Arc, Mutex, PoisonError};

use tokio::sync::OnceCell;

type Answer = OnceCell<Box<dyn Any + Send + Sync>>;

#[derive(Default)]
pub struct Lookups(Mutex<HashMap<String, Arc<Answer>>>);

impl Lookups {
    /// The answer to `question`, for which only the first caller runs `ask`. A failure is not kept.
    pub async fn once<T, E>(&self, question: impl Debug, ask: impl Future<Output = Result<T, E>>) -> Result<T, E>
    where
        T: Clone + Send + Sync + 'static,
    {
        let key = format!("{question:?} as {}", std::any::type_name::<T>());
        let cell = self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default().clone();
        let answer = cell.get_or_try_init(|| async { ask.await.map(|answer| Box::new(answer) as _) }).await?;
        Ok(answer.downcast_ref::<T>().expect("the key names the type").clone())
    }
}

/// As [`list!`](super::list), unless this process has sent the same request before.
macro_rules! list_once {
    ($cx:expr, $request:expr) => {{
        let request = $request;
        $cx.lookups.once(request.as_input().clone(), async { $crate::aws::list!($cx, request) }).await
    }};
}

pub(crate) use list_once;
