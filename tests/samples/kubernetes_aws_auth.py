from harness import kubernetes
from harness.kubernetes import AWS_AUTH
from harness.sample import Edit, Sample

TOKEN = "kubernetes:AwsAuth"


def sample(aws):
    api = kubernetes.cluster(aws)
    viewer = {"roleArn": f"arn:aws:iam::{aws.id}:role/viewer", "groups": ["viewers"]}
    roles = [
        viewer | {"username": "viewer:{{SessionName}}", "groups": ["viewers", "auditors"]},
        {"roleArn": f"arn:aws:iam::{aws.id}:role/admin", "groups": ["system:masters"]},
    ]
    users = [
        {"userArn": f"arn:aws:iam::{aws.id}:user/team/operator", "username": "operator", "groups": ["on"]}
    ]

    return Sample(
        inputs={"clusterName": api.name, "roleMappings": [viewer]},
        describe=lambda _: api.aws_auth() or None,
        edits=[Edit("roleMappings", roles, "mapRoles"), Edit("userMappings", users, "mapUsers")],
        replacements=[],
        not_edited={
            "clusterName": "A second API server for each test is costly. tests/kubernetes moves mappings",
            "proxy": "It is no part of the ConfigMap",
        },
        drift=lambda _: api.map_role(viewer["roleArn"], "system:masters"),
        delete=lambda _: api.do("DELETE", AWS_AUTH),
        full=[{"roleMappings": roles, "userMappings": users, "proxy": "http://127.0.0.1:3128"}],
    )
