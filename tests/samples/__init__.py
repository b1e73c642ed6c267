"""One sample for each resource: a module with a `TOKEN` and a function `sample(aws)`.

The function makes the prerequisites with boto3 and returns a `harness.sample.Sample`. `iam_role` is one to
follow. The CLI's lifecycle test puts all samples in one stack and one account, so name prerequisites with
`aws.new_name`, and use `aws.new_cluster()` or `aws.new_role()` where `aws.cluster` or `aws.role` would
disturb another sample. A Kubernetes resource gets its cluster from `harness.kubernetes.cluster(aws)`.
"""
