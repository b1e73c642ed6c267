"""Parts of a group with calls of their own: hooks, traffic sources, metrics, processes, warm pool."""

from simulator import moto_bridge
from simulator.autoscaling import capacity
from simulator.autoscaling.state import Group, group_named, invalid
from simulator.errors import AwsError
from simulator.operations import operation
from simulator.world import Call, Json

_TRANSITIONS = ("autoscaling:EC2_INSTANCE_LAUNCHING", "autoscaling:EC2_INSTANCE_TERMINATING")
_PROCESSES = {
    *("Launch", "Terminate", "AddToLoadBalancer", "AlarmNotification", "AZRebalance"),
    *("HealthCheck", "InstanceRefresh", "ReplaceUnhealthy", "ScheduledActions"),
}
_METRICS = {
    *("GroupMinSize", "GroupMaxSize", "GroupDesiredCapacity", "WarmPoolMinSize"),
    *("GroupAndWarmPoolDesiredCapacity", "GroupAndWarmPoolTotalCapacity"),
    *(
        f"Group{state}{unit}"
        for state in ("InService", "Pending", "Standby", "Terminating", "TerminatingRetained", "Total")
        for unit in ("Instances", "Capacity")
    ),
    *(f"WarmPool{state}Capacity" for state in ("Desired", "Warmed", "Pending", "Terminating", "Total")),
}


def put_hook(group: Group, given: Json) -> None:
    """Hooks are kept, and hold no instance back."""
    name = given["LifecycleHookName"]
    hook = group.hooks.get(name, {"HeartbeatTimeout": 3600, "DefaultResult": "ABANDON"}) | given
    # An empty string removes the target.
    hook["NotificationTargetARN"] = hook.get("NotificationTargetARN") or None
    if hook.get("LifecycleTransition") not in _TRANSITIONS:
        raise invalid(f"LifecycleTransition must be one of {', '.join(_TRANSITIONS)}.")
    if hook["DefaultResult"] not in ("CONTINUE", "ABANDON"):
        raise invalid("DefaultResult must be CONTINUE or ABANDON.")
    if not 30 <= hook["HeartbeatTimeout"] <= 7200:
        raise invalid("HeartbeatTimeout must be from 30 to 7200 seconds.")
    if hook["NotificationTargetARN"] and not hook.get("RoleARN"):
        raise invalid("'RoleARN' parameter required when 'NotificationTargetARN' parameter is specified.")
    overall = min(172800, 100 * hook["HeartbeatTimeout"])
    group.hooks[name] = hook | {"AutoScalingGroupName": group.name, "GlobalTimeout": overall}


@operation("autoscaling")
def put_lifecycle_hook(call: Call) -> None:
    put_hook(group_named(call), call.params)


@operation("autoscaling")
def describe_lifecycle_hooks(call: Call) -> Json:
    names = call.params.get("LifecycleHookNames")
    return {
        "LifecycleHooks": [
            hook for name, hook in group_named(call).hooks.items() if not names or name in names
        ]
    }


@operation("autoscaling")
def delete_lifecycle_hook(call: Call) -> None:
    group, name = group_named(call), call.params["LifecycleHookName"]
    if group.hooks.pop(name, None) is None:
        raise invalid(f"No Lifecycle Hook found with name '{name}' for group '{group.name}'")


def _named_sources(call: Call) -> dict[str, str]:
    """Target groups and load balancers are traffic sources under other names."""
    sources = dict.fromkeys(call.params.get("TargetGroupARNs", []), "elbv2")
    sources |= dict.fromkeys(call.params.get("LoadBalancerNames", []), "elb")
    for source in call.params.get("TrafficSources", []):
        name = source["Identifier"]
        inferred = "vpc-lattice" if ":vpc-lattice:" in name else "elbv2" if name.startswith("arn:") else "elb"
        if source.get("Type", inferred) != inferred:
            raise invalid(f"The traffic source {name} is not of type {source['Type']}.")
        sources[name] = inferred
    return sources


def requested_sources(call: Call) -> dict[str, str]:
    sources = _named_sources(call)
    if target_groups := [arn for arn, kind in sources.items() if kind == "elbv2"]:
        try:
            moto_bridge.ask(call, "elbv2", "DescribeTargetGroups", {"TargetGroupArns": target_groups})
        except AwsError:
            raise invalid(
                "Provided Target Groups may not be valid. Please ensure they exist and try again."
            ) from None
    return sources


