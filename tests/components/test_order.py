"""Networking comes before nodes and CoreDNS after them, so that nothing waits for nodes that do not exist."""

import pytest


def needed(built, name):
    return {urn.rsplit("::", 1)[1] for urn in built.needs(name)}


def test_the_default_nodes_come_after_networking_and_access_and_before_coredns(aws, monitor, network):
    built = monitor.up("Cluster", "main", network)

    first = {
        "main-vpc-cni",
        "main-kube-proxy",
        "main-defaultNodeGroupInstanceRole",
        "main-eksClusterIngressRule",
    }
    assert first <= needed(built, "main")
    assert "main" in needed(built, "main-coredns")
    calls = [call["params"].get("addonName", call["operation"]) for call in aws.control.writes()]
    nodes = calls.index("CreateAutoScalingGroup")
    assert max(calls.index("vpc-cni"), calls.index("kube-proxy")) < nodes < calls.index("coredns")
    assert built.warnings == ""


def test_on_fargate_coredns_comes_after_the_profile(monitor, network):
    built = monitor.up("Cluster", "main", network | {"fargate": True})

    assert "main-fargateProfile" in needed(built, "main-coredns")
    assert "Fargate" in built["main-coredns"].outputs["configurationValues"]
    assert built.warnings == ""


@pytest.mark.parametrize("kind", ["ManagedNodeGroup", "NodeGroupV2"])
def test_a_node_group_comes_after_the_clusters_networking(site, kind):
    assert {"main-vpc-cni", "main-kube-proxy"} <= needed(site.preview(kind), "subject")


def test_coredns_with_no_nodes_to_run_it_finishes_with_a_warning(site):
    assert "main-coredns" not in site.cluster.children

    built = site.up("Addon", "dns", {"addonName": "coredns"})

    assert "the cluster has no nodes for it" in built.warnings
