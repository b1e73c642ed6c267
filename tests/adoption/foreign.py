"""Clusters in the shapes that other tools leave, made with boto3."""

import base64
import gzip
import json

from harness.account import IMAGE, despite_iam_lag, trust
from harness.waiting import until

NODE_POLICIES = ("AmazonEKSWorkerNodePolicy", "AmazonEKS_CNI_Policy", "AmazonEC2ContainerRegistryReadOnly")
GZIPPED = gzip.compress(b"#cloud-config\nruncmd:\n- /var/lib/cloud/scripts/eksctl/bootstrap.sh\n")
# Tabs, blanks at the ends of lines, no last line end, and all that the generated code has to quote.
MIME = (
    "MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=B\n\n"
    "--B\nContent-Type: text/x-shellscript\n\n#!/bin/sh\n"
    '\techo "${HOME} %{if} $${x} \\n \\\\ é `id`" \'"""\'  \n\n--B--'
).encode()


def role(aws, name, service, *policies):
    arn = aws.iam.create_role(RoleName=name, AssumeRolePolicyDocument=trust(service))["Role"]["Arn"]
    for policy in policies:
        aws.iam.attach_role_policy(RoleName=name, PolicyArn=aws.managed_policy(policy))
    return arn


def profile(aws, name, role_arn):
    made = aws.iam.create_instance_profile(InstanceProfileName=name)["InstanceProfile"]
    aws.iam.add_role_to_instance_profile(InstanceProfileName=name, RoleName=role_arn.rpartition("/")[2])
    return made["Arn"]


def security_group(aws, name, description="Made by another tool"):
    return aws.ec2.create_security_group(GroupName=name, Description=description, VpcId=aws.vpc.id)["GroupId"]


def admit(aws, group, peer, ports=None, description="Between nodes"):
    """The ID of a rule that lets `peer` into `group`."""
    traffic = (
        {"IpProtocol": "tcp", "FromPort": ports[0], "ToPort": ports[1]} if ports else {"IpProtocol": "-1"}
    )
    permission = traffic | {"UserIdGroupPairs": [{"GroupId": peer, "Description": description}]}
    made = aws.ec2.authorize_security_group_ingress(GroupId=group, IpPermissions=[permission])
    return made["SecurityGroupRules"][0]["SecurityGroupRuleId"]


def template(aws, name, **data):
    if "UserData" in data:
        data["UserData"] = base64.b64encode(data["UserData"]).decode()
    made = aws.ec2.create_launch_template(LaunchTemplateName=name, LaunchTemplateData=data)
    return made["LaunchTemplate"]["LaunchTemplateId"]


def node_group(aws, cluster, name, role_arn, wait=True, **params):
    scaling = {"minSize": 1, "maxSize": 4, "desiredSize": 1}
    request = {"nodeRole": role_arn, "subnets": aws.vpc.private, "scalingConfig": scaling} | params
    despite_iam_lag(lambda: aws.eks.create_nodegroup(clusterName=cluster, nodegroupName=name, **request))
    until(lambda: not wait or aws.describe_node_group(f"{cluster}:{name}")["status"] == "ACTIVE")


def self_managed_group(aws, cluster, name, template_id, version="1"):
    request = {
        "AutoScalingGroupName": name,
        "LaunchTemplate": {"LaunchTemplateId": template_id, "Version": version},
        "VPCZoneIdentifier": ",".join(aws.vpc.private),
        "MinSize": 1,
        "MaxSize": 2,
        "DesiredCapacity": 2,
        "Tags": [{"Key": f"kubernetes.io/cluster/{cluster}", "Value": "owned", "PropagateAtLaunch": True}],
    }
    despite_iam_lag(lambda: aws.autoscaling.create_auto_scaling_group(**request))


def addon(aws, cluster, name, **params):
    request = {"clusterName": cluster, "addonName": name}
    despite_iam_lag(lambda: aws.eks.create_addon(**request, resolveConflicts="OVERWRITE", **params))
    until(lambda: aws.eks.describe_addon(**request)["addon"]["status"] == "ACTIVE")


def entry(aws, cluster, principal, *policies, **params):
    request = {"clusterName": cluster, "principalArn": principal}
    despite_iam_lag(lambda: aws.eks.create_access_entry(**request, **params))
    for policy in policies:
        arn = f"arn:aws:eks::aws:cluster-access-policy/AmazonEKS{policy}Policy"
        aws.eks.associate_access_policy(**request, policyArn=arn, accessScope={"type": "cluster"})


def eks_group(aws, cluster):
    return aws.describe_cluster(cluster)["resourcesVpcConfig"]["clusterSecurityGroupId"]


