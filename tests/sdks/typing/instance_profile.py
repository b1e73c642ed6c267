"""Every form of `iam_instance_profile`, and mistakes that must not pass.

Strict mypy reports a `type: ignore` that silences nothing, so each one here asserts an error.
"""

from typing import assert_type

import pulumi
from pulumi_aws.iam.instance_profile import InstanceProfile as AwsInstanceProfile
from pulumi_eks_native import ec2, eks, iam

ours = iam.InstanceProfile("ours", role="nodes")
theirs = AwsInstanceProfile("theirs", role="nodes")
assert_type(theirs.arn, pulumi.Output[str])

ec2.LaunchTemplate("name", iam_instance_profile="nodes")
ec2.LaunchTemplate("arn", iam_instance_profile="arn:aws:iam::123456789012:instance-profile/nodes")
ec2.LaunchTemplate("output", iam_instance_profile=theirs.arn)
ec2.LaunchTemplate("by-name", iam_instance_profile={"name": ours.name})
ec2.LaunchTemplate("by-arn", iam_instance_profile={"arn": ours.arn})
ec2.LaunchTemplate("class", iam_instance_profile=ec2.LaunchTemplateIamInstanceProfileArgs(arn=ours.arn))
ec2.LaunchTemplate("our-resource", iam_instance_profile=ours)
ec2.LaunchTemplate("their-resource", iam_instance_profile=theirs)

ec2.LaunchTemplateArgs(instance_type=theirs)  # type: ignore[arg-type]
ec2.LaunchTemplateIamInstanceProfileArgs(arn=1)  # type: ignore[arg-type]
eks.NodeGroupScalingConfigArgs(min_size="1", max_size=2)  # type: ignore[arg-type]
eks.ClusterAccessConfigArgs(authentication_mode=True)  # type: ignore[arg-type]
