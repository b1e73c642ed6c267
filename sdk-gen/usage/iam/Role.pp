// The role that the EKS control plane acts in.
resource clusterRole "eks-native:iam:Role" {
  assumeRolePolicy = toJSON({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Principal = { Service = "eks.amazonaws.com" }
      Action    = "sts:AssumeRole"
    }]
  })
  managedPolicyArns = ["arn:aws:iam::aws:policy/AmazonEKSClusterPolicy"]
}
