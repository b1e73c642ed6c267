"""Holds the simulator to terraform-provider-aws, which knows the real AWS."""