def as_eksctl(aws):
    """The cluster `shop`, in CONFIG_MAP mode, with a managed and a self-managed group."""
    stack, tags = "eksctl-shop", {"alpha.eksctl.io/cluster-name": "shop"}
    control_plane = security_group(aws, f"{stack}-ControlPlaneSecurityGroup-1A2B")
    shared = security_group(aws, f"{stack}-ClusterSharedNodeSecurityGroup-3C4D")
    aws.new_cluster(
        name="shop",
        roleArn=role(aws, f"{stack}-ServiceRole-5E6F", "eks", "AmazonEKSClusterPolicy"),
        resourcesVpcConfig={"subnetIds": aws.vpc.private, "securityGroupIds": [control_plane]},
        accessConfig={"authenticationMode": "CONFIG_MAP"},
        tags=tags | {"Name": f"{stack}-cluster/ControlPlane"},
    )
    admit(aws, shared, shared)
    admit(aws, shared, eks_group(aws, "shop"))
    admit(aws, eks_group(aws, "shop"), shared)
    admit(aws, control_plane, shared, (443, 443))

    common = {
        "BlockDeviceMappings": [
            {
                "DeviceName": "/dev/xvda",
                "Ebs": {"VolumeSize": 80, "VolumeType": "gp3", "Iops": 3000, "Throughput": 125},
            }
        ],
        "MetadataOptions": {"HttpTokens": "required", "HttpPutResponseHopLimit": 2},
        "TagSpecifications": [{"ResourceType": "instance", "Tags": [{"Key": "Name", "Value": "shop-Node"}]}],
    }
    managed = template(
        aws, f"{stack}-nodegroup-web", UserData=MIME, SecurityGroupIds=[eks_group(aws, "shop")], **common
    )
    web_role = role(aws, f"{stack}-web-NodeInstanceRole-7G8H", "ec2", *NODE_POLICIES)
    node_group(
        aws,
        "shop",
        "web",
        web_role,
        launchTemplate={"id": managed},
        instanceTypes=["m5.large"],
        labels=tags,
        tags=tags,
    )

    batch_role = role(aws, f"{stack}-batch-NodeInstanceRole-9I0J", "ec2", *NODE_POLICIES)
    batch = template(
        aws,
        f"{stack}-nodegroup-batch",
        ImageId=IMAGE,
        InstanceType="m5.large",
        UserData=GZIPPED,
        IamInstanceProfile={"Arn": profile(aws, f"{stack}-batch-NodeInstanceProfile-1K2L", batch_role)},
        NetworkInterfaces=[{"DeviceIndex": 0, "NetworkCardIndex": 0, "Groups": [shared]}],
        **common,
    )
    self_managed_group(aws, "shop", f"{stack}-nodegroup-batch-NodeGroup-3M4N", batch, "$Latest")
    addon(aws, "shop", "vpc-cni", configurationValues="env:\n  AWS_VPC_K8S_CNI_LOG_FILE: '$(LOGS)\\node'\n")
    statement = {"Effect": "Allow", "Action": "s3:GetObject", "Resource": 'arn:aws:s3:::a/${aws:userid}/"b"'}
    policy = json.dumps({"Version": "2012-10-17", "Statement": [statement]}, indent=2)
    aws.iam.put_role_policy(RoleName=web_role.rpartition("/")[2], PolicyName="read", PolicyDocument=policy)
    issuer = aws.describe_cluster("shop")["identity"]["oidc"]["issuer"]
    aws.iam.create_open_id_connect_provider(Url=issuer, ClientIDList=["sts.amazonaws.com"])
    aws.control.arm("cloudformation", stack=f"{stack}-cluster", region=aws.region)
    return "shop"


def with_auto_mode(aws):
    """The cluster `auto`, as the console's quick configuration makes it."""
    node_role = role(aws, "AmazonEKSAutoNodeRole", "ec2", "AmazonEKSWorkerNodeMinimalPolicy")
    aws.new_cluster(
        name="auto",
        roleArn=role(
            aws, "AmazonEKSAutoClusterRole", "eks", "AmazonEKSClusterPolicy", "AmazonEKSComputePolicy"
        ),
        bootstrapSelfManagedAddons=False,
        computeConfig={"enabled": True, "nodePools": ["general-purpose", "system"], "nodeRoleArn": node_role},
        storageConfig={"blockStorage": {"enabled": True}},
        kubernetesNetworkConfig={"elasticLoadBalancing": {"enabled": True}},
    )
    addon(aws, "auto", "metrics-server")
    entry(aws, "auto", aws.new_role(), "Admin", "View")
    return "auto"
