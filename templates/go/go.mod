module ${PROJECT}

go 1.26.6

require github.com/pulumi/pulumi/sdk/v3 v3.277.0

// Nothing is published at this path. Pulumi generates the SDK into this folder.
replace github.com/eks-native/pulumi-eks-native/sdk/go => ./sdks/eks-native
