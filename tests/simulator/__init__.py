"""A local stand-in for the AWS services that the provider calls. See docs/simulator.md."""
