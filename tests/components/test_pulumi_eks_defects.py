"""Defects of pulumi-eks that a stand-in for it could easily share. Those of user data are with its tests."""

import json

import pytest

from harness.account import pages, tag_map
from harness.values import UNKNOWN, output


def template_of(built):
    return built["subject-launchTemplate"].inputs


def test_encrypt_root_block_device_is_read(site):
    for wanted in (False, True):
        [disk] = template_of(site.preview("NodeGroupV2", {"encryptRootBlockDevice": wanted}))[
            "blockDeviceMappings"
        ]
        assert disk["ebs"]["encrypted"] is wanted


def test_the_hop_limit_the_warm_up_and_the_iops_of_gp3_can_be_set(site):
    program = {
        "metadataOptions": {"httpPutResponseHopLimit": 3},
        "defaultInstanceWarmup": 45,
        "nodeRootVolumeIops": 4000,
    }

    built = site.up("NodeGroupV2", "tuned", program)

    template = site.template(built)
    assert (
        template["MetadataOptions"] | {"HttpTokens": "required", "HttpPutResponseHopLimit": 3}
        == template["MetadataOptions"]
    )
    [disk] = (mapping["Ebs"] for mapping in template["BlockDeviceMappings"])
    assert (disk["VolumeType"], disk["Iops"]) == ("gp3", 4000)
    found = site.aws.autoscaling.describe_auto_scaling_groups(AutoScalingGroupNames=[built["tuned"].id])
    assert found["AutoScalingGroups"][0]["DefaultInstanceWarmup"] == 45


def test_custom_network_config_is_enough_by_itself(site):
    built = site.monitor.preview(
        "Cluster", "new", site.inputs | {"vpcCniOptions": {"customNetworkConfig": True}}
    )

    settings = json.loads(built["new-vpc-cni"].inputs["configurationValues"])
    assert settings["env"]["AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG"] == "true"


def test_auto_mode_and_fargate_get_nothing_that_they_do_not_use(monitor, network):
    auto = monitor.preview("Cluster", "auto", network | {"autoMode": {"enabled": True}}).children
    fargate = monitor.preview("Cluster", "pods", network | {"fargate": True}).children

    assert {name for name in auto if "Policy" not in name} == {
        "auto-eksRole-role",
        "auto-nodeRole-role",
        "auto-eksCluster",
    }
    assert "pods-fargateProfile" in fargate
    assert not [name for name in fargate if "instance" in name.lower()]


def test_managed_and_self_managed_nodes_reach_each_other(site):
    cluster = site.aws.describe_cluster(site.cluster["main-eksCluster"].id)
    managed = cluster["resourcesVpcConfig"]["clusterSecurityGroupId"]
    default = site.cluster.outputs["nodeSecurityGroupId"]

    own = site.up("NodeGroupV2", "own")["own-nodeSecurityGroup"].id

    rules = pages(site.aws.ec2, "describe_security_group_rules", "SecurityGroupRules")
    open_to = {
        (rule["GroupId"], rule["ReferencedGroupInfo"]["GroupId"])
        for rule in rules
        if rule["IpProtocol"] == "-1" and not rule["IsEgress"] and "ReferencedGroupInfo" in rule
    }
    assert open_to >= {(one, other) for one in (managed, default, own) for other in (managed, default, own)}


@pytest.mark.parametrize(
    ("instance_type", "image"),
    [
        ("im4gn.large", "arm64/standard"),
        ("g5g.xlarge", "arm64/nvidia"),
        ("g5.xlarge", "x86_64/nvidia"),
        ("m7i-flex.large", "x86_64/standard"),
        ("inf2.xlarge", "x86_64/neuron"),
    ],
)
def test_the_image_follows_what_ec2_says_of_the_type_and_not_its_name(site, instance_type, image):
    template = template_of(site.preview("NodeGroupV2", {"instanceType": output(instance_type)}))

    assert f"/1.34/amazon-linux-2023/{image}/" in template["imageParameter"]
    assert site.aws.control.calls("DescribeInstanceTypes")[-1]["params"]["InstanceTypes"] == [instance_type]


def test_an_unknown_type_gives_an_unknown_image(site):
    template = site.preview("NodeGroupV2", {"instanceType": UNKNOWN})["subject-launchTemplate"]

    assert template.inputs["imageParameter"] == template.outputs["imageId"] == UNKNOWN


def test_an_output_that_holds_false_is_false(monitor, network):
    def children(value):
        program = network | {"createOidcProvider": output(value), "fargate": output(value)}
        return monitor.preview("Cluster", "main", program).children.keys()

    assert children(True) - children(False) >= {"main-oidcProvider", "main-fargateProfile"}


def test_tags_reach_everything_and_the_more_specific_ones_win(aws, monitor, network):
    program = network | {
        "createOidcProvider": True,
        "tags": {"team": "platform", "level": "general"},
        "clusterTags": {"level": "cluster"},
        "clusterSecurityGroupTags": {"level": "plane"},
        "nodeSecurityGroupTags": {"level": "firewall"},
        "nodeGroupOptions": {"autoScalingGroupTags": {"level": "group"}},
    }

    built = monitor.up("Cluster", "main", program)
    managed = monitor.up(
        "ManagedNodeGroup", "managed", {"cluster": built.reference, "tags": {"level": "managed"}}
    )
    pods = monitor.preview("Cluster", "pods", network | {"fargate": True, "tags": program["tags"]})

    tags = {
        name: child.outputs["tags"]
        for name, child in (built.children | managed.children | pods.children).items()
    }
    tags["main"] = {tag["key"]: tag["value"] for tag in tags["main"]}
    assert {name for name in tags if tags[name].get("team") != "platform"} == set()
    specific = [
        "main-eksCluster",
        "main-eksClusterSecurityGroup",
        "main-nodeSecurityGroup",
        "main",
        "managed",
    ]
    assert [tags[name]["level"] for name in specific] == ["cluster", "plane", "firewall", "group", "managed"]
    groups = pages(aws.autoscaling, "describe_auto_scaling_groups", "AutoScalingGroups")
    assert sorted(tag_map(group["Tags"]).get("level", "") for group in groups) == ["group", "managed"]
    [own] = (group for group in groups if group["AutoScalingGroupName"] == built["main"].id)
    [reservation] = aws.ec2.describe_instances(InstanceIds=[own["Instances"][0]["InstanceId"]])[
        "Reservations"
    ]
    assert (
        tag_map(reservation["Instances"][0]["Tags"]).items() >= {"team": "platform", "level": "group"}.items()
    )
