//! The clusters that this process has created, or has taken out of `CONFIG_MAP` mode. That is the only proof that what
//! EKS made on the occasion is ours to take.

use std::collections::{HashMap, HashSet};
use std::sync::{Mutex, PoisonError};

/// For each cluster, the parts that a resource has taken.
#[derive(Default)]
pub struct NewClusters(Mutex<HashMap<String, HashSet<String>>>);

impl NewClusters {
    pub fn record(&self, cluster: &str) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(cluster.to_owned(), HashSet::new());
    }

    /// Whether this process recorded the cluster, and nothing has taken this part of it before.
    pub fn claim(&self, cluster: &str, part: &str) -> bool {
        let mut clusters = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        clusters.get_mut(cluster).is_some_and(|taken| taken.insert(part.to_owned()))
    }
}
