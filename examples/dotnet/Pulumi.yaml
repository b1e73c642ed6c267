name: quickstart-dotnet
description: An EKS cluster with managed nodes
runtime: dotnet
