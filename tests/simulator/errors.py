"""The error that every simulated service raises."""


class AwsError(Exception):
    """An error reply, which the gateway encodes in the protocol of the service that was called."""

    def __init__(self, code: str, message: str, status: int = 400) -> None:
        super().__init__(f"{code}: {message}")
        self.code = code
        self.message = message
        self.status = status


def not_simulated(what: str) -> AwsError:
    """No SDK retries a 501, and no caller can mistake it for a missing resource."""
    return AwsError("NotImplemented", f"The simulator does not implement {what}", 501)
