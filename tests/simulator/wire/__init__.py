"""AWS's wire protocols, seen from the server and driven by botocore's service models."""
