// A template with an instance profile and a start-up script, which is given as plain text.
config profileArn string {}

resource template "eks-native:ec2:LaunchTemplate" {
  instanceType       = "m7i.large"
  iamInstanceProfile = profileArn
  userData           = "#!/bin/sh\necho ready\n"
  metadataOptions = {
    httpTokens = "required"
  }
}
