// A cluster in Auto Mode, in which EKS runs the nodes.
resource cluster "eks-native:index:Cluster" {
  privateSubnetIds = ["subnet-0a1b2c3d", "subnet-4e5f6a7b"]
  autoMode = {
    enabled = true
  }
}
