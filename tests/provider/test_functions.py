"""The functions, over gRPC."""

import pytest

from harness.account import Account
from harness.plugin import Refused


def ask(plugin, token, **arguments):
    reply = plugin.call("Invoke", tok=f"eks-native:{token}", args=arguments)
    if "failures" in reply:
        raise Refused(*(failure["reason"] for failure in reply["failures"]))
    return reply["return"]


@pytest.mark.parametrize("region", ["us-west-2", "cn-north-1", "us-gov-west-1"])
def test_the_caller_is_told_with_its_partition(start_plugin, region):
    aws = Account(region)

    caller = ask(start_plugin(environment=aws.environment()), "index:getCallerIdentity")

    assert caller["arn"] == f"arn:{aws.partition}:iam::{aws.id}:user/simulator"
    assert (caller["accountId"], caller["partition"], caller["region"]) == (aws.id, aws.partition, region)


def test_a_cluster_is_looked_up_by_name(aws, plugin):
    expected = aws.describe_cluster(aws.new_cluster(tags={"team": "platform"}))

    found = ask(plugin, "eks:getCluster", name=expected["name"])

    for key in ("arn", "endpoint", "version", "roleArn", "tags"):
        assert found[key] == expected[key]
    assert found["certificateAuthorities"] == [{"data": expected["certificateAuthority"]["data"]}]
    assert found["identities"][0]["oidcs"][0]["issuer"] == expected["identity"]["oidc"]["issuer"]
    assert found["accessConfigs"] == [{"authenticationMode": "API"}]
    assert found["vpcConfig"]["vpcId"] == aws.vpc.id


def test_kubernetes_versions_come_from_all_pages_newest_first(plugin):
    def versions(**filters):
        return [
            v["clusterVersion"] for v in ask(plugin, "eks:getClusterVersions", **filters)["clusterVersions"]
        ]

    assert versions() == ["1.35", "1.34", "1.33", "1.32", "1.31", "1.30"]
    assert versions(defaultOnly=True) == ["1.34"]
    assert versions(versionStatus="EXTENDED_SUPPORT") == ["1.32", "1.31", "1.30"]
    assert versions(clusterVersionsOnlies=["1.31", "1.33"]) == ["1.33", "1.31"]


def test_an_add_ons_version_is_the_default_or_the_newest(plugin):
    arguments = {"addonName": "vpc-cni", "kubernetesVersion": "1.32"}

    assert ask(plugin, "eks:getAddonVersion", **arguments)["version"] == "v1.18.0-eksbuild.1"
    assert ask(plugin, "eks:getAddonVersion", **arguments, mostRecent=True)["version"] == "v1.20.0-eksbuild.2"


def test_every_type_of_image_is_found(aws, plugin):
    kinds = [kind for kind in aws.eks.meta.service_model.shape_for("AMITypes").enum if kind != "CUSTOM"]

    def image(kind):
        version = "1.32" if kind.startswith("AL2_") else "1.35"
        return ask(plugin, "eks:getOptimizedImage", kubernetesVersion=version, amiType=kind)["imageId"]

    images = {kind: image(kind) for kind in kinds}

    described = aws.ec2.describe_images(ImageIds=list(images.values()))["Images"]
    architectures = {found["ImageId"]: found["Architecture"] for found in described}
    assert len(architectures) == len(kinds)
    for kind, id in images.items():
        assert architectures[id] == ("arm64" if "ARM_64" in kind else "x86_64"), kind


@pytest.mark.parametrize(
    ("arguments", "kind"),
    [
        ({"instanceTypes": ["m5.large", "m6i.large", "c5.large"]}, "AL2023_x86_64_STANDARD"),
        ({"instanceTypes": ["inf2.xlarge"]}, "AL2023_x86_64_NEURON"),
        ({"instanceTypes": ["g5g.xlarge"], "operatingSystem": "Bottlerocket"}, "BOTTLEROCKET_ARM_64_NVIDIA"),
    ],
)
def test_the_image_follows_from_the_instance_types(aws, plugin, arguments, kind):
    image = ask(plugin, "eks:getOptimizedImage", kubernetesVersion="1.34", **arguments)

    assert image["amiType"] == kind
    assert (
        image["imageId"]
        == aws.client("ssm").get_parameter(Name=image["imageParameter"])["Parameter"]["Value"]
    )
    assert image["releaseVersion"].startswith("1.")


def test_a_question_with_no_answer_says_why(plugin):
    image, newest = "eks:getOptimizedImage", {"kubernetesVersion": "1.34"}
    for token, arguments, reason in [
        ("eks:getCluster", {"name": "absent"}, r"no cluster absent in account \d+ and region us-west-2"),
        ("eks:getAddonVersion", newest | {"addonName": "cni"}, "offers no add-on cni"),
        (image, newest, "instanceTypes: is required, unless amiType is set"),
        (image, newest | {"amiType": "AL2_x86_64"}, r"Amazon Linux 2 ended with 1\.32"),
        (image, newest | {"amiType": "AL2_x86_64", "operatingSystem": "AL2"}, "cannot be set together"),
        (image, newest | {"instanceTypes": ["m5.large", "c5.large", "m7g.large"]}, "need different images"),
        (image, newest | {"instanceTypes": ["m5.large", "m5.enormous"]}, r"m5\.enormous"),
        (image, {"kubernetesVersion": "1.99", "amiType": "BOTTLEROCKET_x86_64"}, "publishes no such image"),
    ]:
        with pytest.raises(Refused, match=reason):
            ask(plugin, token, **arguments)
