from harness.account import pages
from harness.sample import Edit, Sample

TOKEN = "iam:RolePolicyAttachment"


def sample(aws):
    iam = aws.iam
    role, other_role = (aws.new_role().rpartition("/")[2] for _ in range(2))

    def names(id):
        return dict(zip(("RoleName", "PolicyArn"), id.split("/", 1), strict=True))

    def describe(id):
        pair = names(id)
        attached = pages(iam, "list_attached_role_policies", "AttachedPolicies", RoleName=pair["RoleName"])
        return pair if pair["PolicyArn"] in [policy["PolicyArn"] for policy in attached] else None

    return Sample(
        inputs={"role": role, "policyArn": aws.managed_policy("AmazonEKSWorkerNodePolicy")},
        describe=describe,
        edits=[],
        replacements=[
            Edit("policyArn", aws.managed_policy("service-role/AmazonEBSCSIDriverPolicy")),
            Edit("role", other_role, "RoleName"),
        ],
        drift=None,
        delete=lambda id: iam.detach_role_policy(**names(id)),
        full=[{}],
    )
