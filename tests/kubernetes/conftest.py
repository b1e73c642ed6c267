"""A cluster with an API server, and the least inputs of the resources inside it."""

import pytest

from harness import kubernetes
from harness import monitor as monitors


@pytest.fixture
def api(aws):
    return kubernetes.cluster(aws)


@pytest.fixture
def class_inputs(api):
    return {"clusterName": api.name, "name": "fast", "provisioner": "ebs.csi.aws.com"}


@pytest.fixture
def monitor(aws, plugin):
    kubernetes.enable(aws)
    with monitors.serving(plugin) as serving:
        yield serving
