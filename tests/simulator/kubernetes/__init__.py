"""Real Kubernetes API servers behind simulated clusters, which let callers in as EKS does."""
