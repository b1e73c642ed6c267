import base64
import ssl
import time
import uuid

from harness.account import pages
from harness.waiting import until
from simulator_tests.account import IAM_LAG, Account, fails

INVALID = "InvalidParameterException"
AUDIT = {"clusterLogging": [{"types": ["audit"], "enabled": True}]}


def auto_mode(enabled, **compute):
    return {
        "computeConfig": {"enabled": enabled, **compute},
        "storageConfig": {"blockStorage": {"enabled": enabled}},
        "kubernetesNetworkConfig": {"elasticLoadBalancing": {"enabled": enabled}},
    }


def test_a_cluster_settles_with_defaults_and_a_security_group_that_goes_with_it(aws):
    pending = aws.start_cluster()
    assert pending["status"] == "CREATING"
    assert "endpoint" not in pending
    cluster = until(aws.describe, lambda cluster: cluster["status"] == "ACTIVE")
    network = cluster["resourcesVpcConfig"]
    assert (cluster["version"], cluster["accessConfig"]) == ("1.34", {"authenticationMode": "CONFIG_MAP"})
    assert (network["vpcId"], network["publicAccessCidrs"]) == (aws.vpc, ["0.0.0.0/0"])
    assert cluster["kubernetesNetworkConfig"]["serviceIpv4Cidr"] == "172.20.0.0/16"
    assert ssl.PEM_cert_to_DER_cert(base64.b64decode(cluster["certificateAuthority"]["data"]).decode())
    group = [network["clusterSecurityGroupId"]]
    tags = aws.ec2.describe_security_groups(GroupIds=group)["SecurityGroups"][0]["Tags"]
    assert {"Key": "kubernetes.io/cluster/main", "Value": "owned"} in tags
    with fails("DependencyViolation"):
        aws.ec2.delete_subnet(SubnetId=aws.subnets[0])

    aws.eks.delete_cluster(name="main")
    until(lambda: "eks:cluster" not in aws.kinds())
    with fails("InvalidGroup.NotFound"):
        aws.ec2.describe_security_groups(GroupIds=group)


def test_a_role_must_have_propagated_and_trust_eks(aws):
    role = aws.new_role("ec2.amazonaws.com")
    time.sleep(IAM_LAG)
    with fails(INVALID, "trusted entity is not correct"):
        aws.start_cluster(roleArn=role)
    with fails(INVALID, "does not exist"):
        aws.start_cluster(roleArn=role + "-absent")


def test_what_eks_forbids_is_refused_and_nothing_is_made(aws):
    api, subnets = {"accessConfig": {"authenticationMode": "API"}}, {"subnetIds": aws.subnets}
    refusals = {
        "two different AZs": {"resourcesVpcConfig": {"subnetIds": aws.subnets[:1]}},
        "'subnet-1' does not exist": {"resourcesVpcConfig": {"subnetIds": ["subnet-1"]}},
        "'sg-1' does not exist": {"resourcesVpcConfig": subnets | {"securityGroupIds": ["sg-1"]}},
        "cannot both be false": {"resourcesVpcConfig": subnets | {"endpointPublicAccess": False}},
        "not allowed in publicAccessCidrs": {
            "resourcesVpcConfig": subnets | {"publicAccessCidrs": ["10.0.0.0/8"]}
        },
        "must not overlap": {"kubernetesNetworkConfig": {"serviceIpv4Cidr": "10.0.0.0/20"}},
        "IPv6 CIDR block": {"kubernetesNetworkConfig": {"ipFamily": "ipv6"}},
        "unsupported Kubernetes version": {"version": "1.29"},
        "extended support": {"version": "1.31", "upgradePolicy": {"supportType": "STANDARD"}},
        "between 33 and 126": {"clientRequestToken": uuid.uuid4().hex},
        "'tags'": {"tags": {}},
        "enum value set": {"accessConfig": {"authenticationMode": "api"}},
        "must be true": {"accessConfig": {"bootstrapClusterCreatorAdminPermissions": False}},
        "fully enabled or fully disabled": api | {"computeConfig": {"enabled": True}},
        "must be set to false": api | auto_mode(True),
        "authentication mode": auto_mode(True),
        "nodePool value(s) must be provided": api | auto_mode(True, nodeRoleArn=aws.role),
    }
    for fragment, params in refusals.items():
        with fails(INVALID, fragment):
            aws.start_cluster(**params)
    assert aws.eks.list_clusters()["clusters"] == []


def test_one_zone_of_us_east_1_has_no_control_planes():
    aws = Account("us-east-1")
    with fails("UnsupportedAvailabilityZoneException", "us-east-1e"):
        aws.start_cluster(resourcesVpcConfig={"subnetIds": [*aws.subnets, aws.subnet(2, "e")]})


