"""The tags that CloudFormation leaves on what it makes. Their prefix is reserved, so no call can set them."""

from simulator.autoscaling.state import AutoScaling
from simulator.ec2 import tags as ec2_tags
from simulator.ec2.launch_templates import LaunchTemplates
from simulator.ec2.security_groups import all_groups
from simulator.eks.state import Eks
from simulator.iam.state import Iam
from simulator.world import Scope


def claim_everything(scope: Scope, stack: str) -> None:
    """Tags what users have made as the stack's (CloudFormation User Guide, resource tags)."""
    tags = {
        "aws:cloudformation:stack-name": stack,
        "aws:cloudformation:stack-id": scope.arn("cloudformation", f"stack/{stack}/1"),
        "aws:cloudformation:logical-id": "Resource",
    }
    for cluster in scope.regional(Eks).clusters.values():
        for resource in (cluster, *cluster.nodegroups.values()):
            resource.view["tags"] |= tags
    for role in scope.partition_wide(Iam).roles.values():
        role.tags |= tags
    templates = [t.id for t in scope.regional(LaunchTemplates).by_id.values() if not t.made_by_eks]
    security_groups = [g.id for g in all_groups(scope) if not g.made_by_eks and g.name != "default"]
    for resource_id in templates + security_groups:
        ec2_tags.of(scope, resource_id).update(tags)
    for group in scope.regional(AutoScaling).groups.values():
        if not group.made_by_eks:
            owner = {
                "ResourceId": group.name,
                "ResourceType": "auto-scaling-group",
                "PropagateAtLaunch": True,
            }
            group.tags |= {key: {"Key": key, "Value": value} | owner for key, value in tags.items()}
