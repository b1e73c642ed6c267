name: quickstart-python
description: An EKS cluster with managed nodes
runtime: python
