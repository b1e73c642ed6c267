"""Once AWS has accepted a create, nothing that cuts it short loses the resource."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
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
    until(lambda: sum(not call["error"] for call in aws.control.calls("DescribeCluster")))


def cancelled(subject, program, once):
    """Cancels an `up` when `once` holds. Gives the error, and the seconds that it took to come."""
    with ThreadPoolExecutor() as background:
        running = background.submit(subject.up, program)
        until(once)
        started = time.monotonic()
        subject.plugin.call("Cancel")
    return str(running.exception()), time.monotonic() - started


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


@pytest.mark.parametrize(
    ("token", "fault", "operation"),
    [
        ("eks:Cluster", "hung-reply", "CreateCluster"),
        ("eks:Cluster", "dropped-connection", "CreateCluster"),
        ("eks:Cluster", "hung-reply", "ListUpdates"),
        ("ec2:SecurityGroup", "hung-reply", "CreateSecurityGroup"),
    ],
)
def test_cancel_during_a_call_ends_within_two_seconds_and_the_next_up_leaves_one_object(
    aws, start_plugin, cluster_inputs, token, fault, operation
):
    subject, program = Resource(start_plugin(), token), cluster_inputs if token == "eks:Cluster" else {}
    kind = "eks:cluster" if token == "eks:Cluster" else "ec2:security-group"

    with aws.control.during("fault", fault=fault, operation=operation, count=99, seconds=60):
        error, seconds = cancelled(subject, program, lambda: aws.control.calls(operation))

    assert (error[:9], seconds < 2) == ("cancelled", True)
    subject.plugin = start_plugin()
    assert subject.up(program).op == "update"
    assert [name for found, name in aws.inventory() if found == kind] == [subject.id]
    assert subject.refresh().op == "same"


def test_a_destroy_removes_a_cluster_whose_create_was_never_confirmed(aws, start_plugin, cluster_inputs):
    cluster = Resource(start_plugin(), "eks:Cluster")
    aws.control.arm("stepped-time", seconds=1)
    with aws.control.during("fault", fault="hung-reply", operation="CreateCluster", seconds=60):
        cancelled(cluster, cluster_inputs, lambda: aws.control.calls("CreateCluster"))
    assert aws.eks.list_clusters()["clusters"] == [cluster.id]

    cluster.plugin = start_plugin()
    cluster.destroy()

    assert aws.eks.list_clusters()["clusters"] == []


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


@pytest.mark.full
def test_an_update_and_a_deletion_that_timed_out_are_seen_through_later(aws, resource, cluster_inputs):
    cluster, program = resource("eks:Cluster"), cluster_inputs | {"version": "1.35"}
    cluster.up(cluster_inputs)

    for operation, act in (
        ("UpdateClusterVersion", lambda: cluster.up(program)),
        ("DeleteCluster", cluster.destroy),
    ):
        aws.control.arm("slow", operation=operation, seconds=5)
        cluster.timeout = 3
        with pytest.raises(Refused, match="timed out after 3s"):
            act()
        cluster.timeout = 0
        act()
        assert len(aws.control.calls(operation)) == 1

    assert aws.eks.list_clusters()["clusters"] == []


@pytest.mark.full
def test_a_protected_cluster_that_failed_to_be_created_is_made_anew_as_documented(aws, stack, cluster_inputs):
    stack.program(declare("eks:Cluster", "main", cluster_inputs, protect=True))
    aws.control.arm("create-fails", resource="cluster")
    stack.up(fails=True)
    assert "protect" in stack.up(fails=True).said("error")

    urn = stack.resources()["main"]["urn"]
    stack.pulumi("state", "unprotect", urn, "--yes")
    stack.destroy("--target", urn)
    stack.up()

    (name,) = aws.eks.list_clusters()["clusters"]
    assert (stack.resources()["main"]["id"], aws.describe_cluster(name)["status"]) == (name, "ACTIVE")


def test_partial_state_reaches_the_engine_however_large_it_is(aws, stack):
    stack.program(declare("ec2:LaunchTemplate", "large", {"userData": "#!/bin/sh\n" + "true\n" * 3200}))

    with aws.control.during("fault", fault="access-denied", after="CreateLaunchTemplate"):
        stack.up(fails=True)

    assert aws.inventory() == [("ec2:launch-template", stack.resources()["large"]["id"])]


def test_the_plugin_ends_once_its_engine_is_gone():
    with socket.create_server(("127.0.0.1", 0)) as engine:
        command = [os.environ["EKS_NATIVE_PLUGIN"], f"127.0.0.1:{engine.getsockname()[1]}"]
        plugin = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        engine.settimeout(60)
        engine.accept()[0].close()

    try:
        assert plugin.wait(60) == 0
    finally:
        plugin.kill()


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
