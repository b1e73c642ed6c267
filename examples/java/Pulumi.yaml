name: quickstart-java
description: An EKS cluster with managed nodes
runtime: java
