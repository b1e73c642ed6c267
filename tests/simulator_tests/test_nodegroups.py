import base64

import pytest

from harness.account import IMAGE, pages
from harness.waiting import until
from simulator_tests.account import fails

NAMES = {"clusterName": "main", "nodegroupName": "nodes"}
INVALID = "InvalidParameterException"


def finish(aws, reply):
    return aws.finish(reply, nodegroupName="nodes")


def group_of(aws):
    return aws.group(aws.describe_nodegroup()["resources"]["autoScalingGroups"][0]["name"])


def instances(aws):
    return {instance["InstanceId"] for instance in group_of(aws)["Instances"]}


def test_defaults_are_filled_in_and_deletion_takes_what_eks_made(aws):
    aws.cluster(accessConfig={"authenticationMode": "API"})
    aws.ec2.create_key_pair(KeyName="ssh", KeyType="ed25519")
    nodes = aws.nodegroup(remoteAccess={"ec2SshKey": "ssh"})
    assert (nodes["status"], nodes["amiType"]) == ("ACTIVE", "AL2023_x86_64_STANDARD")
    assert (nodes["instanceTypes"], nodes["diskSize"], nodes["version"]) == (["t3.medium"], 20, "1.34")
    assert len(instances(aws)) == 2
    entry = aws.eks.describe_access_entry(clusterName="main", principalArn=aws.role)["accessEntry"]
    assert entry["type"] == "EC2_LINUX"
    assert aws.kinds() == {
        "eks:cluster",
        "eks:nodegroup",
        "iam:role",
        "ec2:vpc",
        "ec2:subnet",
        "ec2:key-pair",
    }
    with fails("ResourceInUseException", "nodegroups attached"):
        aws.eks.delete_cluster(name="main")

    assert aws.eks.delete_nodegroup(**NAMES)["nodegroup"]["status"] == "DELETING"
    until(lambda: "eks:nodegroup" not in aws.kinds())
    assert aws.autoscaling.describe_auto_scaling_groups()["AutoScalingGroups"] == []
    assert aws.ec2.describe_launch_templates()["LaunchTemplates"] == []
    assert pages(aws.iam, "list_instance_profiles", "InstanceProfiles") == []
    assert "ec2:security-group" not in aws.kinds()


def test_an_autoscaler_owns_the_desired_size_and_eks_does_not_clamp_it(aws):
    aws.cluster()
    aws.nodegroup(scalingConfig={"minSize": 1, "maxSize": 9, "desiredSize": 2})
    aws.autoscaling.set_desired_capacity(
        AutoScalingGroupName=group_of(aws)["AutoScalingGroupName"], DesiredCapacity=7
    )
    assert aws.describe_nodegroup()["scalingConfig"]["desiredSize"] == 7
    with fails(INVALID, "can't be greater than max size"):
        aws.eks.update_nodegroup_config(**NAMES, scalingConfig={"maxSize": 5})
    with fails(INVALID, "can't be greater than desired size"):
        aws.eks.update_nodegroup_config(**NAMES, scalingConfig={"minSize": 8})
    finish(aws, aws.eks.update_nodegroup_config(**NAMES, scalingConfig={"minSize": 3}))
    assert aws.describe_nodegroup()["scalingConfig"] == {"minSize": 3, "maxSize": 9, "desiredSize": 7}


def test_labels_and_taints_are_edited_by_lists(aws):
    aws.cluster()
    old, new = {"key": "a", "effect": "NO_SCHEDULE"}, {"key": "a", "value": "1", "effect": "NO_EXECUTE"}
    aws.nodegroup(labels={"keep": "1", "drop": "1"}, taints=[old])
    with fails(INVALID, "empty list"):
        aws.eks.update_nodegroup_config(**NAMES, labels={"addOrUpdateLabels": {"x": "1"}, "removeLabels": []})
    reply = aws.eks.update_nodegroup_config(
        **NAMES,
        labels={"addOrUpdateLabels": {"add": "1"}, "removeLabels": ["drop"]},
        taints={"addOrUpdateTaints": [new], "removeTaints": [old]},
        updateConfig={"maxUnavailablePercentage": 50},
        warmPoolConfig={"enabled": True},
    )
    assert finish(aws, reply)["status"] == "Successful"
    nodes = aws.describe_nodegroup()
    assert (nodes["labels"], nodes["taints"]) == ({"keep": "1", "add": "1"}, [new])
    assert nodes["updateConfig"] == {"maxUnavailablePercentage": 50}
    assert nodes["warmPoolConfig"]["poolState"] == "STOPPED"


