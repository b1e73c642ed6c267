"""Cluster insights. EKS finds them by looking into the cluster, so here a scenario puts them there."""

import uuid

from simulator.eks.state import cluster_of
from simulator.operations import operation
from simulator.world import Call, Json


def _summary(call: Call, scenario: Json) -> Json:
    return {
        "id": str(uuid.uuid5(uuid.NAMESPACE_OID, scenario["name"])),
        "name": scenario["name"],
        "category": scenario.get("category", "UPGRADE_READINESS"),
        "kubernetesVersion": scenario.get("version"),
        "lastRefreshTime": call.now,
        "insightStatus": {"status": scenario["result"], "reason": scenario.get("message")},
    }


@operation("eks")
def list_insights(call: Call) -> Json:
    cluster, wanted = cluster_of(call), call.params.get("filter", {})

    def is_wanted(insight: Json) -> bool:
        facts = {
            "categories": insight["category"],
            "kubernetesVersions": insight["kubernetesVersion"],
            "statuses": insight["insightStatus"]["status"],
        }
        return all(facts[name] in values for name, values in wanted.items() if values)

    found = (s for s in call.account.scenarios if s["kind"] == "insight" and s["cluster"] == cluster.name)
    return {"insights": [insight for s in found if is_wanted(insight := _summary(call, s))]}
