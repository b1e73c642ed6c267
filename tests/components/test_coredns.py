"""The CoreDNS of a cluster without default nodes, which is unmanaged until the first upgrade."""

import pytest

from harness import kubernetes
from harness.account import pages
from harness.kubernetes import CONFIG_MAPS, Api

USUAL = """.:53 {
    errors
    health {
        lameduck 5s
    }
    ready
    kubernetes cluster.local in-addr.arpa ip6.arpa {
        pods insecure
        fallthrough in-addr.arpa ip6.arpa
    }
    prometheus :9153
    forward . /etc/resolv.conf
    cache 30
    loop
    reload
    loadbalance
}
"""


@pytest.fixture
def on(network):
    return lambda version, **more: network | {"skipDefaultNodeGroup": True, "version": version} | more


def addons(aws, built):
    return pages(aws.eks, "list_addons", "addons", clusterName=built.outputs["name"])


def test_it_becomes_an_addon_at_the_upgrade_and_stays_one(aws, monitor, on):
    assert "main-coredns" not in monitor.preview("Cluster", "main", on("1.32")).children
    assert "coredns" not in addons(aws, monitor.up("Cluster", "main", on("1.32")))
    assert monitor.preview("Cluster", "main", on("1.32", clusterTags={"a": "b"})).changes.keys() == {
        "main-eksCluster"
    }
    assert monitor.preview("Cluster", "main", on("1.33")).changes["main-coredns"] == "create"

    first = monitor.up("Cluster", "main", on("1.33"))["main-coredns"].outputs["addonVersion"]

    for child in monitor.resources.values():
        child.refresh()
    for program in (on("1.33"), on(None)):
        assert monitor.preview("Cluster", "main", program).changes == {}
    assert monitor.up("Cluster", "main", on("1.34"))["main-coredns"].outputs["addonVersion"] != first


def test_an_addon_of_the_programs_own_is_left_to_it(monitor, on):
    cluster = monitor.up("Cluster", "main", on("1.33"))
    monitor.up("Addon", "dns", {"cluster": cluster.reference, "addonName": "coredns"})

    assert "main-coredns" not in monitor.up("Cluster", "main", on("1.34")).children


@pytest.mark.parametrize(
    "declined", [{"corednsAddonOptions": {"enabled": False}}, {"bootstrapSelfManagedAddons": False}]
)
def test_a_program_that_has_declined_it_gets_none(aws, monitor, on, declined):
    monitor.up("Cluster", "main", on("1.33", **declined))

    assert "coredns" not in addons(aws, monitor.up("Cluster", "main", on("1.34", **declined)))


def test_an_edited_corefile_is_not_overwritten(aws, monitor, on):
    kubernetes.enable(aws)
    api = Api.of(aws, monitor.up("Cluster", "main", on("1.33")).outputs["name"])
    api.do("POST", CONFIG_MAPS, {"metadata": {"name": "coredns"}, "data": {"Corefile": USUAL}})
    assert "main-coredns" in monitor.preview("Cluster", "main", on("1.34")).children
    edited = USUAL + "corp.example:53 {\n  forward . 10.8.0.2\n}\n"
    api.do("PATCH", f"{CONFIG_MAPS}/coredns", {"data": {"Corefile": edited}})

    built = monitor.up("Cluster", "main", on("1.34"))

    assert "coredns" not in addons(aws, built)
    assert "its Corefile has been edited" in built.warnings
