// A cluster with a private endpoint, whose access is granted through access entries.
config clusterRoleArn string {}

resource cluster "eks-native:eks:Cluster" {
  roleArn = clusterRoleArn
  vpcConfig = {
    subnetIds             = ["subnet-0a1b2c3d", "subnet-4e5f6a7b"]
    endpointPrivateAccess = true
  }
  accessConfig = {
    authenticationMode = "API"
  }
}

output endpoint {
  value = cluster.endpoint
}
