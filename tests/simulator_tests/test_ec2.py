import base64
from datetime import UTC, datetime

import pytest

from harness.account import pages
from simulator_tests.account import fails

EKS_IMAGES = "/aws/service/eks/optimized-ami"


def sample(shape):
    """A value with every member of the shape set."""
    if shape.type_name == "structure":
        return {name: sample(member) for name, member in shape.members.items()}
    if shape.type_name == "list":
        return [sample(shape.member)]
    if shape.type_name == "string":
        return shape.enum[0] if shape.enum else "text"
    return {"boolean": True, "double": 1.5, "timestamp": datetime(2030, 1, 1, tzinfo=UTC)}.get(
        shape.type_name, 2
    )


def data_of(aws, template, version):
    found = aws.ec2.describe_launch_template_versions(LaunchTemplateId=template, Versions=[version])
    return found["LaunchTemplateVersions"][0]["LaunchTemplateData"]


def test_every_field_of_template_data_reads_back(aws):
    data = sample(aws.ec2.meta.service_model.shape_for("RequestLaunchTemplateData"))
    del data["Operator"], data["InstanceType"], data["IamInstanceProfile"]["Name"]
    data["TagSpecifications"][0]["ResourceType"] = "volume"
    data["NetworkInterfaces"][0]["Description"] = "<a> & b\r\n"
    tags = [{"ResourceType": "launch-template", "Tags": [{"Key": "own", "Value": "1"}]}]
    made = aws.ec2.create_launch_template(
        LaunchTemplateName="all", LaunchTemplateData=data, TagSpecifications=tags
    )
    assert made["LaunchTemplate"]["Tags"] == tags[0]["Tags"]
    assert data_of(aws, made["LaunchTemplate"]["LaunchTemplateId"], "1") == data


def test_versions_inherit_only_from_a_source_and_never_reuse_a_number(aws):
    which = {"LaunchTemplateId": aws.template(InstanceType="m5.large")}

    def add(**params):
        made = aws.ec2.create_launch_template_version(**which, LaunchTemplateData={"KeyName": "k"}, **params)
        return made["LaunchTemplateVersion"]["VersionNumber"], made["LaunchTemplateVersion"][
            "LaunchTemplateData"
        ]

    assert add(SourceVersion="1") == (2, {"InstanceType": "m5.large", "KeyName": "k"})
    assert add(ClientToken="same") == add(ClientToken="same") == (3, {"KeyName": "k"})
    assert data_of(aws, which["LaunchTemplateId"], "$Default") == {"InstanceType": "m5.large"}
    aws.ec2.modify_launch_template(**which, DefaultVersion="2")
    result = aws.ec2.delete_launch_template_versions(**which, Versions=["2", "3"])
    assert [v["VersionNumber"] for v in result["UnsuccessfullyDeletedLaunchTemplateVersions"]] == [2]
    assert add()[0] == 4
    with fails("InvalidLaunchTemplateId.VersionNotFound"):
        data_of(aws, which["LaunchTemplateId"], "3")
    aws.ec2.delete_launch_template(**which)
    with fails("InvalidLaunchTemplateId.NotFound"):
        data_of(aws, which["LaunchTemplateId"], "1")
    with fails("InvalidLaunchTemplateName.NotFoundException"):
        aws.ec2.describe_launch_templates(LaunchTemplateNames=["nodes"])


@pytest.mark.parametrize(
    "user_data", ["#!/bin/sh", base64.b64encode(b"x" * 16385).decode()], ids=["plain", "long"]
)
def test_user_data_is_checked_on_every_version(aws, user_data):
    with fails("InvalidUserData.Malformed"):
        aws.template(UserData=user_data)
    template = aws.template(UserData=base64.b64encode(b"x" * 16384).decode())
    with fails("InvalidUserData.Malformed"):
        aws.ec2.create_launch_template_version(
            LaunchTemplateId=template, LaunchTemplateData={"UserData": user_data}
        )


