resource "aws_eks_cluster" "main" {
  name                      = "witness"
  role_arn                  = aws_iam_role.service["cluster"].arn
  version                   = local.kubernetes_version
  enabled_cluster_log_types = var.edited ? ["audit", "scheduler"] : ["api", "audit"]
  deletion_protection       = !var.edited

  vpc_config {
    subnet_ids              = slice(aws_subnet.private[*].id, 0, var.edited ? 3 : 2)
    security_group_ids      = var.edited ? [aws_security_group.control_plane.id] : []
    endpoint_private_access = var.edited
    public_access_cidrs     = var.edited ? ["203.0.113.0/24"] : ["0.0.0.0/0"]
  }

  access_config {
    authentication_mode                         = var.edited ? "API" : "API_AND_CONFIG_MAP"
    bootstrap_cluster_creator_admin_permissions = true
  }

  kubernetes_network_config {
    service_ipv4_cidr = "172.21.0.0/16"
  }

  upgrade_policy {
    support_type = var.edited ? "STANDARD" : "EXTENDED"
  }

  zonal_shift_config {
    enabled = var.edited
  }

  control_plane_scaling_config {
    tier = var.edited ? "tier-xl" : "standard"
  }

  dynamic "encryption_config" {
    for_each = var.edited ? [aws_kms_key.secrets.arn] : []
    content {
      resources = ["secrets"]
      provider {
        key_arn = encryption_config.value
      }
    }
  }
}

# Auto Mode is turned on in one of these and off in the other.
resource "aws_eks_cluster" "auto" {
  for_each                      = { on = var.edited, off = !var.edited }
  name                          = "witness-auto-${each.key}"
  role_arn                      = aws_iam_role.service["cluster"].arn
  bootstrap_self_managed_addons = false

  vpc_config {
    subnet_ids = aws_subnet.private[*].id
  }

  access_config {
    authentication_mode = "API"
  }

  compute_config {
    enabled       = each.value
    node_pools    = each.value ? ["general-purpose", "system"] : null
    node_role_arn = each.value ? aws_iam_role.service["auto_node"].arn : null
  }

  kubernetes_network_config {
    elastic_load_balancing {
      enabled = each.value
    }
  }

  storage_config {
    block_storage {
      enabled = each.value
    }
  }

  remote_network_config {
    remote_node_networks {
      cidrs = ["192.168.0.0/24"]
    }
  }
}
