"""Once AWS has accepted a create, nothing that cuts it short loses the resource."""

import json
import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.plugin import Refused
from harness.resource import Resource
from harness.stack import Code, declare
from harness.waiting import until

# Credentials that last three seconds. They are given while the named file exists.
CREDENTIAL_PROCESS = """
import datetime, pathlib, sys
soon = datetime.datetime.now(datetime.UTC) + datetime.timedelta(seconds=3)
print(pathlib.Path(sys.argv[1]).read_text().replace("SOON", soon.isoformat()))
"""


def assert_made_once(aws, name):
    assert aws.describe_cluster(name)["status"] == "ACTIVE"
    assert [call["params"]["name"] for call in aws.control.calls("CreateCluster") if not call["error"]] == [
        name
    ]
    assert "DeleteCluster" not in aws.writes()


def await_polling(aws):
    until(lambda: aws.control.calls("DescribeCluster"))


def test_cancel_gives_partial_state_from_which_another_process_goes_on(aws, start_plugin, cluster_inputs):
    cluster = Resource(start_plugin(), "eks:Cluster")
    aws.control.arm("slow", operation="CreateCluster", seconds=3)
    with ThreadPoolExecutor() as background:
        creating = background.submit(cluster.up, cluster_inputs)
        await_polling(aws)
        cluster.plugin.call("Cancel")

    with pytest.raises(Refused, match="cancelled"):
        creating.result()
    assert cluster.outputs["status"] == "CREATING"

    cluster.plugin = start_plugin()
    assert cluster.up(cluster_inputs).outputs["endpoint"].startswith("https://")
    assert_made_once(aws, cluster.id)


def test_ctrl_c_keeps_the_cluster_in_the_state_and_the_next_up_finishes(aws, stack, cluster_inputs):
    stack.program(declare("eks:Cluster", "main", cluster_inputs))
    aws.control.arm("slow", operation="CreateCluster", seconds=4)
    with stack.start("up", "--yes", "--skip-preview") as running:
        await_polling(aws)
        running.send_signal(signal.SIGINT)
        printed, _ = running.communicate()

    assert stack.resources()["main"]["initErrors"], printed
    assert "pending_operations" not in stack.checkpoint()
    assert stack.up().changes == {"main": "update"}
    assert_made_once(aws, stack.resources()["main"]["id"])


def test_a_long_wait_shows_progress_and_ends_at_the_custom_timeout(aws, stack, cluster_inputs):
    timeouts = Code("pulumi.CustomTimeouts(create='2s')")
    stack.program(declare("eks:Cluster", "main", cluster_inputs | {"name": "slow"}, custom_timeouts=timeouts))
    aws.control.arm("slow", operation="CreateCluster", seconds=4)

    run = stack.up(fails=True)

    assert "waiting for the cluster slow to become ACTIVE: CREATING (0s)" in run.text
    assert "waiting for" not in run.said("info") + run.said("warning")
    assert "timed out after 2s while waiting for the cluster slow" in run.said("error")
    assert stack.up().changes == {"main": "update"}
    assert_made_once(aws, "slow")


def test_an_update_and_a_deletion_that_timed_out_are_seen_through_later(aws, resource, cluster_inputs):
    cluster, program = resource("eks:Cluster"), cluster_inputs | {"version": "1.35"}
    cluster.up(cluster_inputs)

    for operation, act in (
        ("UpdateClusterVersion", lambda: cluster.up(program)),
        ("DeleteCluster", cluster.destroy),
    ):
        aws.control.arm("slow", operation=operation, seconds=2)
        cluster.timeout = 1
        with pytest.raises(Refused, match="timed out after 1s"):
            act()
        cluster.timeout = 0
        act()
        assert len(aws.control.calls(operation)) == 1

    assert aws.eks.list_clusters()["clusters"] == []


def test_a_create_whose_end_the_backend_missed_is_recovered_by_import(aws, stack, cluster_inputs):
    stack.program(declare("eks:Cluster", "main", cluster_inputs))
    with stack.start("up", "--yes", "--skip-preview") as running:
        await_polling(aws)
        pending = stack.checkpoint()
        printed, _ = running.communicate()
    name = stack.resources()["main"]["id"]
    assert "pending_operations" in pending
    assert name in printed
    stack.state_file.write_text(pending)

    # Despite its name, --import-pending-creates also only drops the operation.
    stack.refresh("--clear-pending-creates")
    stack.pulumi("import", "--yes", "--skip-preview", "eks-native:eks:Cluster", "main", name)

    assert stack.up().changes == {}
    assert stack.resources()["main"]["outputs"]["status"] == "ACTIVE"
    assert_made_once(aws, name)


def test_credentials_are_renewed_during_a_wait_and_their_end_gives_partial_state(
    aws, start_plugin, cluster_inputs, tmp_path
):
    script, session, config = (tmp_path / name for name in ("credentials.py", "session.json", "config"))
    granted = json.dumps(
        {"Version": 1, "AccessKeyId": aws.control.access_key, "SecretAccessKey": "s", "Expiration": "SOON"}
    )
    script.write_text(CREDENTIAL_PROCESS)
    session.write_text(granted)
    config.write_text(f"[profile brief]\ncredential_process = {sys.executable} -S {script} {session}\n")
    plugin = start_plugin({"profile": "brief"}, aws.environment() | {"AWS_CONFIG_FILE": str(config)})
    cluster = Resource(plugin, "eks:Cluster")
    aws.control.arm("slow", operation="CreateCluster", seconds=8)

    with ThreadPoolExecutor() as background:
        creating = background.submit(cluster.up, cluster_inputs)
        await_polling(aws)
        session.unlink()
    with pytest.raises(Refused, match="credentials"):
        creating.result()

    session.write_text(granted)
    assert cluster.up(cluster_inputs).op == "update"
    assert_made_once(aws, cluster.id)


def test_a_finished_resource_is_not_shown_as_still_waiting(stack, cluster_inputs):
    stack.program(declare("eks:Cluster", "main", cluster_inputs))

    lines = [line for line in stack.up().text.splitlines() if "eks:Cluster main" in line]

    assert any("waiting for the cluster" in line for line in lines)
    assert "main created" in lines[-1]
    assert "waiting" not in lines[-1]
