import json

from harness.account import pages, permit, tag_map, trust
from harness.sample import LOOKS_UP, Edit, Sample

TOKEN = "iam:Role"


def sample(aws):
    iam = aws.iam
    policy = aws.managed_policy("AmazonEKSWorkerNodePolicy")
    inline = [{"name": "read", "policy": permit("s3:GetObject")}]
    release = {
        "addonName": "vpc-cni",
        "addonVersion": "v1.19.0-eksbuild.1",
        "kubernetesVersion": "1.33",
        "revision": "june",
    }

    def describe(name):
        role = iam.get_role(RoleName=name)["Role"]
        names = pages(iam, "list_role_policies", "PolicyNames", RoleName=name)
        return role | {
            "Tags": tag_map(role.get("Tags")),
            "Attached": pages(iam, "list_attached_role_policies", "AttachedPolicies", RoleName=name),
            "Inline": {n: iam.get_role_policy(RoleName=name, PolicyName=n)["PolicyDocument"] for n in names},
        }

    return Sample(
        inputs={"assumeRolePolicy": trust("ec2")},
        describe=describe,
        edits=[
            Edit("description", "For the nodes"),
            Edit("assumeRolePolicy", trust("eks"), "AssumeRolePolicyDocument", json.loads(trust("eks"))),
            Edit("maxSessionDuration", 7200),
            Edit("permissionsBoundary", policy, "PermissionsBoundary.PermissionsBoundaryArn"),
            Edit("managedPolicyArns", [policy], "Attached[].PolicyArn"),
            Edit("inlinePolicies", inline, "Inline.read", json.loads(permit("s3:GetObject"))),
            Edit("tags", {"team": "platform"}),
        ],
        replacements=[
            Edit("namePrefix", "nodes-", "starts_with(RoleName, 'nodes-')", True),
            Edit("name", "fixed", "RoleName", needs={"namePrefix": None}),
            Edit("path", "/eks/"),
        ],
        not_edited={"addonPolicies": LOOKS_UP, "forceDetachPolicies": "It only steers deletion"},
        drift=lambda name: iam.update_role(RoleName=name, MaxSessionDuration=10_800),
        delete=lambda name: iam.delete_role(RoleName=name),
        full=[
            {
                "name": "full",
                "path": "/eks/",
                "description": "For the nodes",
                "maxSessionDuration": 7200,
                "permissionsBoundary": policy,
                "managedPolicyArns": [policy],
                "inlinePolicies": inline,
                "forceDetachPolicies": True,
                "tags": {"team": "platform"},
            },
            {"namePrefix": "nodes-"},
            {"addonPolicies": release},
        ],
    )
