"""Add-ons, access entries, Pod Identity, Fargate, identity providers and capabilities."""

import json
import time

import pytest

from harness.account import pages
from harness.waiting import until
from simulator_tests.account import IAM_LAG, fails, trust

INVALID = "InvalidParameterException"
MAIN = {"clusterName": "main"}
POLICY = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy"


@pytest.fixture(autouse=True)
def cluster(aws):
    aws.cluster(accessConfig={"authenticationMode": "API"})


def addon(aws, name):
    def read():
        return aws.eks.describe_addon(**MAIN, addonName=name)["addon"]

    return until(read, lambda found: found["status"] not in ("CREATING", "UPDATING"))


def test_coredns_is_degraded_until_there_are_nodes(aws):
    aws.eks.create_addon(**MAIN, addonName="coredns")
    assert addon(aws, "coredns")["status"] == "DEGRADED"
    aws.nodegroup()
    assert addon(aws, "coredns")["status"] == "ACTIVE"


def test_an_addon_gets_the_default_version_and_its_settings_must_fit_the_schema(aws):
    def default():
        offered = aws.eks.describe_addon_versions(addonName="vpc-cni", kubernetesVersion="1.34")["addons"][0]
        return [
            v["addonVersion"] for v in offered["addonVersions"] if v["compatibilities"][0]["defaultVersion"]
        ]

    cni = MAIN | {"addonName": "vpc-cni"}
    for fragment, params in {
        "version specified is not supported": {"addonVersion": "v1.16.0-eksbuild.1"},
        "$.env.WARM_IP_TARGET: string expected": {"configurationValues": "env: {WARM_IP_TARGET: 5}"},
        "$.invented: is not defined": {"configurationValues": '{"invented": 1}'},
    }.items():
        with fails(INVALID, fragment):
            aws.eks.create_addon(**cni, **params)
    version = aws.eks.create_addon(**cni, configurationValues="env: {WARM_IP_TARGET: '5'}")["addon"][
        "addonVersion"
    ]
    assert addon(aws, "vpc-cni")["health"]["issues"][0]["code"] == "ConfigurationConflict"
    schema = aws.eks.describe_addon_configuration(addonName="vpc-cni", addonVersion=version)[
        "configurationSchema"
    ]
    assert "env" in json.loads(schema)["definitions"]["Settings"]["properties"]
    assert default() == [version]
    aws.control.arm("new-addon-versions")
    assert default() != [version]


def test_an_addon_update_drops_an_omitted_role_and_keeps_the_rest(aws):
    cni, settings = MAIN | {"addonName": "vpc-cni"}, '{"enableNetworkPolicy": "true"}'
    aws.eks.create_addon(
        **cni,
        resolveConflicts="OVERWRITE",
        configurationValues=settings,
        serviceAccountRoleArn=aws.role,
        podIdentityAssociations=[{"serviceAccount": "aws-node", "roleArn": aws.role}],
    )
    before = addon(aws, "vpc-cni")
    with fails("ResourceInUseException", "Association already exists"):
        aws.eks.create_pod_identity_association(
            **MAIN, namespace="kube-system", serviceAccount="aws-node", roleArn=aws.role
        )
    aws.finish(aws.eks.update_addon(**cni), addonName="vpc-cni")
    after = addon(aws, "vpc-cni")
    assert "serviceAccountRoleArn" in before.keys() - after.keys()
    assert (after["configurationValues"], len(after["podIdentityAssociations"])) == (settings, 1)
    aws.finish(aws.eks.update_addon(**cni, podIdentityAssociations=[]), addonName="vpc-cni")
    assert aws.eks.list_pod_identity_associations(**MAIN)["associations"] == []


@pytest.mark.parametrize(("preserve", "status"), [(True, "ACTIVE"), (False, "CREATE_FAILED")])
def test_deleting_the_cni_without_preserve_leaves_new_nodes_unready(aws, preserve, status):
    aws.eks.create_addon(**MAIN, addonName="vpc-cni")
    aws.eks.delete_addon(**MAIN, addonName="vpc-cni", preserve=preserve)
    until(lambda: "eks:addon" not in aws.kinds())
    assert aws.nodegroup()["status"] == status


def test_an_access_entry_generates_its_user_name_and_takes_its_policies_with_it(aws):
    who = MAIN | {"principalArn": aws.role}
    with fails("ResourceInUseException", "already in use on this cluster"):
        aws.eks.create_access_entry(**MAIN, principalArn=aws.sts.get_caller_identity()["Arn"])
    with fails(INVALID, "invalid principal"):
        aws.eks.create_access_entry(**MAIN, principalArn=aws.role + "-absent")
    assert aws.eks.create_access_entry(**who)["accessEntry"]["username"].endswith("/{{SessionName}}")
    with fails(INVALID, "must not begin with system:"):
        aws.eks.update_access_entry(**who, kubernetesGroups=["system:masters"])
    with fails(INVALID, "access scope"):
        aws.eks.associate_access_policy(**who, policyArn=POLICY, accessScope={"type": "namespace"})
    aws.eks.associate_access_policy(**who, policyArn=POLICY, accessScope={"type": "cluster"})
    assert pages(aws.eks, "list_access_entries", "accessEntries", **MAIN, associatedPolicyArn=POLICY) == [
        aws.role
    ]

    aws.eks.delete_access_entry(**who)
    assert aws.eks.create_access_entry(**who, type="EC2_LINUX")["accessEntry"]["kubernetesGroups"] == [
        "system:nodes"
    ]
    assert aws.eks.list_associated_access_policies(**who)["associatedAccessPolicies"] == []
    with fails(INVALID, "type of STANDARD"):
        aws.eks.associate_access_policy(**who, policyArn=POLICY, accessScope={"type": "cluster"})


