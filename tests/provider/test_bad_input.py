"""Bad input gets one error that names the path and the expected form, before anything is written."""

import json

import pytest

from harness.account import permit, trust
from harness.plugin import Refused
from harness.schema import RESOURCES
from harness.stack import declare
from harness.values import edited, reference, secret

ROLE = "arn:aws:iam::123456789012:role/given"
SUBNETS = ["subnet-0a", "subnet-0b"]
VALID = {
    "iam:Role": {"assumeRolePolicy": trust("ec2")},
    "iam:InstanceProfile": {},
    "ec2:LaunchTemplate": {},
    "eks:Cluster": {"roleArn": ROLE, "vpcConfig": {"subnetIds": SUBNETS}},
    "eks:NodeGroup": {
        "clusterName": "main",
        "nodeRoleArn": ROLE,
        "subnetIds": SUBNETS,
        "scalingConfig": {"minSize": 1, "maxSize": 3},
    },
}
NO_EFFECT = json.dumps({"Statement": [{"Action": "sts:AssumeRole", "Principal": "*"}]})

# The path that is set, its value, and how the error begins or what else it says.
CASES = {
    "iam:Role": [
        ("assumeRolePolicy", None, "assumeRolePolicy: is required; expected"),
        ("assumeRolePolicy", '{"Version": ', "assumeRolePolicy: expected an IAM policy"),
        (
            "assumeRolePolicy",
            NO_EFFECT,
            "assumeRolePolicy: ",
            "Statement[0] needs an Effect of Allow or Deny",
        ),
        ("assumeRolePolicy", permit("s3:*"), "assumeRolePolicy: ", "has a Resource"),
        ("inlinePolicies", [{"name": "a", "policy": "{}"}], "inlinePolicies[0].policy: ", "no Statement"),
        ("inlinePolicies", [{"policy": permit("s3:*")}], "inlinePolicies[0].name: is required"),
        (
            "managedPolicyArns",
            ["AdministratorAccess"],
            "managedPolicyArns[0]: expected a policy's ARN, such as",
        ),
        ("managedPolicyArns", "arn:aws:iam::aws:policy/A", "managedPolicyArns: expected a list"),
        ("maxSessionDuration", "3600", "maxSessionDuration: expected a whole number"),
        ("maxSessionDuration", 3600.5, "maxSessionDuration: expected a whole number"),
        ("maxSessionDuration", 1e300, "maxSessionDuration: ", "from 3600 to 43200"),
        ("name", "n" * 65, "name: ", "64"),
        ("name", "naïve 名前", "name: expected a role's name"),
        ("path", "eks", "path: expected a path that begins and ends with /"),
        ("descripton", "A typo", "descripton: there is no such property; did you mean description?"),
        ("arn", ROLE, "arn: is an output"),
        ("tags", ["team"], "tags: expected a map"),
        ("tags", {"aws:team": "a"}, "tags", "aws:team", "AWS reserves"),
    ],
    "iam:InstanceProfile": [("role", ROLE, "role: expected a role's name, not its ARN")],
    "ec2:LaunchTemplate": [("userData", "#!/bin/sh\n" + "echo hi\n" * 3000, "userData: ", "16")],
    "eks:Cluster": [
        ("roleArn", "my-role", "roleArn: expected a role's ARN, such as"),
        ("roleArn", reference("aws:iam/role:Role", "my-role"), "roleArn: ", "pass its `.arn`"),
        ("vpcConfig", None, "vpcConfig: is required; expected an object with subnetIds"),
        ("vpcConfig", "vpc-0a", "vpcConfig: expected an object with subnetIds"),
        ("vpcConfig.subnetIds", ["subnet-0a"], "vpcConfig.subnetIds: expected at least two subnets"),
        ("vpcConfig.subnetIds", ["subnet-0a", "sg-0b"], "vpcConfig.subnetIds[1]: expected a subnet's ID"),
        ("vpcConfig.subnetIds", ["subnet-0a", None], "vpcConfig.subnetIds[1]: expected a subnet's ID"),
        (
            "vpcConfig.securityGroupIDs",
            ["sg-0a"],
            "vpcConfig.securityGroupIDs: ",
            "did you mean securityGroupIds?",
        ),
        (
            "vpcConfig.publicAccessCidrs",
            ["10.0.0.0/33"],
            "vpcConfig.publicAccessCidrs[0]: expected a CIDR block",
        ),
        ("vpcConfig.endpointPublicAccess", "no", "vpcConfig.endpointPublicAccess: expected true or false"),
        ("vpcConfig.endpointPublicAccess", False, "vpcConfig.endpointPrivateAccess: must be true"),
        (
            "kubernetesNetworkConfig.serviceIpv4Cidr",
            "8.8.0.0/16",
            "kubernetesNetworkConfig.serviceIpv4Cidr: ",
            "/12 to /24",
        ),
        ("accessConfig.authenticationMode", "api", 'accessConfig.authenticationMode: expected "API"'),
        ("version", 1.3, "version: expected", "1.3"),
        (
            "encryptionConfig.provider.keyArn",
            "key",
            "encryptionConfig.provider.keyArn: expected the ARN of a KMS key",
        ),
    ],
    "eks:NodeGroup": [
        ("scalingConfig.maxSize", None, "scalingConfig.maxSize: is required; expected a whole number"),
        ("scalingConfig.minSize", 4, "scalingConfig.maxSize: must not be less than minSize"),
        ("scalingConfig.desiredSize", 9, "scalingConfig.desiredSize: must be between minSize and maxSize"),
        ("instanceTypes", ["large"], "instanceTypes[0]: expected an instance type such as"),
        ("taints", [{"key": "a", "effect": "no_schedule"}], 'taints[0].effect: expected "NO_SCHEDULE"'),
        ("labels", {"role": "a b"}, "labels.role: expected a Kubernetes value"),
        ("launchTemplate", {"version": "1"}, "launchTemplate: needs the template's id or name"),
        ("launchTemplate", {"id": "lt-0a", "version": "latest"}, "launchTemplate.version: ", "$Latest"),
    ],
}
ROWS = [pytest.param(t, *row[:2], row[2:], id=f"{t}-{row[0]}") for t, rows in CASES.items() for row in rows]
# None of these fits every property, and each is sent for each.
ODD_VALUES = [True, -1, 0.5, "", " ", "é" * 300, [], [None], [[]], [{}], {}, {"": None}, {"a": {"b": []}}]


