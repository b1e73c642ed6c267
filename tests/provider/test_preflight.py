"""A preview says what AWS would refuse, and nothing where the same run puts the matter right."""

import json

import pytest

from adoption import foreign
from harness import plugin as plugins
from harness.account import Account, despite_iam_lag, permit, trust
from harness.plugin import Refused
from harness.resource import Resource
from harness.stack import Code, declare
from harness.values import UNKNOWN, edited, secret

POLICIES = "arn:aws:eks::aws:cluster-access-policy/"
ELSEWHERE = "arn:aws:iam::210987654321:role/other"
SSO, SSO_PATH = "AWSReservedSSO_Admin_0123456789abcdef", "/aws-reserved/sso.amazonaws.com/eu-west-1/"
AGENT = "eks-pod-identity-agent"
ISSUER = {"identityProviderConfigName": "sso", "issuerUrl": "https://sso.example", "clientId": "kubernetes"}


class World:
    """An account in which each kind has inputs that AWS accepts. Previews leave it as it is."""

    def __init__(self):
        aws = self.aws = Account()
        self.iam, self.vpc = f"arn:aws:iam::{aws.id}:", aws.vpc
        self.for_ec2, self.member, self.of_nodes = aws.new_role("ec2"), aws.new_role(), aws.new_role()
        self.old = aws.new_cluster(accessConfig={"authenticationMode": "CONFIG_MAP"})
        self.group = aws.new_security_group()
        aws.iam.create_role(RoleName=SSO, Path=SSO_PATH, AssumeRolePolicyDocument=trust("ec2"))
        foreign.entry(aws, aws.cluster, self.member, "View")
        foreign.node_group(aws, aws.cluster, "managed", self.of_nodes, wait=False)
        foreign.addon(aws, aws.cluster, AGENT)
        far = aws.ec2.create_vpc(CidrBlock="10.0.0.0/16")["Vpc"]["VpcId"]
        self.far_subnet = aws.new_subnet("b", far)
        inside = {"clusterName": aws.cluster}
        self.valid = {
            "eks:Cluster": {"roleArn": aws.role, "vpcConfig": {"subnetIds": aws.vpc.private}},
            "eks:AccessEntry": inside | {"principalArn": self.for_ec2},
            "eks:AccessPolicyAssociation": inside
            | {
                "principalArn": self.member,
                "policyArn": f"{POLICIES}AmazonEKSEditPolicy",
                "accessScope": {"type": "cluster"},
            },
            "eks:Addon": inside | {"addonName": "kube-proxy"},
            "eks:FargateProfile": inside
            | {
                "podExecutionRoleArn": aws.role,
                "selectors": [{"namespace": "default"}],
                "subnetIds": aws.vpc.private,
            },
            "eks:IdentityProviderConfig": inside | {"oidc": ISSUER},
            "eks:PodIdentityAssociation": inside
            | {"namespace": "shop", "serviceAccount": "web", "roleArn": aws.role},
            "iam:Role": {
                "assumeRolePolicy": trust("ec2"),
                "managedPolicyArns": [aws.managed_policy("AmazonEKSClusterPolicy")],
            },
            "iam:InstanceProfile": {"role": name_of(aws.role)},
            "iam:RolePolicyAttachment": {
                "role": name_of(aws.role),
                "policyArn": aws.managed_policy("AmazonEKS_CNI_Policy"),
            },
            "ec2:SecurityGroup": {"vpcId": aws.vpc.id},
            "ec2:SecurityGroupRule": {
                "securityGroupId": self.group,
                "type": "ingress",
                "protocol": "all",
                "cidrBlocks": ["10.0.0.0/8"],
            },
        }


def name_of(arn):
    return arn.rpartition("/")[2]


def trusting(**principal):
    statement = {"Effect": "Allow", "Principal": principal, "Action": "sts:AssumeRole"}
    return json.dumps({"Version": "2012-10-17", "Statement": [statement]})


def remote(nodes, pods=()):
    networks = {"remoteNodeNetworks": {"cidrs": nodes}, "remotePodNetworks": {"cidrs": list(pods)}}
    return {"accessConfig.authenticationMode": "API", "remoteNetworkConfig": networks}


@pytest.fixture(scope="module")
def world():
    return World()


@pytest.fixture
def subject(world):
    """Makes the drivers of one run in the shared account."""
    with plugins.started(world.aws.environment()) as plugin:
        plugin.configure({})
        yield lambda *arguments: Resource(plugin, *arguments)


