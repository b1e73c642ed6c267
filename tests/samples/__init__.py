"""One sample for each resource. docs/testing.md says how to write one."""
