"""What AWS holds for a stack. The state only says where to look, and boto3 says what is there."""

import json
from dataclasses import dataclass, field

from components.corpus.nodes import Nodes
from harness.account import Account, pages, tag_map
from harness.kubernetes import Api
from harness.stack import Stack
from harness.values import Json


@dataclass
class Deployed:
    """A `name` is the one that the program gives to a component or a resource."""

    aws: Account
    stack: Stack
    given: Json = field(default_factory=dict)
    # The operations by which the last step asked for a change.
    writes: list[str] = field(default_factory=list)

    def id(self, token: str, name: str) -> str:
        resources = json.loads(self.stack.checkpoint())["checkpoint"]["latest"]["resources"]
        [found] = (
            r for r in resources if r["type"] == f"eks-native:{token}" and r["urn"].endswith(f"::{name}")
        )
        return found["id"]

    def all_of(self, kind: str) -> list[str]:
        """The IDs of one kind in the account's inventory."""
        return [id for found, id in self.aws.inventory() if found == kind]

    def cluster_name(self, name: str = "main") -> str:
        return self.id("eks:Cluster", f"{name}-eksCluster")

    def cluster(self, name: str = "main") -> Json:
        return self.aws.describe_cluster(self.cluster_name(name))

    def api(self, name: str = "main") -> Api:
        return Api.of(self.aws, self.cluster_name(name))

    def logs(self, name: str = "main") -> set[str]:
        setups = self.cluster(name)["logging"]["clusterLogging"]
        return {kind for setup in setups if setup["enabled"] for kind in setup["types"]}

    def addons(self, name: str = "main") -> dict[str, Json]:
        """By name, each with its configuration parsed into `settings`."""
        eks, cluster = self.aws.eks, self.cluster_name(name)
        names = pages(eks, "list_addons", "addons", clusterName=cluster)
        addons = (eks.describe_addon(clusterName=cluster, addonName=addon)["addon"] for addon in names)
        return {
            a["addonName"]: a | {"settings": json.loads(a.get("configurationValues") or "{}")} for a in addons
        }

    def entries(self, name: str = "main") -> dict[str, str]:
        """From each principal's ARN to the type of its access entry."""
        eks, cluster = self.aws.eks, self.cluster_name(name)
        return {
            arn: eks.describe_access_entry(clusterName=cluster, principalArn=arn)["accessEntry"]["type"]
            for arn in pages(eks, "list_access_entries", "accessEntries", clusterName=cluster)
        }

    def access(self, role: str, cluster: str = "main") -> dict[str, tuple[str, list[str]]]:
        """From the name of each of a role's access policies to its scope and namespaces."""
        entry = {"clusterName": self.cluster_name(cluster), "principalArn": self.role(role)["Arn"]}
        found = pages(self.aws.eks, "list_associated_access_policies", "associatedAccessPolicies", **entry)
        scopes = {_last(policy["policyArn"]): policy["accessScope"] for policy in found}
        return {policy: (scope["type"], scope.get("namespaces", [])) for policy, scope in scopes.items()}

    def role(self, name: str) -> Json:
        return dict(self.aws.iam.get_role(RoleName=self.id("iam:Role", name))["Role"])

    def policies(self, role_arn: str) -> set[str]:
        attached = pages(
            self.aws.iam, "list_attached_role_policies", "AttachedPolicies", RoleName=_last(role_arn)
        )
        return {policy["PolicyName"] for policy in attached}

    def security_group(self, name: str) -> str:
        return self.id("ec2:SecurityGroup", name)

    def security_group_tags(self, name: str) -> dict[str, str]:
        [group] = self.aws.ec2.describe_security_groups(GroupIds=[self.security_group(name)])[
            "SecurityGroups"
        ]
        return tag_map(group.get("Tags"))

    def rules(self, group_id: str) -> set[tuple[str, int, str]]:
        """Each rule's direction, first port and peer. The port is -1 for all traffic."""
        of_group = [{"Name": "group-id", "Values": [group_id]}]
        rules = pages(self.aws.ec2, "describe_security_group_rules", "SecurityGroupRules", Filters=of_group)
        return {
            (
                "out" if rule["IsEgress"] else "in",
                rule["FromPort"],
                rule.get("CidrIpv4") or rule.get("CidrIpv6") or rule["ReferencedGroupInfo"]["GroupId"],
            )
            for rule in rules
        }

    def fargate_profile(self, name: str = "main") -> Json:
        eks, cluster = self.aws.eks, self.cluster_name(name)
        [profile] = pages(eks, "list_fargate_profiles", "fargateProfileNames", clusterName=cluster)
        return dict(
            eks.describe_fargate_profile(clusterName=cluster, fargateProfileName=profile)["fargateProfile"]
        )

    def managed(self, name: str) -> Nodes:
        group = self.aws.describe_node_group(self.id("eks:NodeGroup", name))
        return Nodes(self.aws, group["resources"]["autoScalingGroups"][0]["name"], group)

    def self_managed(self, name: str = "main") -> Nodes:
        """A `NodeGroupV2`, or a cluster's default nodes."""
        return Nodes(self.aws, self.id("autoscaling:Group", name))


def _last(arn: str) -> str:
    return arn.rsplit("/", 1)[1]
