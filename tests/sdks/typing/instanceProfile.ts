// Every form of `iamInstanceProfile`, and mistakes that must not pass.

import type * as pulumi from "@pulumi/pulumi";
import { InstanceProfile as AwsInstanceProfile } from "@pulumi/aws/iam/instanceProfile";
import { ec2, eks, iam } from "pulumi-eks-native";

const ours = new iam.InstanceProfile("ours", { role: "nodes" });
const theirs = new AwsInstanceProfile("theirs", { role: "nodes" });
const arn: pulumi.Output<string> = theirs.arn;

new ec2.LaunchTemplate("name", { iamInstanceProfile: "nodes" });
new ec2.LaunchTemplate("arn", { iamInstanceProfile: "arn:aws:iam::123456789012:instance-profile/nodes" });
new ec2.LaunchTemplate("output", { iamInstanceProfile: arn });
new ec2.LaunchTemplate("by-name", { iamInstanceProfile: { name: ours.name } });
new ec2.LaunchTemplate("by-arn", { iamInstanceProfile: { arn: ours.arn } });
new ec2.LaunchTemplate("our-resource", { iamInstanceProfile: ours });
new ec2.LaunchTemplate("their-resource", { iamInstanceProfile: theirs });

// @ts-expect-error A resource is not a string.
new ec2.LaunchTemplate("resource", { instanceType: theirs });
// @ts-expect-error There is no such property.
new ec2.LaunchTemplate("misspelt", { instanceProfile: ours });
// @ts-expect-error A size is a number.
export const scaling: eks.NodeGroupArgs["scalingConfig"] = { minSize: "1", maxSize: 2 };
// @ts-expect-error A mode is a string or a member of its enum.
export const access: eks.ClusterArgs["accessConfig"] = { authenticationMode: true };
