package example;

import com.pulumi.Context;
import com.pulumi.Pulumi;
import com.pulumi.core.Either;
import com.pulumi.core.TypeShape;
import com.pulumi.eksnative.ec2.LaunchTemplate;
import com.pulumi.eksnative.ec2.LaunchTemplateArgs;
import com.pulumi.eksnative.ec2.inputs.LaunchTemplateMetadataOptionsArgs;
import com.pulumi.eksnative.eks.Cluster;
import com.pulumi.eksnative.eks.ClusterArgs;
import com.pulumi.eksnative.eks.NodeGroup;
import com.pulumi.eksnative.eks.NodeGroupArgs;
import com.pulumi.eksnative.eks.inputs.ClusterAccessConfigArgs;
import com.pulumi.eksnative.eks.inputs.ClusterVpcConfigArgs;
import com.pulumi.eksnative.eks.inputs.NodeGroupLaunchTemplateArgs;
import com.pulumi.eksnative.eks.inputs.NodeGroupScalingConfigArgs;
import com.pulumi.eksnative.iam.Role;
import com.pulumi.eksnative.iam.RoleArgs;
import java.util.List;
import java.util.stream.Stream;

/** An EKS cluster with managed nodes, in the subnets that the stack's {@code subnetIds} setting lists. */
public class App {
    public static void main(String[] args) {
        Pulumi.run(App::program);
    }

    private static void program(Context ctx) {
        List<String> subnetIds = ctx.config().requireObject("subnetIds", TypeShape.list(String.class));

        var clusterRole = serviceRole("cluster", "eks.amazonaws.com", "AmazonEKSClusterPolicy");
        var nodeRole = serviceRole("nodes", "ec2.amazonaws.com",
            "AmazonEKSWorkerNodePolicy", "AmazonEKS_CNI_Policy", "AmazonEC2ContainerRegistryPullOnly");

        var cluster = new Cluster("quickstart", ClusterArgs.builder()
            .roleArn(clusterRole.arn())
            .vpcConfig(ClusterVpcConfigArgs.builder().subnetIds(subnetIds).endpointPrivateAccess(true).build())
            .accessConfig(ClusterAccessConfigArgs.builder()
                .authenticationMode("API")
                .bootstrapClusterCreatorAdminPermissions(true)
                .build())
            .build());

        var template = new LaunchTemplate("nodes", LaunchTemplateArgs.builder()
            .instanceType("t3.medium")
            .metadataOptions(LaunchTemplateMetadataOptionsArgs.builder().httpTokens("required").build())
            .build());

        // With latestVersion, an edit of the template shows in the preview and replaces the nodes.
        new NodeGroup("nodes", NodeGroupArgs.builder()
            .clusterName(cluster.name())
            .nodeRoleArn(nodeRole.arn())
            .subnetIds(subnetIds)
            .scalingConfig(NodeGroupScalingConfigArgs.builder().minSize(1).maxSize(3).desiredSize(2).build())
            .launchTemplate(NodeGroupLaunchTemplateArgs.builder()
                .id(template.id())
                .version(template.latestVersion().applyValue(Either::<String, Integer>ofRight))
                .build())
            .build());

        ctx.export("clusterName", cluster.name());
        ctx.export("endpoint", cluster.endpoint());
    }

    private static Role serviceRole(String name, String service, String... policies) {
        var trust = """
            {
              "Version": "2012-10-17",
              "Statement": [{"Effect": "Allow", "Principal": {"Service": "%s"}, "Action": "sts:AssumeRole"}]
            }""".formatted(service);
        return new Role(name, RoleArgs.builder()
            .assumeRolePolicy(trust)
            .managedPolicyArns(Stream.of(policies).map("arn:aws:iam::aws:policy/"::concat).toList())
            .build());
    }
}