SUBNETS, CIDRS = "vpcConfig.subnetIds", "vpcConfig.publicAccessCidrs"
PRIVATE_TOO = {"vpcConfig.endpointPrivateAccess": True}
# By type, what is said of which changes to its valid inputs.
REFUSED = {
    "eks:Cluster": {
        "version: EKS does not offer 1.29. It offers 1.30, 1.31, 1.32, 1.33, 1.34 and 1.35": lambda w: {
            "version": "1.29"
        },
        "supportType: must be EXTENDED": lambda w: {
            "version": "1.31",
            "upgradePolicy.supportType": "STANDARD",
        },
        "roleArn: the role is in another account": lambda w: {"roleArn": ELSEWHERE},
        "subnetIds: all are in us-west-2a": lambda w: {SUBNETS: [w.vpc.private[0], w.vpc.public[0]]},
        "subnetIds: there is no subnet-0123 in us-west-2": lambda w: {SUBNETS: [UNKNOWN, "subnet-0123"]},
        "subnetIds: all must be in the cluster's VPC": lambda w: {SUBNETS: [w.vpc.private[0], w.far_subnet]},
        "securityGroupIds: there is no sg-0123": lambda w: {"vpcConfig.securityGroupIds": ["sg-0123"]},
        "serviceIpv4Cidr: overlaps the VPC, which has 10.0.0.0/16": lambda w: {
            "kubernetesNetworkConfig.serviceIpv4Cidr": "10.0.128.0/20"
        },
        "publicAccessCidrs: EKS refuses a private range": lambda w: PRIVATE_TOO | {CIDRS: ["192.168.1.0/24"]},
        "publicAccessCidrs: only a cluster whose ipFamily is ipv6": lambda w: (
            PRIVATE_TOO | {CIDRS: ["2600:1f14::/32"]}
        ),
        "remoteNodeNetworks.cidrs: is required": lambda w: remote([], ["172.16.0.0/16"]),
        "remoteNodeNetworks.cidrs[0]: overlaps the VPC": lambda w: remote(["10.0.9.0/24"]),
        "remotePodNetworks.cidrs[0]: overlaps": lambda w: remote(["172.16.0.0/16"], ["172.16.1.0/24"]),
        "remoteNodeNetworks.cidrs[0]: must be inside": lambda w: remote(["8.8.8.0/24"]),
        "authenticationMode: must be API or API_AND_CONFIG_MAP for hybrid": lambda w: (
            remote(["172.16.0.0/16"]) | {"accessConfig.authenticationMode": None}
        ),
        "keyArn: the key must be in the cluster's region": lambda w: {
            "encryptionConfig.provider.keyArn": f"arn:aws:kms:eu-west-1:{w.aws.id}:key/0123"
        },
    },
    "eks:AccessEntry": {
        f"role{SSO_PATH}{SSO}": lambda w: {"principalArn": f"{w.iam}role/{SSO}"},
        "begins with aws-reserved/sso.amazonaws.com/": lambda w: {
            "principalArn": f"arn:aws:iam::210987654321:role/{SSO}"
        },
        "principalArn: is a service-linked role": lambda w: {
            "principalArn": f"{w.iam}role/aws-service-role/eks.amazonaws.com/AWSServiceRoleForAmazonEKS"
        },
        "principalArn: in this region an ARN begins with arn:aws:": lambda w: {
            "principalArn": ELSEWHERE.replace("aws", "aws-cn")
        },
        "principalArn: must be a role of the cluster's account": lambda w: {
            "principalArn": ELSEWHERE,
            "type": "EC2_LINUX",
        },
    },
    "eks:AccessPolicyAssociation": {
        f"did you mean {POLICIES}AmazonEKSClusterAdminPolicy?": lambda w: {
            "policyArn": f"{POLICIES}AmazonEKSClusterAdmin"
        },
        "`aws eks list-access-policies`": lambda w: {"policyArn": f"{POLICIES}Everything"},
    },
    "eks:Addon": {
        "serviceAccountRoleArn: the role is in another": lambda w: {"serviceAccountRoleArn": ELSEWHERE},
        "podIdentityAssociations[0].roleArn: the role is in another": lambda w: {
            "podIdentityAssociations": [{"serviceAccount": "a", "roleArn": ELSEWHERE}]
        },
    },
    "eks:FargateProfile": {
        "subnetIds: Fargate takes only private subnets": lambda w: {"subnetIds": w.vpc.public},
        "subnetIds: all must be in the cluster's VPC": lambda w: {"subnetIds": [w.far_subnet]},
    },
    "eks:PodIdentityAssociation": {"roleArn: the role is in another": lambda w: {"roleArn": ELSEWHERE}},
    "iam:Role": {
        "set createOidcProvider to true": lambda w: {"assumeRolePolicy": trusting(Federated="")},
        "inlinePolicies[0].policy: Statement[0] has an action without its service": lambda w: {
            "inlinePolicies": [{"name": "a", "policy": permit("GetObject")}]
        },
        "and IAM allows 10240": lambda w: {
            "inlinePolicies": [{"name": name, "policy": permit("s3:" + "A" * 5200)} for name in "ab"]
        },
        "managedPolicyArns[0]: AWS has no policy": lambda w: {
            "managedPolicyArns": [w.aws.managed_policy("AmazonEBSCSIDriverPolicy")]
        },
        "permissionsBoundary: the policy is in another account": lambda w: {
            "permissionsBoundary": ELSEWHERE.replace("role/", "policy/")
        },
    },
    "iam:RolePolicyAttachment": {
        "policyArn: AWS has no policy": lambda w: {"policyArn": w.aws.managed_policy("AmazonEKSCNIPolicy")}
    },
    "ec2:SecurityGroup": {
        "vpcId: there is no vpc-0123": lambda w: {"vpcId": "vpc-0123"},
    },
    "ec2:SecurityGroupRule": {"securityGroupId: there is no sg-01": lambda w: {"securityGroupId": "sg-01"}},
}
WARNED = {
    "eks:Cluster": {
        "already exists, so `up` fails here": lambda w: {"name": w.old, "roleArn": UNKNOWN},
        "role/absent does not exist": lambda w: {"roleArn": f"{w.iam}role/absent"},
        "does not allow eks.amazonaws.com sts:AssumeRole": lambda w: {"roleArn": w.for_ec2},
        "ipFamily: every subnet needs an IPv6 block": lambda w: {"kubernetesNetworkConfig.ipFamily": "ipv6"},
        "kept for examples: 203.0.113.0/24": lambda w: PRIVATE_TOO | {CIDRS: ["203.0.113.0/24"]},
    },
    "eks:AccessEntry": {
        "clusterName: the cluster absent does not exist": lambda w: {"clusterName": "absent"},
        "clusterName: the cluster is in CONFIG_MAP mode": lambda w: {"clusterName": w.old},
        "role/absent does not exist": lambda w: {"principalArn": f"{w.iam}role/absent"},
        "user/absent does not exist": lambda w: {"principalArn": f"{w.iam}user/absent"},
        "give that name in the option `aliases`": lambda w: {"principalArn": w.member},
        "EKS makes one for the role of the node group managed": lambda w: {"principalArn": w.of_nodes},
    },
    "eks:AccessPolicyAssociation": {
        "principalArn: has no access entry": lambda w: {"principalArn": w.for_ec2},
        "principalArn: its access entry is of type EC2_LINUX": lambda w: {"principalArn": w.of_nodes},
        "already exists": lambda w: {"policyArn": f"{POLICIES}AmazonEKSViewPolicy"},
    },
    "eks:Addon": {
        f"the add-on {AGENT} already exists": lambda w: {"addonName": AGENT},
        "has the policy AmazonEKSVPCResourceController": lambda w: {
            "addonName": "vpc-cni",
            "configurationValues": {"env": {"ENABLE_POD_ENI": "true"}},
        },
    },
    "eks:FargateProfile": {
        "does not allow eks-fargate-pods.amazonaws.com": lambda w: {"podExecutionRoleArn": w.for_ec2}
    },
    "eks:IdentityProviderConfig": {"the cluster absent does not exist": lambda w: {"clusterName": "absent"}},
    "eks:PodIdentityAssociation": {
        f"without the add-on {AGENT}": lambda w: {"clusterName": w.old},
        "pods.eks.amazonaws.com sts:AssumeRole and sts:TagSession": lambda w: {"roleArn": w.for_ec2},
    },
    "iam:Role": {
        "already exists": lambda w: {"name": name_of(w.member).upper()},
        "policy/absent does not exist": lambda w: {"managedPolicyArns": [f"{w.iam}policy/absent"]},
        "assumeRolePolicy: the role absent does not": lambda w: {
            "assumeRolePolicy": trusting(AWS=f"{w.iam}role/absent")
        },
    },
    "iam:InstanceProfile": {"role: the role absent does not exist": lambda w: {"role": "absent"}},
    "iam:RolePolicyAttachment": {"role: the role absent does not exist": lambda w: {"role": "absent"}},
    "ec2:SecurityGroupRule": {
        "sourceSecurityGroupId: there is no such group": lambda w: {
            "cidrBlocks": None,
            "sourceSecurityGroupId": "sg-0123",
        },
        "for this traffic and peer already exists": lambda w: {"type": "egress", "cidrBlocks": ["0.0.0.0/0"]},
    },
}
TOKENS = sorted(REFUSED.keys() | WARNED.keys())


