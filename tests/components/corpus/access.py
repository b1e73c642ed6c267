"""Programs about credentials, access entries and the roles of service accounts."""

import json

from components.corpus.deployed import Deployed
from components.corpus.row import Row, Step, with_kubernetes
from harness.account import Account
from harness.values import Json


def token_option(kubeconfig: str, flag: str) -> str:
    """The value of an option of `aws eks get-token`."""
    arguments = json.loads(kubeconfig)["users"][0]["user"]["exec"]["args"]
    return arguments[arguments.index(flag) + 1]


def only_a_profile_leads_to_the_account(deployed: Deployed) -> Json:
    config = deployed.stack.folder / "aws-config"
    keys = f"aws_access_key_id = {deployed.aws.control.access_key}\naws_secret_access_key = simulated\n"
    config.write_text(f"[profile deployer]\n{keys}")
    deployed.stack.environment |= Account().control.environment() | {"AWS_CONFIG_FILE": str(config)}
    return {}


PROFILE = """
    cluster = Cluster(
        "main",
        provider_credential_opts={"profile_name": "deployer"},
        coredns_addon_options={"enabled": False},
        opts=pulumi.ResourceOptions(providers=[native.Provider("deployer", profile="deployer")]),
    )
    pulumi.export("own", cluster.kubeconfig_json)
    pulumi.export("called", cluster.get_kubeconfig(profile_name="reader"))
"""


def the_profile_is_used_and_named(deployed: Deployed) -> None:
    outputs = deployed.stack.outputs()
    assert deployed.self_managed().role.startswith(f"arn:aws:iam::{deployed.aws.id}:")
    assert set(deployed.addons()) == {"vpc-cni", "kube-proxy"}
    assert token_option(outputs["own"], "--profile") == "deployer"
    assert token_option(outputs["called"], "--profile") == "reader"
    assert token_option(outputs["called"], "--cluster-name") == deployed.cluster()["name"]


API_ONLY = """
    viewer = role_for("viewer", {"AWS": "*"})
    cluster = Cluster(
        "main",
        **NETWORK,
        authentication_mode=native.AuthenticationMode.API,
        access_entries={"viewer": access_for(viewer, "AmazonEKSViewPolicy", type="cluster")},
    )
    pulumi.export("principals", cluster.core.access_entries.apply(lambda all: [e.principal_arn for e in all]))
"""


def the_entries_can_be_read_back(deployed: Deployed) -> None:
    entries, viewer = deployed.entries(), deployed.role("viewer")["Arn"]
    assert deployed.cluster()["accessConfig"]["authenticationMode"] == "API"
    assert (entries[viewer], entries[deployed.self_managed().role]) == ("STANDARD", "EC2_LINUX")
    assert deployed.stack.outputs()["principals"] == [viewer]


MULTI_ROLE = """
    admin, nodes = role_for("admin", {"AWS": "*"}), node_role("nodes")
    cluster = Cluster(
        "main",
        **NO_NODES,
        authentication_mode="API",
        access_entries={"admin": access_for(admin, "AmazonEKSClusterAdminPolicy", type="cluster")},
        provider_credential_opts={"role_arn": admin.arn},
        instance_roles=[nodes],
        storage_classes={"fast": {"type": "gp2"}},
    )
    NodeGroupV2("workers", cluster=cluster, instance_profile=iam.InstanceProfile("nodes", role=nodes.name))
    pulumi.export("kubeconfig", cluster.kubeconfig_json)
"""


def the_kubeconfig_assumes_an_administrator(deployed: Deployed) -> None:
    assert deployed.access("admin") == {"AmazonEKSClusterAdminPolicy": ("cluster", [])}
    assert token_option(deployed.stack.outputs()["kubeconfig"], "--role-arn") == deployed.role("admin")["Arn"]
    assert "main-fast" in deployed.api().as_role(deployed.role("admin")["Arn"]).storage_classes()
    assert deployed.entries()[deployed.self_managed("workers").role] == "EC2_LINUX"


SERVICE_ACCOUNT = """
    cluster = Cluster("main", create_oidc_provider=True)
    subject = cluster.oidc_issuer.apply(lambda issuer: {f"{issuer}:sub": "system:serviceaccount:apps:s3"})
    statement = {
        "Effect": "Allow",
        "Principal": {"Federated": cluster.core.oidc_provider.arn},
        "Action": "sts:AssumeRoleWithWebIdentity",
        "Condition": {"StringEquals": subject},
    }
    trust = pulumi.Output.json_dumps({"Version": "2012-10-17", "Statement": [statement]})
    policies = ["arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess"]
    iam.Role("s3", assume_role_policy=trust, managed_policy_arns=policies)
"""


def the_role_trusts_the_service_account(deployed: Deployed) -> None:
    issuer = deployed.cluster()["identity"]["oidc"]["issuer"].removeprefix("https://")
    [arn], role = deployed.all_of("iam:oidc-provider"), deployed.role("s3")
    provider = deployed.aws.iam.get_open_id_connect_provider(OpenIDConnectProviderArn=arn)
    assert (provider["Url"], provider["ClientIDList"]) == (issuer, ["sts.amazonaws.com"])
    [statement] = role["AssumeRolePolicyDocument"]["Statement"]
    assert statement["Principal"] == {"Federated": arn}
    assert statement["Condition"] == {"StringEquals": {f"{issuer}:sub": "system:serviceaccount:apps:s3"}}
    assert deployed.policies(role["Arn"]) == {"AmazonS3ReadOnlyAccess"}


ROWS = [
    Row(
        "aws-profile aws-profile-py",
        Step(PROFILE, the_profile_is_used_and_named, given=only_a_profile_leads_to_the_account),
    ),
    Row("authentication-mode-go", Step(API_ONLY, the_entries_can_be_read_back)),
    Row(
        "multi-role",
        Step(MULTI_ROLE, the_kubeconfig_assumes_an_administrator, given=with_kubernetes),
    ),
    Row("oidc-iam-sa", Step(SERVICE_ACCOUNT, the_role_trusts_the_service_account)),
]
