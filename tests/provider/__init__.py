"""End-to-end tests of the provider."""