def rows(table):
    return [pytest.param(t, *row, id=f"{t}-{row[0]}") for t, cases in table.items() for row in cases.items()]


@pytest.mark.parametrize(("token", "expected", "changes"), rows(REFUSED))
def test_what_aws_is_sure_to_refuse_fails_the_preview(world, subject, token, expected, changes):
    with pytest.raises(Refused) as caught:
        subject(token).preview(edited(world.valid[token], changes(world)))

    assert expected in str(caught.value)


@pytest.mark.parametrize(("token", "expected", "changes"), rows(WARNED))
def test_what_the_run_may_yet_put_right_is_a_warning(world, subject, token, expected, changes):
    assert expected in subject(token).preview(edited(world.valid[token], changes(world))).warnings


@pytest.mark.parametrize("token", TOKENS)
def test_valid_inputs_get_no_word_and_pass_when_aws_may_not_be_asked(world, subject, token):
    with world.aws.control.during("fault", fault="access-denied", service="eks", count=1000):
        for service in ("ec2", "iam"):
            world.aws.control.arm("fault", fault="access-denied", service=service, count=1000)
        unchecked = subject(token).preview(world.valid[token])

    assert "could not check" in unchecked.warnings
    assert subject(token).preview(world.valid[token]).warnings == ""


def test_a_zone_that_holds_no_control_plane_is_named(start_plugin):
    aws = Account("us-east-1")
    zones = {z["ZoneId"]: z["ZoneName"] for z in aws.ec2.describe_availability_zones()["AvailabilityZones"]}
    barred = aws.new_subnet(zones["use1-az3"][-1])
    cluster = Resource(start_plugin(environment=aws.environment()), "eks:Cluster")

    with pytest.raises(Refused, match=f"EKS runs no control plane in the zone of {barred}"):
        cluster.preview({"roleArn": aws.role, "vpcConfig": {"subnetIds": [*aws.vpc.private, barred]}})


