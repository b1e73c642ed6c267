"""No side route deletes a cluster, or what it stands on."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.account import despite_iam_lag, trust
from harness.plugin import Refused
from harness.stack import Code, Stack, declare
from harness.values import edited
from harness.waiting import until
from safety.steps import both_engines, clusters, entries, id_of, old_engine, removals, sizes, urn


def with_own_role(cluster_inputs, role=None, changes=None, **options):
    cluster = edited(cluster_inputs, {"roleArn": Code("role.arn")} | (changes or {}))
    policy = {"role": Code("role.name"), "policyArn": "arn:aws:iam::aws:policy/AmazonEKSClusterPolicy"}
    return [
        declare("iam:Role", "role", {"assumeRolePolicy": trust("eks")} | (role or {})),
        declare("iam:RolePolicyAttachment", "policy", policy),
        declare("eks:Cluster", "main", cluster, **options),
    ]


@both_engines
def test_up_replace_is_refused_in_the_preview(aws, stack, cluster_inputs):
    stack.program(declare("eks:Cluster", "main", cluster_inputs))
    stack.up()
    old, writes = id_of(stack, "main"), len(aws.writes())

    for command in (stack.preview, stack.up):
        assert "allowReplacement" in command("--replace", urn(stack, "main"), fails=True).said("error")
    assert aws.writes(writes) == []

    stack.program(declare("eks:Cluster", "main", cluster_inputs | {"allowReplacement": True}))
    stack.up("--replace", urn(stack, "main"))
    assert clusters(aws) == [id_of(stack, "main")] != [old]


@pytest.mark.full
def test_up_replace_of_a_cluster_whose_name_says_nothing_is_known_by_its_role(aws, stack, cluster_inputs):
    """Release 0.1.0 made such names."""
    stack.program(*with_own_role(cluster_inputs, changes={"name": "main-00000000"}))
    stack.up()
    stack.program(*with_own_role(cluster_inputs))

    assert "allowReplacement" in stack.preview("--replace", urn(stack, "main"), fails=True).said("error")


@pytest.mark.full
@pytest.mark.parametrize("delete_first", [False, True])
def test_where_the_preview_cannot_tell_delete_keeps_the_cluster_and_its_nodes(
    aws, stack, cluster_inputs, group_inputs, delete_first
):
    def write(**changes):
        cluster = declare("eks:Cluster", "main", cluster_inputs | changes, delete_before_replace=delete_first)
        stack.program(
            cluster, declare("eks:NodeGroup", "nodes", group_inputs | {"clusterName": Code("main.name")})
        )

    write(name="chosen")
    stack.up()
    write()

    # With that flag, the CLI waits for ever once a deletion that must come first has failed.
    stack.up("--replace", urn(stack, "main"), *["--continue-on-error"] * (not delete_first), fails=True)

    assert removals(aws) == []


@pytest.mark.full
def test_another_stack_with_the_same_names_and_role_is_no_replacement(aws, stack, cluster_inputs):
    stack.program(declare("eks:Cluster", "main", cluster_inputs))
    stack.up()
    stack.pulumi("stack", "init", "other")

    stack.up()

    assert len(clusters(aws)) == 2


@pytest.mark.full
def test_replace_on_changes_is_refused(aws, stack, cluster_inputs):
    for team in "ab":
        stack.program(
            declare(
                "eks:Cluster", "main", cluster_inputs | {"tags": {"team": team}}, replace_on_changes=["*"]
            )
        )
        run = stack.up(fails=team == "b")

    assert "allowReplacement" in run.said("error")
    assert len(aws.control.calls("CreateCluster")) == 1


@old_engine
def test_giving_a_cluster_an_explicit_provider_never_replaces_it(aws, stack, cluster_inputs):
    stack.program(declare("eks:Cluster", "main", cluster_inputs))
    stack.up()
    writes = len(aws.writes())
    provider = f"provider = native.Provider('provider', region={aws.region!r})"
    stack.program(provider, declare("eks:Cluster", "main", cluster_inputs, provider=Code("provider")))

    assert "allowReplacement" in stack.up(fails=True).said("error")
    assert aws.writes(writes) == []


def quickstart(name, arguments, options="None"):
    return f"""
        cluster = native.Cluster({name!r}, {arguments}, opts={options})
        native.ManagedNodeGroup("nodes", cluster=cluster)
        """


@both_engines
def test_a_rename_deletes_nothing_and_putting_the_name_back_gives_the_old_cluster(aws, stack, bare):
    stack.program(quickstart("main", bare))
    stack.up()
    before, old = aws.inventory(), id_of(stack, "main-eksCluster")

    stack.program(quickstart("prod", bare))
    error = stack.up("--continue-on-error", fails=True).said("error")

    assert "aliases" in error and "`pulumi up` again" in error
    assert set(before) <= set(aws.inventory())

    stack.program(quickstart("main", bare))
    stack.up()
    assert (aws.inventory(), id_of(stack, "main-eksCluster")) == (before, old)
    assert stack.preview().changes == {}


@pytest.mark.full
@pytest.mark.parametrize("then", ["main", "prod"])
def test_a_rename_moves_no_nodes_to_the_new_cluster_until_another_up(aws, vpc, stack, then):
    def deploy(name, **options):
        inputs = f"subnet_ids={vpc.private}, skip_default_node_group=True, create_instance_role=True"
        stack.program(f"native.NodeGroupV2('own', cluster=native.Cluster('{name}', {inputs}))")
        return stack.up(**options)

    def nodes():
        [group] = aws.autoscaling.describe_auto_scaling_groups()["AutoScalingGroups"]
        return {instance["InstanceId"] for instance in group["Instances"]}

    deploy("main")
    before = nodes()

    assert "was not moved" in deploy("prod", fails=True).said("error")
    assert nodes() == before

    deploy(then)
    assert (nodes() == before) == (then == "main")
    assert aws.eks.list_clusters()["clusters"] == [id_of(stack, f"{then}-eksCluster")]


@pytest.mark.full
def test_another_up_goes_on_with_a_rename(aws, vpc, stack):
    arguments = f"subnet_ids={vpc.private}, create_oidc_provider=True"
    stack.program(quickstart("main", arguments))
    stack.up()
    stack.program(quickstart("prod", arguments))
    writes = len(aws.writes())
    stack.up("--continue-on-error", fails=True)
    assert removals(aws, writes) == []

    stack.up()

    assert (clusters(aws), sizes(aws)) == ([id_of(stack, "prod-eksCluster")], [2, 2])


@pytest.mark.full
@old_engine
def test_a_rename_whose_alias_the_engine_drops_deletes_nothing(aws, stack, bare):
    stack.program(f"native.Cluster('main', {bare})")
    stack.up()
    stack.program(
        f"native.Cluster('prod', {bare}, opts=pulumi.ResourceOptions(aliases=[pulumi.Alias('main')]))"
    )

    stack.up(fails=True)

    assert removals(aws) == []


@pytest.mark.full
def test_adding_a_cluster_does_not_hold_up_what_is_taken_out_elsewhere(
    aws, stack, cluster_inputs, role_inputs
):
    blue = declare("eks:Cluster", "blue", cluster_inputs)
    addon = declare("eks:Addon", "addon", {"clusterName": Code("blue.name"), "addonName": "kube-proxy"})
    stack.program(blue, addon, declare("iam:Role", "role", role_inputs))
    stack.up()

    stack.program(blue, declare("eks:Cluster", "green", cluster_inputs))

    assert stack.up().changes == {"green": "create", "addon": "delete", "role": "delete"}


@both_engines
def test_an_edit_that_would_delete_the_clusters_role_first_deletes_nothing(aws, stack, cluster_inputs):
    stack.program(*with_own_role(cluster_inputs, {"name": "fixed"}))
    stack.up()
    writes = len(aws.writes())

    stack.program(*with_own_role(cluster_inputs, {"name": "fixed", "path": "/moved/"}))

    for run in (stack.preview(fails=True), stack.up(fails=True)):
        assert f"in use by the cluster {id_of(stack, 'main')}" in run.said("error")
    assert aws.writes(writes) == []


@pytest.mark.full
def test_an_option_that_deletes_the_role_first_leaves_it_its_policies(aws, stack, cluster_inputs):
    role, *rest = with_own_role(cluster_inputs)
    stack.program(role.replace("**{}", "delete_before_replace=True"), *rest)
    stack.up()

    stack.up("--replace", urn(stack, "role"), fails=True)

    assert removals(aws) == []


@pytest.mark.parametrize("before", [{}, pytest.param({"name": "fixed"}, marks=pytest.mark.full)])
def test_undoing_the_replacement_of_the_clusters_role_gives_a_working_stack(
    aws, stack, cluster_inputs, before
):
    stack.program(*with_own_role(cluster_inputs, before))
    stack.up()
    inventory, role = aws.inventory(), id_of(stack, "role")
    stack.program(
        *with_own_role(
            cluster_inputs, {"name": "other", "path": "/moved/"} if before else {"path": "/moved/"}
        )
    )
    assert f"this run replaces the role {role}" in stack.preview(fails=True).said("error")
    assert "allowReplacement" in stack.up(fails=True).said("error")

    stack.program(*with_own_role(cluster_inputs, before))
    stack.up(preview=True)

    assert (aws.inventory(), id_of(stack, "role")) == (inventory, role)
    assert len(aws.iam.list_attached_role_policies(RoleName=role)["AttachedPolicies"]) == 1
    assert stack.preview().changes == {}


@pytest.mark.full
def test_up_replace_of_a_components_role_is_refused_in_the_preview(aws, stack, bare):
    stack.program(f"native.Cluster('main', {bare})")
    stack.up()

    run = stack.preview("--replace", urn(stack, "main-eksRole-role"), fails=True)

    assert "EKS cannot give a cluster another" in run.said("error")


def test_deletion_protection_stops_a_destroy_before_it_deletes_anything(aws, vpc, stack):
    def write(protection):
        stack.program(quickstart("main", f"subnet_ids={vpc.private}, deletion_protection={protection}"))

    empty = aws.inventory()
    write(True)
    stack.up()
    writes = len(aws.writes())

    assert "deletionProtection to false" in stack.destroy("--continue-on-error", fails=True).said("error")
    assert aws.writes(writes) == []

    write(False)
    stack.up()
    stack.destroy()
    assert aws.inventory() == empty


@pytest.mark.full
def test_a_protected_cluster_can_still_lose_a_part_and_another_stacks_nodes(aws, stack, bare, group_inputs):
    main = f"main = native.Cluster('main', {bare}, deletion_protection=True)"
    stack.program(main, "native.ManagedNodeGroup('nodes', cluster=main)")
    stack.up()
    stack.program(main)
    assert stack.up().changes["nodes"] == "delete"

    other = Stack(stack.folder.parent / "other", aws.environment(), "latest")
    other.program(f"native.ManagedNodeGroup('nodes', cluster={id_of(stack, 'main-eksCluster')!r})")
    other.up()
    other.destroy()
    assert sizes(aws) == []


def test_a_cluster_that_someone_else_makes_during_a_retry_is_not_adopted(aws, resource, cluster_inputs):
    cluster, theirs = resource("eks:Cluster"), aws.new_role()
    request = {"name": "shared", "roleArn": theirs, "resourcesVpcConfig": {"subnetIds": aws.vpc.private}}
    # The provider waits the second error out, and meets it until the other party is done.
    refusal = {
        "sdk": "aws-sdk-rust",
        "count": 1000,
        "code": "InvalidParameterException",
        "message": "The role could not be assumed because it does not exist",
    }
    aws.control.arm("error", operation="CreateCluster", code="ServerException", message="Oops", status=500)
    aws.control.arm("error", operation="CreateCluster", **refusal)

    with ThreadPoolExecutor(1) as thread:
        up = thread.submit(cluster.up, cluster_inputs | {"name": "shared"})
        until(lambda: len(aws.control.calls("CreateCluster")) >= 2)
        despite_iam_lag(lambda: aws.eks.create_cluster(**request))
        aws.control.arm("disarm")
        with pytest.raises(Refused, match="already exists"):
            up.result()

    assert cluster.state is None


@pytest.mark.parametrize("refreshed", [False, True])
def test_a_later_object_of_the_same_name_is_left_alone(aws, resource, cluster_inputs, refreshed):
    cluster = resource("eks:Cluster")
    cluster.up(cluster_inputs | {"name": "shared"})
    aws.eks.delete_cluster(name="shared")
    until(lambda: not clusters(aws))
    aws.new_cluster(name="shared")

    if refreshed:
        assert cluster.refresh().op == "delete"
    else:
        with pytest.raises(Refused, match="no longer exists"):
            cluster.up(cluster_inputs | {"name": "shared", "tags": {"ours": "yes"}})
        cluster.destroy()

    assert aws.describe_cluster("shared")["status"] == "ACTIVE"
    assert entries(aws, "shared")


def test_a_key_is_not_silently_changed_by_an_alias(aws, resource, cluster_inputs):
    cluster, key = resource("eks:Cluster"), aws.new_key()
    cluster.up(edited(cluster_inputs, {"encryptionConfig.provider.keyArn": key}))
    alias = f"{key.rpartition(':')[0]}:alias/other"

    with pytest.raises(Refused, match="cannot change a cluster's key"):
        cluster.preview(edited(cluster_inputs, {"encryptionConfig.provider.keyArn": alias}))


def test_a_rollback_is_refused_while_self_managed_nodes_are_ahead(vpc, monitor):
    program = {"subnetIds": vpc.private, "version": "1.33"}
    monitor.up("Cluster", "main", program)
    monitor.up("Cluster", "main", program | {"version": "1.34"})

    with pytest.raises(Refused, match=r"launches nodes of 1\.34.*nodeGroupOptions\.version"):
        monitor.preview("Cluster", "main", program | {"allowRollback": True})
