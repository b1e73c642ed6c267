"""Nobody loses access unasked, and nothing is opened by an omission."""

import pytest

from harness import kubernetes
from harness.kubernetes import Api
from harness.plugin import Refused
from harness.stack import Code, declare
from harness.values import edited
from safety.steps import entries, id_of, removals

ADMIN = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy"
OFFICE = ["198.51.100.0/24"]


def administrator(name, arn, cluster):
    entry = declare("eks:AccessEntry", name, {"clusterName": cluster, "principalArn": arn})
    grant = {"clusterName": cluster, "principalArn": Code(f"{name}.principal_arn"), "policyArn": ADMIN}
    grant |= {"accessScope": {"type": "cluster"}}
    return f"{entry}\n{declare('eks:AccessPolicyAssociation', f'{name}_grant', grant)}"


def administrators(aws, cluster):
    return aws.eks.list_access_entries(clusterName=cluster, associatedPolicyArn=ADMIN)["accessEntries"]


def test_the_last_administrator_stays_even_if_two_go_in_one_run(aws, stack, cluster_inputs):
    access = {"authenticationMode": "API", "bootstrapClusterCreatorAdminPermissions": False}
    cluster = cluster_inputs | {"accessConfig": access}
    people = [administrator(name, aws.new_role(), Code("main.name")) for name in ("ada", "bob")]
    stack.program(declare("eks:Cluster", "main", cluster), *people)
    stack.up()

    stack.program(declare("eks:Cluster", "main", cluster))
    assert "set allowLockout to true" in stack.up("--continue-on-error", fails=True).said("error")
    assert len(administrators(aws, id_of(stack, "main"))) == 1

    stack.program(declare("eks:Cluster", "main", cluster | {"allowLockout": True}))
    assert "no administrator is left" in stack.up().said("warning")
    assert administrators(aws, id_of(stack, "main")) == []


@pytest.mark.full
@pytest.mark.parametrize("how", ["destroy", "take out"])
def test_a_cluster_goes_with_its_last_administrator_without_a_setting(
    aws, stack, cluster_inputs, role_inputs, how
):
    access = {"authenticationMode": "API", "bootstrapClusterCreatorAdminPermissions": False}
    other = declare("iam:Role", "other", role_inputs)
    cluster = declare("eks:Cluster", "main", cluster_inputs | {"accessConfig": access})
    stack.program(other, cluster, administrator("ada", aws.new_role(), Code("main.name")))
    stack.up()

    stack.program(other)
    stack.destroy() if how == "destroy" else stack.up()

    assert "DeleteCluster" in removals(aws)


@pytest.mark.full
def test_the_last_administrator_of_another_stacks_cluster_stays(aws, stack, role_inputs):
    access = {"authenticationMode": "API", "bootstrapClusterCreatorAdminPermissions": False}
    cluster, other = aws.new_cluster(accessConfig=access), declare("iam:Role", "other", role_inputs)
    stack.program(other, administrator("ada", aws.new_role(), cluster))
    stack.up()

    stack.program(other)

    assert "allowLockout" in stack.up(fails=True).said("error")
    assert len(administrators(aws, cluster)) == 1


@pytest.mark.parametrize(
    ("before", "after", "advice"),
    [
        (
            {"publicAccessCidrs": OFFICE},
            {"publicAccessCidrs": []},
            r'publicAccessCidrs: is empty.*\["0.0.0.0/0"\]',
        ),
        ({"publicAccessCidrs": OFFICE}, {}, r'publicAccessCidrs: is left out.*\["0.0.0.0/0"\]'),
        ({"endpointPublicAccess": False}, {}, "endpointPublicAccess: is left out"),
    ],
)
def test_an_omission_or_an_empty_list_does_not_open_the_endpoint(aws, vpc, monitor, before, after, advice):
    program = {"subnetIds": vpc.private, "skipDefaultNodeGroup": True, "skipDefaultSecurityGroups": True}
    monitor.up("Cluster", "main", program | before)

    for run in (monitor.preview, monitor.up):
        with pytest.raises(Refused, match=advice):
            run("Cluster", "main", program | after)
    assert aws.control.calls("UpdateClusterConfig") == []

    opened = program | {"endpointPublicAccess": True, "publicAccessCidrs": ["0.0.0.0/0"]}
    assert monitor.up("Cluster", "main", opened).changes == {"main-eksCluster": "update"}