@pytest.mark.parametrize(("token", "path", "value", "expected"), ROWS)
def test_a_mistake_gets_one_error_that_names_its_path(aws, resource, token, path, value, expected):
    with pytest.raises(Refused) as caught:
        resource(token).up(edited(VALID[token], {path: value}))

    [failure] = caught.value.failures
    assert failure.startswith(expected[0])
    assert all(fragment in failure for fragment in expected[1:]), failure
    assert aws.writes() == []


@pytest.mark.parametrize("token", RESOURCES)
def test_no_value_makes_the_provider_panic(aws, resource, token):
    for value in ODD_VALUES:
        with pytest.raises(Refused) as caught:
            resource(token).up(dict.fromkeys([*RESOURCES[token]["inputProperties"], "noSuchInput"], value))
        assert any(failure.startswith("noSuchInput: ") for failure in caught.value.failures)

    assert aws.writes() == []


def test_a_secret_is_not_quoted_in_an_error(resource):
    with pytest.raises(Refused, match="roleArn: expected a role's ARN") as caught:
        resource("eks:Cluster").up(VALID["eks:Cluster"] | {"roleArn": secret("hunter2")})

    assert "hunter2" not in str(caught.value)


def test_a_malformed_import_id_is_told_the_form(resource):
    with pytest.raises(Refused, match="CLUSTER_NAME:NODE_GROUP_NAME"):
        resource("eks:NodeGroup").adopt("nodes")


def test_the_cli_shows_all_mistakes_of_a_resource_at_once(aws, stack):
    mistakes = {"roleArn": "my-role", "vpcConfig.publicAccessCidrs": ["everywhere"]}
    stack.program(declare("eks:Cluster", "main", edited(VALID["eks:Cluster"], mistakes)))

    errors = stack.up(fails=True).said("error")

    assert "resource 'main'" in errors
    assert errors.count("roleArn: expected") == errors.count("vpcConfig.publicAccessCidrs[0]: expected") == 1
    assert aws.writes() == []


@pytest.mark.parametrize(
    ("unset", "expected"),
    [
        (
            ("AWS_REGION", "AWS_DEFAULT_REGION"),
            ("no AWS region is set", "pulumi config set eks-native:region"),
        ),
        (
            ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"),
            ("no AWS credentials were found", "AWS_ACCESS_KEY_ID"),
        ),
    ],
    ids=["region", "credentials"],
)
def test_a_missing_setting_is_reported_once_with_how_to_set_it(aws, stack, unset, expected):
    assert stack.environment["AWS_EC2_METADATA_DISABLED"] == "true"
    for name in unset:
        del stack.environment[name]
    stack.program(*(declare("iam:Role", name, VALID["iam:Role"]) for name in ("one", "two")))

    errors = stack.up(fails=True).said("error")

    assert [errors.count(fragment) for fragment in expected] == [1, 1], errors
    assert aws.control.calls() == []


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ({"region": "Oregon"}, "region: expected a region such as us-west-2"),
        ({"regoin": "us-west-2"}, "regoin: there is no such property; did you mean region?"),
        ({"accessKey": "AKIA"}, "secretKey: is required when accessKey is set"),
        ({"maxRetries": "many"}, "maxRetries: expected a whole number"),
        ({"assumeRoles": '[{"roleArn": "admin"}]'}, "assumeRoles[0].roleArn: expected a role's ARN"),
        (
            {"allowedAccountIds": "[123456789012]"},
            "allowedAccountIds[0]: expected an account ID of 12 digits",
        ),
    ],
)
def test_a_mistake_in_the_providers_settings_names_its_path(start_plugin, config, expected):
    with pytest.raises(Refused) as caught:
        start_plugin(config)

    [failure] = caught.value.failures
    assert failure.startswith(expected)
