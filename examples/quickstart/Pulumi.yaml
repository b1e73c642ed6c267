name: quickstart
description: An EKS cluster with managed nodes
runtime: python
