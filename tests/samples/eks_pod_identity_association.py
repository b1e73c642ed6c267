from harness.account import permit
from harness.sample import Edit, Sample

TOKEN = "eks:PodIdentityAssociation"


def sample(aws):
    eks, other_role, policy = aws.eks, aws.new_role(), permit("s3:GetObject")
    target = f"arn:{aws.partition}:iam::210987654321:role/reader"

    def names(id):
        return dict(zip(("clusterName", "associationId"), id.split(","), strict=True))

    return Sample(
        inputs={
            "clusterName": aws.cluster,
            "namespace": "shop",
            "serviceAccount": "web",
            "roleArn": aws.role,
        },
        describe=lambda id: eks.describe_pod_identity_association(**names(id))["association"],
        edits=[
            Edit("roleArn", other_role),
            Edit("targetRoleArn", target),
            Edit("disableSessionTags", True),
            Edit("policy", policy, needs={"disableSessionTags": True}),
            Edit("tags", {"team": "platform"}),
        ],
        replacements=[
            Edit("serviceAccount", "api"),
            Edit("namespace", "billing"),
            Edit("clusterName", aws.new_cluster()),
        ],
        drift=lambda id: eks.update_pod_identity_association(**names(id), targetRoleArn=target),
        delete=lambda id: eks.delete_pod_identity_association(**names(id)),
        full=[
            {
                "targetRoleArn": target,
                "disableSessionTags": True,
                "policy": policy,
                "tags": {"team": "platform"},
            }
        ],
    )
