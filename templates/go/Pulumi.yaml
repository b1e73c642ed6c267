name: ${PROJECT}
description: ${DESCRIPTION}
runtime: go
packages:
  eks-native: eks-native@0.2.0
template:
  description: An EKS cluster with managed nodes, in the default VPC
  config:
    eks-native:region:
      description: The AWS region to deploy into
      default: us-west-2
