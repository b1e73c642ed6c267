"""`kubernetes:AwsAuth` shares its ConfigMap with EKS and with others."""

import pytest

from harness import kubernetes
from harness.account import despite_iam_lag, unless_gone
from harness.kubernetes import AWS_AUTH, CONFIG_MAPS
from harness.plugin import Refused
from harness.waiting import until
from kubernetes import proxy

TOKEN = "kubernetes:AwsAuth"
NODES = ["system:bootstrappers", "system:nodes"]


def role(name):
    return f"arn:aws:iam::123456789012:role/{name}"


def mapping(api, **groups):
    """The inputs that map each named role to one group."""
    roles = [{"roleArn": role(name), "groups": [group]} for name, group in groups.items()]
    return {"clusterName": api.name, "roleMappings": roles}


def of_nodes(api, arn):
    node = {"roleArn": arn, "username": "system:node:{{EC2PrivateDNSName}}", "groups": NODES}
    return {"clusterName": api.name, "roleMappings": [node]}


def managed_group(aws, api):
    names = {"clusterName": api.name, "nodegroupName": "workers"}
    despite_iam_lag(lambda: aws.eks.create_nodegroup(**names, nodeRole=aws.role, subnets=aws.vpc.private))
    until(lambda: aws.describe_node_group(f"{api.name}:workers")["status"] == "ACTIVE")
    return names


def test_what_eks_and_others_wrote_outlives_every_edit_and_the_deletion(aws, resource, api):
    managed_group(aws, api)
    api.map_role(role("theirs"), "on")
    others = {"mapUsers": "# Ask first\n- {userarn: someone}\n", "mapAccounts": "- '012345678901'\n"}
    api.do("PATCH", AWS_AUTH, {"data": others, "metadata": {"labels": {"owner": "platform"}}})
    before, subject = api.aws_auth(), resource(TOKEN)

    subject.up(mapping(api, first="viewers"))
    subject.up(mapping(api, second="editors"))

    assert api.mapped_roles() == {aws.role: NODES, role("theirs"): ["on"], role("second"): ["editors"]}
    assert subject.refresh().op == "same"
    assert [found["roleArn"] for found in subject.outputs["roleMappings"]] == [role("second")]
    subject.destroy()
    left = api.get(AWS_AUTH)
    assert api.aws_auth() == before
    assert (left["data"]["mapUsers"], left["metadata"]["labels"]) == (
        others["mapUsers"],
        {"owner": "platform"},
    )


def test_what_another_writes_between_our_read_and_our_write_is_kept(resource, plugin, api):
    theirs = [role(f"theirs{number}") for number in range(12)]
    unwritten = theirs.copy()

    def meddle():
        if unwritten:
            api.map_role(unwritten.pop(), "theirs")

    with proxy.serving(api.port, "user:pass", meddle) as port:
        resource(TOKEN).up(mapping(api, ours="viewers") | {"proxy": f"http://user:pass@127.0.0.1:{port}"})

    assert any("waiting for others to finish with aws-auth" in message.text for message in plugin.log)
    assert api.mapped_roles() == {role("ours"): ["viewers"]} | {arn: ["theirs"] for arn in theirs}


def test_one_write_grants_and_revokes(resource, api):
    subject = resource(TOKEN)
    subject.up(mapping(api, old="admins", kept="admins"))
    since = api.get(AWS_AUTH)["metadata"]["resourceVersion"]

    subject.up(mapping(api, kept="viewers", new="admins"))

    [written] = api.changes(CONFIG_MAPS, "aws-auth", since)
    assert written["data"] == api.get(AWS_AUTH)["data"]
    assert api.mapped_roles() == {role("kept"): ["viewers"], role("new"): ["admins"]}


def test_the_mapping_of_another_is_never_taken_silently(resource, api):
    api.map_role(role("theirs"), "admins")
    subject = resource(TOKEN)

    with pytest.raises(Refused, match=rf"role/theirs in aws-auth already exists(?s:.*)import .*'{api.name}'"):
        subject.up(mapping(api, ours="viewers", theirs="admins"))
    subject.up(mapping(api, ours="viewers"))
    with pytest.raises(Refused, match="role/theirs that this resource did not make") as refusal:
        subject.up(mapping(api, ours="editors", theirs="viewers"))

    assert refusal.value.partial is None
    assert api.mapped_roles() == {role("theirs"): ["admins"], role("ours"): ["viewers"]}