@pytest.mark.parametrize(
    ("folder", "architecture", "moves"),
    [
        (f"{EKS_IMAGES}/1.34/amazon-linux-2023/arm64/nvidia/recommended", "arm64", True),
        (f"{EKS_IMAGES}/1.32/amazon-linux-2-gpu/recommended", "x86_64", False),
        (f"{EKS_IMAGES}/1.32/amazon-linux-2-arm64/recommended", "arm64", False),
        ("/aws/service/bottlerocket/aws-k8s-1.35-nvidia-fips/arm64/latest", "arm64", True),
        (
            "/aws/service/ami-windows-latest/Windows_Server-2022-English-Core-EKS_Optimized-1.33",
            "x86_64",
            True,
        ),
    ],
)
def test_an_image_parameter_names_an_image_and_moves_with_a_release(aws, folder, architecture, moves):
    def read():
        return aws.ssm.get_parameter(Name=f"{folder}/image_id")["Parameter"]["Value"]

    old = read()
    aws.control.arm("new-images")
    assert (read() != old) == moves
    assert aws.ec2.describe_images(ImageIds=[old])["Images"][0]["Architecture"] == architecture


def test_al2_ends_with_1_32_and_a_template_can_name_a_parameter(aws):
    with fails("ParameterNotFound"):
        aws.ssm.get_parameter(Name=f"{EKS_IMAGES}/1.33/amazon-linux-2/recommended/image_id")
    aws.ssm.put_parameter(Name="/images/mine", Value="ami-1", Type="String")
    assert [p["Value"] for p in aws.ssm.get_parameters_by_path(Path="/images")["Parameters"]] == ["ami-1"]
    template = aws.template(ImageId="resolve:ssm:/images/mine")
    found = aws.ec2.describe_launch_template_versions(LaunchTemplateId=template, ResolveAlias=True)
    assert found["LaunchTemplateVersions"][0]["LaunchTemplateData"]["ImageId"] == "ami-1"


def test_instance_types_tell_of_arm_nvidia_neuron_and_efa(aws):
    found = aws.ec2.describe_instance_types(InstanceTypes=["g5g.xlarge", "inf2.xlarge", "p5.48xlarge"])
    types = {item["InstanceType"]: item for item in found["InstanceTypes"]}
    assert types["g5g.xlarge"]["ProcessorInfo"]["SupportedArchitectures"] == ["arm64"]
    assert types["g5g.xlarge"]["GpuInfo"]["Gpus"][0]["Manufacturer"] == "NVIDIA"
    assert types["inf2.xlarge"]["NeuronInfo"]["NeuronDevices"][0]["Count"] == 1
    assert types["p5.48xlarge"]["NetworkInfo"]["EfaInfo"]["MaximumEfaInterfaces"] == 32
    with fails("InvalidInstanceType"):
        aws.ec2.describe_instance_types(InstanceTypes=["m5.large", "invented.large"])


