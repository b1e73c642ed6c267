resource "aws_eks_access_entry" "admin" {
  cluster_name      = aws_eks_cluster.main.name
  principal_arn     = aws_iam_role.admin.arn
  kubernetes_groups = var.edited ? ["second"] : ["first"]
}

resource "aws_eks_access_entry" "worker" {
  cluster_name  = aws_eks_cluster.main.name
  principal_arn = aws_iam_role.service["worker"].arn
  type          = "EC2_LINUX"
}

resource "aws_eks_access_policy_association" "admin" {
  cluster_name  = aws_eks_cluster.main.name
  principal_arn = aws_eks_access_entry.admin.principal_arn
  policy_arn    = "arn:${local.partition}:eks::aws:cluster-access-policy/AmazonEKSEditPolicy"

  access_scope {
    type       = "namespace"
    namespaces = ["apps"]
  }
}

resource "aws_eks_pod_identity_association" "app" {
  cluster_name         = aws_eks_cluster.main.name
  namespace            = "apps"
  service_account      = "web"
  role_arn             = aws_iam_role.service[var.edited ? "other_pod" : "pod"].arn
  disable_session_tags = var.edited
}

resource "aws_eks_identity_provider_config" "people" {
  cluster_name = aws_eks_cluster.main.name

  oidc {
    identity_provider_config_name = "people"
    issuer_url                    = "https://login.example.com"
    client_id                     = "kubernetes"
    groups_claim                  = "groups"
    required_claims               = { tenant = "example" }
  }
}
