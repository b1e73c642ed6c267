// The programs that break pulumi-eks, as their users wrote them.

import * as pulumi from "@pulumi/pulumi";
import * as eks from "pulumi-eks-native";

const config = new pulumi.Config();
const subnetIds = config.requireObject<string[]>("subnetIds");
const [foundId, madeId] = config.require("groups").split(",");

class ForeignGroup extends pulumi.CustomResource {
  constructor(name: string, standsFor: string, options?: pulumi.CustomResourceOptions) {
    super("aws:ec2/securityGroup:SecurityGroup", name, { standsFor }, options);
  }
}

function nodeRole(name: string): eks.iam.Role {
  const statement = { Effect: "Allow", Principal: { Service: "ec2.amazonaws.com" }, Action: "sts:AssumeRole" };
  return new eks.iam.Role(name, { name, assumeRolePolicy: { Version: "2012-10-17", Statement: [statement] } });
}

const found = new ForeignGroup("found", foundId, { id: foundId });
const made = new ForeignGroup("made", madeId);
const nested = new eks.Cluster("nested", {
  vpcId: config.require("vpcId"),
  subnetIds,
  nodeGroupOptions: {
    minSize: 1,
    desiredCapacity: 3,
    maxSize: 4,
    instanceType: "m5.large",
    nodeRootVolumeEncrypted: true,
    nodeRootVolumeSize: 100,
    nodeRootVolumeType: "gp2",
    extraNodeSecurityGroups: [found, pulumi.output(made)],
  },
});

const automaticRole = nodeRole("automatic");
new eks.Cluster("automatic", {
  name: "automatic",
  subnetIds,
  authenticationMode: eks.AuthenticationMode.Api,
  autoMode: { enabled: true, createNodeRole: false, computeConfig: { nodeRoleArn: automaticRole.arn } },
});

const topLevel = new eks.Cluster("top", {
  subnetIds,
  instanceType: automaticRole.arn.apply(() => Promise.resolve("t4g.large")),
  desiredCapacity: 2,
  minSize: 1,
  maxSize: 3,
  instanceRole: nodeRole("top"),
});

const instanceProfile = new eks.iam.InstanceProfile("profiled", { name: "profiled", role: nodeRole("profiled").name });
const profiled = new eks.Cluster("profiled", {
  subnetIds,
  nodeGroupOptions: { instanceProfile, instanceType: Promise.resolve("c5.large") },
});

const template = new eks.ec2.LaunchTemplate("shapes", {
  namePrefix: "shapes-",
  imageId: "ami-0123456789abcdef0",
  instanceType: "t3.small",
  vpcSecurityGroupIds: [made.id],
  userData: "#!/bin/bash\necho hello\n",
  iamInstanceProfile: instanceProfile,
});
const shapes = new eks.autoscaling.Group("shapes", {
  minSize: 1,
  maxSize: 1,
  vpcZoneIdentifiers: subnetIds,
  launchTemplate: { id: template.id, version: template.latestVersion },
});

export const groups = {
  nested: nested.defaultNodeGroupAsgName,
  top: topLevel.defaultNodeGroupAsgName,
  profiled: profiled.defaultNodeGroup.apply((nodes) => nodes?.autoScalingGroup.name),
  shapes: shapes.name,
};
