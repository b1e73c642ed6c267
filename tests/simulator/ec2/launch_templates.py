"""Launch templates. Data is kept as it was sent, so every field of the model reads back.

The rules are from the EC2 API model, and the error codes from terraform-provider-aws.
"""

import base64
import re
from dataclasses import dataclass, field

from simulator import ssm
from simulator.ec2 import tags
from simulator.ec2.filters import filtered
from simulator.errors import AwsError, not_simulated
from simulator.operations import operation
from simulator.world import Call, Json, Scope, new_id

_TAGGABLE_AT_LAUNCH = ("instance", "volume", "network-interface", "spot-instances-request", "elastic-gpu")


@dataclass
class Template:
    id: str
    name: str
    origin: Json
    versions: dict[int, Json] = field(default_factory=dict)
    default: int = 1
    # A number is never used again, even after its version is deleted.
    last_number: int = 0
    made_by_eks: bool = False

    def number(self, version: str | None) -> int:
        named = {"$Latest": max(self.versions), "$Default": self.default}
        version = version or "$Default"
        number = int(version) if version.isdecimal() else named.get(version)
        if number is None:
            message = (
                "Invalid launch template version: either '$Default', '$Latest', or a numeric "
                "version are allowed."
            )
            raise AwsError("InvalidParameterValue", message)
        if number not in self.versions:
            message = f"Launch template version {version} does not exist for launch template {self.id}."
            raise AwsError("InvalidLaunchTemplateId.VersionNotFound", message)
        return number

    def data(self, version: str | None) -> Json:
        return dict(self.versions[self.number(version)]["LaunchTemplateData"])

    def add_version(self, origin: Json, data: Json, description: str | None = None) -> int:
        self.last_number += 1
        self.versions[self.last_number] = origin | {
            "LaunchTemplateData": data,
            "VersionDescription": description,
        }
        return self.last_number


@dataclass
class LaunchTemplates:
    by_id: dict[str, Template] = field(default_factory=dict)


def find(scope: Scope, template_id: str | None, name: str | None) -> Template:
    templates = scope.regional(LaunchTemplates).by_id
    if template_id and name:
        raise AwsError("InvalidParameterCombination", "Give the launch template ID or its name, not both.")
    if template_id:
        if not re.fullmatch(r"lt-[0-9a-f]{17}", template_id):
            raise AwsError(
                "InvalidLaunchTemplateId.Malformed", f"The launch template ID {template_id} is malformed."
            )
        if template_id not in templates:
            message = f"The specified launch template, with template ID {template_id}, does not exist."
            raise AwsError("InvalidLaunchTemplateId.NotFound", message)
        return templates[template_id]
    if not name:
        raise AwsError("MissingParameter", "The request must contain a launch template ID or name.")
    for template in templates.values():
        if template.name == name:
            return template
    message = f"The specified launch template, with template name {name}, does not exist."
    raise AwsError("InvalidLaunchTemplateName.NotFoundException", message)


def add_template(call: Call, name: str, data: Json, description: str | None = None) -> Template:
    templates = call.regional(LaunchTemplates).by_id
    if any(template.name == name for template in templates.values()):
        raise AwsError(
            "InvalidLaunchTemplateName.AlreadyExistsException", "Launch template name already in use."
        )
    template = Template(new_id("lt"), name, origin(call))
    template.add_version(template.origin, data, description)
    templates[template.id] = template
    return template


def remove_template(scope: Scope, template_id: str) -> None:
    scope.regional(LaunchTemplates).by_id.pop(template_id, None)
    tags.forget(scope, template_id)


def origin(call: Call) -> Json:
    return {"CreateTime": call.now.replace(microsecond=0), "CreatedBy": call.caller_arn}


def resolve_image(scope: Scope, image_id: str) -> str:
    if not image_id.startswith("resolve:ssm:"):
        return image_id
    parameter = ssm.find_parameter(scope, image_id.removeprefix("resolve:ssm:"))
    if parameter is None:
        raise AwsError("SsmInvalidParameter", f"The following supplied parameters do not exist: {image_id}")
    return str(parameter["Value"])


def security_group_ids(data: Json) -> list[str]:
    on_interfaces = [group for i in data.get("NetworkInterfaces", []) for group in i.get("Groups", [])]
    return [*data.get("SecurityGroupIds", []), *on_interfaces]


def _checked_data(call: Call) -> Json:
    data: Json = call.params["LaunchTemplateData"]
    try:
        user_data = base64.b64decode(data.get("UserData", ""), validate=True)
    except ValueError:
        raise AwsError("InvalidUserData.Malformed", "Invalid BASE64 encoding of user data.") from None
    # That the limit counts the bytes before encoding is unverified.
    if len(user_data) > 16384:
        raise AwsError("InvalidUserData.Malformed", "User data is limited to 16384 bytes.")
    if "Operator" in data:
        raise not_simulated("Operator in launch template data")
    if data.get("InstanceType") and data.get("InstanceRequirements"):
        raise AwsError("InvalidParameterCombination", "Give InstanceType or InstanceRequirements, not both.")
    if all(data.get("IamInstanceProfile", {}).get(member) for member in ("Arn", "Name")):
        raise AwsError(
            "InvalidParameterCombination", "Give the instance profile's ARN or its name, not both."
        )
    for specification in data.get("TagSpecifications", []):
        if specification.get("ResourceType") not in _TAGGABLE_AT_LAUNCH:
            message = f"'{specification.get('ResourceType')}' is not a valid taggable resource type here."
            raise AwsError("InvalidParameterValue", message)
        tags.checked(specification.get("Tags", []))
    return data