def test_after_an_import_the_resource_owns_only_what_its_program_lists(resource, api):
    api.map_role(role("theirs"), "admins")
    api.map_role(role("ours"), "admins")
    subject = resource(TOKEN)

    assert len(subject.adopt(api.name)["roleMappings"]) == 2
    subject.up(mapping(api, ours="viewers"))
    assert api.mapped_roles() == {role("theirs"): ["admins"], role("ours"): ["viewers"]}
    subject.destroy()

    assert api.mapped_roles() == {role("theirs"): ["admins"]}


def test_a_mapping_that_a_managed_group_needs_is_shared_and_left_for_eks_to_remove(
    aws, resource, plugin, api
):
    names, subject = managed_group(aws, api), resource(TOKEN)

    subject.up(of_nodes(api, aws.role))
    with pytest.raises(Refused, match="the node group workers would lose its access"):
        subject.up(mapping(api, other="viewers"))
    subject.destroy()

    assert api.mapped_roles() == {aws.role: NODES}
    assert any("the node group workers needs it" in message.text for message in plugin.log)
    aws.eks.delete_nodegroup(**names)
    until(lambda: unless_gone(lambda: aws.eks.describe_nodegroup(**names)) is None)
    assert api.mapped_roles() == {}


def test_a_mapping_that_eks_removes_with_its_last_group_comes_back_after_a_refresh(aws, resource, api):
    subject = resource(TOKEN)
    subject.up(of_nodes(api, aws.role))
    names = managed_group(aws, api)
    aws.eks.delete_nodegroup(**names)
    until(lambda: unless_gone(lambda: aws.eks.describe_nodegroup(**names)) is None)

    assert subject.refresh().op == "update"
    subject.up(of_nodes(api, aws.role))

    assert api.mapped_roles() == {aws.role: NODES}


def test_a_role_with_a_path_and_names_that_look_like_yaml_get_in_as_they_are(resource, api):
    groups = ["no", "on", "1e3", "a: b #c", '"', "größe"]
    given = {"roleArn": role("team/sso/admin"), "username": "{{SessionName}}", "groups": groups}
    subject, program = resource(TOKEN), {"clusterName": api.name, "roleMappings": [given]}

    subject.up(program)

    assert api.as_role(role("team/sso/admin")).whoami() == ("probe", set(groups))
    assert (subject.refresh().op, subject.preview(program).op) == ("same", "same")


def test_a_list_that_cannot_be_read_is_not_written_over(resource, api):
    broken = {"mapRoles": "- rolearn: theirs\n groups: [admins]\n"}
    api.do("POST", CONFIG_MAPS, {"metadata": {"name": "aws-auth"}, "data": broken})

    with pytest.raises(Refused, match=r"mapRoles in the aws-auth ConfigMap is not valid YAML.*line 2"):
        resource(TOKEN).up(mapping(api, ours="viewers"))

    assert api.get(AWS_AUTH)["data"] == broken


def test_a_role_that_is_listed_twice_is_refused(resource):
    twice = [{"roleArn": role("admin"), "groups": ["a"]}, {"roleArn": role("team/Admin"), "groups": ["b"]}]

    with pytest.raises(Refused, match=r"roleMappings\[1\].roleArn: is listed twice"):
        resource(TOKEN).preview({"clusterName": "main", "roleMappings": twice})


def test_objects_follow_their_cluster_name_to_another_cluster(aws, resource, api, class_inputs):
    other, aws_auth, storage = kubernetes.cluster(aws), resource(TOKEN), resource("kubernetes:StorageClass")
    aws_auth.up(mapping(api, ours="viewers"))
    storage.up(class_inputs)

    steps = (
        aws_auth.up(mapping(other, ours="viewers")),
        storage.up(class_inputs | {"clusterName": other.name}),
    )

    assert [(step.op, step.delete_first) for step in steps] == [("replace", False)] * 2
    assert (api.mapped_roles(), other.mapped_roles()) == ({}, {role("ours"): ["viewers"]})
    assert ["fast" in each.storage_classes() for each in (api, other)] == [False, True]
