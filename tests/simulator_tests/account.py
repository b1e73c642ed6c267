"""A fresh simulated account, with short ways to make what most tests need."""

import json
import time
import uuid
from contextlib import contextmanager
from functools import cached_property

import boto3
import pytest
from botocore.config import Config
from botocore.exceptions import ClientError

from harness.waiting import until
from simulator.control import Control

_SESSION = boto3.Session()
# The simulator must do its own validation, and a retry would hide a scenario's error.
_CONFIG = Config(parameter_validation=False, retries={"total_max_attempts": 1})
IAM_LAG = 0.35


@contextmanager
def fails(code, fragment=""):
    with pytest.raises(ClientError) as caught:
        yield
    assert caught.value.response["Error"]["Code"] == code, caught.value
    assert fragment in caught.value.response["Error"]["Message"]


def trust(*services, actions=("sts:AssumeRole", "sts:TagSession")):
    statement = {"Effect": "Allow", "Principal": {"Service": services}, "Action": actions}
    return json.dumps({"Version": "2012-10-17", "Statement": [statement]})


class Account:
    def __init__(self, region="us-west-2"):
        self.control = Control()
        self.region = region

    def client(self, service, key=None):
        return _SESSION.client(
            service,
            self.region,
            endpoint_url=self.control.endpoint,
            aws_access_key_id=key or self.control.access_key,
            aws_secret_access_key="simulated",
            config=_CONFIG,
        )

    def __getattr__(self, service):
        setattr(self, service, self.client(service))
        return getattr(self, service)

    def new_role(self, *services, name=None):
        name = name or f"role-{uuid.uuid4()}"
        return self.iam.create_role(RoleName=name, AssumeRolePolicyDocument=trust(*services))["Role"]["Arn"]

    @cached_property
    def role(self):
        """One role that every part of EKS may assume, already propagated."""
        names = ("eks", "ec2", "eks-fargate-pods", "pods.eks", "capabilities.eks")
        arn = self.new_role(*(f"{name}.amazonaws.com" for name in names))
        time.sleep(IAM_LAG)
        return arn

    @cached_property
    def vpc(self):
        return self.ec2.create_vpc(CidrBlock="10.0.0.0/16")["Vpc"]["VpcId"]

    def subnet(self, number, zone):
        made = self.ec2.create_subnet(
            VpcId=self.vpc, CidrBlock=f"10.0.{number}.0/24", AvailabilityZone=self.region + zone
        )
        return made["Subnet"]["SubnetId"]

    @cached_property
    def subnets(self):
        return [self.subnet(0, "a"), self.subnet(1, "b")]

    def security_group(self, name):
        return self.ec2.create_security_group(GroupName=name, Description="test", VpcId=self.vpc)["GroupId"]

    def template(self, name="nodes", **data):
        made = self.ec2.create_launch_template(LaunchTemplateName=name, LaunchTemplateData=data)
        return made["LaunchTemplate"]["LaunchTemplateId"]

    def start_cluster(self, **params):
        defaults = {"name": "main", "roleArn": self.role, "resourcesVpcConfig": {"subnetIds": self.subnets}}
        return self.eks.create_cluster(**defaults | params)["cluster"]

    def cluster(self, **params):
        name = self.start_cluster(**params)["name"]
        return until(lambda: self.describe(name), lambda cluster: cluster["status"] != "CREATING")

    def describe(self, name="main"):
        return self.eks.describe_cluster(name=name)["cluster"]

    def finish(self, reply, **owner):
        """Follows an update of the cluster `main`, or of something in it, to its end."""

        def read():
            return self.eks.describe_update(name="main", updateId=reply["update"]["id"], **owner)["update"]

        return until(read, lambda update: update["status"] != "InProgress")

    def configure(self, **params):
        return self.finish(self.eks.update_cluster_config(name="main", **params))

    def nodegroup(self, **params):
        params = {"nodegroupName": "nodes", "nodeRole": self.role, "subnets": self.subnets} | params
        self.eks.create_nodegroup(clusterName="main", **params)
        return until(
            lambda: self.describe_nodegroup(params["nodegroupName"]), lambda g: g["status"] != "CREATING"
        )

    def describe_nodegroup(self, name="nodes"):
        return self.eks.describe_nodegroup(clusterName="main", nodegroupName=name)["nodegroup"]

    def group(self, name="workers"):
        found = self.autoscaling.describe_auto_scaling_groups(AutoScalingGroupNames=[name])[
            "AutoScalingGroups"
        ]
        return found[0] if found else None

    def kinds(self):
        return {item["kind"] for item in self.control.inventory()}
