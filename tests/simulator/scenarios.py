"""Checks a scenario, then plays it at once or leaves it for the operation that it waits for."""

from simulator import cloudformation, services
from simulator.ec2 import images
from simulator.eks import addon_catalog, cluster_versions
from simulator.eks.state import FAILURE_CODES, Cluster, Eks
from simulator.faults.choice import KINDS as FAULTS
from simulator.wire import models
from simulator.world import Account, Json, Scope, World

# The required and the optional settings of each kind. `name` limits a scenario to the resource or group of
# that name. `seconds` are not scaled.
_KINDS = {
    # The next accepted create fails later, with that health issue. `resource` is `cluster`, `nodegroup`,
    # `addon`, `fargate-profile` or `capability`.
    "create-fails": ({"resource"}, {"name", "code", "message"}),
    # The next UpdateNodegroupVersion fails with PodEvictionFailure, unless it has `force`.
    "roll-fails": (set(), {"name"}),
    # The next instance refresh fails.
    "refresh-fails": (set(), {"name", "message"}),
    # The next accepted call takes that long to settle. If it has nothing to settle, it takes effect at once
    # and its reply is held back.
    "slow": ({"operation", "seconds"}, {"service"}),
    # The next `count` calls fail and have no effect. With `sdk`, such as `aws-sdk-rust`, only that client's
    # do. The status defaults to the model's for that code, or 400.
    "error": ({"operation", "code", "message"}, {"service", "count", "status", "sdk"}),
    # Of the calls that this fault can strike, `skip` pass and the next `count` suffer it. With `after`,
    # counting begins once that operation has been called.
    "fault": ({"fault"}, {"operation", "service", "after", "skip", "count", "seconds"}),
    # That share of all calls suffers a fault. The seed fixes the fate of each operation's nth call.
    "random-faults": ({"seed", "rate"}, set()),
    # Calls beyond that many a second, by the real clock, are throttled.
    "rate-limit": ({"calls"}, {"service"}),
    # The next launch fails, because Auto Scaling cannot assume its service-linked role yet.
    "first-scaling-group": (set(), set()),
    # Instances that are launched from now on become no nodes.
    "nodes-never-join": (set(), set()),
    # Drops every scenario that is still armed.
    "disarm": (set(), set()),
    # From now on, time passes in this account only by that much with each call, so a run makes the same
    # calls however busy the machine is.
    "stepped-time": ({"seconds"}, set()),
    # That much stepped time passes at once.
    "skip-time": ({"seconds"}, set()),
    # EKS starts an update of its own now, for 2 s by default, while the status reads ACTIVE. Returns
    # `{updateId}`.
    "eks-update": ({"cluster"}, {"region", "seconds"}),
    # The cluster moves up one version now. Returns `{version}`.
    "auto-upgrade": ({"cluster"}, {"region"}),
    # Every image parameter but AL2's moves to a newer image.
    "new-images": (set(), set()),
    # Only the newest EKS-optimized image of each kind is left.
    "old-images-deregistered": (set(), set()),
    # Every add-on gets a newer build, and the default versions move.
    "new-addon-versions": (set(), set()),
    # ListInsights reports it from now on. `result` is its status, such as `ERROR`. It blocks no upgrade.
    "insight": ({"cluster", "name", "result"}, {"category", "version", "message"}),
    # What users have made gets the `aws:cloudformation:` tags of that stack.
    "cloudformation": ({"stack", "region"}, set()),
}
_NUMBERS: dict[str, tuple[type, ...]] = {
    "seconds": (int, float),
    "rate": (int, float),
    "calls": (int,),
    "count": (int,),
    "skip": (int,),
    "seed": (int,),
    "status": (int,),
}
_MAY_BE_ZERO = ("skip", "seed")


def arm(world: World, account: Account, scenario: Json) -> Json:
    _check(scenario)
    match scenario["kind"]:
        case "eks-update":
            scope, cluster = _cluster(world, account, scenario)
            return {"updateId": cluster_versions.patch_platform(scope, cluster, scenario.get("seconds", 2))}
        case "auto-upgrade":
            return {"version": cluster_versions.auto_upgrade(*_cluster(world, account, scenario))}
        case "new-images":
            images.publish(account)
        case "old-images-deregistered":
            images.deregister_old(account)
        case "new-addon-versions":
            addon_catalog.publish(account)
        case "cloudformation":
            cloudformation.claim_everything(Scope(world, account, scenario["region"]), scenario["stack"])
        case "disarm":
            account.scenarios.clear()
        case "stepped-time":
            account.clock.step = scenario["seconds"]
        case "skip-time":
            account.clock.skip(scenario["seconds"])
        case _:
            account.scenarios.append(scenario)
    return {}


def _check(scenario: Json) -> None:
    kind = str(scenario.get("kind"))
    if kind not in _KINDS:
        raise ValueError(f"kind must be one of {', '.join(_KINDS)}")
    required, optional = _KINDS[kind]
    if not required <= scenario.keys() - {"kind"} <= required | optional:
        raise ValueError(f"{kind} needs {sorted(required)} and may have {sorted(optional)}")
    for name, value in scenario.items():
        is_number = type(value) in _NUMBERS.get(name, ())
        if name in _NUMBERS and not (is_number and (value > 0 or (value == 0 and name in _MAY_BE_ZERO))):
            raise ValueError(f"{name} must be a positive number")
        if name not in _NUMBERS and not isinstance(value, str):
            raise ValueError(f"{name} must be a string")
    if not 400 <= scenario.get("status", 400) < 600:
        raise ValueError("status must be from 400 to 599")
    if "operation" in scenario:
        candidates = [name for name in services.names() if scenario.get("service", name) == name]
        if not any(models.operation_model(name, scenario["operation"]) for name in candidates):
            raise ValueError(f"none of {candidates} has the operation {scenario['operation']}")
    if scenario.get("rate", 1) > 1:
        raise ValueError("rate must be at most 1")
    if kind == "fault":
        if scenario["fault"] not in FAULTS:
            raise ValueError(f"fault must be one of {', '.join(FAULTS)}")
        if "operation" in scenario and not FAULTS[scenario["fault"]].can_strike(scenario["operation"]):
            raise ValueError(f"{scenario['fault']} cannot strike {scenario['operation']}")
    if kind == "create-fails":
        if scenario["resource"] not in FAILURE_CODES:
            raise ValueError(f"resource must be one of {', '.join(FAILURE_CODES)}")
        shape, default = FAILURE_CODES[scenario["resource"]]
        codes = models.service_model("eks").shape_for(shape).enum
        if scenario.setdefault("code", default) not in codes:
            raise ValueError(f"code must be one of {', '.join(codes)}")


def _cluster(world: World, account: Account, scenario: Json) -> tuple[Scope, Cluster]:
    name = scenario["cluster"]
    scopes = [Scope(world, account, r) for r in account.regions if scenario.get("region", r) == r]
    scopes = [scope for scope in scopes if name in scope.regional(Eks).clusters]
    if len(scopes) != 1:
        raise ValueError(f"found {len(scopes)} clusters named {name}; check the account, or give the region")
    return scopes[0], scopes[0].regional(Eks).clusters[name]
