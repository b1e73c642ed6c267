"""A local stand-in for the AWS services that the provider calls. See docs/simulator.md.

`gateway.py` takes a request through `wire/` (decode, validate, encode), `faults/`, `paging.py` and
`idempotency.py` to a handler, or else to `moto_bridge.py`. A handler is a function that is named after its
operation and marked `@operation`, and takes and returns what botocore would. It raises `AwsError` to refuse,
and calls `call.settle(seconds, change)` to finish in the background. Requests take turns on the state, so a
handler needs no lock.
"""
