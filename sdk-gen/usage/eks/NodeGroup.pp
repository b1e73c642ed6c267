// Managed nodes that are replaced whenever their launch template is edited.
// java: template.latestVersion() => template.latestVersion().applyValue(Either::<String, Integer>ofRight)
// java: import com.pulumi.core.Output; => import com.pulumi.core.Either;
config clusterName string {}
config nodeRoleArn string {}

resource template "eks-native:ec2:LaunchTemplate" {
  instanceType = "m7i.large"
}

resource nodes "eks-native:eks:NodeGroup" {
  clusterName = clusterName
  nodeRoleArn = nodeRoleArn
  subnetIds   = ["subnet-0a1b2c3d", "subnet-4e5f6a7b"]
  scalingConfig = {
    minSize = 1
    maxSize = 4
  }
  launchTemplate = {
    id      = template.id
    version = template.latestVersion
  }
}
