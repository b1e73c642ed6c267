"""The kubeconfig that a stack exports, in the hands of the real kubectl and the real AWS CLI."""

import json

from harness import kubernetes
from harness.kubectl import kubectl

PROGRAM = """
    cluster = native.Cluster("main", subnet_ids=SUBNETS, skip_default_node_group=True, storage_classes="gp3",
        skip_default_security_groups=True)
    pulumi.export("kubeconfig", cluster.kubeconfig_json)
    pulumi.export("stranger", cluster.get_kubeconfig(role_arn=STRANGER))
    # As the published SDK calls it. The sandbox's, from the old CLI, drops the secrecy of any result.
    auth = pulumi.runtime.invoke_output("eks-native:eks:getClusterAuth", {"name": cluster.eks_cluster.name})
    pulumi.export("token", auth["token"])
"""


def test_the_exported_kubeconfig_lets_in_the_creator_and_no_one_else(aws, vpc, stack):
    kubernetes.enable(aws)
    stack.program(f"SUBNETS, STRANGER = {vpc.private}, {aws.role!r}", PROGRAM)

    stack.up()

    outputs, environment = stack.outputs(), aws.environment()
    listed = kubectl(outputs["kubeconfig"], environment, "get", "storageclass", "main-gp3", "--no-headers")
    assert listed.split()[:3] == ["main-gp3", "(default)", "ebs.csi.aws.com"]

    refusal = kubectl(outputs["stranger"], environment, "get", "--raw=/api", fails=True)
    assert "Unauthorized" in refusal

    for_another = json.loads(outputs["kubeconfig"])
    arguments = for_another["users"][0]["user"]["exec"]["args"]
    arguments[arguments.index("--cluster-name") + 1] = "another"
    assert "Unauthorized" in kubectl(json.dumps(for_another), environment, "get", "--raw=/api", fails=True)

    assert "ciphertext" in outputs["token"]
    assert "k8s-aws-v1" not in stack.checkpoint()
