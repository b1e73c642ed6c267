"""Five resources for each team that shares a cluster. main.tf is the same for the peer."""

import pulumi
from pulumi_eks_native import ec2, eks, iam

config = pulumi.Config()
statement = {
    "Effect": "Allow",
    "Principal": {"Service": "pods.eks.amazonaws.com"},
    "Action": ["sts:AssumeRole", "sts:TagSession"],
}

for number in range(config.require_int("teams")):
    team = f"team-{number}"
    tags = {"team": team}
    role = iam.Role(
        f"{team}-role", assume_role_policy={"Version": "2012-10-17", "Statement": [statement]}, tags=tags
    )
    eks.PodIdentityAssociation(
        f"{team}-pods",
        cluster_name=config.require("cluster"),
        namespace=team,
        service_account="default",
        role_arn=role.arn,
        tags=tags,
    )
    eks.AccessEntry(
        f"{team}-entry", cluster_name=config.require("cluster"), principal_arn=role.arn, tags=tags
    )
    group = ec2.SecurityGroup(f"{team}-group", vpc_id=config.require("vpc"), tags=tags)
    ec2.LaunchTemplate(
        f"{team}-template", instance_type="m7i.large", vpc_security_group_ids=[group.id], tags=tags
    )
