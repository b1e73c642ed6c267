from harness.account import tag_map
from harness.sample import Edit, Sample

TOKEN = "ec2:PlacementGroup"


def sample(aws):
    def describe(name):
        groups = aws.ec2.describe_placement_groups(Filters=[{"Name": "group-name", "Values": [name]}])
        return next(
            (group | {"Tags": tag_map(group.get("Tags"))} for group in groups["PlacementGroups"]), None
        )

    def drift(name):
        aws.ec2.create_tags(Resources=[describe(name)["GroupId"]], Tags=[{"Key": "by", "Value": "hand"}])

    return Sample(
        inputs={"strategy": "cluster"},
        describe=describe,
        edits=[Edit("tags", {"team": "platform"})],
        replacements=[
            Edit("name", "fixed", "GroupName"),
            Edit("strategy", "partition"),
            Edit("partitionCount", 5),
            Edit("spreadLevel", "host", needs={"strategy": "spread", "partitionCount": None}),
        ],
        not_edited=dict.fromkeys(["linkedGroupId", "parentGroupId"], "The simulator does not have it"),
        drift=drift,
        delete=lambda name: aws.ec2.delete_placement_group(GroupName=name),
        full=[
            {"name": "full", "strategy": "partition", "partitionCount": 3, "tags": {"team": "platform"}},
            {"strategy": "spread", "spreadLevel": "rack"},
            {"linkedGroupId": "pg-0123456789abcdef0", "parentGroupId": "pg-0123456789abcdef1"},
        ],
    )
