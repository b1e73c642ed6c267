"""`pulumi up --plan` has the engine itself refuse whatever `pulumi preview --save-plan` did not show."""

import pytest

from harness.account import trust
from harness.stack import declare
from model.stacks import resources


@pytest.fixture
def planned_up(stack):
    """Saves a plan, and runs `up` held to it. Gives that run."""

    def run(**options):
        stack.preview("--save-plan=plan.json")
        return stack.up("--plan=plan.json", **options)

    return run


@pytest.mark.full
def test_resources_are_created_updated_replaced_and_deleted_by_plan(aws, stack, planned_up):
    program = resources(aws).with_inputs("main", {"version": "1.33"})
    stack.program(*program.as_python())
    assert planned_up().changes == dict.fromkeys(program.resources, "create")

    program = program.with_inputs("main", {"version": "1.34"}).with_resource("pods", None)
    program = program.with_inputs("machine", {"instanceType": "t3.large"})
    stack.program(*program.with_inputs("workload", {"path": "/apps/"}).as_python())

    assert planned_up().changes == (
        dict.fromkeys(["main", "managed", "addon", "machine", "own"], "update")
        | dict.fromkeys(["workload", "entry", "grant"], "replace")
        | {"pods": "delete"}
    )


@pytest.mark.parametrize("autonaming", [{"mode": "verbatim"}, {"mode": "disabled"}], ids=str)
def test_a_name_with_a_prefix_is_the_planned_one_whatever_the_naming_mode(stack, planned_up, autonaming):
    stack.configure({"pulumi:autonaming": autonaming})
    stack.program(declare("iam:Role", "role", {"namePrefix": "nodes-", "assumeRolePolicy": trust("ec2")}))

    planned_up()

    assert f'"{stack.resources()["role"]["id"]}"' in (stack.folder / "plan.json").read_text()


@pytest.mark.full
def test_components_that_exist_are_edited_by_plan_and_held_to_it(aws, vpc, stack, planned_up):
    def write(version, team, public=vpc.public, private=vpc.private, before=""):
        stack.program(
            before,
            f"""
            main = native.Cluster("main", public_subnet_ids={public}, private_subnet_ids={private},
                vpc_id={vpc.id!r}, version={version!r}, tags={{"team": {team!r}}})
            native.ManagedNodeGroup("managed", cluster=main, subnet_ids={vpc.private})
            """,
        )

    write("1.33", "a")
    stack.up()

    # Two more subnets, each of which is unknown in the preview and comes from a resource of its own.
    roles = "\n".join(declare("iam:Role", name, {"assumeRolePolicy": trust("ec2")}) for name in "ab")
    public = f"a.id.apply(lambda _: {[*vpc.public, aws.new_subnet('a')]})"
    private = f"b.id.apply(lambda _: {[*vpc.private, aws.new_subnet('b')]})"
    write("1.34", "b", public, private, roles)
    changes = planned_up().changes
    assert {changes[name] for name in ("main-eksCluster", "main-launchTemplate", "managed")} == {"update"}

    stack.preview("--save-plan=plan.json")
    write("1.34", "c", public, private, roles)
    writes = len(aws.writes())
    assert "violates plan" in stack.up("--plan=plan.json", fails=True).text
    assert aws.writes(writes) == []


@pytest.mark.full
def test_a_new_component_fails_its_plan_at_the_very_end_and_a_plain_up_then_changes_nothing(
    vpc, stack, planned_up
):
    """The engine's limit, as docs/safety.md states it."""
    stack.program(f"native.Cluster('main', public_subnet_ids={vpc.public}, private_subnet_ids={vpc.private})")

    assert "violates plan" in planned_up(fails=True).text

    assert "main-coredns" in stack.resources()
    assert stack.up().changes == {}