def test_a_new_cluster_takes_no_empty_allow_list(resource, cluster_inputs):
    with pytest.raises(Refused, match="publicAccessCidrs: is empty"):
        resource("eks:Cluster").preview(edited(cluster_inputs, {"vpcConfig.publicAccessCidrs": []}))


def test_nodes_are_not_locked_out_by_leaving_the_private_endpoint_out(resource, cluster_inputs):
    cluster, limited = (
        resource("eks:Cluster"),
        edited(cluster_inputs, {"vpcConfig.publicAccessCidrs": OFFICE}),
    )
    with pytest.raises(Refused, match="Set endpointPrivateAccess to true"):
        cluster.preview(limited)
    assert (
        "locked out" in cluster.preview(edited(limited, {"vpcConfig.endpointPrivateAccess": False})).warnings
    )

    cluster.up(edited(cluster_inputs, {"vpcConfig.endpointPrivateAccess": True}))
    with pytest.raises(Refused, match="endpointPrivateAccess: is left out"):
        cluster.preview(cluster_inputs)


def test_going_straight_from_aws_auth_to_entries_must_be_allowed(resource, cluster_inputs):
    cluster, program = (
        resource("eks:Cluster"),
        edited(cluster_inputs, {"accessConfig.authenticationMode": "API"}),
    )
    cluster.up(cluster_inputs)

    with pytest.raises(Refused, match="set allowDirectSwitchToApi to true"):
        cluster.preview(program)


def test_ssh_is_not_opened_to_the_internet_by_an_omission(aws, resource, group_inputs):
    nodes, program = (
        resource("eks:NodeGroup"),
        group_inputs | {"remoteAccess": {"ec2SshKey": aws.new_key_pair()}},
    )

    with pytest.raises(Refused, match="set allowSshFromAnywhere to true"):
        nodes.preview(program)
    assert nodes.preview(program | {"allowSshFromAnywhere": True}).op == "create"


def shared_role(aws, vpc, cluster):
    return f"""
        main = native.Cluster("main", subnet_ids={vpc.private}, {cluster})
        native.ManagedNodeGroup("managed", cluster=main, node_role_arn={aws.role!r})
        """


@pytest.mark.full
def test_an_entry_stays_while_a_managed_group_has_its_role(aws, vpc, stack):
    stack.program(shared_role(aws, vpc, f"instance_role={aws.role!r}"))
    stack.up()
    cluster = id_of(stack, "main-eksCluster")

    stack.program(shared_role(aws, vpc, "skip_default_node_group=True"))
    assert "the entry stays" in stack.up().said("warning")
    assert aws.role in entries(aws, cluster)

    stack.program(shared_role(aws, vpc, f"instance_role={aws.role!r}"))
    stack.up()
    stack.destroy()


@pytest.mark.full
def test_an_entry_stays_while_self_managed_nodes_have_its_role(aws, stack, bare):
    def write(roles):
        stack.program(f"""
            profile = iam.InstanceProfile("profile", role={aws.role.rpartition("/")[2]!r})
            main = native.Cluster("main", {bare}, instance_roles={roles})
            native.NodeGroupV2("own", cluster=main, instance_profile=profile)
            """)

    write([aws.role])
    stack.up()
    write([])

    assert "set allowLockout to true" in stack.up(fails=True).said("error")
    assert aws.role in entries(aws, id_of(stack, "main-eksCluster"))


