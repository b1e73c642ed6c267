"""Creates, describes, updates and deletes Auto Scaling groups."""

import uuid

from simulator.autoscaling import attachments, capacity, launch, tags
from simulator.autoscaling.instances import describe_instance
from simulator.autoscaling.state import AutoScaling, Group, group_named, invalid
from simulator.ec2 import network
from simulator.ec2.filters import filtered
from simulator.errors import AwsError
from simulator.operations import operation
from simulator.world import Call, Json, Scope

_DEFAULTS: Json = {
    "DefaultCooldown": 300,
    "HealthCheckType": "EC2",
    "HealthCheckGracePeriod": 0,
    "TerminationPolicies": ["Default"],
    "NewInstancesProtectedFromScaleIn": False,
    "VPCZoneIdentifier": "",
    "AvailabilityZoneDistribution": {"CapacityDistributionStrategy": "balanced-best-effort"},
    "CapacityReservationSpecification": {"CapacityReservationPreference": "default"},
    "InstanceLifecyclePolicy": {"RetentionTriggers": {"TerminateHookAbandon": "terminate"}},
}
_KEPT_AS_SENT = (
    *_DEFAULTS,
    *("MinSize", "MaxSize", "DesiredCapacity", "DesiredCapacityType", "PlacementGroup", "Context"),
    *("ServiceLinkedRoleARN", "MaxInstanceLifetime", "CapacityRebalance", "DefaultInstanceWarmup"),
    *("InstanceMaintenancePolicy", "AvailabilityZoneImpairmentPolicy", "DeletionProtection"),
)
# The value that removes a setting.
_CLEARED_BY = {
    "PlacementGroup": "",
    "MaxInstanceLifetime": 0,
    "DefaultInstanceWarmup": -1,
    "InstanceMaintenancePolicy": {"MinHealthyPercentage": -1, "MaxHealthyPercentage": -1},
}
_TERMINATION_POLICIES = (
    *("Default", "AllocationStrategy", "ClosestToNextInstanceHour", "NewestInstance"),
    *("OldestInstance", "OldestLaunchConfiguration", "OldestLaunchTemplate"),
)


def new_group(scope: Scope, request: Json) -> Group:
    """A checked group that is not yet registered, from the parameters of CreateAutoScalingGroup."""
    name = request["AutoScalingGroupName"]
    if ":" in name:
        raise invalid("AutoScalingGroupName cannot contain a colon.")
    if name in scope.regional(AutoScaling).groups:
        raise AwsError(
            "AlreadyExists",
            f"AutoScalingGroup by this name already exists - A group with the name {name} already exists",
        )
    if not any(source in request for source in launch.SOURCES):
        raise invalid("Valid requests must contain either LaunchTemplate or MixedInstancesPolicy parameter.")
    linked_role = "role/aws-service-role/autoscaling.amazonaws.com/AWSServiceRoleForAutoScaling"
    config = _DEFAULTS | {
        "AutoScalingGroupName": name,
        "AutoScalingGroupARN": scope.arn(
            "autoscaling", f"autoScalingGroup:{uuid.uuid4()}:autoScalingGroupName/{name}"
        ),
        "CreatedTime": scope.now,
        "ServiceLinkedRoleARN": scope.arn("iam", linked_role),
        "DesiredCapacity": request["MinSize"],
    }
    group = Group(_configured(scope, config, request))
    group.tags = tags.merged(group, request.get("Tags", []))
    return group


def _configured(scope: Scope, old: Json, request: Json) -> Json:
    config = launch.with_source(scope, old, request) | {k: request[k] for k in _KEPT_AS_SENT if k in request}
    config |= {member: None for member, cleared in _CLEARED_BY.items() if config.get(member) == cleared}
    config["TerminationPolicies"] = config["TerminationPolicies"] or ["Default"]
    if "DesiredCapacity" not in request:
        # New bounds pull the desired capacity with them.
        config["DesiredCapacity"] = min(max(config["DesiredCapacity"], config["MinSize"]), config["MaxSize"])
    config |= _zones(scope, config, request)
    _check(config)
    if any(member in request for member in (*launch.SOURCES, "PlacementGroup")):
        launch.resolve(scope, config)
    return config


def _zones(scope: Scope, config: Json, request: Json) -> Json:
    zones = {*request.get("AvailabilityZones", []), *request.get("AvailabilityZoneIds", [])}
    if not zones and not request.get("VPCZoneIdentifier") and "AvailabilityZones" in config:
        return {}
    if config["VPCZoneIdentifier"]:
        existing, wanted = network.subnets(scope), [i.strip() for i in config["VPCZoneIdentifier"].split(",")]
        if missing := set(wanted) - existing.keys():
            raise invalid(f"The subnet ID '{min(missing)}' does not exist")
        subnets = [existing[subnet_id] for subnet_id in wanted]
        if len({subnet.vpc_id for subnet in subnets}) > 1:
            raise invalid("The specified subnets must belong to the same VPC.")
    else:
        wanted, subnets = [], [s for s in network.default_subnets(scope) if zones & {s.zone, s.zone_id}]
    if not subnets:
        raise invalid("At least one Availability Zone or VPC Subnet is required.")
    if zones and zones not in ({s.zone for s in subnets}, {s.zone_id for s in subnets}):
        raise invalid(
            "The availability zones of the specified subnets and the Auto Scaling group do not match"
        )
    pairs = sorted({(subnet.zone, subnet.zone_id) for subnet in subnets})
    return {
        "VPCZoneIdentifier": ",".join(wanted),
        "AvailabilityZones": [zone for zone, _ in pairs],
        "AvailabilityZoneIds": [zone_id for _, zone_id in pairs],
    }