def test_a_rule_keeps_its_id_description_and_tags_and_holds_the_group_it_names(aws):
    group, peer = aws.security_group("one"), aws.security_group("two")
    https = {"IpProtocol": "6", "FromPort": 443, "ToPort": 443}
    grant = {
        "GroupId": group,
        "IpPermissions": [https | {"UserIdGroupPairs": [{"GroupId": peer, "Description": "API"}]}],
    }
    rule_id = aws.ec2.authorize_security_group_ingress(**grant)["SecurityGroupRules"][0][
        "SecurityGroupRuleId"
    ]
    aws.ec2.create_tags(Resources=[rule_id], Tags=[{"Key": "a", "Value": "1"}])

    def read():
        return aws.ec2.describe_security_group_rules(SecurityGroupRuleIds=[rule_id])["SecurityGroupRules"][0]

    def modify(**rule):
        update = {"SecurityGroupRuleId": rule_id, "SecurityGroupRule": rule}
        aws.ec2.modify_security_group_rules(GroupId=group, SecurityGroupRules=[update])

    assert (read()["IpProtocol"], read()["Description"]) == ("tcp", "API")
    with fails("InvalidPermission.Duplicate"):
        aws.ec2.authorize_security_group_ingress(**grant)
    with fails("InvalidParameterValue", "kind of peer"):
        modify(**https, CidrIpv4="10.0.0.0/8")
    modify(IpProtocol="-1", ReferencedGroupId=peer)
    assert (read()["FromPort"], read()["Tags"], read().get("Description")) == (
        -1,
        [{"Key": "a", "Value": "1"}],
        None,
    )
    with fails("DependencyViolation"):
        aws.ec2.delete_security_group(GroupId=peer)
    aws.ec2.revoke_security_group_ingress(GroupId=group, SecurityGroupRuleIds=[rule_id])
    aws.ec2.delete_security_group(GroupId=peer)
    with fails("InvalidSecurityGroupRuleId.NotFound"):
        read()


def test_a_group_is_born_with_egress_and_takes_cidrs_and_prefix_lists(aws):
    group = aws.security_group("Nodes")
    with fails("InvalidGroup.Duplicate"):
        aws.security_group("nodes")
    made = aws.ec2.create_managed_prefix_list(PrefixListName="office", MaxEntries=1, AddressFamily="IPv4")
    prefix_list = made["PrefixList"]["PrefixListId"]
    peers = {"IpRanges": [{"CidrIp": "100.68.0.18/18"}], "PrefixListIds": [{"PrefixListId": prefix_list}]}
    aws.ec2.authorize_security_group_ingress(GroupId=group, IpPermissions=[{"IpProtocol": "-1"} | peers])
    rules = pages(
        aws.ec2,
        "describe_security_group_rules",
        "SecurityGroupRules",
        Filters=[{"Name": "group-id", "Values": [group]}],
    )
    assert [r.get("CidrIpv4") or r["PrefixListId"] for r in rules] == [
        "0.0.0.0/0",
        "100.68.0.0/18",
        prefix_list,
    ]
    assert "ec2:prefix-list" in aws.kinds()
    aws.ec2.create_network_interface(SubnetId=aws.subnets[0], Groups=[group])
    with fails("DependencyViolation"):
        aws.ec2.delete_security_group(GroupId=group)


def test_key_pairs_and_placement_groups_are_found_and_tagged_by_id(aws):
    key = aws.ec2.create_key_pair(KeyName="ssh", KeyType="ed25519")["KeyPairId"]
    group = aws.ec2.create_placement_group(GroupName="spread", Strategy="spread")["PlacementGroup"]["GroupId"]
    tags = [{"Key": "a", "Value": "1"}]
    aws.ec2.create_tags(Resources=[key, group, aws.vpc], Tags=tags)
    assert aws.ec2.describe_key_pairs(KeyPairIds=[key])["KeyPairs"][0]["Tags"] == tags
    assert aws.ec2.describe_placement_groups(GroupIds=[group])["PlacementGroups"][0]["Tags"] == tags
    aws.ec2.delete_key_pair(KeyPairId=key)
    aws.ec2.delete_placement_group(GroupName="spread")
    assert [tag["ResourceType"] for tag in pages(aws.ec2, "describe_tags", "Tags")] == ["vpc"]
    with fails("InvalidPlacementGroup.Unknown"):
        aws.ec2.describe_placement_groups(GroupNames=["spread"])


def test_the_default_vpc_routes_to_a_gateway_that_no_user_made(aws):
    [gateway] = aws.ec2.describe_internet_gateways()["InternetGateways"]
    [table] = aws.ec2.describe_route_tables()["RouteTables"]

    routes = {route["DestinationCidrBlock"]: route["GatewayId"] for route in table["Routes"]}
    assert routes["0.0.0.0/0"] == gateway["InternetGatewayId"]
    assert aws.control.inventory() == []
