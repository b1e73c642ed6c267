"""Whatever fails, nothing is lost."""
