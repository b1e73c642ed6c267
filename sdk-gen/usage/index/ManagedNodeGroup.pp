// A cluster in the default VPC, with managed Arm nodes.
resource cluster "eks-native:index:Cluster" {
  skipDefaultNodeGroup = true
}

resource nodes "eks-native:index:ManagedNodeGroup" {
  cluster       = cluster
  instanceTypes = ["m7g.large"]
}
