//! When the unmanaged CoreDNS that a cluster starts with is to become a managed add-on.
//!
//! Nothing ever upgrades that copy. An add-on cannot become healthy in a cluster that has no nodes yet, and the program
//! may declare one of its own once there are some. So the moment is the first upgrade that finds no add-on.

use k8s_openapi::api::core::v1::ConfigMap;
use provider_core::{Draft, Question, Result, RuleError, Shaped, Value};
use regex_lite::Regex;

use super::{Cluster, ClusterFields, upgrade};
use crate::aws::{Context, describe};
use crate::formats::KUBERNETES_VERSION;
use crate::kubernetes::{ApiServer, PROXY};

/// The Corefiles that EKS has installed over the years, with one blank between words.
const USUAL: &str = concat!(
    r"^\.:53 \{ errors health (\{ lameduck (5|30)s \} )?(ready )?",
    r"kubernetes cluster\.local in-addr\.arpa ip6\.arpa \{ pods insecure (upstream )?fallthrough in-addr\.arpa ip6\.arpa \} ",
    r"prometheus :9153 forward \. /etc/resolv\.conf cache 30 loop reload loadbalance \}$",
);

const TO_DECIDE: &str = "On a Cluster, set corednsAddonOptions.enabled to true to have it replaced by the add-on, with any \
    Corefile of yours as `corefile` in its configurationValues, or to false to go on upgrading it yourself";

/// What is needed to tell whether CoreDNS is due to become a managed add-on.
#[derive(Shaped, Clone, Default)]
pub struct CorednsHandover {
    /// The cluster's `version`.
    #[property(format = KUBERNETES_VERSION)]
    pub version: Option<String>,
    /// An HTTP proxy through which to read the Corefile. If left out, `HTTPS_PROXY` and `NO_PROXY` decide.
    #[property(secret, format = PROXY)]
    pub proxy: Option<String>,
}

/// True from that upgrade on, and null before.
pub async fn is_due(cx: &Context, Question { now, held, previous, .. }: Question<'_>) -> Result<Value, RuleError> {
    let (handover, before) = (now.typed::<CorednsHandover>(), Draft::<Cluster>::root(previous));
    if !held.is_null() || previous.is_blank() || handover.version().get() == before.version().get() {
        return Ok(held.clone());
    }
    let name = before.name().get()?;
    let Some(cluster) = describe::cluster(cx, &name).await? else { return Ok(Value::NULL) };
    if describe::addon(cx, &name, "coredns").await?.is_some()
        || upgrade::span(cluster.version(), handover.version().get()?.as_deref()).is_none()
    {
        return Ok(Value::NULL);
    }
    let obstacle = match corefile(cx, &name, handover.proxy().get()?.as_deref()).await {
        Ok(text) if is_usual(&text) => return Ok(true.into()),
        Ok(_) => "its Corefile has been edited, and the add-on would overwrite that".to_owned(),
        Err(error) => format!("the add-on would overwrite its Corefile, which could not be checked for edits: {error}"),
    };
    cx.warn(format!("CoreDNS is unmanaged and stays on its version, because {obstacle}. {TO_DECIDE}")).await;
    Ok(Value::NULL)
}

async fn corefile(cx: &Context, cluster: &str, proxy: Option<&str>) -> Result<String> {
    let server = ApiServer::require(cx, cluster, proxy).await?;
    let config_maps = kube::Api::<ConfigMap>::namespaced(server.client.clone(), "kube-system");
    let found = server.send("read the Corefile", "NotFound", || config_maps.get("coredns")).await?;
    Ok(found.and_then(|it| it.data).unwrap_or_default().into_values().collect::<Vec<_>>().join("\n"))
}

/// Where there is no Corefile, there is nothing to overwrite.
fn is_usual(corefile: &str) -> bool {
    let words = Vec::from_iter(corefile.split_whitespace());
    words.is_empty() || Regex::new(USUAL).expect("the pattern is valid").is_match(&words.join(" "))
}

#[cfg(test)]
mod tests {
    use super::*;

    const TODAYS: &str = ".:53 {\n errors\n health {\n lameduck 5s\n }\n ready\n \
        kubernetes cluster.local in-addr.arpa ip6.arpa {\n pods insecure\n fallthrough in-addr.arpa ip6.arpa\n }\n \
        prometheus :9153\n forward . /etc/resolv.conf\n cache 30\n loop\n reload\n loadbalance\n}\n";

    #[test]
    fn a_corefile_that_eks_installed_is_usual_however_it_is_indented() {
        let older = TODAYS.replace(" {\n lameduck 5s\n }\n ready", "").replace("insecure", "insecure\n upstream");
        for corefile in [TODAYS, &older, &TODAYS.replace('\n', "\r\n\t")] {
            assert!(is_usual(corefile), "{corefile}");
        }
    }

    #[test]
    fn taking_something_out_is_an_edit_as_much_as_adding_something() {
        for (from, to) in
            [("cache 30", ""), ("loop", ""), ("cache 30", "cache"), ("reload", "reload 30s"), ("errors", "errors log")]
        {
            assert!(!is_usual(&TODAYS.replace(from, to)), "{from} became {to}");
        }
    }
}
