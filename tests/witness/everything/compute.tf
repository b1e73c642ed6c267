resource "aws_eks_node_group" "plain" {
  cluster_name    = aws_eks_cluster.main.name
  node_group_name = "plain"
  node_role_arn   = aws_iam_role.service["node"].arn
  subnet_ids      = aws_subnet.private[*].id
  version         = aws_eks_cluster.main.version
  capacity_type   = "SPOT"
  instance_types  = ["m5.large", "m5a.large"]
  disk_size       = 40
  labels          = var.edited ? { kept = "second", added = "yes" } : { kept = "first", removed = "yes" }

  scaling_config {
    min_size     = 1
    desired_size = var.edited ? 3 : 1
    max_size     = var.edited ? 4 : 2
  }

  update_config {
    max_unavailable            = var.edited ? null : 1
    max_unavailable_percentage = var.edited ? 50 : null
  }

  node_repair_config {
    enabled = var.edited
  }

  remote_access {
    ec2_ssh_key               = aws_key_pair.ssh.key_name
    source_security_group_ids = [aws_security_group.workers.id]
  }

  taint {
    key    = "dedicated"
    value  = "batch"
    effect = var.edited ? "NO_EXECUTE" : "NO_SCHEDULE"
  }
}

resource "aws_eks_node_group" "templated" {
  cluster_name    = aws_eks_cluster.main.name
  node_group_name = "templated"
  node_role_arn   = aws_iam_role.service["node"].arn
  subnet_ids      = aws_subnet.private[*].id
  ami_type        = "BOTTLEROCKET_ARM_64"

  scaling_config {
    min_size     = 1
    desired_size = 1
    max_size     = 2
  }

  launch_template {
    id      = aws_launch_template.managed.id
    version = aws_launch_template.managed.latest_version
  }
}

resource "aws_eks_fargate_profile" "jobs" {
  for_each               = toset(["batch", "cron"])
  cluster_name           = aws_eks_cluster.main.name
  fargate_profile_name   = each.key
  pod_execution_role_arn = aws_iam_role.service["fargate"].arn
  subnet_ids             = aws_subnet.private[*].id

  selector {
    namespace = each.key
    labels    = { compute = "fargate" }
  }
}

data "aws_eks_addon_version" "coredns" {
  addon_name         = "coredns"
  kubernetes_version = local.kubernetes_version
}

resource "aws_eks_addon" "coredns" {
  cluster_name                = aws_eks_node_group.plain.cluster_name
  addon_name                  = "coredns"
  addon_version               = data.aws_eks_addon_version.coredns.version
  resolve_conflicts_on_create = "OVERWRITE"
  resolve_conflicts_on_update = "OVERWRITE"
  configuration_values        = jsonencode({ replicaCount = var.edited ? 3 : 2 })
}

resource "aws_eks_addon" "cni" {
  cluster_name = aws_eks_cluster.main.name
  addon_name   = "vpc-cni"
  preserve     = true

  pod_identity_association {
    service_account = "aws-node"
    role_arn        = aws_iam_role.service[var.edited ? "other_pod" : "pod"].arn
  }
}

resource "aws_eks_capability" "argo" {
  cluster_name              = aws_eks_cluster.main.name
  capability_name           = "argo"
  type                      = "ARGOCD"
  role_arn                  = aws_iam_role.service["capability"].arn
  delete_propagation_policy = "RETAIN"

  configuration {
    argo_cd {
      aws_idc {
        idc_instance_arn = "arn:${local.partition}:sso:::instance/ssoins-0123456789abcdef"
      }
      rbac_role_mapping {
        role = var.edited ? "VIEWER" : "ADMIN"
        identity {
          id   = "platform"
          type = "SSO_GROUP"
        }
      }
    }
  }
}
