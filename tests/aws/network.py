"""A VPC for one run. The provider makes none."""

from typing import Any

import boto3

from aws.leftovers import RUN_TAG
from harness.account import Vpc

_ZONES_WITHOUT_EKS = ("use1-az3", "usw1-az2", "cac1-az3")


def create(session: boto3.Session, run: str) -> Vpc:
    """Each part is tagged as it is made, so that none can be lost. The private subnets have no way out."""
    ec2 = session.client("ec2")

    def tagged(kind: str) -> Any:
        return {"TagSpecifications": [{"ResourceType": kind, "Tags": [{"Key": RUN_TAG, "Value": run}]}]}

    vpc = ec2.create_vpc(CidrBlock="10.0.0.0/16", **tagged("vpc"))["Vpc"]["VpcId"]
    ec2.get_waiter("vpc_exists").wait(VpcIds=[vpc])
    ec2.modify_vpc_attribute(VpcId=vpc, EnableDnsHostnames={"Value": True})
    gateway = ec2.create_internet_gateway(**tagged("internet-gateway"))["InternetGateway"][
        "InternetGatewayId"
    ]
    routes = ec2.create_route_table(VpcId=vpc, **tagged("route-table"))["RouteTable"]["RouteTableId"]

    offered = ec2.describe_availability_zones(
        Filters=[{"Name": "zone-type", "Values": ["availability-zone"]}]
    )
    zones = [
        zone["ZoneName"] for zone in offered["AvailabilityZones"] if zone["ZoneId"] not in _ZONES_WITHOUT_EKS
    ]
    made = (
        ec2.create_subnet(
            VpcId=vpc, CidrBlock=f"10.0.{number}.0/24", AvailabilityZone=zone, **tagged("subnet")
        )
        for number, zone in enumerate(zones[:2] * 2)
    )
    subnets = [reply["Subnet"]["SubnetId"] for reply in made]

    ec2.attach_internet_gateway(InternetGatewayId=gateway, VpcId=vpc)
    ec2.create_route(RouteTableId=routes, DestinationCidrBlock="0.0.0.0/0", GatewayId=gateway)
    for subnet in subnets[:2]:
        ec2.associate_route_table(RouteTableId=routes, SubnetId=subnet)
        ec2.modify_subnet_attribute(SubnetId=subnet, MapPublicIpOnLaunch={"Value": True})
    return Vpc(vpc, public=subnets[:2], private=subnets[2:])
