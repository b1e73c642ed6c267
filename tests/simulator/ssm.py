"""SSM's public image parameters. Users' own parameters are moto's."""

from simulator import moto_bridge
from simulator.ec2 import images
from simulator.errors import AwsError
from simulator.operations import operation
from simulator.world import Call, Json, Scope

_PUBLIC = "/aws/service/"


def find_parameter(scope: Scope, name: str, *, decrypt: bool = False) -> Json | None:
    if not name.startswith(_PUBLIC):
        found = moto_bridge.ask(scope, "ssm", "GetParameters", {"Names": [name], "WithDecryption": decrypt})
        return next(iter(found["Parameters"]), None)
    if name not in images.catalog(scope).parameters:
        return None
    value, image = images.catalog(scope).parameters[name]
    return {
        "Name": name,
        "Type": "String",
        "Value": value,
        "Version": image.revision,
        "LastModifiedDate": image.created,
        "ARN": f"arn:{scope.partition}:ssm:{scope.region}::parameter{name}",
        "DataType": "text",
    }


@operation("ssm")
def get_parameter(call: Call) -> Json:
    parameter = find_parameter(call, call.params["Name"], decrypt=call.params.get("WithDecryption", False))
    if parameter is None:
        raise AwsError("ParameterNotFound", f"Parameter {call.params['Name']} not found.")
    return {"Parameter": parameter}


@operation("ssm")
def get_parameters(call: Call) -> Json:
    decrypt = call.params.get("WithDecryption", False)
    found = {name: find_parameter(call, name, decrypt=decrypt) for name in call.params["Names"]}
    return {
        "Parameters": [parameter for parameter in found.values() if parameter],
        "InvalidParameters": [name for name, parameter in found.items() if not parameter],
    }


@operation("ssm", without=("ParameterFilters",))
def get_parameters_by_path(call: Call) -> Json:
    folder = call.params["Path"].rstrip("/") + "/"
    if not folder.startswith(_PUBLIC):
        page = moto_bridge.forward(call)
        parameters = page["Parameters"]
        while token := page.get("NextToken"):
            page = moto_bridge.ask(call, "ssm", call.operation, call.params | {"NextToken": token})
            parameters += page["Parameters"]
        return {"Parameters": parameters}
    names = [name for name in images.catalog(call).parameters if name.startswith(folder)]
    if not call.params.get("Recursive"):
        names = [name for name in names if "/" not in name.removeprefix(folder)]
    return {"Parameters": [find_parameter(call, name) for name in names]}