def test_a_blocked_roll_keeps_the_old_version_and_the_next_replaces_every_node(aws):
    aws.cluster()
    template = aws.template(InstanceType="m5.large")
    nodes = aws.nodegroup(launchTemplate={"name": "nodes", "version": "$Latest"})
    assert nodes["launchTemplate"] == {"id": template, "name": "nodes", "version": "1"}
    assert not {"diskSize", "instanceTypes"} & nodes.keys()
    aws.ec2.create_launch_template_version(
        LaunchTemplateId=template, LaunchTemplateData={"InstanceType": "c5.large"}
    )
    before, second = instances(aws), {"id": template, "version": "2"}

    aws.control.arm("roll-fails")
    update = finish(aws, aws.eks.update_nodegroup_version(**NAMES, launchTemplate=second))
    assert (update["status"], update["errors"][0]["errorCode"]) == ("Failed", "PodEvictionFailure")
    assert (aws.describe_nodegroup()["launchTemplate"]["version"], instances(aws)) == ("1", before)

    aws.control.arm("roll-fails")
    finish(aws, aws.eks.update_nodegroup_version(**NAMES, launchTemplate=second, force=True))
    assert [instance["InstanceType"] for instance in group_of(aws)["Instances"]] == ["c5.large"] * 2


def test_an_omitted_version_takes_the_clusters_and_the_newest_image(aws):
    aws.cluster(version="1.33")
    aws.nodegroup()
    aws.control.arm("auto-upgrade", cluster="main")
    aws.control.arm("new-images")
    finish(aws, aws.eks.update_nodegroup_version(**NAMES))
    path = "/aws/service/eks/optimized-ami/1.34/amazon-linux-2023/x86_64/standard/recommended/release_version"
    assert (
        aws.describe_nodegroup()["releaseVersion"] == aws.ssm.get_parameter(Name=path)["Parameter"]["Value"]
    )


def test_a_custom_image_takes_no_version(aws):
    aws.cluster()
    template = {"id": aws.template(ImageId=IMAGE)}
    with fails(INVALID, "cannot specify the field kubernetesVersion"):
        aws.nodegroup(launchTemplate=template, version="1.34")
    nodes = aws.nodegroup(launchTemplate=template)
    assert (nodes["amiType"], nodes["releaseVersion"]) == ("CUSTOM", IMAGE)
    with fails(INVALID, "can't be null"):
        aws.eks.update_nodegroup_version(**NAMES)


def test_what_eks_forbids_is_refused_and_nothing_is_made(aws):
    aws.cluster()
    typed = aws.template("typed", InstanceType="m5.large")
    refusals = {
        "instance profile": {
            "launchTemplate": {"id": aws.template("profile", IamInstanceProfile={"Name": "x"})}
        },
        "at the same time": {"launchTemplate": {"id": typed}, "instanceTypes": ["m5.large"]},
        "diskSize": {"launchTemplate": {"id": typed}, "diskSize": 50},
        "ID or launch template name": {"launchTemplate": {"id": typed, "name": "typed"}},
        "not a valid instance type": {"instanceTypes": ["m7g.large"]},
        "equal to Cluster": {"version": "1.33"},
        "not supported for Kubernetes": {"amiType": "AL2_x86_64"},
        "release version": {"releaseVersion": "1.34.0-20200101"},
        "service principals": {"nodeRole": aws.role + "-missing"},
        "Only one of": {"updateConfig": {"maxUnavailable": 1, "maxUnavailablePercentage": 1}},
    }
    for fragment, params in refusals.items():
        with fails(INVALID, fragment):
            aws.nodegroup(**params)
    assert "eks:nodegroup" not in aws.kinds()


@pytest.mark.parametrize("cause", ["not MIME", "no CNI", "scenario"])
def test_a_create_can_fail_later_and_the_group_stays(aws, cause):
    aws.cluster(bootstrapSelfManagedAddons=cause != "no CNI")
    data = (
        {"UserData": base64.b64encode(b"#!/bin/sh\n").decode()}
        if cause == "not MIME"
        else {"EbsOptimized": True}
    )
    if cause == "scenario":
        aws.control.arm("create-fails", resource="nodegroup")
    nodes = aws.nodegroup(launchTemplate={"id": aws.template(**data)})
    expected = "Ec2LaunchTemplateInvalidConfiguration" if cause == "not MIME" else "NodeCreationFailure"
    assert (nodes["status"], nodes["health"]["issues"][0]["code"]) == ("CREATE_FAILED", expected)
