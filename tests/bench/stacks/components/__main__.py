"""A cluster with several groups of nodes, which need to know the same things of AWS."""

import pulumi
import pulumi_eks_native as eks

config = pulumi.Config()
cluster = eks.Cluster("main", vpc_id=config.require("vpc"), subnet_ids=config.require_object("subnets"))
for pool in ("system", "general"):
    eks.ManagedNodeGroup(pool, cluster=cluster, instance_types=["m7i.large"])
for pool in ("batch", "spare"):
    eks.NodeGroupV2(pool, cluster=cluster, instance_type="m7i.large")
