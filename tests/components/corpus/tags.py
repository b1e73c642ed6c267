"""Programs about tags."""

from components.corpus.deployed import Deployed
from components.corpus.row import Row, Step, refused
from components.corpus.serverless import subnets_for_load_balancers
from harness.account import tag_map

SUBNET_TAGS = 'Cluster("main", **NETWORK, tags={"project": "shop"})'


def the_subnets_keep_their_tags_and_the_nodes_are_private(deployed: Deployed) -> None:
    cluster, nodes, vpc = deployed.cluster(), deployed.self_managed(), deployed.aws.vpc
    assert cluster["tags"] == {"Name": "main-eksCluster", "project": "shop"}
    subnets = deployed.aws.ec2.describe_subnets(SubnetIds=cluster["resourcesVpcConfig"]["subnetIds"])[
        "Subnets"
    ]
    assert {subnet["SubnetId"]: tag_map(subnet["Tags"]) for subnet in subnets} == {
        **{subnet: {"kubernetes.io/role/elb": "1"} for subnet in vpc.public},
        **{subnet: {"kubernetes.io/role/internal-elb": "1"} for subnet in vpc.private},
    }
    assert (nodes.subnets, nodes.interface["AssociatePublicIpAddress"]) == (set(vpc.private), False)


EVERY_KIND = """
    cluster = Cluster(
        "main",
        **NETWORK,
        tags={"project": "shop", "for": "all"},
        cluster_tags={"for": "cluster"},
        cluster_security_group_tags={"for": "control plane"},
        node_security_group_tags={"for": "nodes"},
    )
    computed = cluster.eks_cluster.name.apply(lambda name: {f"autoscaler/{name}": "on", "for": "spot"})
    NodeGroupV2(
        "spot",
        cluster=cluster,
        spot_price="0.5",
        taints={"special": {"value": "true", "effect": "NoSchedule"}},
        auto_scaling_group_tags=computed,
    )
"""


def the_more_specific_tags_win(deployed: Deployed) -> None:
    cluster, spot = deployed.cluster(), deployed.self_managed("spot")
    found = [
        (cluster["tags"], "cluster"),
        (deployed.security_group_tags("main-eksClusterSecurityGroup"), "control plane"),
        (deployed.security_group_tags("main-nodeSecurityGroup"), "nodes"),
        (deployed.security_group_tags("spot-nodeSecurityGroup"), "nodes"),
        (spot.tags, "spot"),
        (deployed.self_managed().tags, "all"),
        (tag_map(deployed.role("main-eksRole-role")["Tags"]), "all"),
        (deployed.addons()["coredns"]["tags"], "all"),
    ]
    assert [(tags["project"], tags["for"]) for tags, _ in found] == [("shop", meant) for _, meant in found]
    assert spot.tags[f"autoscaler/{cluster['name']}"] == "on"
    assert spot.template["InstanceMarketOptions"]["MarketType"] == "spot"
    assert spot.kubelet_flags == ["--register-with-taints=special=true:NoSchedule"]


OUTPUT_MAPS = """
    cluster = Cluster(
        "main",
        **NO_NODES,
        create_instance_role=True,
        cluster_tags={"plain": "map"},
        cluster_security_group_tags=as_output({"whole": "output"}),
        node_security_group_tags={"value": as_output("output")},
    )
    computed = pulumi.Output.all(cluster.eks_cluster.name, cluster.eks_cluster.version)
    NodeGroupV2("workers", cluster=cluster, auto_scaling_group_tags=computed.apply(lambda pair: dict([pair])))
"""


def every_form_of_map_arrives(deployed: Deployed) -> None:
    cluster = deployed.cluster()
    assert cluster["tags"] == {"Name": "main-eksCluster", "plain": "map"}
    assert deployed.security_group_tags("main-eksClusterSecurityGroup")["whole"] == "output"
    assert deployed.security_group_tags("main-nodeSecurityGroup")["value"] == "output"
    assert deployed.self_managed("workers").tags == {
        cluster["name"]: cluster["version"],
        "Name": f"{cluster['name']}-worker",
        f"kubernetes.io/cluster/{cluster['name']}": "owned",
    }


ROWS = [
    Row(
        "subnet-tags",
        Step(
            SUBNET_TAGS,
            the_subnets_keep_their_tags_and_the_nodes_are_private,
            given=subnets_for_load_balancers,
        ),
    ),
    Row(
        "tags",
        refused(
            'Cluster("main", node_group_options={"cloud_formation_tags": {"for": "stack"}})',
            "cloudFormationTags",
            "Use autoScalingGroupTags",
        ),
        Step(EVERY_KIND, the_more_specific_tags_win),
    ),
    Row("tag-input-types", Step(OUTPUT_MAPS, every_form_of_map_arrives)),
]
