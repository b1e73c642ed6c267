"""Add-ons: their versions, their settings, their health and their removal."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.account import IMAGE, despite_iam_lag
from harness.plugin import Refused
from harness.values import UNKNOWN, in_clear, secret
from harness.waiting import until


@pytest.fixture
def addon(resource):
    return resource("eks:Addon")


def program(aws, name, **more):
    return {"clusterName": aws.cluster, "addonName": name} | more


def unborn(name, **more):
    """An add-on in the first preview of its cluster."""
    return {"clusterName": UNKNOWN, "addonName": name, "kubernetesVersion": "1.34"} | more


def live(aws, addon):
    cluster, name = addon.id.split(":")
    return aws.eks.describe_addon(clusterName=cluster, addonName=name)["addon"]


def sent(aws, operation):
    return [call["params"] for call in aws.control.calls(operation)]


def test_a_version_is_held_until_the_kubernetes_version_changes(aws, addon):
    following = program(aws, "vpc-cni", kubernetesVersion="1.34")
    assert addon.up(following).outputs["addonVersion"] == "v1.20.0-eksbuild.1"
    aws.control.arm("new-addon-versions")

    assert addon.refresh().op == addon.preview(following).op == "same"
    addon.up(following | {"configurationValues": {"env": {"WARM_IP_TARGET": "5"}}})
    assert live(aws, addon)["addonVersion"] == "v1.20.0-eksbuild.1"

    aws.control.arm("auto-upgrade", cluster=aws.cluster)
    upgraded = following | {"kubernetesVersion": "1.35"}
    assert addon.preview(upgraded).outputs["addonVersion"] == UNKNOWN
    assert addon.up(upgraded).outputs["addonVersion"] == "v1.21.0-eksbuild.2"
    assert addon.preview(upgraded).op == "same"


def test_an_upgrade_moves_neither_a_pinned_version_nor_one_that_is_ahead(aws, resource):
    pinned, ahead = resource("eks:Addon", "pinned"), resource("eks:Addon", "ahead")
    pin = program(aws, "kube-proxy", addonVersion="v1.34.0-eksbuild.1")
    pinned.up(pin | {"kubernetesVersion": "1.34"})
    ahead.up(program(aws, "vpc-cni", addonVersion="v1.21.0-eksbuild.2", kubernetesVersion="1.34"))
    aws.control.arm("auto-upgrade", cluster=aws.cluster)

    pinned.up(pin | {"kubernetesVersion": "1.35"})
    ahead.up(program(aws, "vpc-cni", kubernetesVersion="1.35"))

    assert sent(aws, "UpdateAddon") == []
    assert ahead.outputs["addonVersion"] == "v1.21.0-eksbuild.2"


def test_a_pin_for_the_version_that_the_cluster_is_about_to_get_passes_the_preview(aws, addon):
    addon.up(program(aws, "kube-proxy"))

    step = addon.preview(program(aws, "kube-proxy", addonVersion="v1.35.0-eksbuild.1"))

    assert step.op == "update"
    assert "does not offer v1.35.0-eksbuild.1 for Kubernetes 1.34" in step.warnings


def test_a_move_that_failed_is_tried_again_by_the_next_up(aws, addon):
    addon.up(program(aws, "kube-proxy", kubernetesVersion="1.34", mostRecent=True))
    assert addon.outputs["addonVersion"] == "v1.34.0-eksbuild.2"
    aws.control.arm("auto-upgrade", cluster=aws.cluster)
    aws.control.arm("error", operation="UpdateAddon", code="InvalidRequestException", message="Not now")
    upgraded = program(aws, "kube-proxy", kubernetesVersion="1.35", mostRecent=True)

    with pytest.raises(Refused, match="Not now"):
        addon.up(upgraded)

    assert addon.up(upgraded).outputs["addonVersion"] == "v1.35.0-eksbuild.2"


def test_settings_are_compared_by_meaning(aws, addon):
    settings = {"mode": "ipvs", "conntrack": {"min": 4096}}
    addon.up(program(aws, "kube-proxy", configurationValues=settings, resolveConflictsOnCreate="OVERWRITE"))
    assert json.loads(live(aws, addon)["configurationValues"]) == settings

    for spelling in (
        json.dumps(settings, indent=4, sort_keys=True) + "\n",
        "\ufeff" + json.dumps(settings, indent="\t").replace("\n", "\r\n"),
        "# The proxy\r\nconntrack:\r\n  min: 4096\r\nmode: ipvs\r\n",
    ):
        assert addon.up(program(aws, "kube-proxy", configurationValues=spelling)).op == "same"
        assert addon.refresh().op == "same"


def test_settings_that_eks_would_refuse_fail_the_first_preview_by_path_and_without_their_values(addon):
    settings = secret("env:\n  WARM_IP_TARGET: 4711\n  WARM_IP_TARGT: hunter2\n")

    with pytest.raises(Refused) as refusal:
        addon.preview(unborn("vpc-cni", configurationValues=settings))

    assert str(refusal.value) == (
        "configurationValues: vpc-cni v1.20.0-eksbuild.1 does not take this: "
        "env.WARM_IP_TARGET: want string, but got number; env.WARM_IP_TARGT: there is no such setting"
    )


@pytest.mark.parametrize(
    ("inputs", "reason"),
    [
        (unborn("core-dns"), "EKS offers no add-on core-dns for Kubernetes 1.34"),
        (unborn("coredns", addonVersion="v1.8.0-eksbuild.1"), "Its default there is v1.12.0-eksbuild.1"),
        (unborn("coredns", addonVersion="latest"), "leave it out and set mostRecent"),
        (unborn("coredns", configurationValues='{"replicaCount": 2,}'), "trailing comma at line 1"),
        (unborn("coredns", configurationValues="values.yaml"), "not an object of names and values"),
    ],
)
def test_a_mistake_is_explained_in_the_preview(addon, inputs, reason):
    with pytest.raises(Refused, match=reason):
        addon.preview(inputs)


@pytest.mark.parametrize("operation", ["DescribeAddonVersions", "DescribeAddonConfiguration"])
def test_without_leave_to_read_the_catalog_it_warns_and_goes_on(aws, addon, operation):
    inputs = program(
        aws, "kube-proxy", configurationValues=secret({"mode": "ipvs"}), resolveConflictsOnCreate="OVERWRITE"
    )
    aws.control.arm("error", operation=operation, code="AccessDeniedException", message="No", status=403)

    step = addon.up(inputs)

    assert f"were not checked ahead of the change: {operation} failed" in step.warnings
    assert json.loads(live(aws, addon)["configurationValues"]) == {"mode": "ipvs"}
    assert "ipvs" not in json.dumps(in_clear([addon.inputs, addon.outputs]))


def test_an_add_on_that_needs_permissions_and_has_no_role_warns(addon):
    warning = addon.preview(unborn("aws-ebs-csi-driver")).warnings

    assert "no role of its own" in warning
    assert (
        "ebs-csi-controller-sa needs arn:aws:iam::aws:policy/service-role/AmazonEBSCSIDriverPolicy" in warning
    )
    assert addon.preview(unborn("aws-ebs-csi-driver", serviceAccountRoleArn=UNKNOWN)).warnings == ""
    assert addon.preview(unborn("coredns")).warnings == ""


def test_an_edit_of_the_settings_keeps_the_roles(aws, addon):
    identities = [{"serviceAccount": "aws-node", "roleArn": aws.role}]
    inputs = program(aws, "vpc-cni", serviceAccountRoleArn=aws.role, podIdentityAssociations=identities)
    addon.up(inputs)

    addon.up(inputs | {"configurationValues": {"enableNetworkPolicy": "true"}})

    found = live(aws, addon)
    assert (found["serviceAccountRoleArn"], len(found["podIdentityAssociations"])) == (aws.role, 1)


def test_without_nodes_coredns_finishes_with_a_warning(aws, addon):
    step = addon.up(program(aws, "coredns"))

    assert step.outputs["status"] == "DEGRADED"
    assert "InsufficientNumberOfReplicas" in step.warnings
    assert "has no nodes for it" in step.warnings


def test_with_a_node_that_has_not_joined_coredns_shows_its_issues_and_waits(aws, plugin, addon):
    tags = [
        {
            "ResourceType": "instance",
            "Tags": [{"Key": f"kubernetes.io/cluster/{aws.cluster}", "Value": "owned"}],
        }
    ]
    aws.ec2.run_instances(ImageId=IMAGE, MinCount=1, MaxCount=1, TagSpecifications=tags)
    group = {"clusterName": aws.cluster, "nodegroupName": "nodes", "nodeRole": aws.role}

    with ThreadPoolExecutor() as pool:
        creating = pool.submit(addon.up, program(aws, "coredns"))
        until(lambda: any("healthy: DEGRADED (InsufficientNumberOfReplicas" in m.text for m in plugin.log))
        despite_iam_lag(lambda: aws.eks.create_nodegroup(**group, subnets=aws.vpc.private))

    assert (creating.result().outputs["status"], creating.result().warnings) == ("ACTIVE", "")


def test_a_failed_create_stays_in_state_and_is_made_anew(aws, addon):
    inputs = program(aws, "eks-pod-identity-agent")
    aws.control.arm("create-fails", resource="addon", code="AdmissionRequestDenied")

    with pytest.raises(Refused, match=r"CREATE_FAILED \(AdmissionRequestDenied"):
        addon.up(inputs)
    step = addon.up(inputs)

    assert (step.op, step.delete_first, step.outputs["status"]) == ("replace", True, "ACTIVE")


def test_a_conflict_names_the_way_out_and_never_removes_the_copy_that_was_there(aws, addon):
    inputs = program(aws, "kube-proxy", configurationValues={"mode": "ipvs"}, preserve=False)

    with pytest.raises(Refused, match="set resolveConflictsOnCreate to OVERWRITE"):
        addon.up(inputs)
    addon.up(inputs | {"resolveConflictsOnCreate": "OVERWRITE"})

    assert [params["preserve"] for params in sent(aws, "DeleteAddon")] == [True]
    assert live(aws, addon)["status"] == "ACTIVE"


def test_networking_and_dns_are_preserved_on_delete_unless_the_program_says_otherwise(aws, resource):
    def life(inputs):
        addon = resource("eks:Addon", inputs["addonName"])
        addon.up(program(aws, inputs["addonName"]))
        assert addon.up(inputs).op == "same"
        addon.destroy()

    programs = [program(aws, name) for name in ("vpc-cni", "coredns", "metrics-server")]
    programs += [
        program(aws, "kube-proxy", preserve=False),
        program(aws, "eks-pod-identity-agent", preserve=True),
    ]
    with ThreadPoolExecutor() as pool:
        list(pool.map(life, programs))

    preserved = {params["addonName"] for params in sent(aws, "DeleteAddon") if params["preserve"]}
    assert preserved == {"vpc-cni", "coredns", "eks-pod-identity-agent"}


def test_a_service_account_has_one_owner_whichever_comes_first(aws, resource):
    own = {"serviceAccount": "aws-node", "roleArn": aws.role}
    separate = own | {"clusterName": aws.cluster, "namespace": "kube-system"}
    addon, association = resource("eks:Addon"), resource("eks:PodIdentityAssociation")

    association.up(separate)
    with pytest.raises(Refused, match="leave its service account out of podIdentityAssociations"):
        addon.up(program(aws, "vpc-cni", podIdentityAssociations=[own]))

    association.destroy()
    addon.up(program(aws, "vpc-cni", podIdentityAssociations=[own]))
    with pytest.raises(Refused, match=r"belongs to arn:aws:eks:.*:addon/"):
        association.up(separate)
