"""The format of the corpus: a row is the steps of one stack."""

from collections.abc import Callable
from dataclasses import dataclass

from components.corpus.deployed import Deployed
from harness import kubernetes
from harness.stack import Run
from harness.values import Json

# Every program starts with this, after the variables VPC, PUBLIC, PRIVATE and those that are `given`.
PRELUDE = """
    import json
    from pulumi_eks_native import Addon, Cluster, ManagedNodeGroup, NodeGroupV2, ec2

    NETWORK = {"vpc_id": VPC, "public_subnet_ids": PUBLIC, "private_subnet_ids": PRIVATE}
    NO_NODES = NETWORK | {"skip_default_node_group": True}
    as_output = pulumi.Output.from_input

    def role_for(name, principal, *policies):
        statement = {"Effect": "Allow", "Principal": principal, "Action": "sts:AssumeRole"}
        return iam.Role(
            name,
            assume_role_policy=json.dumps({"Version": "2012-10-17", "Statement": [statement]}),
            managed_policy_arns=[f"arn:aws:iam::aws:policy/{policy}" for policy in policies],
        )

    def node_role(name):
        return role_for(name, {"Service": "ec2.amazonaws.com"}, "AmazonEKSWorkerNodePolicy")

    def access_for(role, policy, **scope):
        arn = f"arn:aws:eks::aws:cluster-access-policy/{policy}"
        association = {"policy_arn": arn, "access_scope": scope}
        return {"principal_arn": role.arn, "access_policies": {"policy": association}}
"""


@dataclass(frozen=True)
class Step:
    """One `pulumi up`."""

    program: str
    check: Callable[[Deployed], None]
    # Runs first, and gives variables to this program and later ones. Only a first step's may make things.
    given: Callable[[Deployed], Json] = lambda _: {}
    # If there are any, the step must fail, and its errors must have all of these words.
    fails_with: tuple[str, ...] = ()
    # Checks a preview that is made before the step.
    check_preview: Callable[[Run], None] | None = None


class Row:
    def __init__(self, programs: str, *steps: Step) -> None:
        """`programs` has pulumi-eks's names for what the row stands for, with spaces between them."""
        self.programs = programs.split()
        self.name = self.programs[0]
        self.steps = steps


def with_kubernetes(deployed: Deployed) -> Json:
    """As a step's `given`: the clusters that it makes have API servers."""
    kubernetes.enable(deployed.aws)
    return {}


def refused(program: str, *words: str) -> Step:
    """A step that has an input which is refused, before anything changes in AWS."""

    def nothing_is_written(deployed: Deployed) -> None:
        assert deployed.writes == []

    return Step(program, nothing_is_written, fails_with=words)
