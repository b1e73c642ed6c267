name: quickstart-yaml
description: An EKS cluster with managed nodes
runtime: yaml

config:
  subnetIds:
    type: array
    items:
      type: string

resources:
  clusterRole:
    type: eks-native:iam:Role
    properties:
      assumeRolePolicy:
        Version: "2012-10-17"
        Statement:
          - { Effect: Allow, Principal: { Service: eks.amazonaws.com }, Action: "sts:AssumeRole" }
      managedPolicyArns:
        - arn:aws:iam::aws:policy/AmazonEKSClusterPolicy

  nodeRole:
    type: eks-native:iam:Role
    properties:
      assumeRolePolicy:
        Version: "2012-10-17"
        Statement:
          - { Effect: Allow, Principal: { Service: ec2.amazonaws.com }, Action: "sts:AssumeRole" }
      managedPolicyArns:
        - arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy
        - arn:aws:iam::aws:policy/AmazonEKS_CNI_Policy
        - arn:aws:iam::aws:policy/AmazonEC2ContainerRegistryPullOnly

  quickstart:
    type: eks-native:eks:Cluster
    properties:
      roleArn: ${clusterRole.arn}
      vpcConfig:
        subnetIds: ${subnetIds}
        endpointPrivateAccess: true
      accessConfig:
        authenticationMode: API
        bootstrapClusterCreatorAdminPermissions: true

  template:
    type: eks-native:ec2:LaunchTemplate
    properties:
      instanceType: t3.medium
      metadataOptions:
        httpTokens: required

  # With latestVersion, an edit of the template shows in the preview and replaces the nodes.
  nodes:
    type: eks-native:eks:NodeGroup
    properties:
      clusterName: ${quickstart.name}
      nodeRoleArn: ${nodeRole.arn}
      subnetIds: ${subnetIds}
      scalingConfig: { minSize: 1, maxSize: 3, desiredSize: 2 }
      launchTemplate:
        id: ${template.id}
        version: ${template.latestVersion}

outputs:
  clusterName: ${quickstart.name}
  endpoint: ${quickstart.endpoint}
