# The same as __main__.py, for the peer.

terraform {
  required_providers {
    aws = { source = "registry.terraform.io/hashicorp/aws" }
  }
}

variable "teams" { type = number }
variable "cluster" { type = string }
variable "vpc" { type = string }

locals {
  teams = toset([for number in range(var.teams) : "team-${number}"])
}

resource "aws_iam_role" "team" {
  for_each = local.teams
  tags     = { team = each.key }
  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Principal = { Service = "pods.eks.amazonaws.com" }
      Action    = ["sts:AssumeRole", "sts:TagSession"]
    }]
  })
}

resource "aws_eks_pod_identity_association" "team" {
  for_each        = local.teams
  cluster_name    = var.cluster
  namespace       = each.key
  service_account = "default"
  role_arn        = aws_iam_role.team[each.key].arn
  tags            = { team = each.key }
}

resource "aws_eks_access_entry" "team" {
  for_each      = local.teams
  cluster_name  = var.cluster
  principal_arn = aws_iam_role.team[each.key].arn
  tags          = { team = each.key }
}

resource "aws_security_group" "team" {
  for_each = local.teams
  vpc_id   = var.vpc
  tags     = { team = each.key }
}

resource "aws_launch_template" "team" {
  for_each               = local.teams
  instance_type          = "m7i.large"
  vpc_security_group_ids = [aws_security_group.team[each.key].id]
  tags                   = { team = each.key }
}
