import time
from collections import Counter
from contextlib import suppress

import pytest
from botocore.exceptions import ClientError, ConnectionClosedError

from harness.waiting import until
from simulator.faults.enums import UNKNOWN
from simulator_tests.account import Account, fails, trust


def create_role(aws, name="nodes"):
    return aws.iam.create_role(RoleName=name, AssumeRolePolicyDocument=trust("eks.amazonaws.com"))


def roles(aws):
    return [item["id"] for item in aws.control.inventory() if item["kind"] == "iam:role"]


@pytest.mark.parametrize(
    ("fault", "of_iam", "of_eks", "of_ec2"),
    [
        ("throttling", "Throttling", "TooManyRequestsException", "RequestLimitExceeded"),
        ("server-error", "ServiceUnavailable", "ServerException", "InternalError"),
        ("expired-credentials", "ExpiredToken", "ExpiredTokenException", "RequestExpired"),
        ("access-denied", "AccessDenied", "AccessDeniedException", "UnauthorizedOperation"),
    ],
)
def test_a_refusal_comes_in_each_services_words_and_has_no_effect(aws, fault, of_iam, of_eks, of_ec2):
    aws.control.arm("fault", fault=fault, count=3)

    with fails(of_iam):
        create_role(aws)
    with fails(of_eks):
        aws.eks.list_clusters()
    with fails(of_ec2):
        aws.ec2.describe_key_pairs()

    assert aws.eks.list_clusters()["clusters"] == roles(aws) == []
    assert [call["fault"] for call in aws.control.calls()] == [fault] * 3 + [None]


@pytest.mark.parametrize(
    ("fault", "left", "seconds"),
    [("dropped-connection", [], 0), ("lost-reply", ["nodes"], 0), ("hung-reply", ["nodes"], 0.3)],
)
def test_a_connection_ends_without_a_reply_before_or_after_the_call_takes_effect(aws, fault, left, seconds):
    aws.control.arm("fault", fault=fault, seconds=0.3)
    started = time.monotonic()

    with pytest.raises(ConnectionClosedError):
        create_role(aws)

    assert time.monotonic() - started >= seconds
    assert roles(aws) == left


def test_a_fault_lets_the_calls_before_it_and_those_of_other_operations_pass(aws):
    aws.control.arm("fault", fault="conflict", operation="CreateRole", skip=1)

    create_role(aws, "first")
    aws.eks.list_clusters()
    with fails("ConcurrentModification"):
        create_role(aws, "second")
    create_role(aws, "third")

    assert roles(aws) == ["first", "third"]


def test_a_fault_lies_in_wait_until_the_operation_that_it_comes_after(aws):
    aws.control.arm("fault", fault="throttling", after="CreateRole")

    aws.eks.list_clusters()
    create_role(aws)

    with fails("TooManyRequestsException"):
        aws.eks.list_clusters()


def test_a_new_object_is_not_found_until_its_time_has_passed(aws):
    aws.control.arm("stepped-time", seconds=1)
    aws.control.arm("fault", fault="not-yet-visible", seconds=2.5)
    create_role(aws)

    for _ in range(2):
        with fails("NoSuchEntity"):
            aws.iam.get_role(RoleName="nodes")

    assert aws.iam.get_role(RoleName="nodes")["Role"]["RoleName"] == "nodes"


def test_a_role_reaches_eks_only_after_the_lag(aws):
    aws.control.arm("stepped-time", seconds=1)
    aws.control.arm("fault", fault="iam-lag", seconds=100)
    role = create_role(aws)["Role"]["Arn"]

    with fails("InvalidParameterException", "does not exist"):
        aws.start_cluster(roleArn=role)
    aws.control.arm("stepped-time", seconds=100)

    assert aws.start_cluster(roleArn=role)


def test_a_create_that_fails_later_has_a_health_issue(aws):
    aws.control.arm("stepped-time", seconds=1)
    aws.control.arm("fault", fault="fails-later")
    aws.start_cluster(name="main")

    cluster = until(
        lambda: aws.eks.describe_cluster(name="main")["cluster"], lambda c: c["status"] == "FAILED"
    )

    assert [issue["code"] for issue in cluster["health"]["issues"]] == ["InternalFailure"]


@pytest.fixture
def cluster(aws):
    aws.control.arm("stepped-time", seconds=2)
    aws.start_cluster(name="main")
    return "main"


@pytest.mark.parametrize(("fault", "status"), [("fails-later", "Failed"), ("ignored-update", "Successful")])
def test_an_update_that_fails_later_or_is_ignored_changes_nothing(aws, cluster, fault, status):
    aws.control.arm("fault", fault=fault)

    started = aws.eks.update_cluster_version(name=cluster, version="1.35")["update"]

    update = aws.eks.describe_update(name=cluster, updateId=started["id"])["update"]
    assert (update["status"], bool(update["errors"])) == (status, status == "Failed")
    assert aws.eks.describe_cluster(name=cluster)["cluster"]["version"] == "1.34"


def test_an_unknown_value_stands_in_one_reply_for_what_aws_reports(aws, cluster):
    aws.control.arm("fault", fault="unknown-enum")

    odd, plain = (aws.eks.describe_cluster(name=cluster)["cluster"] for _ in range(2))

    assert (odd["status"], plain["status"]) == (UNKNOWN, "ACTIVE")
    assert odd | {"status": "ACTIVE"} == plain


def faults_by_seed(seed, *, interleaved=False):
    aws = Account()
    with aws.control.during("random-faults", seed=seed, rate=0.2):
        for _ in range(100):
            for call in [aws.sts.get_caller_identity] * interleaved + [aws.eks.list_clusters]:
                with suppress(ClientError, ConnectionClosedError):
                    call()
    return [call["fault"] for call in aws.control.calls("ListClusters")]


def test_a_seed_gives_the_same_faults_at_about_the_rate_whatever_else_is_called():
    faults = faults_by_seed(1)

    assert faults == faults_by_seed(1, interleaved=True) != faults_by_seed(2)
    assert 70 <= Counter(faults)[None] <= 90
    assert len(set(faults)) > 4


@pytest.mark.parametrize(
    ("kind", "settings", "expected"),
    [
        ("fault", {"fault": "flood"}, "fault must be one of throttling"),
        ("fault", {"fault": "iam-lag", "operation": "ListClusters"}, "cannot strike ListClusters"),
        ("fault", {"fault": "throttling", "skip": -1}, "skip must be"),
        ("random-faults", {"seed": 1, "rate": 20}, "rate must be at most 1"),
    ],
)
def test_a_fault_that_could_never_strike_is_refused(aws, kind, settings, expected):
    with pytest.raises(ValueError, match=expected):
        aws.control.arm(kind, **settings)