def _check(config: Json) -> None:
    low, desired, high = config["MinSize"], config["DesiredCapacity"], config["MaxSize"]
    if not 0 <= low <= high:
        raise invalid(f"Max bound, {high}, must be greater than or equal to min bound, {low}")
    if not low <= desired <= high:
        raise invalid(
            f"Desired capacity:{desired} must be between the specified min size:{low} and max size:{high}"
        )
    if not 86400 <= (config.get("MaxInstanceLifetime") or 86400) <= 31536000:
        raise invalid("MaxInstanceLifetime must be 0, or from 86400 to 31536000 seconds.")
    if set(config["HealthCheckType"].split(",")) - {"EC2", "EBS", "ELB", "VPC_LATTICE"}:
        raise invalid("HealthCheckType must be made of EC2, EBS, ELB and VPC_LATTICE.")
    if config.get("DesiredCapacityType", "units") not in ("units", "vcpu", "memory-mib"):
        raise invalid("DesiredCapacityType must be units, vcpu or memory-mib.")
    for policy in config["TerminationPolicies"]:
        if policy not in _TERMINATION_POLICIES and not policy.startswith("arn:"):
            raise invalid(f"The termination policy {policy} is not valid.")
    if maintenance := config.get("InstanceMaintenancePolicy"):
        least, most = maintenance.get("MinHealthyPercentage", -1), maintenance.get("MaxHealthyPercentage", -1)
        if least < 0 or not 100 <= most <= least + 100:
            raise invalid("An instance maintenance policy needs both percentages, at most 100 apart.")


def update(scope: Scope, group: Group, request: Json) -> None:
    if group.deleting:
        raise invalid(f"AutoScalingGroup {group.name} is pending delete.")
    group.config = _configured(scope, group.config, request)
    capacity.reconcile(scope, group)


def _describe(group: Group, with_instances: bool) -> Json:
    sources = group.traffic_sources
    return group.config | {
        "Instances": [describe_instance(instance) for instance in group.instances]
        if with_instances
        else None,
        "Tags": list(group.tags.values()),
        "LoadBalancerNames": [name for name, kind in sources.items() if kind == "elb"],
        "TargetGroupARNs": [arn for arn, kind in sources.items() if kind == "elbv2"],
        "TrafficSources": [{"Identifier": name, "Type": kind} for name, kind in sources.items()],
        "EnabledMetrics": [{"Metric": metric, "Granularity": "1Minute"} for metric in sorted(group.metrics)],
        "SuspendedProcesses": [
            {"ProcessName": name, "SuspensionReason": "User suspended"} for name in sorted(group.suspended)
        ],
        "WarmPoolConfiguration": group.warm_pool,
        "WarmPoolSize": 0 if group.warm_pool else None,
        "Status": "Delete in progress" if group.deleting else None,
    }


@operation("autoscaling", without=("LaunchConfigurationName", "InstanceId", "Operator"))
def create_auto_scaling_group(call: Call) -> None:
    group = new_group(call, call.params)
    group.traffic_sources = attachments.requested_sources(call)
    for hook in call.params.get("LifecycleHookSpecificationList", []):
        attachments.put_hook(group, hook)
    call.regional(AutoScaling).groups[group.name] = group
    call.settle(0.05, lambda: capacity.reconcile(call, group))


@operation("autoscaling")
def describe_auto_scaling_groups(call: Call) -> Json:
    """A name that does not exist is no error."""
    names = call.params.get("AutoScalingGroupNames")
    groups = [
        group for name, group in call.regional(AutoScaling).groups.items() if not names or name in names
    ]
    views = [_describe(group, call.params.get("IncludeInstances", True)) for group in groups]
    return {"AutoScalingGroups": filtered(call, views, {})}


@operation("autoscaling", without=("LaunchConfigurationName",))
def update_auto_scaling_group(call: Call) -> None:
    update(call, group_named(call), call.params)


@operation("autoscaling", without=("HonorCooldown",))
def set_desired_capacity(call: Call) -> None:
    update(call, group_named(call), call.pick("DesiredCapacity"))


@operation("autoscaling")
def delete_auto_scaling_group(call: Call) -> None:
    group, force = group_named(call), call.params.get("ForceDelete")
    protection = group.config.get("DeletionProtection")
    # The code for a protected group is unverified.
    if protection == "prevent-all-deletion" or (force and protection == "prevent-force-deletion"):
        raise invalid(f"The group cannot be deleted while its deletion protection is {protection}.")
    if not force and any(instance.state != "InService" for instance in group.instances):
        raise AwsError(
            "ScalingActivityInProgress",
            "You cannot delete an AutoScalingGroup while there are scaling activities in "
            "progress for that group.",
        )
    if not force and (group.instances or group.warm_pool):
        raise AwsError(
            "ResourceInUse",
            "You cannot delete an AutoScalingGroup while there are instances or a warm pool "
            "still in the group.",
        )
    capacity.drain(call, group)
    call.settle(0.3, lambda: capacity.remove(call, group))
