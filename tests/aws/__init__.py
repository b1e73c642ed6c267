"""The lifecycle test that runs in a real AWS account: `make test-aws`."""
