// An EKS cluster with managed nodes, in the subnets that the stack's `subnetIds` setting lists.

using System.Text.Json;
using Pulumi;
using Pulumi.EksNative.Ec2;
using Pulumi.EksNative.Ec2.Inputs;
using Pulumi.EksNative.Eks;
using Pulumi.EksNative.Eks.Inputs;
using Pulumi.EksNative.Iam;

return await Deployment.RunAsync(() =>
{
    var subnetIds = new Config().RequireObject<string[]>("subnetIds");

    var clusterRole = ServiceRole("cluster", "eks.amazonaws.com", "AmazonEKSClusterPolicy");
    var nodeRole = ServiceRole("nodes", "ec2.amazonaws.com",
        "AmazonEKSWorkerNodePolicy", "AmazonEKS_CNI_Policy", "AmazonEC2ContainerRegistryPullOnly");

    var cluster = new Cluster("quickstart", new ClusterArgs
    {
        RoleArn = clusterRole.Arn,
        VpcConfig = new ClusterVpcConfigArgs { SubnetIds = subnetIds, EndpointPrivateAccess = true },
        AccessConfig = new ClusterAccessConfigArgs
        {
            AuthenticationMode = "API",
            BootstrapClusterCreatorAdminPermissions = true,
        },
    });

    var template = new LaunchTemplate("nodes", new LaunchTemplateArgs
    {
        InstanceType = "t3.medium",
        MetadataOptions = new LaunchTemplateMetadataOptionsArgs { HttpTokens = "required" },
    });

    // With LatestVersion, an edit of the template shows in the preview and replaces the nodes.
    _ = new NodeGroup("nodes", new NodeGroupArgs
    {
        ClusterName = cluster.Name,
        NodeRoleArn = nodeRole.Arn,
        SubnetIds = subnetIds,
        ScalingConfig = new NodeGroupScalingConfigArgs { MinSize = 1, MaxSize = 3, DesiredSize = 2 },
        LaunchTemplate = new NodeGroupLaunchTemplateArgs { Id = template.Id, Version = template.LatestVersion },
    });

    return new Dictionary<string, object?> { ["clusterName"] = cluster.Name, ["endpoint"] = cluster.Endpoint };
});

static Role ServiceRole(string name, string service, params string[] policies) => new(name, new RoleArgs
{
    AssumeRolePolicy = JsonSerializer.Serialize(new
    {
        Version = "2012-10-17",
        Statement = new[] { new { Effect = "Allow", Principal = new { Service = service }, Action = "sts:AssumeRole" } },
    }),
    ManagedPolicyArns = policies.Select(policy => $"arn:aws:iam::aws:policy/{policy}").ToArray(),
});
