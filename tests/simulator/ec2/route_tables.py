"""Route tables are moto's, but for one filter, whose values moto does not join by OR."""

from dataclasses import replace

from simulator import moto_bridge
from simulator.ec2.filters import Field, filtered
from simulator.operations import operation
from simulator.world import Call, Json

_BY_SUBNET = "association.subnet-id"


@operation("ec2")
def describe_route_tables(call: Call) -> Json:
    filters = call.params.get("Filters", [])
    own = [entry for entry in filters if entry.get("Name") == _BY_SUBNET]
    others = {"Filters": [entry for entry in filters if entry not in own]}
    tables = moto_bridge.forward(replace(call, params=call.params | others))["RouteTables"]
    fields: dict[str, Field] = {
        _BY_SUBNET: lambda table: [link.get("SubnetId") for link in table["Associations"]]
    }
    return {"RouteTables": filtered(replace(call, params={"Filters": own}), tables, fields)}
