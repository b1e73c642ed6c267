name: quickstart-go
description: An EKS cluster with managed nodes
runtime: go
