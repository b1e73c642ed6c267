from harness.account import tag_map
from harness.sample import Edit, Sample

TOKEN = "iam:InstanceProfile"


def sample(aws):
    iam = aws.iam
    role, other_role = (aws.new_role("ec2").rpartition("/")[2] for _ in range(2))

    def describe(name):
        profile = iam.get_instance_profile(InstanceProfileName=name)["InstanceProfile"]
        return profile | {"Tags": tag_map(profile.get("Tags"))}

    return Sample(
        inputs={},
        describe=describe,
        edits=[
            Edit("role", role, "Roles[0].RoleName"),
            Edit("tags", {"team": "platform"}),
            Edit("role", role, "Roles[0].RoleName", undo="never"),
            Edit("role", other_role, "Roles[0].RoleName"),
        ],
        replacements=[
            Edit("namePrefix", "nodes-", "starts_with(InstanceProfileName, 'nodes-')", True),
            Edit("name", "fixed", "InstanceProfileName", needs={"namePrefix": None}),
            Edit("path", "/eks/"),
        ],
        drift=lambda name: iam.add_role_to_instance_profile(InstanceProfileName=name, RoleName=role),
        delete=lambda name: iam.delete_instance_profile(InstanceProfileName=name),
        full=[
            {"name": "full", "path": "/eks/", "role": role, "tags": {"team": "platform"}},
            {"namePrefix": "nodes-"},
        ],
    )
