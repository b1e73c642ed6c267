"""The first `up` after an import changes what the program asks for, and nothing else."""

from adoption import foreign


def test_an_add_on_leaves_a_version_that_an_upgrade_has_left_behind(aws, resource):
    cluster = aws.new_cluster(version="1.32")
    foreign.addon(aws, cluster, "kube-proxy")
    addon = resource("eks:Addon")
    program = addon.adopt(f"{cluster}:kube-proxy")
    for _ in range(2):
        aws.control.arm("auto-upgrade", cluster=cluster)

    addon.up(program | {"kubernetesVersion": "1.34"})

    assert addon.outputs["addonVersion"].startswith("v1.34.")


def test_a_node_group_moves_to_the_newest_image(aws, resource):
    foreign.node_group(aws, aws.cluster, "nodes", aws.role)
    group = resource("eks:NodeGroup")
    program = group.adopt(f"{aws.cluster}:nodes")
    before = group.outputs["releaseVersion"]
    aws.control.arm("new-images")

    group.up(program | {"imageRevision": "1"})

    assert aws.describe_node_group(group.id)["releaseVersion"] > before


def test_blanks_around_a_description_replace_nothing(aws, resource):
    group = resource("ec2:SecurityGroup")

    program = group.adopt(foreign.security_group(aws, "nodes", " For the nodes "))

    assert group.preview(program).op == "same"