def test_an_ipv6_cluster_gets_a_service_range_and_both_public_ranges(aws):
    block = aws.ec2.associate_vpc_cidr_block(VpcId=aws.vpc, AmazonProvidedIpv6CidrBlock=True)
    prefix = block["Ipv6CidrBlockAssociation"]["Ipv6CidrBlock"].removesuffix("00::/56")
    for number, subnet in enumerate(aws.subnets):
        aws.ec2.associate_subnet_cidr_block(SubnetId=subnet, Ipv6CidrBlock=f"{prefix}0{number}::/64")
    cluster = aws.start_cluster(kubernetesNetworkConfig={"ipFamily": "ipv6"})
    assert cluster["kubernetesNetworkConfig"]["serviceIpv6Cidr"].endswith("::/108")
    assert cluster["resourcesVpcConfig"]["publicAccessCidrs"] == ["0.0.0.0/0", "::/0"]


def test_a_token_replays_the_first_result(aws):
    token = str(uuid.uuid4())
    assert aws.start_cluster(clientRequestToken=token) == aws.start_cluster(clientRequestToken=token)
    with fails("ResourceInUseException", "already exists"):
        aws.start_cluster()


def test_updates_are_one_type_at_a_time_and_must_change_something(aws):
    cluster = aws.cluster()
    with fails(INVALID, "Only one type of update"):
        aws.configure(logging=AUDIT, deletionProtection=False)
    with fails(INVALID, "Only one type of update"):
        aws.configure(resourcesVpcConfig={"subnetIds": aws.subnets, "endpointPrivateAccess": True})
    with fails(INVALID, "already at the desired configuration"):
        aws.configure(resourcesVpcConfig={"subnetIds": aws.subnets[::-1]})
    aws.control.arm("slow", operation="UpdateClusterConfig", seconds=2)
    running = aws.eks.update_cluster_config(name="main", logging=AUDIT)
    with fails("ResourceInUseException", f"{running['update']['id']} in progress"):
        aws.configure(deletionProtection=True)
    aws.eks.tag_resource(resourceArn=cluster["arn"], tags={"during": "update"})
    assert aws.describe()["logging"] == cluster["logging"]
    assert aws.finish(running)["status"] == "Successful"
    with fails(INVALID, "No changes needed"):
        aws.configure(logging=AUDIT)
    assert aws.eks.list_tags_for_resource(resourceArn=cluster["arn"])["tags"] == {"during": "update"}
    with fails("NotFoundException"):
        aws.eks.list_tags_for_resource(resourceArn=cluster["arn"] + "-absent")


def test_every_type_of_update_reads_back(aws):
    aws.cluster(accessConfig={"authenticationMode": "API"})
    updates = [
        (
            "EndpointAccessUpdate",
            "resourcesVpcConfig",
            {"endpointPublicAccess": False, "endpointPrivateAccess": True},
        ),
        ("VpcConfigUpdate", "resourcesVpcConfig", {"subnetIds": [*aws.subnets, aws.subnet(2, "a")]}),
        ("ControlPlaneEgressUpdate", "resourcesVpcConfig", {"controlPlaneEgressMode": "CUSTOMER_ROUTED"}),
        (
            "RemoteNetworkConfigUpdate",
            "remoteNetworkConfig",
            {"remoteNodeNetworks": [{"cidrs": ["10.9.0.0/16"]}]},
        ),
        ("UpgradePolicyUpdate", "upgradePolicy", {"supportType": "STANDARD"}),
        ("ZonalShiftConfigUpdate", "zonalShiftConfig", {"enabled": True}),
        ("ControlPlaneScalingConfigUpdate", "controlPlaneScalingConfig", {"tier": "tier-xl"}),
        ("ControlPlaneComponentConfigUpdate", "kubeApiServerConfig", {"eventTtl": "30m"}),
    ]
    for kind, member, value in updates:
        assert aws.configure(**{member: value})["type"] == kind
        assert value.items() <= aws.describe()[member].items()
    assert len(pages(aws.eks, "list_updates", "updateIds", name="main")) == len(updates)
    assert aws.describe()["resourcesVpcConfig"]["publicAccessCidrs"] == ["0.0.0.0/0"]
    aws.configure(remoteNetworkConfig={"remoteNodeNetworks": [], "remotePodNetworks": []})
    assert "remoteNetworkConfig" not in aws.describe()
    with fails(INVALID, "exact set of AZs"):
        aws.configure(resourcesVpcConfig={"subnetIds": [*aws.subnets, aws.subnet(3, "c")]})
    with fails(INVALID, "cannot be changed back"):
        aws.configure(resourcesVpcConfig={"controlPlaneEgressMode": "AWS_MANAGED"})


