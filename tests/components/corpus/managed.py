"""Programs about managed node groups."""

from components.corpus.deployed import Deployed
from components.corpus.row import Row, Step
from harness.values import Json

OWN_TEMPLATE = """
    role = node_role("nodes")
    entries = {"nodes": {"principal_arn": role.arn, "type": native.AccessEntryType.EC2_LINUX}}
    cluster = Cluster("main", **NO_NODES, authentication_mode="API", access_entries=entries)
    path = "/aws/service/eks/optimized-ami/{}/amazon-linux-2023/x86_64/standard/recommended/image_id"
    disk = {"volume_size": 30, "volume_type": "gp3", "encrypted": "true"}
    template = ec2.LaunchTemplate(
        "own",
        image_parameter=cluster.eks_cluster.version.apply(path.format),
        block_device_mappings=[{"device_name": "/dev/xvda", "ebs": disk}],
        user_data=pulumi.Output.concat("#!/bin/sh\\njoin ", cluster.eks_cluster.endpoint),
    )
    reference = {"id": template.id, "version": template.latest_version}
    ManagedNodeGroup("nodes", cluster=cluster, node_role=role, launch_template=reference)
"""


def the_template_decides_image_disk_and_user_data(deployed: Deployed) -> None:
    nodes, cluster = deployed.managed("nodes"), deployed.cluster()
    assert nodes.managed["amiType"] == "CUSTOM"
    assert f"al2023-x86_64-standard-{cluster['version']}" in nodes.image_name
    assert nodes.disks == {"/dev/xvda": {"VolumeSize": 30, "VolumeType": "gp3", "Encrypted": True}}
    assert nodes.user_data == f"#!/bin/sh\njoin {cluster['endpoint']}"
    assert deployed.entries()[nodes.role] == "EC2_LINUX"


RAID = {
    "content_type": "application/node.eks.aws",
    "content": "{apiVersion: node.eks.aws/v1alpha1, kind: NodeConfig, "
    "spec: {instance: {localStorage: {strategy: RAID0}}}}",
}
HAS_RAID = {"instance": {"localStorage": {"strategy": "RAID0"}}}

EFA = f"""
    cluster = Cluster("main", **NO_NODES, authentication_mode="API")
    ManagedNodeGroup("system", cluster=cluster)
    ManagedNodeGroup(
        "gpu",
        cluster=cluster,
        instance_types=["p4d.24xlarge"],
        gpu=True,
        enable_efa_support=True,
        placement_group_availability_zone="us-west-2b",
        taints=[{{"key": "nvidia.com/gpu", "value": "true", "effect": "NO_SCHEDULE"}}],
        nodeadm_extra_options=[{RAID}],
    )
"""


def the_gpu_nodes_are_close_and_have_adapters(deployed: Deployed) -> None:
    gpu, private = deployed.managed("gpu"), deployed.aws.vpc.private
    assert (deployed.managed("system").subnets, gpu.subnets) == (set(private), {private[1]})
    [placement] = deployed.aws.ec2.describe_placement_groups()["PlacementGroups"]
    assert (placement["GroupName"], placement["Strategy"]) == (
        gpu.template["Placement"]["GroupName"],
        "cluster",
    )
    adapters = [(i["NetworkCardIndex"], i["InterfaceType"]) for i in gpu.template["NetworkInterfaces"]]
    assert adapters == [(0, "efa"), (1, "efa-only"), (2, "efa-only"), (3, "efa-only")]
    assert gpu.managed["amiType"] == "AL2023_x86_64_NVIDIA"
    assert gpu.managed["taints"] == [{"key": "nvidia.com/gpu", "value": "true", "effect": "NO_SCHEDULE"}]
    assert gpu.node_config == HAS_RAID


FIVE_GROUPS = """
    roles = [node_role(f"role{number}") for number in range(3)]
    cluster = Cluster("main", **NO_NODES, instance_roles=roles)
    ManagedNodeGroup(
        "tuned", cluster=cluster, node_role=roles[0], kubelet_extra_args="--max-pods=50", enable_imd_sv2=True
    )
    ManagedNodeGroup("named", cluster=cluster, node_role_arn=roles[1].arn, node_group_name="fixed")
    ManagedNodeGroup(
        "sized",
        cluster=cluster,
        node_role=roles[2],
        scaling_config={"min_size": 1, "desired_size": 1, "max_size": 3},
        disk_size=30,
        instance_types=["t3.large"],
        labels={"ondemand": "true"},
        tags={"org": "shop"},
        taints=[{"key": "special", "value": "true", "effect": "NO_EXECUTE"}],
    )
    ManagedNodeGroup("metadata", cluster=cluster, node_role=roles[0], enable_imd_sv2=True)
    ManagedNodeGroup("arm", cluster=cluster, node_role=roles[0], instance_types=["t4g.medium"])
"""


