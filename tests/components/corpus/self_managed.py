"""Programs about self-managed nodes. `NodeGroupV2` also stands for pulumi-eks's deprecated `NodeGroup`."""

from components.corpus.deployed import Deployed
from components.corpus.row import Row, Step
from harness.account import tag_map

TWO_CLUSTERS = """
    def profile(name):
        role = node_role(name)
        return role, iam.InstanceProfile(name, role=role.name)

    def groups(prefix, cluster, on_demand, spot):
        NodeGroupV2(
            f"{prefix}-steady",
            cluster=cluster,
            instance_profile=on_demand,
            labels={"ondemand": "true"},
            launch_template_tag_specifications=[{"resource_type": "instance", "tags": {"team": "shop"}}],
        )
        NodeGroupV2(
            f"{prefix}-spot",
            cluster=cluster,
            instance_profile=spot,
            spot_price="1",
            desired_capacity=1,
            labels={"preemptible": "true"},
            taints={"special": {"value": "true", "effect": "NoSchedule"}},
            kubelet_extra_args="--max-pods=30",
        )

    (both, for_both), (steady, for_steady), (spot, for_spot) = map(profile, ("both", "steady", "spot"))
    groups("shared", Cluster("shared", **NO_NODES, instance_role=both), for_both, for_both)
    groups("apart", Cluster("apart", **NO_NODES, instance_roles=[steady, spot]), for_steady, for_spot)
"""


def each_group_has_its_role_and_settings(deployed: Deployed) -> None:
    for cluster, roles in (("shared", ("both", "both")), ("apart", ("steady", "spot"))):
        steady, spot = deployed.self_managed(f"{cluster}-steady"), deployed.self_managed(f"{cluster}-spot")
        assert [steady.role, spot.role] == [deployed.role(role)["Arn"] for role in roles]
        entries = deployed.entries(cluster)
        assert {arn for arn in entries if entries[arn] == "EC2_LINUX"} == {steady.role, spot.role}
        assert steady.node_config["cluster"]["name"] == deployed.cluster_name(cluster)
        assert steady.kubelet_flags == ["--node-labels=ondemand=true"]
        assert "InstanceMarketOptions" not in steady.template
        assert tag_map(steady.instance["Tags"])["team"] == "shop"
        assert float(spot.template["InstanceMarketOptions"]["SpotOptions"]["MaxPrice"]) == 1
        assert spot.kubelet_flags == [
            "--max-pods=30",
            "--node-labels=preemptible=true",
            "--register-with-taints=special=true:NoSchedule",
        ]


PROFILE_BY_NAME = """
    role = node_role("nodes")
    profile = iam.InstanceProfile("nodes", role=role.name)
    cluster = Cluster("main", **NO_NODES, instance_role=role)
    for name in ("first", "second"):
        NodeGroupV2(name, cluster=cluster, instance_profile_name=profile.name)
"""


def both_groups_have_the_one_profile(deployed: Deployed) -> None:
    [profile] = deployed.all_of("iam:instance-profile")
    for name in ("first", "second"):
        assert deployed.self_managed(name).template["IamInstanceProfile"] == {"Name": profile}


ARM = {"instance_type": "t4g.medium"}
BOTTLEROCKET = {"operating_system": "Bottlerocket"}
BIG_DISK = {"node_root_volume_size": 100}
KUBELET_PODS = {"kubelet_extra_args": "--max-pods=100"}
BOTTLEROCKET_PODS = BOTTLEROCKET | {"bottlerocket_settings": {"settings": {"kubernetes": {"max-pods": 100}}}}

# From a group's name to its inputs, a part of its image's name, the device of 100 GiB and the most pods.
SYSTEMS = {
    "al2023": ({"operating_system": "AL2023"}, "al2023-x86_64-standard", None, None),
    "al2023-arm": (ARM, "al2023-arm64-standard", None, None),
    "al2023-disk": (BIG_DISK, "al2023-x86_64-standard", "/dev/xvda", None),
    "al2023-pods": (KUBELET_PODS, "al2023-x86_64-standard", None, 100),
    "al2023-arm-pods": (ARM | KUBELET_PODS, "al2023-arm64-standard", None, 100),
    "bottlerocket": (BOTTLEROCKET, "x86_64-v1", None, None),
    "bottlerocket-arm": (BOTTLEROCKET | ARM, "aarch64-v1", None, None),
    "bottlerocket-disk": (BOTTLEROCKET | BIG_DISK, "x86_64-v1", "/dev/xvdb", None),
    "bottlerocket-pods": (BOTTLEROCKET_PODS, "x86_64-v1", None, 100),
}

EVERY_SYSTEM = f"""
    cluster = Cluster("main", **NO_NODES, create_instance_role=True, use_default_vpc_cni=True)
    by_id = {{
        "node_security_group_id": cluster.node_security_group_id,
        "cluster_ingress_rule_id": cluster.cluster_ingress_rule_id,
    }}
    for name, inputs in { {name: inputs for name, (inputs, *_) in SYSTEMS.items()} }.items():
        NodeGroupV2(name, cluster=cluster, **by_id, **inputs)
"""


def each_system_has_its_image_disk_and_user_data(deployed: Deployed) -> None:
    assert set(deployed.addons()) == {"kube-proxy"}
    endpoint = deployed.cluster()["endpoint"]
    for name, (_, image, device, pods) in SYSTEMS.items():
        nodes = deployed.self_managed(name)
        assert image in nodes.image_name, name
        assert nodes.interface["Groups"] == [deployed.security_group("main-nodeSecurityGroup")], name
        big = [found for found, disk in nodes.disks.items() if disk.get("VolumeSize") == 100]
        assert big == ([device] if device else []), name
        if name.startswith("bottlerocket"):
            assert (nodes.bottlerocket["api-server"], nodes.bottlerocket.get("max-pods")) == (
                endpoint,
                pods,
            ), name
        else:
            assert nodes.node_config["cluster"]["apiServerEndpoint"] == endpoint, name
            assert nodes.node_config.get("kubelet") == (pods and {"flags": [f"--max-pods={pods}"]}), name


ROWS = [
    Row("nodegroup nodegroup-py", Step(TWO_CLUSTERS, each_group_has_its_role_and_settings)),
    Row("self-managed-ng-instanceProfile", Step(PROFILE_BY_NAME, both_groups_have_the_one_profile)),
    Row("self-managed-ng-os", Step(EVERY_SYSTEM, each_system_has_its_image_disk_and_user_data)),
]
