"""IAM instance profiles. The rules are from the IAM API model."""

from simulator.errors import AwsError
from simulator.iam import tags
from simulator.iam.state import Iam, Profile, no_such_entity, propagate, role_named, unique_id
from simulator.operations import operation
from simulator.world import Call, Json, Scope


def add_profile(scope: Scope, name: str, path: str = "/") -> Profile:
    profiles = scope.partition_wide(Iam).profiles
    if name.lower() in profiles:
        raise AwsError("EntityAlreadyExists", f"Instance Profile {name} already exists.", 409)
    view = {
        "InstanceProfileName": name,
        "Path": path,
        "InstanceProfileId": unique_id("AIPA"),
        "Arn": scope.arn("iam", f"instance-profile{path}{name}"),
        "CreateDate": scope.now.replace(microsecond=0),
    }
    profiles[name.lower()] = Profile(view, {})
    return profiles[name.lower()]


def _profile(call: Call) -> Profile:
    name = call.params["InstanceProfileName"]
    profile = call.partition_wide(Iam).profiles.get(name.lower())
    if profile is None:
        raise no_such_entity(f"Instance Profile {name} cannot be found.")
    return profile


def _summary(profile: Profile) -> Json:
    return profile.view | {"Roles": [profile.role.summary()] if profile.role else []}


def _describe(profile: Profile) -> Json:
    return {"InstanceProfile": _summary(profile) | {"Tags": tags.listed(profile.tags)}}


@operation("iam")
def create_instance_profile(call: Call) -> Json:
    initial_tags = tags.merged({}, call.params.get("Tags", []))
    profile = add_profile(call, call.params["InstanceProfileName"], call.params.get("Path", "/"))
    profile.tags = initial_tags
    propagate(call, lambda: setattr(profile, "visible", True))
    return _describe(profile)


@operation("iam")
def get_instance_profile(call: Call) -> Json:
    return _describe(_profile(call))


@operation("iam")
def list_instance_profiles(call: Call) -> Json:
    prefix, profiles = call.params.get("PathPrefix", "/"), call.partition_wide(Iam).profiles.values()
    return {"InstanceProfiles": [_summary(p) for p in profiles if p.view["Path"].startswith(prefix)]}


@operation("iam")
def list_instance_profiles_for_role(call: Call) -> Json:
    role, profiles = role_named(call, call.params["RoleName"]), call.partition_wide(Iam).profiles.values()
    return {"InstanceProfiles": [_summary(profile) for profile in profiles if profile.role is role]}


@operation("iam")
def add_role_to_instance_profile(call: Call) -> None:
    profile, role = _profile(call), role_named(call, call.params["RoleName"])
    if profile.role:
        raise AwsError("LimitExceeded", "Cannot exceed quota for InstanceSessionsPerInstanceProfile: 1", 409)
    profile.role = role


@operation("iam")
def remove_role_from_instance_profile(call: Call) -> None:
    profile, role = _profile(call), role_named(call, call.params["RoleName"])
    if profile.role is not role:
        raise no_such_entity(f"The role with name {role.name} is not in instance profile {profile.name}.")
    profile.role = None


@operation("iam")
def delete_instance_profile(call: Call) -> None:
    profile = _profile(call)
    if profile.role:
        raise AwsError(
            "DeleteConflict", "Cannot delete entity, must remove roles from instance profile first.", 409
        )
    del call.partition_wide(Iam).profiles[profile.name.lower()]


@operation("iam")
def tag_instance_profile(call: Call) -> None:
    _profile(call).tags = tags.merged(_profile(call).tags, call.params["Tags"])


@operation("iam")
def untag_instance_profile(call: Call) -> None:
    _profile(call).tags = tags.without(_profile(call).tags, call.params["TagKeys"])


@operation("iam")
def list_instance_profile_tags(call: Call) -> Json:
    return {"Tags": tags.listed(_profile(call).tags)}