def _warning(data: Json) -> Json | None:
    """EC2 stores data that cannot launch, and only warns."""
    if data.get("NetworkInterfaces") and (data.get("SecurityGroupIds") or data.get("SecurityGroups")):
        message = (
            "Network interfaces and an instance-level security groups may not be specified "
            "on the same request"
        )
        return {"Errors": [{"Code": "InvalidParameterCombination", "Message": message}]}
    return None


def _named(call: Call) -> Template:
    return find(call, call.params.get("LaunchTemplateId"), call.params.get("LaunchTemplateName"))


def _identity(template: Template) -> Json:
    return {"LaunchTemplateId": template.id, "LaunchTemplateName": template.name}


def _describe(scope: Scope, template: Template) -> Json:
    numbers = {"DefaultVersionNumber": template.default, "LatestVersionNumber": max(template.versions)}
    return _identity(template) | template.origin | numbers | {"Tags": tags.listed(scope, template.id) or None}


def _describe_version(call: Call, template: Template, number: int) -> Json:
    data = template.data(str(number))
    if call.params.get("ResolveAlias") and "ImageId" in data:
        data["ImageId"] = resolve_image(call, data["ImageId"])
    facts = {
        "VersionNumber": number,
        "DefaultVersion": number == template.default,
        "LaunchTemplateData": data,
    }
    return _identity(template) | template.versions[number] | facts


@operation("ec2", without=("Operator",))
def create_launch_template(call: Call) -> Json:
    data, initial_tags = _checked_data(call), tags.specified(call, "launch-template")
    if not data:
        raise AwsError("MissingParameter", "The launch template data must have at least one parameter.")
    template = add_template(
        call, call.params["LaunchTemplateName"], data, call.params.get("VersionDescription")
    )
    tags.of(call, template.id).update(initial_tags)
    return {"LaunchTemplate": _describe(call, template), "Warning": _warning(data)}


@operation("ec2")
def create_launch_template_version(call: Call) -> Json:
    template, data = _named(call), _checked_data(call)
    if "SourceVersion" in call.params:
        data = template.data(call.params["SourceVersion"]) | data
    number = template.add_version(origin(call), data, call.params.get("VersionDescription"))
    return {"LaunchTemplateVersion": _describe_version(call, template, number), "Warning": _warning(data)}


@operation("ec2")
def modify_launch_template(call: Call) -> Json:
    template = _named(call)
    template.default = template.number(call.params.get("DefaultVersion"))
    return {"LaunchTemplate": _describe(call, template)}


@operation("ec2")
def describe_launch_templates(call: Call) -> Json:
    named = [find(call, template_id, None) for template_id in call.params.get("LaunchTemplateIds", [])]
    named += [find(call, None, name) for name in call.params.get("LaunchTemplateNames", [])]
    views = [_describe(call, t) for t in named or call.regional(LaunchTemplates).by_id.values()]
    return {"LaunchTemplates": filtered(call, views, {"launch-template-name": "LaunchTemplateName"})}


@operation("ec2")
def describe_launch_template_versions(call: Call) -> Json:
    template = _named(call)
    numbers = {template.number(v) for v in call.params.get("Versions", [])} or set(template.versions)
    bounds = call.params.get("MinVersion", "1"), call.params.get("MaxVersion", str(template.last_number))
    if not all(bound.isdecimal() for bound in bounds):
        raise AwsError("InvalidParameterValue", "MinVersion and MaxVersion must be numbers.")
    wanted = [n for n in sorted(numbers, reverse=True) if int(bounds[0]) <= n <= int(bounds[1])]
    views = [_describe_version(call, template, number) for number in wanted]
    return {"LaunchTemplateVersions": filtered(call, views, {"is-default-version": "DefaultVersion"})}


@operation("ec2")
def delete_launch_template_versions(call: Call) -> Json:
    template = _named(call)
    if not all(version.isdecimal() for version in call.params["Versions"]):
        raise AwsError("InvalidParameterValue", "Versions to delete must be numbers.")
    deleted, kept = [], []
    for number in map(int, call.params["Versions"]):
        item = _identity(template) | {"VersionNumber": number}
        if number == template.default:
            error = {"Code": "unexpectedError", "Message": "The default version cannot be deleted."}
            kept.append(item | {"ResponseError": error})
        elif template.versions.pop(number, None) is None:
            error = {"Code": "launchTemplateVersionDoesNotExist", "Message": "The version does not exist."}
            kept.append(item | {"ResponseError": error})
        else:
            deleted.append(item)
    return {
        "SuccessfullyDeletedLaunchTemplateVersions": deleted,
        "UnsuccessfullyDeletedLaunchTemplateVersions": kept,
    }


@operation("ec2")
def delete_launch_template(call: Call) -> Json:
    template = _named(call)
    view = _describe(call, template)
    remove_template(call, template.id)
    return {"LaunchTemplate": view}
