// An EKS cluster with managed nodes, in the subnets that the stack's `subnetIds` setting lists.

import * as pulumi from "@pulumi/pulumi";
import { ec2, eks, iam } from "pulumi-eks-native";

const subnetIds = new pulumi.Config().requireObject<string[]>("subnetIds");

function serviceRole(name: string, service: string, policies: string[]): iam.Role {
  return new iam.Role(name, {
    assumeRolePolicy: {
      Version: "2012-10-17",
      Statement: [{ Effect: "Allow", Principal: { Service: service }, Action: "sts:AssumeRole" }],
    },
    managedPolicyArns: policies.map((policy) => `arn:aws:iam::aws:policy/${policy}`),
  });
}

const clusterRole = serviceRole("cluster", "eks.amazonaws.com", ["AmazonEKSClusterPolicy"]);
const nodeRole = serviceRole("nodes", "ec2.amazonaws.com", [
  "AmazonEKSWorkerNodePolicy",
  "AmazonEKS_CNI_Policy",
  "AmazonEC2ContainerRegistryPullOnly",
]);

const cluster = new eks.Cluster("quickstart", {
  roleArn: clusterRole.arn,
  vpcConfig: { subnetIds, endpointPrivateAccess: true },
  accessConfig: { authenticationMode: "API", bootstrapClusterCreatorAdminPermissions: true },
});

const template = new ec2.LaunchTemplate("nodes", {
  instanceType: "t3.medium",
  metadataOptions: { httpTokens: "required" },
});

// With `latestVersion`, an edit of the template shows in the preview and replaces the nodes.
new eks.NodeGroup("nodes", {
  clusterName: cluster.name,
  nodeRoleArn: nodeRole.arn,
  subnetIds,
  scalingConfig: { minSize: 1, maxSize: 3, desiredSize: 2 },
  launchTemplate: { id: template.id, version: template.latestVersion },
});

export const clusterName = cluster.name;
export const endpoint = cluster.endpoint;
