"""Tests against real Kubernetes API servers."""