def test_no_part_of_a_secret_principal_is_quoted(world, subject):
    entry = world.valid["eks:AccessEntry"] | {"principalArn": secret(f"{world.iam}role/{SSO}")}

    with pytest.raises(Refused, match="with its path") as caught:
        subject("eks:AccessEntry").preview(entry)

    assert SSO not in str(caught.value)


def test_what_the_same_run_makes_counts_as_there(world, subject):
    role, inside = f"{world.iam}role/coming", {"clusterName": "coming"}
    program = [
        ("iam:Role", {"name": "coming", "assumeRolePolicy": trust("eks", "pods.eks")}),
        ("iam:InstanceProfile", {"role": "coming"}),
        ("eks:Cluster", {"name": "coming", "roleArn": role, "initialAuthenticationMode": "API"}),
        ("eks:AccessEntry", inside | {"principalArn": role}),
        ("eks:AccessPolicyAssociation", inside | {"principalArn": role}),
        ("eks:Addon", inside | {"addonName": AGENT}),
        ("eks:PodIdentityAssociation", inside | {"roleArn": role}),
    ]

    said = [subject(token).preview(world.valid[token] | own).warnings for token, own in program]

    assert said == [""] * len(program)


def test_what_the_same_run_makes_wrongly_is_refused(world, subject):
    def preview(token, **own):
        return subject(token).preview(world.valid[token] | own)

    preview("eks:Cluster", name="coming")
    preview("eks:AccessEntry", type="EC2_LINUX")

    with pytest.raises(Refused, match="its access entry is of type EC2_LINUX"):
        preview("eks:AccessPolicyAssociation", principalArn=world.for_ec2)
    with pytest.raises(Refused, match="the cluster is in CONFIG_MAP mode"):
        preview("eks:AccessEntry", clusterName="coming")


def test_two_resources_for_one_object_are_refused(world, subject):
    subject("iam:Role", "first").preview(world.valid["iam:Role"] | {"name": "shared"})

    with pytest.raises(Refused, match="the resource 'first' declares the role SHARED too"):
        subject("iam:Role", "second").preview(world.valid["iam:Role"] | {"name": "SHARED"})


def test_a_windows_group_is_told_what_its_pods_need(world, subject):
    group = {"clusterName": world.aws.cluster, "nodeRoleArn": world.aws.role, "subnetIds": world.vpc.private}
    group |= {"scalingConfig": {"minSize": 1, "maxSize": 2}, "amiType": "WINDOWS_CORE_2022_x86_64"}

    said = subject("eks:NodeGroup").preview(group).warnings

    assert "enableWindowsIpam" in said
    assert "AmazonEKSVPCResourceController" in said


