"""An EKS cluster with managed nodes, in the subnets that the stack's `subnetIds` setting lists."""

import pulumi
from pulumi_eks_native import ec2, eks, iam

subnet_ids: list[str] = pulumi.Config().require_object("subnetIds")


def service_role(name: str, service: str, policies: list[str]) -> iam.Role:
    return iam.Role(
        name,
        assume_role_policy={
            "Version": "2012-10-17",
            "Statement": [{"Effect": "Allow", "Principal": {"Service": service}, "Action": "sts:AssumeRole"}],
        },
        managed_policy_arns=[f"arn:aws:iam::aws:policy/{policy}" for policy in policies],
    )


cluster_role = service_role("cluster", "eks.amazonaws.com", ["AmazonEKSClusterPolicy"])
node_role = service_role(
    "nodes",
    "ec2.amazonaws.com",
    ["AmazonEKSWorkerNodePolicy", "AmazonEKS_CNI_Policy", "AmazonEC2ContainerRegistryPullOnly"],
)

cluster = eks.Cluster(
    "quickstart",
    role_arn=cluster_role.arn,
    vpc_config={"subnet_ids": subnet_ids, "endpoint_private_access": True},
    access_config={"authentication_mode": "API", "bootstrap_cluster_creator_admin_permissions": True},
)

template = ec2.LaunchTemplate(
    "nodes",
    instance_type="t3.medium",
    metadata_options={"http_tokens": "required"},
)

# With `latest_version`, an edit of the template shows in the preview and replaces the nodes.
nodes = eks.NodeGroup(
    "nodes",
    cluster_name=cluster.name,
    node_role_arn=node_role.arn,
    subnet_ids=subnet_ids,
    scaling_config={"min_size": 1, "max_size": 3, "desired_size": 2},
    launch_template={"id": template.id, "version": template.latest_version},
)

pulumi.export("clusterName", cluster.name)
pulumi.export("endpoint", cluster.endpoint)
