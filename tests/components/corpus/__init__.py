"""Counterparts of pulumi-eks's examples and test programs, without their Kubernetes parts."""
