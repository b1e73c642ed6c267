"""What programs ask of the engine and the provider together: unknowns, secrets, names and options."""

import re

import pytest

from harness.account import permit, tag_map, trust
from harness.plugin import Refused
from harness.stack import ENGINES, Code, declare
from harness.values import UNKNOWN, edited, secret

SWITCHES = (
    "computeConfig.enabled",
    "storageConfig.blockStorage.enabled",
    "kubernetesNetworkConfig.elasticLoadBalancing.enabled",
)


@pytest.mark.full
@pytest.mark.parametrize("engine", ENGINES)
def test_auto_mode_with_a_role_that_is_not_known_yet_previews_and_is_created(aws, stack, vpc):
    stack.program(
        declare("iam:Role", "role", {"assumeRolePolicy": trust("eks", "ec2")}),
        f"""
        eks.Cluster(
            "main",
            role_arn=role.arn,
            vpc_config={{"subnet_ids": role.arn.apply(lambda _: {vpc.private})}},
            access_config={{"authentication_mode": "API"}},
            compute_config=role.arn.apply(
                lambda arn: {{"enabled": True, "node_pools": ["general-purpose"], "node_role_arn": arn}}
            ),
            storage_config={{"block_storage": {{"enabled": True}}}},
            kubernetes_network_config={{"elastic_load_balancing": {{"enabled": True}}}},
        )
        """,
    )

    previewed = stack.preview()
    stack.up()

    assert (previewed.changes, previewed.said("warning")) == ({"role": "create", "main": "create"}, "")
    assert re.search(r"computeConfig *: (output<string>|\[unknown\])", previewed.text)
    made = stack.resources()
    expected = {
        "enabled": True,
        "nodePools": ["general-purpose"],
        "nodeRoleArn": made["role"]["outputs"]["arn"],
    }
    assert aws.describe_cluster(made["main"]["id"])["computeConfig"] == expected
    assert stack.preview("--expect-no-changes").changes == {}


def test_auto_mode_switches_that_disagree_are_refused_with_each_named(aws, stack, cluster_inputs, auto_mode):
    stack.program(
        declare("eks:Cluster", "main", edited(cluster_inputs, auto_mode(True) | {SWITCHES[1]: False}))
    )

    errors = stack.preview(fails=True).said("error")

    assert "{} is true, {} is false, {} is true".format(*SWITCHES) in errors


def test_two_known_switches_that_disagree_are_refused_whatever_the_third(resource, cluster_inputs):
    with pytest.raises(Refused, match=r"computeConfig\.enabled is not known yet"):
        resource("eks:Cluster").preview(
            edited(cluster_inputs, dict(zip(SWITCHES, (UNKNOWN, True, False), strict=True)))
        )


def test_secrets_stay_secret_through_create_drift_refresh_and_update(aws, stack, role_inputs):
    def hidden(value):
        return Code(f"pulumi.Output.secret({value!r})")

    secrets = {
        "description": hidden("hunter2-text"),
        "tags": {"cost": hidden("hunter2-tag")},
        "inlinePolicies": [{"name": "own", "policy": hidden(permit("s3:hunter2"))}],
    }
    stack.program(declare("iam:Role", "role", role_inputs | secrets | {"name": "fixed"}))
    seen = [stack.up("--diff", preview=True).text, stack.checkpoint()]
    aws.iam.update_role(RoleName="fixed", Description="hunter2-drift")

    for command in (stack.refresh, stack.up):
        run = command("--diff")
        assert run.changes == {"role": "update"}
        seen += [run.text, stack.checkpoint()]

    assert [text for text in seen if "hunter2" in text] == []
    found = aws.iam.get_role(RoleName="fixed")["Role"]
    assert (found["Description"], tag_map(found["Tags"])) == ("hunter2-text", {"cost": "hunter2-tag"})


def test_a_secret_that_aws_quotes_is_taken_out_of_the_error(aws, resource, role_inputs):
    aws.control.arm("error", operation="CreateRole", code="InvalidInput", message="hunter2 is not allowed")

    with pytest.raises(Refused, match=r"InvalidInput: \[secret\] is not allowed"):
        resource("iam:Role").up(role_inputs | {"description": secret("hunter2")})


