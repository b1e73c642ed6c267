"""The components' tests."""
