"""A role compares policies by meaning, and manages only those that it lists."""

import json

import pytest

from harness.account import pages, permit
from harness.plugin import Refused
from harness.values import reference

POLICY = "arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy"
FOREIGN_POLICY = "arn:aws:iam::aws:policy/AmazonEKS_CNI_Policy"


@pytest.fixture
def role(resource):
    return resource("iam:Role")


def policies(aws, role):
    attached = pages(aws.iam, "list_attached_role_policies", "AttachedPolicies", RoleName=role.id)
    inline = pages(aws.iam, "list_role_policies", "PolicyNames", RoleName=role.id)
    return sorted([policy["PolicyArn"] for policy in attached] + inline)


def add_foreign_policies(aws, role):
    aws.iam.attach_role_policy(RoleName=role.id, PolicyArn=FOREIGN_POLICY)
    aws.iam.put_role_policy(RoleName=role.id, PolicyName="foreign", PolicyDocument=permit("s3:*"))


def test_another_spelling_of_a_policy_is_no_change(role, role_inputs):
    role.up(role_inputs)
    statement = {
        "Principal": {"Service": "ec2.amazonaws.com"},
        "Action": ["sts:TagSession", "sts:AssumeRole"],
        "Effect": "Allow",
    }
    document = {"Statement": statement, "Version": "2012-10-17"}

    for spelling in (document, json.dumps(document, indent=4)):
        assert role.preview({"assumeRolePolicy": spelling}).op == "same"


def test_what_is_empty_equals_what_is_absent(role, role_inputs):
    role.up(role_inputs)

    empty = {"tags": {}, "managedPolicyArns": [], "description": "", "path": "/", "maxSessionDuration": 3600}

    assert (role.up(role_inputs | empty).op, role.refresh().op) == ("same", "same")


def test_policies_that_others_added_are_neither_drift_nor_removed(aws, role, role_inputs):
    inline = [{"name": "own", "policy": permit("s3:GetObject")}]
    role.up(role_inputs | {"managedPolicyArns": [POLICY], "inlinePolicies": inline})
    add_foreign_policies(aws, role)

    assert role.refresh().op == "same"
    role.up(role_inputs)

    assert policies(aws, role) == [FOREIGN_POLICY, "foreign"]


def test_a_listed_policy_that_was_detached_is_put_back(aws, role, role_inputs):
    program = role_inputs | {"managedPolicyArns": [POLICY]}
    role.up(program)
    aws.iam.detach_role_policy(RoleName=role.id, PolicyArn=POLICY)

    assert role.refresh().op == "update"
    role.up(program)

    assert policies(aws, role) == [POLICY]


def test_a_policy_is_granted_before_the_one_that_it_replaces_is_revoked(aws, role, role_inputs):
    role.up(role_inputs | {"managedPolicyArns": [POLICY]})
    writes = len(aws.writes())

    role.up(role_inputs | {"managedPolicyArns": [FOREIGN_POLICY]})

    assert aws.writes(writes) == ["AttachRolePolicy", "DetachRolePolicy"]


def test_policies_that_an_import_found_stay_when_the_program_lists_none(aws, resource, role, role_inputs):
    role.up(role_inputs)
    add_foreign_policies(aws, role)
    imported = resource("iam:Role")
    imported.adopt(role.id)

    imported.up(role_inputs | {"description": "Moved over"})

    assert policies(aws, role) == [FOREIGN_POLICY, "foreign"]


def test_foreign_policies_stop_a_deletion_unless_it_is_forced(aws, role, role_inputs):
    role.up(role_inputs)
    add_foreign_policies(aws, role)
    role.timeout = 3

    with pytest.raises(Refused, match="the inline policy foreign"):
        role.destroy()
    assert policies(aws, role) == [FOREIGN_POLICY, "foreign"]

    role.timeout = 0
    role.up(role_inputs | {"forceDetachPolicies": True})
    role.destroy()
    assert aws.inventory() == []


def test_a_role_that_failed_half_way_is_finished_by_the_next_up(aws, role, role_inputs):
    program = role_inputs | {"managedPolicyArns": [POLICY]}
    aws.control.arm("error", operation="AttachRolePolicy", code="AccessDenied", message="Not yet", status=403)
    with pytest.raises(Refused, match="AttachRolePolicy"):
        role.up(program)

    assert role.up(program).op == "update"

    assert policies(aws, role) == [POLICY]
    assert len(aws.control.calls("CreateRole")) == 1


def test_a_resource_given_for_a_name_means_its_id(aws, resource, role, role_inputs):
    role.up(role_inputs)
    profile = resource("iam:InstanceProfile")

    profile.up({"role": reference("aws:iam/role:Role", role.id)})

    found = aws.iam.get_instance_profile(InstanceProfileName=profile.id)["InstanceProfile"]
    assert [held["RoleName"] for held in found["Roles"]] == [role.id]
    assert profile.preview({"role": role.id}).op == "same"
