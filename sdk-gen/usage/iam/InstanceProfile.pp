// A profile that gives a role to the instances of a launch template.
config nodeRoleName string {}

resource profile "eks-native:iam:InstanceProfile" {
  role = nodeRoleName
}

resource template "eks-native:ec2:LaunchTemplate" {
  iamInstanceProfile = profile.arn
}
