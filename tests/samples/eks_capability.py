from harness.sample import Edit, Sample

TOKEN = "eks:Capability"


def sample(aws):
    eks = aws.eks
    ack = {"enableCrossNamespace": True, "disabledServices": ["s3", "rds"]}
    argo_cd = {
        "awsIdc": {
            "idcInstanceArn": f"arn:{aws.partition}:sso:::instance/ssoins-1",
            "idcRegion": "eu-west-1",
        },
        "namespace": "delivery",
        "endpointPrefix": "deploy",
        "networkAccess": {"vpceIds": ["vpce-0123456789abcdef0"]},
        "rbacRoleMappings": [{"role": "ADMIN", "identities": [{"id": "platform", "type": "SSO_GROUP"}]}],
    }

    def names(id):
        return dict(zip(("clusterName", "capabilityName"), id.split(","), strict=True))

    def drift(id):
        reply = eks.update_capability(**names(id), configuration={"ack": {"disabledServices": ["ec2"]}})
        aws.finish(aws.cluster, reply, capabilityName="tool")

    return Sample(
        inputs={
            "clusterName": aws.cluster,
            "capabilityName": "tool",
            "type": "ACK",
            "roleArn": aws.new_role(),
        },
        describe=lambda id: eks.describe_capability(**names(id))["capability"],
        edits=[
            Edit("configuration.ack", ack),
            Edit("roleArn", aws.new_role()),
            Edit("tags", {"team": "platform"}),
        ],
        replacements=[
            Edit("capabilityName", "renamed"),
            Edit("type", "ARGOCD", together=[Edit("configuration.argoCd", argo_cd)]),
            Edit("configuration.argoCd.namespace", "gitops"),
            Edit("clusterName", aws.new_cluster()),
        ],
        not_edited={"deletePropagationPolicy": "EKS has only one value for it"},
        drift=drift,
        delete=lambda id: eks.delete_capability(**names(id)),
        full=[
            {
                "configuration": {"ack": ack},
                "deletePropagationPolicy": "RETAIN",
                "tags": {"team": "platform"},
            },
            {"type": "ARGOCD", "configuration": {"argoCd": argo_cd}},
        ],
    )
