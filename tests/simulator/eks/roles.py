"""Checks the IAM roles that a request passes to EKS."""

from simulator.eks.state import invalid
from simulator.errors import AwsError
from simulator.iam.state import Role, visible_role
from simulator.world import Scope


def passed_role(scope: Scope, arn: str, missing: str) -> Role:
    """A role that has not propagated is `missing` too, which is why terraform-provider-aws retries."""
    if not arn.startswith(f"arn:{scope.partition}:iam::") or ":role/" not in arn:
        raise invalid(f"{arn} is not a valid IAM role ARN")
    if not arn.startswith(scope.arn("iam", "")):
        raise AwsError("AccessDeniedException", "Cross-account pass role is not allowed.", 403)
    role = visible_role(scope, arn)
    if role is None:
        raise invalid(missing)
    return role
