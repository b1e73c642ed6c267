import json

import pytest

from harness.account import pages
from simulator_tests.account import fails, trust

READ = json.dumps(
    {"Version": "2012-10-17", "Statement": {"Effect": "Allow", "Action": "s3:Get*", "Resource": "*"}}
)
MANAGED = "arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy"


def test_role_names_ignore_case_and_policies_travel_url_encoded(aws):
    aws.new_role("ec2.amazonaws.com", name="Node")
    with fails("EntityAlreadyExists"):
        aws.new_role("ec2.amazonaws.com", name="NODE")
    bodies = []
    aws.iam.meta.events.register("after-call", lambda http_response, **_: bodies.append(http_response.text))
    assert aws.iam.get_role(RoleName="node")["Role"]["RoleName"] == "Node"
    assert "<AssumeRolePolicyDocument>%7B%22Version%22" in bodies[0]


def test_update_role_keeps_an_omitted_description_and_resets_an_omitted_duration(aws):
    aws.iam.create_role(
        RoleName="r",
        AssumeRolePolicyDocument=trust("ec2.amazonaws.com"),
        Description="Kept",
        MaxSessionDuration=7200,
    )
    aws.iam.update_role(RoleName="r")
    role = aws.iam.get_role(RoleName="r")["Role"]
    assert (role["Description"], role["MaxSessionDuration"]) == ("Kept", 3600)


def test_a_role_must_lose_its_profile_and_policies_before_it_is_deleted(aws):
    iam, role = aws.iam, {"RoleName": "r"}
    aws.new_role("ec2.amazonaws.com", name="r")
    own = iam.create_policy(PolicyName="own", PolicyDocument=READ)["Policy"]["Arn"]
    iam.create_instance_profile(InstanceProfileName="p")
    iam.add_role_to_instance_profile(**role, InstanceProfileName="p")
    iam.attach_role_policy(**role, PolicyArn=own)
    iam.put_role_policy(**role, PolicyName="inline", PolicyDocument=READ)
    with fails("LimitExceeded"):
        iam.add_role_to_instance_profile(**role, InstanceProfileName="p")
    with fails("DeleteConflict"):
        iam.delete_policy(PolicyArn=own)
    for step in (
        lambda: iam.remove_role_from_instance_profile(**role, InstanceProfileName="p"),
        lambda: iam.detach_role_policy(**role, PolicyArn=own),
        lambda: iam.delete_role_policy(**role, PolicyName="inline"),
    ):
        with fails("DeleteConflict"):
            iam.delete_role(**role)
        step()
    iam.delete_role(**role)
    assert aws.kinds() == {"iam:instance-profile", "iam:policy"}


def test_only_policies_that_exist_can_be_attached(aws):
    aws.new_role("ec2.amazonaws.com", name="r")
    for absent in (MANAGED + "2", f"arn:aws:iam::{aws.control.account}:policy/absent"):
        with fails("NoSuchEntity"):
            aws.iam.attach_role_policy(RoleName="r", PolicyArn=absent)
    aws.iam.attach_role_policy(RoleName="r", PolicyArn=MANAGED)
    policy = aws.iam.get_policy(PolicyArn=MANAGED)["Policy"]
    version = aws.iam.get_policy_version(PolicyArn=MANAGED, VersionId=policy["DefaultVersionId"])[
        "PolicyVersion"
    ]
    assert (policy["AttachmentCount"], version["Document"]["Version"]) == (1, "2012-10-17")


@pytest.mark.parametrize(
    "document", ["{", " " + trust("ec2.amazonaws.com"), READ, trust("eks.amazonaws.com.cn")]
)
def test_a_malformed_trust_policy_is_refused(aws, document):
    with fails("MalformedPolicyDocument"):
        aws.iam.create_role(RoleName="r", AssumeRolePolicyDocument=document)


def test_tag_keys_ignore_case_and_come_in_pages(aws):
    aws.new_role("ec2.amazonaws.com", name="r")
    aws.iam.tag_role(RoleName="r", Tags=[{"Key": key, "Value": "1"} for key in "abcd"])
    aws.iam.tag_role(RoleName="r", Tags=[{"Key": "A", "Value": "é "}])
    aws.iam.untag_role(RoleName="r", TagKeys=["B"])
    tags = pages(aws.iam, "list_role_tags", "Tags", RoleName="r")
    assert {tag["Key"]: tag["Value"] for tag in tags} == {"A": "é ", "c": "1", "d": "1"}


def test_an_oidc_provider_edits_its_clients_and_thumbprints(aws):
    arn = aws.iam.create_open_id_connect_provider(Url="https://example.com/id/1", ClientIDList=["old"])
    which = {"OpenIDConnectProviderArn": arn["OpenIDConnectProviderArn"]}
    assert len(aws.iam.get_open_id_connect_provider(**which)["ThumbprintList"]) == 1
    aws.iam.add_client_id_to_open_id_connect_provider(**which, ClientID="new")
    aws.iam.remove_client_id_from_open_id_connect_provider(**which, ClientID="old")
    aws.iam.update_open_id_connect_provider_thumbprint(**which, ThumbprintList=["a" * 40])
    found = aws.iam.get_open_id_connect_provider(**which)
    assert (found["Url"], found["ClientIDList"], found["ThumbprintList"]) == (
        "example.com/id/1",
        ["new"],
        ["a" * 40],
    )
    with fails("InvalidInput"):
        aws.iam.update_open_id_connect_provider_thumbprint(**which, ThumbprintList=[])
