"""Amazon EKS. Unless a comment says otherwise, its rules are from the EKS API model."""