@operation("autoscaling")
def attach_traffic_sources(call: Call) -> None:
    group_named(call).traffic_sources |= requested_sources(call)


@operation("autoscaling")
def detach_traffic_sources(call: Call) -> None:
    group, sources = group_named(call), _named_sources(call)
    if missing := sources.keys() - group.traffic_sources.keys():
        raise invalid(f"Trying to remove traffic sources that are not part of the group: {min(missing)}")
    group.traffic_sources = {
        name: kind for name, kind in group.traffic_sources.items() if name not in sources
    }


@operation("autoscaling")
def attach_load_balancer_target_groups(call: Call) -> None:
    attach_traffic_sources(call)


@operation("autoscaling")
def detach_load_balancer_target_groups(call: Call) -> None:
    detach_traffic_sources(call)


@operation("autoscaling")
def attach_load_balancers(call: Call) -> None:
    attach_traffic_sources(call)


@operation("autoscaling")
def detach_load_balancers(call: Call) -> None:
    detach_traffic_sources(call)


def _attached(call: Call, kind: str | None, id_member: str) -> list[Json]:
    group = group_named(call)
    state = "InService" if any(instance.state == "InService" for instance in group.instances) else "Added"
    return [
        {id_member: name, "State": state} for name, k in group.traffic_sources.items() if kind in (None, k)
    ]


@operation("autoscaling")
def describe_traffic_sources(call: Call) -> Json:
    kinds, sources = (
        group_named(call).traffic_sources,
        _attached(call, call.params.get("TrafficSourceType"), "Identifier"),
    )
    return {"TrafficSources": [source | {"Type": kinds[source["Identifier"]]} for source in sources]}


@operation("autoscaling")
def describe_load_balancer_target_groups(call: Call) -> Json:
    return {"LoadBalancerTargetGroups": _attached(call, "elbv2", "LoadBalancerTargetGroupARN")}


@operation("autoscaling")
def describe_load_balancers(call: Call) -> Json:
    return {"LoadBalancers": _attached(call, "elb", "LoadBalancerName")}


def _chosen(call: Call, member: str, known: set[str]) -> set[str]:
    """Naming none means all."""
    chosen = set(call.params.get(member) or known)
    if chosen - known:
        raise invalid(f"{min(chosen - known)} is not valid in {member}.")
    return chosen


@operation("autoscaling")
def enable_metrics_collection(call: Call) -> None:
    if call.params["Granularity"] != "1Minute":
        raise invalid("The only valid granularity is 1Minute.")
    group_named(call).metrics |= _chosen(call, "Metrics", _METRICS)


@operation("autoscaling")
def disable_metrics_collection(call: Call) -> None:
    group_named(call).metrics -= _chosen(call, "Metrics", _METRICS)


@operation("autoscaling")
def suspend_processes(call: Call) -> None:
    group_named(call).suspended |= _chosen(call, "ScalingProcesses", _PROCESSES)


@operation("autoscaling")
def resume_processes(call: Call) -> None:
    group_named(call).suspended -= _chosen(call, "ScalingProcesses", _PROCESSES)
    capacity.reconcile(call, group_named(call))


@operation("autoscaling")
def put_warm_pool(call: Call) -> None:
    """The pool is kept, and holds no instances."""
    group = group_named(call)
    mixed = group.config.get("MixedInstancesPolicy")
    # Auto Scaling User Guide, limitations of warm pools.
    if mixed and mixed["InstancesDistribution"]["OnDemandPercentageAboveBaseCapacity"] < 100:
        raise invalid("You can't add a warm pool to an Auto Scaling group that has Spot Instances.")
    pool = {"MinSize": 0, "PoolState": "Stopped"} | (group.warm_pool or {})
    pool |= call.pick("MaxGroupPreparedCapacity", "MinSize", "PoolState", "InstanceReusePolicy")
    if pool.get("MaxGroupPreparedCapacity") == -1:
        del pool["MaxGroupPreparedCapacity"]
    group.warm_pool = pool


@operation("autoscaling")
def describe_warm_pool(call: Call) -> Json:
    return {"WarmPoolConfiguration": group_named(call).warm_pool, "Instances": []}


@operation("autoscaling")
def delete_warm_pool(call: Call) -> None:
    group = group_named(call)
    if group.warm_pool is None:
        raise invalid(f"No warm pool found for group {group.name}")
    group.warm_pool["Status"] = "PendingDelete"
    call.settle(0.2, lambda: setattr(group, "warm_pool", None))
