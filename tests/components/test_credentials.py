"""Partitions, and the credentials that a kubeconfig names."""

import json

import pytest

from harness.account import Account
from harness.monitor import serving
from harness.values import plain

BARE = {"skipDefaultNodeGroup": True, "skipDefaultSecurityGroups": True, "useDefaultVpcCni": True}


def options(kubeconfig):
    command = json.loads(plain(kubeconfig))["users"][0]["user"]["exec"]
    assert [command["command"], *command["args"][:2]] == ["aws", "eks", "get-token"]
    return dict(zip(command["args"][2::2], command["args"][3::2], strict=True))


@pytest.fixture
def with_profile(aws, tmp_path):
    """An environment whose only credentials are in the profile `operator`."""
    environment, file = aws.environment(), tmp_path / "credentials"
    keys = (
        f"{name.lower()} = {environment.pop(name)}" for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
    )
    file.write_text("\n".join(["[operator]", *keys]))
    return environment | {"AWS_SHARED_CREDENTIALS_FILE": str(file)}


@pytest.mark.parametrize(
    ("region", "ec2"), [("cn-north-1", "ec2.amazonaws.com.cn"), ("us-gov-west-1", "ec2.amazonaws.com")]
)
def test_principals_and_policies_are_those_of_the_partition(start_plugin, region, ec2):
    aws = Account(region)
    program = {"subnetIds": aws.vpc.private, "fargate": True, "createInstanceRole": True, "ipFamily": "ipv6"}
    with serving(start_plugin(environment=aws.environment())) as monitor:
        built = monitor.preview("Cluster", "main", program)

    roles = {name: child.inputs for name, child in built.children.items() if name.endswith("-role")}
    trusted = {name: json.loads(role["assumeRolePolicy"])["Statement"][0] for name, role in roles.items()}
    assert {name: statement["Principal"]["Service"] for name, statement in trusted.items()} == {
        "main-eksRole-role": "eks.amazonaws.com",
        "main-podExecutionRole-role": "eks-fargate-pods.amazonaws.com",
        "main-instanceRole-role": ec2,
    }
    assert f"arn:{aws.partition}:iam::aws:policy/" in str(roles) and "arn:aws:" not in str(roles)


def test_the_kubeconfig_names_the_profile_role_and_region_that_the_provider_was_given(
    aws, start_plugin, with_profile
):
    role, other = (f"arn:aws:iam::{aws.id}:role/{name}" for name in ("deployer", "reader"))
    config = {"profile": "operator", "region": "eu-west-1", "assumeRoles": [{"roleArn": role}]}
    with serving(start_plugin(config, with_profile)) as monitor:
        built = monitor.up("Cluster", "main", BARE)
        scoped = monitor.call(built, "getKubeconfig", {"profileName": "guest", "roleArn": other})

    common = {"--region": "eu-west-1", "--cluster-name": built["main-eksCluster"].id, "--output": "json"}
    assert options(built.outputs["kubeconfigJson"]) == common | {"--profile": "operator", "--role-arn": role}
    assert options(scoped["result"]) == common | {"--profile": "guest", "--role-arn": other}
    assert plain(built.outputs["kubeconfig"]) == json.loads(plain(built.outputs["kubeconfigJson"]))


def test_an_ambient_profile_and_its_keys_are_recorded_nowhere(aws, start_plugin, with_profile):
    with serving(start_plugin({}, with_profile | {"AWS_PROFILE": "operator"})) as monitor:
        built = monitor.up("Cluster", "main", BARE)

    assert options(built.outputs["kubeconfigJson"]).keys() == {"--region", "--cluster-name", "--output"}
    recorded = json.dumps([built.outputs, *([c.inputs, c.outputs] for c in built.children.values())])
    assert "operator" not in recorded and aws.control.access_key not in recorded
