"""EC2 Auto Scaling. Unless a comment says otherwise, its rules are from the Auto Scaling API model."""