def test_the_authentication_mode_moves_forward_one_step_at_a_time(aws):
    aws.cluster()
    with fails("InvalidRequestException", "authentication mode must be set to one of"):
        aws.eks.list_access_entries(clusterName="main")
    with fails(INVALID, "Unsupported authentication mode update"):
        aws.configure(accessConfig={"authenticationMode": "API"})
    aws.configure(accessConfig={"authenticationMode": "API_AND_CONFIG_MAP"})
    assert (
        aws.sts.get_caller_identity()["Arn"]
        in aws.eks.list_access_entries(clusterName="main")["accessEntries"]
    )
    with fails(INVALID, "Unsupported authentication mode update"):
        aws.configure(accessConfig={"authenticationMode": "CONFIG_MAP"})


def test_auto_mode_goes_on_and_off_with_all_three_switches(aws):
    other_role = aws.new_role("ec2.amazonaws.com")
    aws.cluster(accessConfig={"authenticationMode": "API"})
    with fails("InvalidRequestException", "Auto Mode is not enabled"):
        aws.configure(**auto_mode(False))
    with fails(INVALID, "type for cluster update was not provided"):
        aws.configure(computeConfig={"enabled": True})
    aws.configure(**auto_mode(True, nodePools=["system"], nodeRoleArn=aws.role))
    assert (
        aws.eks.describe_access_entry(clusterName="main", principalArn=aws.role)["accessEntry"]["type"]
        == "EC2"
    )
    with fails(INVALID, "cannot be changed"):
        aws.configure(**auto_mode(True, nodePools=["system"], nodeRoleArn=other_role))
    aws.configure(**auto_mode(False))
    assert aws.describe()["computeConfig"] == {"enabled": False, "nodePools": []}


def test_a_version_moves_up_by_one_and_back_only_after_an_upgrade(aws):
    aws.cluster(version="1.33")
    for version in ("1.35", "1.32"):
        with fails(INVALID, "Unsupported Kubernetes minor version update"):
            aws.eks.update_cluster_version(name="main", version=version)
    for version, kind in (("1.34", "VersionUpdate"), ("1.33", "VersionRollback")):
        assert aws.finish(aws.eks.update_cluster_version(name="main", version=version))["type"] == kind
        assert aws.describe()["version"] == version


def test_the_default_version_is_not_the_newest(aws):
    versions = pages(aws.eks, "describe_cluster_versions", "clusterVersions")
    assert [v["clusterVersion"] for v in versions if v["defaultVersion"]] == ["1.34"]
    assert (versions[0]["clusterVersion"], versions[-1]["versionStatus"]) == ("1.35", "EXTENDED_SUPPORT")


def test_a_key_is_added_once_and_protection_stops_deletion(aws):
    aws.cluster(deletionProtection=True)
    key = aws.kms.create_key()["KeyMetadata"]["Arn"]
    with fails(INVALID, "Access denied to KMS key"):
        aws.eks.associate_encryption_config(
            clusterName="main", encryptionConfig=[{"provider": {"keyArn": key + "0"}}]
        )
    config = [{"provider": {"keyArn": key}, "resources": ["secrets"]}]
    aws.finish(aws.eks.associate_encryption_config(clusterName="main", encryptionConfig=config))
    assert aws.describe()["encryptionConfig"] == config
    with fails(INVALID, "already enabled"):
        aws.eks.associate_encryption_config(clusterName="main", encryptionConfig=config)
    with fails("InvalidRequestException", "deletion protection"):
        aws.eks.delete_cluster(name="main")
    aws.configure(deletionProtection=False)
    assert aws.eks.delete_cluster(name="main")["cluster"]["status"] == "DELETING"


def test_a_failed_cluster_exists_until_it_is_deleted(aws):
    aws.control.arm("create-fails", resource="cluster", name="main", message="No luck")
    assert aws.cluster(name="other")["status"] == "ACTIVE"
    cluster = aws.cluster()
    assert (cluster["status"], cluster["health"]["issues"][0]["message"]) == ("FAILED", "No luck")
    aws.eks.delete_cluster(name="main")
    until(lambda: aws.eks.list_clusters()["clusters"] == ["other"])
    assert aws.cluster()["status"] == "ACTIVE"


def test_an_update_of_eks_blocks_others_while_the_status_reads_active(aws):
    aws.cluster()
    update_id = aws.control.arm("eks-update", cluster="main", seconds=2)["updateId"]
    assert aws.describe()["status"] == "ACTIVE"
    with fails("ResourceInUseException", "in progress"):
        aws.eks.delete_cluster(name="main")
    aws.finish({"update": {"id": update_id}})
    assert aws.describe()["platformVersion"] == "eks.2"