def test_a_cluster_keeps_its_zones_and_an_unchanged_one_asks_nothing(aws, vpc, resource, cluster_inputs):
    cluster, third = resource("eks:Cluster"), aws.new_subnet("c")
    cluster.up(cluster_inputs)
    before = len(aws.control.calls())

    assert cluster.preview(cluster_inputs).op == "same"
    assert aws.control.calls()[before:] == []
    for subnets in ([*vpc.private, third], [vpc.private[0], vpc.public[0]], [third, UNKNOWN]):
        with pytest.raises(Refused, match="the zones that it was created with, us-west-2a and us-west-2b"):
            cluster.preview(edited(cluster_inputs, {SUBNETS: subnets}))
    for subnets in (vpc.public, [vpc.private[0], UNKNOWN]):
        assert cluster.preview(edited(cluster_inputs, {SUBNETS: subnets})).warnings == ""


def test_entries_may_come_in_the_run_that_switches_the_mode(aws, resource, cluster_inputs):
    cluster = resource("eks:Cluster")
    cluster.up(cluster_inputs)

    cluster.preview(cluster_inputs | {"accessConfig": {"authenticationMode": "API_AND_CONFIG_MAP"}})

    assert (
        not resource("eks:AccessEntry")
        .preview({"clusterName": cluster.id, "principalArn": aws.role})
        .warnings
    )


def test_nothing_is_deleted_for_a_successor_that_aws_would_refuse(aws, vpc, resource):
    profile = resource("eks:FargateProfile")
    inputs = {"clusterName": aws.cluster, "fargateProfileName": "fixed", "podExecutionRoleArn": aws.role}
    inputs |= {"selectors": [{"namespace": "default"}], "subnetIds": vpc.private}
    profile.up(inputs)

    assert profile.preview(inputs | {"subnetIds": vpc.private[:1]}).warnings == ""
    with pytest.raises(Refused, match="Fargate takes only private subnets"):
        profile.up(inputs | {"subnetIds": vpc.public})
    assert "DeleteFargateProfile" not in aws.writes()


def test_an_entry_with_policies_cannot_become_one_for_nodes(aws, resource):
    entry, inputs = resource("eks:AccessEntry"), {"clusterName": aws.cluster, "principalArn": aws.role}
    entry.up(inputs)
    aws.eks.associate_access_policy(
        **inputs, policyArn=f"{POLICIES}AmazonEKSViewPolicy", accessScope={"type": "cluster"}
    )

    with pytest.raises(Refused, match="type: an entry of type EC2_LINUX takes no policies"):
        entry.preview(inputs | {"type": "EC2_LINUX"})


def test_a_second_identity_provider_is_warned_of(aws, resource):
    despite_iam_lag(lambda: aws.eks.associate_identity_provider_config(clusterName=aws.cluster, oidc=ISSUER))
    second = {"clusterName": aws.cluster, "oidc": ISSUER | {"identityProviderConfigName": "other"}}

    assert "the one identity provider of" in resource("eks:IdentityProviderConfig").preview(second).warnings


def test_up_gives_the_same_advice_for_what_eks_or_a_cluster_made(world, subject):
    with pytest.raises(Refused, match="EKS makes one for the role of the node group managed"):
        subject("eks:AccessEntry").up(world.valid["eks:AccessEntry"] | {"principalArn": world.of_nodes})
    foreign.addon(world.aws, world.old, "vpc-cni")
    with pytest.raises(Refused, match="vpcCniOptions"):
        subject("eks:Addon").up({"clusterName": world.old, "addonName": "vpc-cni"})


@pytest.mark.full
def test_the_engines_own_ways_to_keep_a_name_are_not_refused(aws, stack):
    def program(name, path="/", **options):
        role = {"name": "fixed", "path": path, "assumeRolePolicy": trust("ec2")}
        policy = {"role": Code(f"{name}.name"), "policyArn": aws.managed_policy("AmazonEKS_CNI_Policy")}
        stack.program(
            declare("iam:Role", name, role, **options), declare("iam:RolePolicyAttachment", "cni", policy)
        )

    program("role", delete_before_replace=True)
    stack.up()

    by_hand = stack.preview("--replace", stack.resources()["role"]["urn"])
    program("renamed", "/moved/", aliases=[Code("pulumi.Alias(name='role')")])
    with_alias = stack.preview()
    program("renamed")
    without = stack.preview()

    assert by_hand.changes["role"] == with_alias.changes["renamed"] == "replace"
    assert with_alias.said("warning") == ""
    assert "the role fixed already exists" in without.said("warning")
