locals {
  trusted_services = {
    cluster    = "eks.amazonaws.com"
    node       = "ec2.amazonaws.com"
    auto_node  = "ec2.amazonaws.com"
    worker     = "ec2.amazonaws.com"
    fargate    = "eks-fargate-pods.amazonaws.com"
    pod        = "pods.eks.amazonaws.com"
    other_pod  = "pods.eks.amazonaws.com"
    capability = "capabilities.eks.amazonaws.com"
  }
}

resource "aws_iam_role" "service" {
  for_each = local.trusted_services
  name     = "witness-${each.key}"
  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = ["sts:AssumeRole", "sts:TagSession"]
      Principal = { Service = each.value }
    }]
  })
}

resource "aws_iam_role" "admin" {
  name                 = "witness-admin"
  path                 = "/people/"
  description          = var.edited ? "Second" : "First"
  max_session_duration = var.edited ? 7200 : 3600
  permissions_boundary = var.edited ? null : "arn:${local.partition}:iam::aws:policy/PowerUserAccess"
  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "sts:AssumeRole"
      Principal = { AWS = aws_iam_role.service[var.edited ? "other_pod" : "pod"].arn }
    }]
  })
}

resource "aws_iam_role_policy" "admin" {
  name = "describe"
  role = aws_iam_role.admin.name
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = var.edited ? "eks:*" : "eks:Describe*", Resource = "*" }]
  })
}

resource "aws_iam_role_policy_attachment" "node" {
  for_each   = toset(["AmazonEKSWorkerNodePolicy", "AmazonEKS_CNI_Policy", "AmazonEC2ContainerRegistryPullOnly"])
  role       = aws_iam_role.service["node"].name
  policy_arn = "arn:${local.partition}:iam::aws:policy/${each.key}"
}

resource "aws_iam_instance_profile" "worker" {
  name = "witness-worker"
  role = aws_iam_role.service[var.edited ? "worker" : "auto_node"].name
}

resource "aws_iam_openid_connect_provider" "cluster" {
  url             = aws_eks_cluster.main.identity[0].oidc[0].issuer
  client_id_list  = ["sts.amazonaws.com", var.edited ? "second" : "first"]
  thumbprint_list = [sha1(var.edited ? "second" : "first")]
}
