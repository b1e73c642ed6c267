"""What the end-to-end tests drive the provider with. See docs/testing.md."""
