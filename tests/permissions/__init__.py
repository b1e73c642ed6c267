"""The IAM policies in docs/policies, held to what the provider calls."""
