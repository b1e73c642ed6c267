"""`ServiceAccountRole`, and the role that `Addon` makes."""

import json

import pytest

from components.test_policies import WELL_KNOWN, inputs_for
from harness import monitor as monitors
from harness.account import Account, pages, permit
from harness.plugin import Refused
from harness.waiting import until

CART = {"namespace": "shop", "serviceAccount": "cart"}
EBS = {"addonName": "aws-ebs-csi-driver", "createRole": True}


def trust_of(aws, role):
    [statement] = aws.iam.get_role(RoleName=role.id)["Role"]["AssumeRolePolicyDocument"]["Statement"]
    return statement


def test_by_default_only_that_service_account_of_that_cluster_gets_the_role(aws, monitor):
    managed = aws.managed_policy("CloudWatchReadOnlyAccess")
    inputs = CART | {"cluster": aws.cluster, "policyArns": [managed], "policy": permit("s3:GetObject")}

    built = monitor.up("ServiceAccountRole", "cart", inputs)

    role = built["cart-role"]
    assert trust_of(aws, role)["Condition"]["StringEquals"] == {
        "aws:RequestTag/eks-cluster-arn": aws.describe_cluster(aws.cluster)["arn"],
        "aws:RequestTag/kubernetes-namespace": "shop",
        "aws:RequestTag/kubernetes-service-account": "cart",
    }
    [found] = pages(aws.eks, "list_pod_identity_associations", "associations", clusterName=aws.cluster)
    assert (found["namespace"], found["serviceAccount"]) == ("shop", "cart")
    assert aws.iam.list_role_policies(RoleName=role.id)["PolicyNames"] == ["own"]
    assert role.outputs["managedPolicyArns"] == [managed]
    assert monitor.preview("ServiceAccountRole", "cart", inputs).changes == {}


def test_irsa_trusts_the_clusters_issuer_and_gives_the_annotation(aws, monitor, network):
    bare = network | {"skipDefaultNodeGroup": True}
    inputs = CART | {"authentication": "IRSA", "cluster": monitor.up("Cluster", "main", bare).reference}
    assert "createOidcProvider" in monitor.preview("ServiceAccountRole", "cart", inputs).warnings
    cluster = monitor.up("Cluster", "main", bare | {"createOidcProvider": True})

    built = monitor.up("ServiceAccountRole", "cart", inputs)

    trust, issuer = trust_of(aws, built["cart-role"]), cluster.outputs["oidcIssuer"]
    assert (set(built.children), built.warnings) == ({"cart-role"}, "")
    assert trust["Principal"] == {"Federated": cluster.outputs["oidcProviderArn"]}
    assert trust["Condition"]["StringEquals"][f"{issuer}:sub"] == "system:serviceaccount:shop:cart"
    annotations = built.outputs["serviceAccountAnnotations"]
    assert annotations == {"eks.amazonaws.com/role-arn": built["cart-role"].outputs["arn"]}


@pytest.mark.parametrize(
    ("inputs", "error"),
    [
        ({"wellKnownPolicies": ["external-dns"]}, "hostedZoneIds.*is required with external-dns"),
        ({"wellKnownPolicies": ["external-secrets"]}, "secretArns.*is required with external-secrets"),
        ({"hostedZoneIds": ["Z0123"]}, "has no effect without external-dns"),
        ({"wellKnownPolicies": ["load-balancer"]}, "aws-load-balancer-controller"),
    ],
)
def test_a_policy_without_its_targets_is_refused(site, inputs, error):
    with pytest.raises(Refused, match=error):
        site.preview("ServiceAccountRole", CART | inputs)


def test_an_addon_gets_a_role_with_what_eks_recommends(aws, monitor):
    inputs, before = EBS | {"cluster": aws.cluster}, aws.inventory()
    assert "without the add-on eks-pod-identity-agent" in monitor.preview("Addon", "ebs", inputs).warnings

    built = monitor.up("Addon", "ebs", inputs)

    role = built["ebs-role"].outputs
    assert [arn.rpartition("/")[2] for arn in role["managedPolicyArns"]] == ["AmazonEBSCSIDriverPolicy"]
    identity = {"serviceAccount": "ebs-csi-controller-sa", "roleArn": role["arn"]}
    assert built["ebs"].outputs["podIdentityAssociations"] == [identity]
    aws.control.arm("new-addon-versions")
    assert monitor.preview("Addon", "ebs", inputs).changes == {}
    monitor.destroy(built)
    assert aws.inventory() == before


def test_an_addons_policies_move_in_the_run_that_asks_for_a_new_version_and_in_no_other(aws, monitor):
    inputs, names = (
        EBS | {"cluster": aws.cluster},
        {"clusterName": aws.cluster, "addonName": EBS["addonName"]},
    )
    first = monitor.up("Addon", "ebs", inputs)["ebs"].outputs["addonVersion"]
    for _ in range(2):
        aws.control.arm("new-addon-versions")
    aws.eks.update_addon(**names, addonVersion=first.replace("eksbuild.1", "eksbuild.3"))
    until(lambda: aws.eks.describe_addon(**names)["addon"]["status"] != "UPDATING")
    assert monitor.preview("Addon", "ebs", inputs).changes == {}

    built = monitor.up("Addon", "ebs", inputs | {"addonRevision": "june"})

    assert len(built["ebs-role"].outputs["managedPolicyArns"]) == 2
    assert monitor.preview("Addon", "ebs", inputs | {"addonRevision": "june"}).changes == {}


def test_an_addon_that_calls_no_aws_gets_no_role(site):
    with pytest.raises(Refused, match=r"createRole.*recommends no policy"):
        site.preview("Addon", {"addonName": "metrics-server", "createRole": True})


def test_every_arn_in_a_policy_is_of_the_clusters_partition(start_plugin):
    china = Account("cn-north-1")
    with monitors.serving(start_plugin(environment=china.environment())) as monitor:
        roles = [
            monitor.preview("ServiceAccountRole", "cart", inputs | {"cluster": china.cluster})
            for inputs in map(inputs_for, set(WELL_KNOWN) - {"external-secrets"})
        ]
        karpenter = monitor.up("Karpenter", "k", {"cluster": china.cluster, "subnetIds": china.vpc.private})

    written = json.dumps([child.inputs for built in (*roles, karpenter) for child in built.children.values()])
    assert "arn:aws-cn:" in written and "arn:aws:" not in written
