"""The least inputs of each kind, for tests to add to."""

import pytest

from harness.account import trust


@pytest.fixture
def role_inputs():
    return {"assumeRolePolicy": trust("ec2")}


@pytest.fixture
def cluster_inputs(aws, vpc):
    return {"roleArn": aws.role, "vpcConfig": {"subnetIds": vpc.private}}


@pytest.fixture
def group_inputs(aws, vpc):
    scaling = {"minSize": 1, "maxSize": 20, "desiredSize": 3}
    return {
        "clusterName": aws.cluster,
        "nodeRoleArn": aws.role,
        "subnetIds": vpc.private,
        "scalingConfig": scaling,
    }


@pytest.fixture
def auto_mode(aws):
    """The changes that set Auto Mode's three switches."""

    def switches(on):
        pools = {"nodePools": ["system"], "nodeRoleArn": aws.role} if on else {}
        return {
            "accessConfig.authenticationMode": "API",
            "computeConfig": {"enabled": on, **pools},
            "storageConfig.blockStorage.enabled": on,
            "kubernetesNetworkConfig.elasticLoadBalancing.enabled": on,
        }

    return switches