def each_of_five_groups_has_its_settings(deployed: Deployed) -> None:
    tuned, named, sized, metadata, arm = map(deployed.managed, ("tuned", "named", "sized", "metadata", "arm"))
    assert [tuned.role, named.role, sized.role] == [
        deployed.role(f"role{number}")["Arn"] for number in range(3)
    ]
    assert (tuned.kubelet_flags, tuned.managed["amiType"]) == (["--max-pods=50"], "AL2023_x86_64_STANDARD")
    assert [group.metadata for group in (tuned, metadata, named)] == [("required", 2)] * 2 + [("required", 1)]
    assert (named.managed["nodegroupName"], named.sizes, named.instance_type) == (
        "fixed",
        (1, 2, 2),
        "t3.medium",
    )
    assert (sized.sizes, sized.instance_type, sized.disks["/dev/xvda"]["VolumeSize"]) == (
        (1, 1, 3),
        "t3.large",
        30,
    )
    assert (sized.managed["labels"], sized.tags) == ({"ondemand": "true"}, {"org": "shop"})
    assert sized.managed["taints"] == [{"key": "special", "value": "true", "effect": "NO_EXECUTE"}]
    assert arm.managed["amiType"] == "AL2023_ARM_64_STANDARD"


CLUSTERS_ROLE = """
    cluster = Cluster("main", **NO_NODES, create_instance_role=True)
    ManagedNodeGroup("nodes", cluster=cluster, node_role=cluster.instance_roles[0])
"""


def the_group_has_the_role_of_the_cluster(deployed: Deployed) -> None:
    role = deployed.managed("nodes").role
    assert role == deployed.role("main-instanceRole-role")["Arn"]
    assert deployed.policies(role) == {
        "AmazonEKSWorkerNodePolicy",
        "AmazonEKS_CNI_Policy",
        "AmazonEC2ContainerRegistryPullOnly",
    }
    assert (len(deployed.all_of("iam:role")), deployed.all_of("autoscaling:group")) == (2, [])


IGNORED_SIZE = """
    size = pulumi.Config().get_int("size", 1)
    cluster = Cluster("main", **NO_NODES, create_instance_role=True)
    both = {"cluster": cluster, "ignore_scaling_changes": True}
    ManagedNodeGroup("managed", **both, scaling_config={"min_size": 1, "desired_size": size, "max_size": 4})
    NodeGroupV2("own", **both, min_size=1, desired_capacity=size, max_size=4)
    pulumi.export("size", size)
"""


def configure_three_nodes(deployed: Deployed) -> Json:
    deployed.stack.configure({"test:size": "3"})
    return {}


def both_groups_have_one_node(deployed: Deployed) -> None:
    assert deployed.managed("managed").sizes == deployed.self_managed("own").sizes == (1, 1, 4)


def the_new_size_is_not_sent(deployed: Deployed) -> None:
    assert (deployed.stack.outputs()["size"], deployed.writes) == (3, [])
    both_groups_have_one_node(deployed)


DISK_SIZE = """
    cluster = Cluster("main", **NO_NODES)
    ManagedNodeGroup("nodes", cluster=cluster, disk_size=50, kubelet_extra_args="--max-pods=50")
"""


def the_size_is_in_the_template(deployed: Deployed) -> None:
    nodes = deployed.managed("nodes")
    assert {"VolumeSize": 50, "VolumeType": "gp3", "Encrypted": True}.items() <= nodes.disks[
        "/dev/xvda"
    ].items()
    assert (nodes.managed.get("diskSize"), nodes.kubelet_flags) == (None, ["--max-pods=50"])


WITH_VERSION = """
    cluster = Cluster("main", **NO_NODES, version="1.33")
    each = {"cluster": cluster, "version": cluster.eks_cluster.version}
    ManagedNodeGroup("plain", **each)
    ManagedNodeGroup("tuned", **each, kubelet_extra_args="--max-pods=50")
    ManagedNodeGroup("metadata", **each, enable_imd_sv2=True)
"""


def every_group_has_the_version(deployed: Deployed) -> None:
    plain, tuned, metadata = map(deployed.managed, ("plain", "tuned", "metadata"))
    for nodes in (plain, tuned, metadata):
        assert (nodes.managed["version"], nodes.managed["amiType"]) == ("1.33", "AL2023_x86_64_STANDARD")
    assert (tuned.kubelet_flags, metadata.metadata) == (["--max-pods=50"], ("required", 2))


ARM, GPU = {"instance_types": ["t4g.medium"]}, {"instance_types": ["g4dn.xlarge"], "gpu": True}
BOTTLEROCKET = {"operating_system": "Bottlerocket"}
OWN_IMAGE = {"ami_id": "ami-0123456789abcdef0"}
TAINT = {"taints": [{"key": "special", "effect": "NO_SCHEDULE"}]}
PODS = {"bottlerocket_settings": {"settings": {"kubernetes": {"max-pods": 100}}}}
SCRIPT = "#!/bin/sh\necho joined\n"

