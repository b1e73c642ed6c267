# One of every kind of resource that the provider manages. `edited` changes each in place.

terraform {
  required_providers {
    aws = {
      source = "registry.terraform.io/hashicorp/aws"
    }
  }
}

provider "aws" {
  default_tags {
    tags = var.edited ? { kept = "second", added = "yes" } : { kept = "first", removed = "yes" }
  }
}

variable "edited" {
  type = bool
}

data "aws_partition" "this" {}

data "aws_availability_zones" "all" {}

locals {
  partition          = data.aws_partition.this.partition
  kubernetes_version = var.edited ? "1.34" : "1.33"
}

resource "aws_vpc" "main" {
  cidr_block = "10.0.0.0/16"
}

resource "aws_subnet" "private" {
  count             = 3
  vpc_id            = aws_vpc.main.id
  cidr_block        = cidrsubnet(aws_vpc.main.cidr_block, 8, count.index)
  availability_zone = data.aws_availability_zones.all.names[count.index % 2]
}

# Terraform waits long for a key's tags to propagate, so this one has none.
provider "aws" {
  alias = "untagged"
}

resource "aws_kms_key" "secrets" {
  provider = aws.untagged
}
