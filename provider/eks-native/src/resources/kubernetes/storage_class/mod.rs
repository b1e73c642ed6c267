//! `kubernetes:StorageClass`.

mod api;
mod schema;
mod validate;

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::{TopologySelectorLabelRequirement, TopologySelectorTerm};
use k8s_openapi::api::storage::v1 as k8s;
use kube::Api;
use kube::api::{DeleteParams, ObjectMeta, Patch, PatchParams, PostParams};
use provider_core::{Deletion, Diagnostics, Draft, FindBy, Resource, Result, Stage, Timeouts, Update, Value};
pub use schema::*;
use serde_json::json;

use super::noting_lost_answer;
use crate::aws::{Aws, Context};
use crate::kubernetes::ApiServer;
use crate::resources::ids::split_id;

impl Resource for StorageClass {
    type Client = Aws;
    const TOKEN: &'static str = "kubernetes:StorageClass";
    const ID_FORM: &'static str = "CLUSTER_NAME:NAME";
    const FIND_BY_INPUTS: FindBy<Self> = FindBy::Search(|cx, inputs| Box::pin(find(cx, inputs)));
    const TIMEOUTS: Timeouts = Timeouts::minutes(5, 5, 5);

    async fn validate(_: &Context, stage: Stage<'_, Self>, diagnostics: &mut Diagnostics) {
        validate::validate(stage, diagnostics).await;
    }

    async fn create(cx: &Context, inputs: &Self) -> Result<String> {
        let Self { cluster_name: cluster, name, .. } = inputs;
        let server = ApiServer::require(cx, cluster, inputs.proxy.as_deref()).await?.patiently();
        let (classes, params, class) = (classes(&server), PostParams::default(), inputs.to_kubernetes());
        let id = format!("{cluster}:{name}");
        let create = || noting_lost_answer(cx, classes.create(&params, &class));
        match server.send("create a storage class", "AlreadyExists", create).await? {
            Some(_) => Ok(id),
            None => Err(cx.collision(&format!("the storage class {name}"), &id)),
        }
    }

    async fn read(cx: &Context, id: &str) -> Result<Option<Self>> {
        read_through(cx, id, None).await
    }

    async fn read_with_options(cx: &Context, id: &str, inputs: Draft<'_, Self>) -> Result<Option<Self>> {
        read_through(cx, id, inputs.proxy().get()?.as_deref()).await
    }

    async fn update(cx: &Context, _: &str, update: Update<'_, Self>) -> Result<()> {
        let (observed, desired) = (update.observed.to_kubernetes(), update.desired.to_kubernetes());
        if observed == desired {
            return Ok(());
        }
        let Self { cluster_name: cluster, name, proxy, .. } = update.inputs;
        let patch = Patch::Merge(json!({
            "metadata": {
                "labels": edits(observed.metadata.labels, desired.metadata.labels),
                "annotations": edits(observed.metadata.annotations, desired.metadata.annotations),
            },
            "allowVolumeExpansion": desired.allow_volume_expansion,
            "mountOptions": desired.mount_options,
            "allowedTopologies": desired.allowed_topologies,
        }));
        let server = ApiServer::require(cx, cluster, proxy.as_deref()).await?;
        let (classes, params) = (classes(&server), PatchParams::default());
        server.send("change a storage class", "NotFound", || classes.patch(name, &params, &patch)).await.map(drop)
    }

    fn apply_keep_options(previous: &Value, inputs: &mut Value) {
        if Draft::<Self>::root(inputs).keep_name().get() == Ok(true) {
            inputs.set(Self::NAMES.name, previous.at(Self::NAMES.name).clone());
        }
    }

    async fn delete(cx: &Context, id: &str, Deletion { state, .. }: Deletion<'_, Self>) -> Result<()> {
        let (cluster, name) = split_id::<Self>(id, ':')?;
        let Some(server) = ApiServer::find(cx, cluster, state.proxy.as_deref()).await? else { return Ok(()) };
        let (classes, params) = (classes(&server), DeleteParams::default());
        server.send("delete a storage class", "NotFound", || classes.delete(name, &params)).await?;
        let mut wait = cx.wait_for(format!("the storage class {name} to go"));
        while let Some(held) = get(&server, name).await? {
            wait.pause(format!("it is held by {}", held.metadata.finalizers.unwrap_or_default().join(", "))).await?;
        }
        Ok(())
    }
}

