"""What an Auto Scaling group launches, as boto3 says."""

from harness.account import Account
from harness.values import Json


def launched(aws: Account, name: str) -> tuple[Json, Json]:
    """The group, and the data of the template's version that it launches."""
    [group] = aws.autoscaling.describe_auto_scaling_groups(AutoScalingGroupNames=[name])["AutoScalingGroups"]
    template = group["LaunchTemplate"]
    [version] = aws.ec2.describe_launch_template_versions(
        LaunchTemplateId=template["LaunchTemplateId"], Versions=[template["Version"]]
    )["LaunchTemplateVersions"]
    return dict(group), dict(version["LaunchTemplateData"])


def role_of(aws: Account, template: Json) -> Json:
    """The role in the instance profile of a template's data."""
    profile = aws.iam.get_instance_profile(InstanceProfileName=template["IamInstanceProfile"]["Name"])
    [role] = profile["InstanceProfile"]["Roles"]
    return dict(role)
