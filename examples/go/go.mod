module quickstart

go 1.25.8

require (
	github.com/eks-native/pulumi-eks-native/sdk/go v0.0.0
	github.com/pulumi/pulumi/sdk/v3 v3.246.0
)

replace github.com/eks-native/pulumi-eks-native/sdk/go => ../../sdk/go