/// The cluster may be new, so this tries for as long as `create` does, which a plain read has not.
async fn find(cx: &Context, inputs: &StorageClass) -> Result<Option<String>> {
    let StorageClass { cluster_name: cluster, name, proxy, .. } = inputs;
    let Some(server) = ApiServer::find(cx, cluster, proxy.as_deref()).await? else { return Ok(None) };
    Ok(get(&server.patiently(), name).await?.map(|_| format!("{cluster}:{name}")))
}

fn classes(server: &ApiServer) -> Api<k8s::StorageClass> {
    Api::all(server.client.clone())
}

async fn get(server: &ApiServer<'_>, name: &str) -> Result<Option<k8s::StorageClass>> {
    let classes = classes(server);
    server.send("read a storage class", "NotFound", || classes.get(name)).await
}

async fn read_through(cx: &Context, id: &str, proxy: Option<&str>) -> Result<Option<StorageClass>> {
    let (cluster, name) = split_id::<StorageClass>(id, ':')?;
    // The name becomes part of a URL, and in an import it has passed no Check.
    if OBJECT_NAME.read(name).as_deref() != Ok(name) {
        return Ok(None);
    }
    let Some(server) = ApiServer::find(cx, cluster, proxy).await? else { return Ok(None) };
    Ok(get(&server, name).await?.map(|found| StorageClass::from_kubernetes(cluster, found)))
}

type Entries = Option<BTreeMap<String, String>>;

/// A merge patch leaves the keys that it does not name, and takes out those that are null.
fn edits(observed: Entries, desired: Entries) -> BTreeMap<String, Option<String>> {
    let removals = observed.into_iter().flatten().map(|(key, _)| (key, None));
    removals.chain(desired.into_iter().flatten().map(|(key, value)| (key, Some(value)))).collect()
}

impl StorageClass {
    fn to_kubernetes(&self) -> k8s::StorageClass {
        let mut annotations = self.annotations.clone();
        annotations.extend(self.is_default.then(|| (DEFAULT_ANNOTATION.to_owned(), "true".to_owned())));
        let requirement = |Requirement { key, values }: &Requirement| TopologySelectorLabelRequirement {
            key: key.clone(),
            values: values.clone(),
        };
        let term = |topology: &Topology| TopologySelectorTerm {
            match_label_expressions: Some(topology.match_label_expressions.iter().map(requirement).collect()),
        };
        k8s::StorageClass {
            metadata: ObjectMeta {
                name: Some(self.name.clone()),
                labels: Some(self.labels.clone()),
                annotations: Some(annotations),
                ..ObjectMeta::default()
            },
            provisioner: self.provisioner.clone(),
            parameters: Some(self.parameters.clone()),
            reclaim_policy: Some(self.reclaim_policy.clone()),
            volume_binding_mode: Some(self.volume_binding_mode.clone()),
            allow_volume_expansion: Some(self.allow_volume_expansion),
            mount_options: Some(self.mount_options.clone()),
            allowed_topologies: Some(self.allowed_topologies.iter().map(term).collect()),
        }
    }

    fn from_kubernetes(cluster: &str, found: k8s::StorageClass) -> Self {
        let mut annotations = found.metadata.annotations.unwrap_or_default();
        annotations.remove(KUBECTL_ANNOTATION);
        let requirement = |TopologySelectorLabelRequirement { key, values }| Requirement { key, values };
        let topology = |term: TopologySelectorTerm| Topology {
            match_label_expressions: term.match_label_expressions.into_iter().flatten().map(requirement).collect(),
        };
        Self {
            cluster_name: cluster.to_owned(),
            name: found.metadata.name.unwrap_or_default(),
            provisioner: found.provisioner,
            parameters: found.parameters.unwrap_or_default(),
            reclaim_policy: found.reclaim_policy.unwrap_or_default(),
            volume_binding_mode: found.volume_binding_mode.unwrap_or_default(),
            is_default: annotations.remove(DEFAULT_ANNOTATION).is_some_and(|value| value == "true"),
            allow_volume_expansion: found.allow_volume_expansion.unwrap_or_default(),
            mount_options: found.mount_options.unwrap_or_default(),
            allowed_topologies: found.allowed_topologies.into_iter().flatten().map(topology).collect(),
            labels: found.metadata.labels.unwrap_or_default(),
            annotations,
            proxy: None,
            keep_name: false,
            uid: found.metadata.uid.unwrap_or_default(),
        }
    }
}
