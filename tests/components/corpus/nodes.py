"""A node group as AWS describes it: its Auto Scaling group, launch template, instances and user data."""

import base64
import email
import tomllib
from dataclasses import dataclass
from functools import cached_property

import yaml

from harness.account import Account, tag_map
from harness.values import Json
from harness.waiting import until


@dataclass
class Nodes:
    aws: Account
    group_name: str
    # What EKS says of a managed group.
    managed: Json | None = None

    @property
    def group(self) -> Json:
        reply = self.aws.autoscaling.describe_auto_scaling_groups(AutoScalingGroupNames=[self.group_name])
        return dict(reply["AutoScalingGroups"][0])

    @property
    def sizes(self) -> tuple[int, int, int]:
        group = self.group
        return group["MinSize"], group["DesiredCapacity"], group["MaxSize"]

    @property
    def subnets(self) -> set[str]:
        return set(self.group["VPCZoneIdentifier"].split(","))

    @property
    def tags(self) -> dict[str, str]:
        return self.managed["tags"] if self.managed else tag_map(self.group["Tags"])

    @cached_property
    def template(self) -> Json:
        """The data of the version that the group uses."""
        used = {key.lower(): value for key, value in (self.managed or {}).get("launchTemplate", {}).items()}
        used = used or {key.lower(): value for key, value in self.group["LaunchTemplate"].items()}
        reply = self.aws.ec2.describe_launch_template_versions(
            LaunchTemplateId=used.get("id") or used["launchtemplateid"], Versions=[used["version"]]
        )
        return dict(reply["LaunchTemplateVersions"][0]["LaunchTemplateData"])

    @cached_property
    def instance(self) -> Json:
        first, *_ = until(lambda: self.group["Instances"])
        reply = self.aws.ec2.describe_instances(InstanceIds=[first["InstanceId"]])
        return dict(reply["Reservations"][0]["Instances"][0])

    @property
    def instance_type(self) -> str:
        return self.instance["InstanceType"]

    @property
    def image_name(self) -> str:
        return self.aws.ec2.describe_images(ImageIds=[self.instance["ImageId"]])["Images"][0]["Name"]

    @property
    def role(self) -> str:
        """The ARN of the nodes' role."""
        if self.managed:
            return self.managed["nodeRole"]
        profile = self.aws.iam.get_instance_profile(
            InstanceProfileName=self.template["IamInstanceProfile"]["Name"]
        )
        return profile["InstanceProfile"]["Roles"][0]["Arn"]

    @property
    def interface(self) -> Json:
        return self.template["NetworkInterfaces"][0]

    @property
    def disks(self) -> dict[str, Json]:
        return {disk["DeviceName"]: disk["Ebs"] for disk in self.template["BlockDeviceMappings"]}

    @property
    def metadata(self) -> tuple[str, int]:
        """Whether tokens are required, and the hop limit."""
        options = self.template["MetadataOptions"]
        return options["HttpTokens"], options["HttpPutResponseHopLimit"]

    @property
    def user_data(self) -> str:
        return base64.b64decode(self.template.get("UserData", "")).decode()

    @property
    def node_config(self) -> Json:
        """AL2023's settings: the `spec` of every NodeConfig, later ones over earlier ones."""
        spec: Json = {}
        for part in email.message_from_string(self.user_data).walk():
            if part.get_content_type() == "application/node.eks.aws":
                spec |= yaml.safe_load(part.get_payload())["spec"]
        return spec

    @property
    def kubelet_flags(self) -> list[str]:
        return self.node_config["kubelet"]["flags"]

    @property
    def bottlerocket(self) -> Json:
        """Bottlerocket's settings for Kubernetes."""
        return tomllib.loads(self.user_data)["settings"]["kubernetes"]