def test_ignored_changes_survive_an_update_of_something_else(aws, stack, role_inputs):
    def write(**inputs):
        ignored = ["maxSessionDuration", "tags.owner"]
        stack.program(
            declare("iam:Role", "role", role_inputs | {"name": "fixed", **inputs}, ignore_changes=ignored)
        )

    write(maxSessionDuration=7200, tags={"owner": "a", "team": "a"})
    stack.up()
    aws.iam.update_role(RoleName="fixed", MaxSessionDuration=10_800)
    aws.iam.tag_role(RoleName="fixed", Tags=[{"Key": "owner", "Value": "by hand"}])

    write(maxSessionDuration=3600, tags={"owner": "b", "team": "b"}, description="Edited")
    stack.up()

    found = aws.iam.get_role(RoleName="fixed")["Role"]
    assert (found["Description"], found["MaxSessionDuration"]) == ("Edited", 10_800)
    assert tag_map(found["Tags"]) == {"owner": "by hand", "team": "b"}


@pytest.mark.parametrize(
    ("logical", "expected"),
    [
        ("nodes", r"nodes-[0-9a-f]{8}"),
        ("my app/nodes", r"my-app-nodes-[0-9a-f]{8}"),
        ("n" * 99, r"n{55}-[0-9a-f]{8}"),
    ],
    ids=["plain", "odd", "long"],
)
def test_a_generated_name_fits_aws_and_lasts_until_a_replacement(resource, role_inputs, logical, expected):
    role = resource("iam:Role", logical)

    names = [
        role.up(role_inputs | edit).outputs["name"] for edit in ({}, {"description": "a"}, {"path": "/a/"})
    ]

    assert all(re.fullmatch(expected, name) for name in names), names
    assert names[0] == names[1] != names[2]


@pytest.mark.parametrize("engine", ["latest"])
@pytest.mark.full
def test_the_stacks_autonaming_setting_is_followed(stack, role_inputs):
    def write(autonaming, *names):
        stack.configure({"pulumi:autonaming": autonaming})
        stack.program(*(declare("iam:Role", name, role_inputs) for name in names))

    write({"mode": "verbatim"}, "first")
    stack.up()
    write({"pattern": "${stack}-${name}"}, "first", "second")
    stack.up()
    assert [stack.resources()[name]["id"] for name in ("first", "second")] == ["first", "test-second"]

    write({"mode": "disabled"}, "first", "second", "third")
    assert "name: is required, because" in stack.preview(fails=True).said("error")


@pytest.mark.parametrize("engine", ["latest"])
def test_a_resource_with_a_verbatim_name_can_be_replaced(aws, stack, role_inputs):
    stack.configure({"pulumi:autonaming": {"mode": "verbatim"}})
    stack.program(declare("iam:Role", "role", role_inputs))
    stack.up()

    stack.program(declare("iam:Role", "role", role_inputs | {"path": "/moved/"}))
    stack.up()

    assert aws.iam.get_role(RoleName="role")["Role"]["Path"] == "/moved/"


@pytest.mark.full
@pytest.mark.parametrize("engine", ENGINES)
def test_the_import_option_adopts_what_matches_without_changing_it(aws, stack, cluster_inputs):
    role, name = aws.role.rpartition("/")[2], aws.cluster
    policy = aws.iam.get_role(RoleName=role)["Role"]["AssumeRolePolicyDocument"]
    stack.program(
        declare("eks:Cluster", "main", cluster_inputs, import_=name),
        declare("iam:Role", "role", {"assumeRolePolicy": policy}, import_=role),
    )
    writes = len(aws.writes())

    assert stack.up(preview=True).changes == {"main": "import", "role": "import"}

    assert stack.preview("--expect-no-changes").changes == {}
    assert aws.writes(writes) == []


@pytest.mark.parametrize(("engine", "updates"), [("3.125", False), ("latest", True)])
def test_the_import_option_with_other_inputs_fails_on_the_old_cli_and_updates_on_the_new(aws, stack, updates):
    role = aws.new_role("ec2").rpartition("/")[2]
    stack.program(
        declare("iam:Role", "role", {"assumeRolePolicy": trust("ec2"), "description": "Ours"}, import_=role)
    )

    run = stack.up(fails=not updates)

    assert ("inputs to import do not match" in run.text) != updates
    assert (aws.iam.get_role(RoleName=role)["Role"].get("Description") == "Ours") == updates


def test_state_of_a_newer_format_is_refused(resource, role_inputs):
    role = resource("iam:Role")
    role.up(role_inputs)

    role.outputs["__native"]["format"] += 1

    with pytest.raises(Refused, match="Upgrade the provider"):
        role.refresh()
