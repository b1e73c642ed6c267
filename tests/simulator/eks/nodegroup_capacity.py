"""What EKS makes in the account for a node group: an Auto Scaling group, a template and a profile."""

from simulator.autoscaling import capacity, groups, launch
from simulator.autoscaling.state import AutoScaling
from simulator.ec2 import launch_templates, security_groups
from simulator.eks import lifecycle
from simulator.eks.state import Cluster, Nodegroup
from simulator.iam.profiles import add_profile
from simulator.iam.state import Iam, visible_role
from simulator.world import Call, Json, Scope

_SIZES = {"minSize": "MinSize", "maxSize": "MaxSize", "desiredSize": "DesiredCapacity"}


def live_scaling(nodegroup: Nodegroup) -> Json:
    """An autoscaler changes the Auto Scaling group, and the node group reports its sizes."""
    if nodegroup.group is None or nodegroup.group.deleting:
        return dict(nodegroup.view["scalingConfig"])
    return {ours: nodegroup.group.config[theirs] for ours, theirs in _SIZES.items()}


def _template_data(cluster: Cluster, nodegroup: Nodegroup, data: Json, image_id: str) -> Json:
    data = data | {"ImageId": image_id, "IamInstanceProfile": {"Name": nodegroup.internal_name}}
    # Naming any security group keeps EKS from attaching the cluster's (EKS User Guide).
    if not launch_templates.security_group_ids(data):
        ids = [
            cluster.network["clusterSecurityGroupId"],
            nodegroup.view["resources"].get("remoteAccessSecurityGroup"),
        ]
        attached = [group_id for group_id in ids if group_id]
        if interfaces := data.get("NetworkInterfaces"):
            data["NetworkInterfaces"] = [interface | {"Groups": attached} for interface in interfaces]
        else:
            data["SecurityGroupIds"] = attached
    if remote_access := nodegroup.view.get("remoteAccess"):
        data["KeyName"] = remote_access["ec2SshKey"]
    return data


def _source(nodegroup: Nodegroup, data: Json, number: int) -> Json:
    types = nodegroup.view.get("instanceTypes") or [data.get("InstanceType", "t3.medium")]
    return {
        "MixedInstancesPolicy": {
            "LaunchTemplate": {
                "LaunchTemplateSpecification": {
                    "LaunchTemplateId": nodegroup.template_id,
                    "Version": str(number),
                },
                "Overrides": [{"InstanceType": name} for name in types],
            },
            "InstancesDistribution": {
                "OnDemandPercentageAboveBaseCapacity": 0 if nodegroup.view["capacityType"] == "SPOT" else 100,
                "SpotAllocationStrategy": "price-capacity-optimized",
            },
        }
    }


def _open_remote_access(scope: Scope, cluster: Cluster, nodegroup: Nodegroup) -> str:
    """A key with no source groups opens the port to everyone."""
    name = nodegroup.internal_name.replace("eks-", "eks-remoteAccess-")
    group = security_groups.add_group(
        scope, name, "Made by EKS for remote access to nodes", cluster.network["vpcId"]
    )
    group.made_by_eks = True
    port = 3389 if nodegroup.view["amiType"].startswith("WINDOWS") else 22
    sources = [
        {"ReferencedGroupId": source}
        for source in nodegroup.view["remoteAccess"].get("sourceSecurityGroups", [])
    ]
    for peer in sources or [{"CidrIpv4": "0.0.0.0/0"}]:
        group.add_built_in_rule(
            {"IsEgress": False, "IpProtocol": "tcp", "FromPort": port, "ToPort": port} | peer
        )
    return group.id


def provision(call: Call, cluster: Cluster, nodegroup: Nodegroup, data: Json, image_id: str) -> None:
    view = nodegroup.view
    view["resources"] = {}
    if "remoteAccess" in view:
        view["resources"]["remoteAccessSecurityGroup"] = _open_remote_access(call, cluster, nodegroup)
    profile = add_profile(call, nodegroup.internal_name)
    profile.role, profile.visible, profile.made_by_eks = visible_role(call, view["nodeRole"]), True, True
    template = launch_templates.add_template(
        call, nodegroup.internal_name, _template_data(cluster, nodegroup, data, image_id)
    )
    template.made_by_eks, nodegroup.template_id = True, template.id
    # The node group's own tags do not reach the Auto Scaling group.
    tags = {
        "eks:cluster-name": cluster.name,
        "eks:nodegroup-name": view["nodegroupName"],
        "k8s.io/cluster-autoscaler/enabled": "true",
        f"k8s.io/cluster-autoscaler/{cluster.name}": "owned",
        f"kubernetes.io/cluster/{cluster.name}": "owned",
    }
    request = {
        "AutoScalingGroupName": nodegroup.internal_name.replace("eks-", f"eks-{view['nodegroupName']}-"),
        "VPCZoneIdentifier": ",".join(view["subnets"]),
        "Tags": [{"Key": key, "Value": value} for key, value in tags.items()],
    } | {theirs: view["scalingConfig"][ours] for ours, theirs in _SIZES.items()}
    group = nodegroup.group = groups.new_group(call, request | _source(nodegroup, data, 1))
    group.made_by_eks = True
    call.regional(AutoScaling).groups[group.name] = group
    view["resources"]["autoScalingGroups"] = [{"name": group.name}]
    capacity.reconcile(call, group)


def resize(scope: Scope, nodegroup: Nodegroup, scaling: Json) -> None:
    nodegroup.view["scalingConfig"] = live_scaling(nodegroup) | scaling
    if nodegroup.group:
        groups.update(scope, nodegroup.group, {_SIZES[name]: size for name, size in scaling.items()})


def roll(call: Call, cluster: Cluster, nodegroup: Nodegroup, data: Json, image_id: str) -> None:
    """Replaces every node. A drain is not simulated, so the successors are in service at once."""
    template = launch_templates.find(call, nodegroup.template_id, None)
    number = template.add_version(
        launch_templates.origin(call), _template_data(cluster, nodegroup, data, image_id)
    )
    if group := nodegroup.group:
        groups.update(call, group, _source(nodegroup, data, number))
        source = launch.resolve(call, group.config)
        for instance in group.serving:
            capacity.replace_at_once(call, group, instance, source)


def dismantle(scope: Scope, nodegroup: Nodegroup) -> Json | None:
    """A remote access group that is still in use fails the deletion (terraform-provider-aws#20405)."""
    if nodegroup.group:
        capacity.drain(scope, nodegroup.group)
        capacity.remove(scope, nodegroup.group)
        nodegroup.group = None
    group = security_groups.lookup(
        scope, nodegroup.view.get("resources", {}).get("remoteAccessSecurityGroup", "")
    )
    if group and security_groups.is_in_use(scope, group):
        message = f"DependencyViolation - resource {group.id} has a dependent object"
        return lifecycle.issue("Ec2SecurityGroupDeletionFailure", message)
    if group:
        security_groups.remove_group(scope, group)
    launch_templates.remove_template(scope, nodegroup.template_id)
    scope.partition_wide(Iam).profiles.pop(nodegroup.internal_name, None)
    return None
