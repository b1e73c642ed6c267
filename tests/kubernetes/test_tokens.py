"""The tokens of getClusterAuth, and how a simulated cluster judges a token and its caller."""

import base64
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from unittest import mock
from urllib.parse import parse_qs, urlsplit

import pytest
from botocore.credentials import Credentials

from harness import kubernetes
from harness.account import Account, despite_iam_lag
from harness.kubernetes import CONFIG_MAPS, STORAGE_CLASSES, token_for
from harness.values import is_secret, plain


def cluster_auth(plugin, name):
    return plugin.call("Invoke", tok="eks-native:eks:getClusterAuth", args={"name": name})["return"]


def test_a_token_is_secret_and_is_taken_only_by_the_cluster_that_it_is_for(aws, plugin, api):
    auth = cluster_auth(plugin, api.name)

    assert is_secret(auth["token"])
    assert replace(api, token=plain(auth["token"])).whoami()[0] == f"arn:aws:iam::{aws.id}:user/simulator"
    assert replace(api, token=plain(cluster_auth(plugin, "another")["token"])).whoami() is None
    left = datetime.fromisoformat(auth["expiresAt"]) - datetime.now(UTC)
    assert timedelta(minutes=12) < left <= timedelta(minutes=14)


def test_a_token_is_that_of_the_role_which_the_provider_assumes(aws, start_plugin, api):
    api.map_role(aws.role, "deployers")
    plugin = start_plugin({"assumeRoles": [{"roleArn": aws.role}]})

    token = plain(cluster_auth(plugin, api.name)["token"])

    assert replace(api, token=token).whoami() == (aws.role, {"deployers"})


@pytest.mark.parametrize(
    ("region", "host"),
    [("us-east-1", "sts.us-east-1.amazonaws.com"), ("cn-north-1", "sts.cn-north-1.amazonaws.com.cn")],
)
def test_a_token_names_the_public_sts_of_its_region_whatever_endpoint_is_set(start_plugin, region, host):
    token = plain(cluster_auth(start_plugin(environment=Account(region).environment()), "main")["token"])

    url = urlsplit(base64.urlsafe_b64decode(token.removeprefix("k8s-aws-v1.") + "==").decode())
    assert (url.scheme, url.netloc, url.path) == ("https", host, "/")
    assert parse_qs(url.query)["X-Amz-SignedHeaders"] == ["host;x-k8s-aws-id"]


def test_a_token_needs_the_secret_key_and_lasts_a_quarter_of_an_hour(aws, api):
    def is_taken(secret_key="simulated", minutes_ago=0):
        signed_at = datetime.now(UTC) - timedelta(minutes=minutes_ago)
        with mock.patch("botocore.auth.get_current_datetime", return_value=signed_at):
            token = token_for(api.name, Credentials(aws.control.access_key, secret_key), aws.region)
        return replace(api, token=token).whoami() is not None

    assert is_taken(minutes_ago=13)
    assert not is_taken(minutes_ago=16)
    assert not is_taken(secret_key="another")
    assert replace(api, token="k8s-aws-v1.bm8").whoami() is None


def test_an_access_entry_hides_a_mapping_and_its_policy_holds_only_in_its_scope(aws, api):
    api.map_role(aws.role, "system:masters")
    assert api.as_role(aws.role).request("GET", STORAGE_CLASSES)[0] == 200

    entry = {"clusterName": api.name, "principalArn": aws.role}
    despite_iam_lag(lambda: aws.eks.create_access_entry(**entry, kubernetesGroups=["viewers"]))
    aws.eks.associate_access_policy(
        **entry,
        policyArn="arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy",
        accessScope={"type": "namespace", "namespaces": ["def*"]},
    )

    viewer = api.as_role(aws.role)
    assert viewer.whoami()[1] == {"viewers"}
    paths = ("/api/v1/namespaces/default/configmaps", CONFIG_MAPS, STORAGE_CLASSES)
    assert [viewer.request("GET", path)[0] for path in paths] == [200, 403, 403]


def test_a_server_that_is_passed_on_keeps_nothing_of_its_last_cluster(aws, api):
    api.map_role(aws.role, "system:masters")
    api.do("DELETE", f"{STORAGE_CLASSES}/gp2")
    kubernetes.release(aws)

    later = kubernetes.cluster(aws, "API")

    assert (later.aws_auth(), list(later.storage_classes())) == ({}, ["gp2"])
    later.map_role(aws.role, "system:masters")
    assert later.as_role(aws.role).whoami() is None