def test_nodes_cannot_join_through_the_entry_of_an_earlier_role_of_the_same_name(aws):
    role = aws.new_role("ec2.amazonaws.com", name="node")
    time.sleep(IAM_LAG)
    aws.eks.create_access_entry(**MAIN, principalArn=role, type="EC2_LINUX")
    aws.iam.delete_role(RoleName="node")
    aws.new_role("ec2.amazonaws.com", name="node")
    time.sleep(IAM_LAG)
    assert aws.nodegroup(nodeRole=role)["health"]["issues"][0]["code"] == "NodeCreationFailure"


def test_pod_identity_needs_session_tags_in_the_trust_and_a_change_in_an_update(aws):
    account = MAIN | {"namespace": "apps", "serviceAccount": "web"}
    document = trust("pods.eks.amazonaws.com", actions="sts:AssumeRole")
    untagged = aws.iam.create_role(RoleName="pod", AssumeRolePolicyDocument=document)["Role"]["Arn"]
    time.sleep(IAM_LAG)
    with fails(INVALID, "Trust policy"):
        aws.eks.create_pod_identity_association(**account, roleArn=untagged)
    made = aws.eks.create_pod_identity_association(**account, roleArn=aws.role, targetRoleArn=untagged)
    which = MAIN | {"associationId": made["association"]["associationId"]}
    with fails(INVALID, "must change"):
        aws.eks.update_pod_identity_association(**which, roleArn=aws.role)
    with fails(INVALID, "disableSessionTags"):
        aws.eks.update_pod_identity_association(**which, policy="{}")
    assert (
        "targetRoleArn"
        not in aws.eks.update_pod_identity_association(**which, targetRoleArn="")["association"]
    )


def test_fargate_profiles_take_turns_and_need_private_subnets(aws):
    profile = MAIN | {"podExecutionRoleArn": aws.role, "selectors": [{"namespace": "apps"}]}
    public, gateway = (
        aws.subnet(2, "a"),
        aws.ec2.create_internet_gateway()["InternetGateway"]["InternetGatewayId"],
    )
    table = aws.ec2.create_route_table(VpcId=aws.vpc)["RouteTable"]["RouteTableId"]
    aws.ec2.create_route(RouteTableId=table, DestinationCidrBlock="0.0.0.0/0", GatewayId=gateway)
    aws.ec2.associate_route_table(RouteTableId=table, SubnetId=public)
    with fails(INVALID, "not a private subnet"):
        aws.eks.create_fargate_profile(**profile, fargateProfileName="one", subnets=[public])
    aws.control.arm("slow", operation="CreateFargateProfile", seconds=60)
    made = aws.eks.create_fargate_profile(**profile, fargateProfileName="one")["fargateProfile"]
    assert made["subnets"] == aws.subnets
    with fails("ResourceInUseException", "currently has Fargate profile"):
        aws.eks.create_fargate_profile(**profile, fargateProfileName="two")
    with fails("ResourceInUseException", "already exists with this name"):
        aws.eks.create_fargate_profile(**profile, fargateProfileName="one")


def test_an_identity_provider_shares_the_update_lock_of_the_cluster(aws):
    oidc = {"identityProviderConfigName": "people", "issuerUrl": "https://example.com", "clientId": "k8s"}
    which = MAIN | {"identityProviderConfig": {"type": "oidc", "name": "people"}}
    aws.control.arm("slow", operation="AssociateIdentityProviderConfig", seconds=2)
    reply = aws.eks.associate_identity_provider_config(**MAIN, oidc=oidc)
    with fails("ResourceInUseException", "in progress"):
        aws.configure(deletionProtection=True)
    aws.finish(reply)
    assert (
        aws.eks.describe_identity_provider_config(**which)["identityProviderConfig"]["oidc"]["status"]
        == "ACTIVE"
    )
    aws.finish(aws.eks.disassociate_identity_provider_config(**which))
    with fails("InvalidRequestException", "not associated with cluster"):
        aws.eks.disassociate_identity_provider_config(**which)


def test_a_cluster_has_one_capability_of_a_type_and_updates_merge(aws):
    common = MAIN | {"type": "ACK", "roleArn": aws.role, "deletePropagationPolicy": "RETAIN"}
    which = MAIN | {"capabilityName": "ack"}
    aws.eks.create_capability(**common | which, configuration={"ack": {"disabledServices": ["s3"]}})
    with fails("ResourceInUseException", "already exists"):
        aws.eks.create_capability(**common, capabilityName="second")
    until(lambda: aws.eks.list_capabilities(**MAIN)["capabilities"][0]["status"] == "ACTIVE")
    aws.finish(
        aws.eks.update_capability(**which, configuration={"ack": {"enableCrossNamespace": True}}),
        capabilityName="ack",
    )
    configuration = aws.eks.describe_capability(**which)["capability"]["configuration"]
    assert configuration == {"ack": {"disabledServices": ["s3"], "enableCrossNamespace": True}}
    with fails("ResourceInUseException", "capabilities attached"):
        aws.eks.delete_cluster(name="main")