@pytest.mark.parametrize("mode", ["API", pytest.param("CONFIG_MAP", marks=pytest.mark.full)])
def test_a_role_keeps_its_access_however_it_comes_to_be_given(aws, stack, bare, role_inputs, mode):
    def deploy(roles):
        stack.program(
            declare("iam:Role", "r", role_inputs | {"name": "first"}),
            f"native.Cluster('main', {bare}, authentication_mode={mode!r}, {roles})",
        )
        return stack.up(preview=True)

    other = aws.new_role()
    if mode == "CONFIG_MAP":
        kubernetes.enable(aws)
    deploy("instance_role=r")
    cluster, arn = id_of(stack, "main-eksCluster"), stack.resources()["r"]["outputs"]["arn"]

    for roles in (f"instance_roles=[{other!r}, r]", f"instance_roles=[{other!r}, r.arn]"):
        deploy(roles)
        assert arn in (entries(aws, cluster) if mode == "API" else Api.of(aws, cluster).mapped_roles())
    assert removals(aws) == []


@pytest.mark.full
def test_a_child_for_a_role_that_is_yet_to_be_made_has_the_same_name_in_the_preview(
    aws, stack, bare, role_inputs
):
    role = declare("iam:Role", "role", role_inputs | {"name": "nodes"})
    stack.program(role, f"native.Cluster('main', {bare}, instance_roles=[role.arn])")

    assert stack.preview().changes == stack.up().changes


def test_a_bare_entry_does_not_take_the_rights_that_a_mapping_gives(aws, vpc, monitor):
    program = {
        "subnetIds": vpc.private,
        "authenticationMode": "API_AND_CONFIG_MAP",
        "roleMappings": [{"roleArn": aws.role, "groups": ["system:masters"]}],
    }
    entry = {"principalArn": aws.role}

    for bad in (entry, entry | {"kubernetesGroups": ["system:masters"]}):
        with pytest.raises(Refused, match=r"(?s)accessEntries\.a.*AmazonEKSClusterAdminPolicy"):
            monitor.preview("Cluster", "main", program | {"accessEntries": {"a": bad}})
    entry["accessPolicies"] = {"admin": {"policyArn": ADMIN, "accessScope": {"type": "cluster"}}}
    assert "main-a" in monitor.preview("Cluster", "main", program | {"accessEntries": {"a": entry}}).changes


def test_the_move_to_entries_names_whoever_is_listed_only_in_aws_auth(aws, resource):
    api, cluster = kubernetes.cluster(aws), resource("eks:Cluster")
    api.map_role(aws.role, "deployers")
    program = edited(cluster.adopt(api.name), {"accessConfig.authenticationMode": "API"})

    assert f"aws-auth lists {aws.role}, with no access entry" in cluster.preview(program).warnings


@pytest.mark.full
def test_deleting_a_managed_group_leaves_self_managed_nodes_their_mapping(aws, vpc, stack):
    kubernetes.enable(aws)
    program = shared_role(aws, vpc, f"instance_role={aws.role!r}, authentication_mode='CONFIG_MAP'")
    stack.program(program)
    stack.up()

    stack.program(program.replace("native.ManagedNodeGroup", "# "))
    stack.up()

    assert "system:nodes" in Api.of(aws, id_of(stack, "main-eksCluster")).mapped_roles()[aws.role]


@pytest.mark.full
def test_a_destroy_that_stops_short_of_the_cluster_has_revoked_its_mappings(aws, stack, bare):
    kubernetes.enable(aws)
    mappings = [{"role_arn": aws.role, "groups": ["operators"]}]
    stack.program(
        f"native.Cluster('main', {bare}, authentication_mode='CONFIG_MAP', role_mappings={mappings})"
    )
    stack.up()
    api = Api.of(aws, id_of(stack, "main-eksCluster"))
    aws.control.arm("fault", fault="access-denied", operation="DeleteCluster")

    stack.destroy(fails=True)

    assert api.mapped_roles() == {}
