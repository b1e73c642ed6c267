name: quickstart-typescript
description: An EKS cluster with managed nodes
runtime: nodejs