# From a group's name to its inputs and the type of its image.
SYSTEMS = {
    "al2023": ({"operating_system": "AL2023"} | TAINT, "AL2023_x86_64_STANDARD"),
    "al2023-arm": (ARM, "AL2023_ARM_64_STANDARD"),
    "al2023-gpu": (GPU, "AL2023_x86_64_NVIDIA"),
    "al2023-disk": ({"disk_size": 100}, "AL2023_x86_64_STANDARD"),
    "al2023-parts": ({"nodeadm_extra_options": [RAID]}, "AL2023_x86_64_STANDARD"),
    "al2023-arm-pods": (ARM | {"kubelet_extra_args": "--max-pods=100"}, "AL2023_ARM_64_STANDARD"),
    "al2023-script": ({"user_data": SCRIPT}, "AL2023_x86_64_STANDARD"),
    "al2023-image": (OWN_IMAGE | TAINT, "CUSTOM"),
    "al2023-image-script": (OWN_IMAGE | {"user_data": SCRIPT}, "CUSTOM"),
    "bottlerocket": (BOTTLEROCKET, "BOTTLEROCKET_x86_64"),
    "bottlerocket-arm": (BOTTLEROCKET | ARM, "BOTTLEROCKET_ARM_64"),
    "bottlerocket-gpu": (BOTTLEROCKET | GPU, "BOTTLEROCKET_x86_64_NVIDIA"),
    "bottlerocket-disk": (BOTTLEROCKET | {"disk_size": 100}, "BOTTLEROCKET_x86_64"),
    "bottlerocket-arm-pods": (BOTTLEROCKET | ARM | PODS, "BOTTLEROCKET_ARM_64"),
    "bottlerocket-toml": (
        BOTTLEROCKET | {"user_data": "settings.kubernetes.max-pods = 60"},
        "BOTTLEROCKET_x86_64",
    ),
    "bottlerocket-image": (BOTTLEROCKET | OWN_IMAGE | TAINT, "CUSTOM"),
}

EVERY_SYSTEM = f"""
    role = node_role("nodes")
    cluster = Cluster("main", **NO_NODES, instance_role=role)
    for name, inputs in { {name: inputs for name, (inputs, _) in SYSTEMS.items()} }.items():
        ManagedNodeGroup(name, cluster=cluster, node_role=role, **inputs)
"""


def each_system_has_its_image_disk_and_user_data(deployed: Deployed) -> None:
    groups, cluster = {name: deployed.managed(name) for name in SYSTEMS}, deployed.cluster_name()
    assert {name: nodes.managed["amiType"] for name, nodes in groups.items()} == {
        name: ami_type for name, (_, ami_type) in SYSTEMS.items()
    }
    assert groups["al2023"].managed["taints"] == TAINT["taints"]
    assert groups["al2023-disk"].disks["/dev/xvda"]["VolumeSize"] == 100
    assert groups["al2023-parts"].node_config == HAS_RAID
    assert groups["al2023-arm-pods"].kubelet_flags == ["--max-pods=100"]
    assert groups["al2023-script"].user_data.startswith("MIME-Version")
    assert SCRIPT in groups["al2023-script"].user_data
    assert groups["al2023-image"].instance["ImageId"] == OWN_IMAGE["ami_id"]
    assert groups["al2023-image"].node_config["cluster"]["name"] == cluster
    assert groups["al2023-image"].kubelet_flags == ["--register-with-taints=special=:NoSchedule"]
    assert groups["al2023-image-script"].user_data == SCRIPT
    assert groups["bottlerocket-disk"].disks["/dev/xvdb"]["VolumeSize"] == 100
    assert groups["bottlerocket-arm-pods"].bottlerocket == {"max-pods": 100}
    assert groups["bottlerocket-toml"].bottlerocket == {"max-pods": 60}
    own = groups["bottlerocket-image"].bottlerocket
    assert (own["cluster-name"], own["node-taints"]) == (cluster, {"special": [":NoSchedule"]})


ROWS = [
    Row("custom-managed-nodegroup", Step(OWN_TEMPLATE, the_template_decides_image_disk_and_user_data)),
    Row("efa", Step(EFA, the_gpu_nodes_are_close_and_have_adapters)),
    Row(
        "managed-nodegroups managed-nodegroups-go managed-nodegroups-py",
        Step(FIVE_GROUPS, each_of_five_groups_has_its_settings),
    ),
    Row("default-instance-role", Step(CLUSTERS_ROLE, the_group_has_the_role_of_the_cluster)),
    Row(
        "ignore-scaling-changes",
        Step(IGNORED_SIZE, both_groups_have_one_node),
        Step(IGNORED_SIZE, the_new_size_is_not_sent, given=configure_three_nodes),
    ),
    Row("managed-ng-disk-size", Step(DISK_SIZE, the_size_is_in_the_template)),
    Row("managed-ng-os", Step(EVERY_SYSTEM, each_system_has_its_image_disk_and_user_data)),
    Row("managed-ng-with-version", Step(WITH_VERSION, every_group_has_the_version)),
]
