"""Takes examples/quickstart through its life with the real Pulumi CLI, and checks each step in AWS.

Run it with `make demo`, which supplies the simulator.
"""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import boto3

from simulator.control import Control

EXAMPLE = Path(__file__).resolve().parents[1] / "examples/quickstart"


def say(text: str) -> None:
    print(f"\n==> {text}", flush=True)


def confirm(claim: str, holds: bool) -> None:
    if not holds:
        sys.exit(f"FAILED: {claim}")
    print(f"ok: {claim}", flush=True)


def pulumi(folder: Path, *arguments: str) -> str:
    """Show a command and its output as it runs, and return that output."""
    print(f"$ pulumi {shlex.join(arguments)}", flush=True)
    command = ["pulumi", "--non-interactive", *arguments]
    lines = []
    with subprocess.Popen(
        command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        for line in process.stdout or ():
            lines.append(line)
            if not line.startswith("@ "):  # These only show that the CLI is alive.
                print(f"    {line}".rstrip(), flush=True)
    if process.returncode != 0:
        sys.exit(f"FAILED: pulumi {arguments[0]} ended with status {process.returncode}")
    return "".join(lines)


def new_project(folder: Path) -> Path:
    shutil.copytree(EXAMPLE, folder, ignore=shutil.ignore_patterns("Pulumi.*.yaml", "*venv"))
    pulumi(folder, "stack", "init", folder.name)
    return folder


def default_subnets() -> list[str]:
    zones = [f"{os.environ['AWS_REGION']}{letter}" for letter in "ab"]
    found = boto3.client("ec2").describe_subnets(Filters=[{"Name": "availability-zone", "Values": zones}])
    return sorted(subnet["SubnetId"] for subnet in found["Subnets"])


def create(project: Path) -> str:
    say("Create a cluster with its roles, security groups and add-ons, and a group of managed nodes")
    pulumi(project, "up", "--yes", "--skip-preview")

    eks = boto3.client("eks")
    (name,) = eks.list_clusters()["clusters"]
    (nodes,) = eks.list_nodegroups(clusterName=name)["nodegroups"]
    confirm("the cluster is active", eks.describe_cluster(name=name)["cluster"]["status"] == "ACTIVE")
    group = eks.describe_nodegroup(clusterName=name, nodegroupName=nodes)["nodegroup"]
    confirm("the node group is active", group["status"] == "ACTIVE")
    return name


def preview_nothing(project: Path) -> None:
    say("Preview again: there is nothing to do")
    pulumi(project, "preview", "--expect-no-changes")


def repair_drift(project: Path, name: str) -> None:
    say("Change the cluster's `team` tag behind Pulumi's back")
    eks = boto3.client("eks")
    arn = eks.describe_cluster(name=name)["cluster"]["arn"]
    eks.tag_resource(resourceArn=arn, tags={"team": "somebody-else"})
    shown = pulumi(project, "refresh", "--yes", "--skip-preview", "--diff")
    confirm("refresh shows the change", "somebody-else" in shown)

    say("Put it right")
    pulumi(project, "up", "--yes", "--skip-preview")
    tags = eks.list_tags_for_resource(resourceArn=arn)["tags"]
    confirm("the tag has the program's value again", tags["team"] == "platform")


def import_cluster(folder: Path, role_arn: str) -> None:
    say("Make a cluster with boto3, and import it into an empty project")
    eks = boto3.client("eks")
    eks.create_cluster(name="legacy", roleArn=role_arn, resourcesVpcConfig={"subnetIds": default_subnets()})
    eks.get_waiter("cluster_active").wait(name="legacy", WaiterConfig={"Delay": 1, "MaxAttempts": 120})

    program = new_project(folder) / "__main__.py"
    program.unlink()
    pulumi(
        folder,
        *("import", "eks-native:eks:Cluster", "legacy", "legacy"),
        *("--yes", "--skip-preview", "--protect=false", "--out", program.name),
    )
    print(program.read_text())
    confirm("Pulumi wrote the cluster's code", "eks.Cluster(" in program.read_text())

    say("Preview the generated code: there is nothing to do")
    pulumi(folder, "preview", "--expect-no-changes")


def destroy(projects: list[Path], aws: Control) -> None:
    say("Destroy both stacks")
    confirm("the account is not empty yet", len(aws.inventory()) > 0)
    for project in projects:
        pulumi(project, "destroy", "--yes", "--skip-preview")
    left = aws.inventory()
    confirm(f"nothing is left in the account: {left}", not left)


def main() -> None:
    if not {"AWS_ENDPOINT_URL", "EKS_NATIVE_PLUGIN"} <= os.environ.keys():
        sys.exit("The demo runs in the sandbox: use `make demo`.")
    aws = Control()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(aws.environment(), PULUMI_BACKEND_URL=f"file://{scratch}")
        project, imported = new_project(Path(scratch, "demo")), Path(scratch, "imported")
        name = create(project)
        preview_nothing(project)
        repair_drift(project, name)
        import_cluster(imported, boto3.client("eks").describe_cluster(name=name)["cluster"]["roleArn"])
        destroy([imported, project], aws)
    say("Every step held")


if __name__ == "__main__":
    main()
