// An EKS cluster with managed nodes, in the subnets that the stack's `subnetIds` setting lists.
package main

import (
	"github.com/eks-native/pulumi-eks-native/sdk/go/eksnative/ec2"
	"github.com/eks-native/pulumi-eks-native/sdk/go/eksnative/eks"
	"github.com/eks-native/pulumi-eks-native/sdk/go/eksnative/iam"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"
)

func main() {
	pulumi.Run(program)
}

func program(ctx *pulumi.Context) error {
	var subnetIDs []string
	if err := config.TryObject(ctx, "subnetIds", &subnetIDs); err != nil {
		return err
	}

	clusterRole, err := serviceRole(ctx, "cluster", "eks.amazonaws.com", "AmazonEKSClusterPolicy")
	if err != nil {
		return err
	}
	nodeRole, err := serviceRole(ctx, "nodes", "ec2.amazonaws.com",
		"AmazonEKSWorkerNodePolicy", "AmazonEKS_CNI_Policy", "AmazonEC2ContainerRegistryPullOnly")
	if err != nil {
		return err
	}

	cluster, err := eks.NewCluster(ctx, "quickstart", &eks.ClusterArgs{
		RoleArn: clusterRole.Arn,
		VpcConfig: &eks.ClusterVpcConfigArgs{
			SubnetIds:             pulumi.ToStringArray(subnetIDs),
			EndpointPrivateAccess: pulumi.Bool(true),
		},
		AccessConfig: &eks.ClusterAccessConfigArgs{
			AuthenticationMode:                      pulumi.String("API"),
			BootstrapClusterCreatorAdminPermissions: pulumi.Bool(true),
		},
	})
	if err != nil {
		return err
	}

	template, err := ec2.NewLaunchTemplate(ctx, "nodes", &ec2.LaunchTemplateArgs{
		InstanceType:    pulumi.String("t3.medium"),
		MetadataOptions: &ec2.LaunchTemplateMetadataOptionsArgs{HttpTokens: pulumi.String("required")},
	})
	if err != nil {
		return err
	}

	// With LatestVersion, an edit of the template shows in the preview and replaces the nodes.
	_, err = eks.NewNodeGroup(ctx, "nodes", &eks.NodeGroupArgs{
		ClusterName: cluster.Name,
		NodeRoleArn: nodeRole.Arn,
		SubnetIds:   pulumi.ToStringArray(subnetIDs),
		ScalingConfig: &eks.NodeGroupScalingConfigArgs{
			MinSize:     pulumi.Int(1),
			MaxSize:     pulumi.Int(3),
			DesiredSize: pulumi.Int(2),
		},
		LaunchTemplate: &eks.NodeGroupLaunchTemplateArgs{Id: template.ID(), Version: template.LatestVersion},
	})
	if err != nil {
		return err
	}

	ctx.Export("clusterName", cluster.Name)
	ctx.Export("endpoint", cluster.Endpoint)
	return nil
}

func serviceRole(ctx *pulumi.Context, name, service string, policies ...string) (*iam.Role, error) {
	var arns pulumi.StringArray
	for _, policy := range policies {
		arns = append(arns, pulumi.String("arn:aws:iam::aws:policy/"+policy))
	}
	return iam.NewRole(ctx, name, &iam.RoleArgs{
		AssumeRolePolicy: pulumi.Map{
			"Version": pulumi.String("2012-10-17"),
			"Statement": pulumi.MapArray{pulumi.Map{
				"Effect":    pulumi.String("Allow"),
				"Principal": pulumi.StringMap{"Service": pulumi.String(service)},
				"Action":    pulumi.String("sts:AssumeRole"),
			}},
		},
		ManagedPolicyArns: arns,
	})
}
