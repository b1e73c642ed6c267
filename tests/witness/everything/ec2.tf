resource "aws_security_group" "control_plane" {
  name   = "witness-control-plane"
  vpc_id = aws_vpc.main.id
}

resource "aws_security_group" "workers" {
  name        = "witness-workers"
  description = "Self-managed nodes"
  vpc_id      = aws_vpc.main.id
}

resource "aws_vpc_security_group_ingress_rule" "from_control_plane" {
  security_group_id            = aws_security_group.workers.id
  referenced_security_group_id = aws_security_group.control_plane.id
  ip_protocol                  = "tcp"
  from_port                    = var.edited ? 443 : 10250
  to_port                      = 10250
  description                  = var.edited ? "Second" : "First"
}

resource "aws_vpc_security_group_egress_rule" "anywhere" {
  security_group_id = aws_security_group.workers.id
  ip_protocol       = "-1"
  cidr_ipv4         = var.edited ? "10.0.0.0/8" : "0.0.0.0/0"
}

# The older resource reads its rule from DescribeSecurityGroups.
resource "aws_security_group_rule" "from_workers" {
  type                     = "ingress"
  security_group_id        = aws_security_group.control_plane.id
  source_security_group_id = aws_security_group.workers.id
  protocol                 = "tcp"
  from_port                = 443
  to_port                  = 443
  description              = var.edited ? "Second" : "First"
}

resource "aws_key_pair" "ssh" {
  key_name   = "witness"
  public_key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIFy2CvGPVDu4g/Hgtt+r0C8FIIlgyyYRJbO+7Tq1WaaT witness"
}

resource "aws_placement_group" "spread" {
  name            = "witness"
  strategy        = "partition"
  partition_count = 3
}

data "aws_ssm_parameter" "image" {
  name = "/aws/service/eks/optimized-ami/${local.kubernetes_version}/amazon-linux-2023/x86_64/standard/recommended/image_id"
}

resource "aws_launch_template" "workers" {
  name_prefix            = "witness-workers-"
  description            = var.edited ? "Second" : "First"
  update_default_version = true
  image_id               = data.aws_ssm_parameter.image.insecure_value
  instance_type          = "m5.large"
  key_name               = aws_key_pair.ssh.key_name
  ebs_optimized          = true
  user_data              = base64encode("#!/bin/sh\necho ${var.edited}\n")

  iam_instance_profile {
    arn = aws_iam_instance_profile.worker.arn
  }

  block_device_mappings {
    device_name = "/dev/xvda"
    ebs {
      volume_size = var.edited ? 100 : 50
      volume_type = "gp3"
      throughput  = 250
      encrypted   = true
      kms_key_id  = aws_kms_key.secrets.arn
    }
  }

  network_interfaces {
    associate_public_ip_address = false
    delete_on_termination       = true
    security_groups             = [aws_security_group.workers.id]
  }

  metadata_options {
    http_tokens                 = "required"
    http_put_response_hop_limit = 1
  }

  monitoring {
    enabled = true
  }

  placement {
    group_name = aws_placement_group.spread.name
  }

  tag_specifications {
    resource_type = "instance"
    tags          = { role = "worker" }
  }
}

resource "aws_launch_template" "managed" {
  name                   = "witness-managed"
  instance_type          = var.edited ? "c7g.large" : "m7g.large"
  vpc_security_group_ids = [aws_eks_cluster.main.vpc_config[0].cluster_security_group_id]
}
