"""A client for the simulator's control API. It needs only the standard library."""

import json
import os
import secrets
import urllib.error
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def new_account() -> str:
    return str(10**11 + secrets.randbelow(9 * 10**11))


@dataclass(frozen=True)
class Control:
    """One account of a running simulator: by default a fresh one, at AWS_ENDPOINT_URL."""

    endpoint: str = field(default_factory=lambda: os.environ["AWS_ENDPOINT_URL"])
    account: str = field(default_factory=new_account)

    @property
    def access_key(self) -> str:
        return f"ACCOUNT{self.account}"

    def environment(self) -> dict[str, str]:
        """The variables that make an AWS SDK act in this account."""
        return {
            "AWS_ENDPOINT_URL": self.endpoint,
            "AWS_ACCESS_KEY_ID": self.access_key,
            "AWS_SECRET_ACCESS_KEY": "simulated",
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    def calls(self, operation: str | None = None, *, since: int = 0) -> list[dict[str, Any]]:
        """The calls made after the first `since`, oldest first.

        Each has `service`, `operation`, `region`, `account`, `params` with botocore's names, `write`,
        `status`, the code of its `error` or None, `fault` and `agent`.
        """
        calls = self._request(f"calls?account={self.account}&since={since}")
        return [call for call in calls if operation in (None, call["operation"])]

    def writes(self) -> list[dict[str, Any]]:
        """The calls that asked for a change, whether or not they succeeded."""
        return [call for call in self.calls() if call["write"]]

    def inventory(self) -> list[dict[str, str]]:
        """The kind and ID of everything that users made and that still exists."""
        return list(self._request(f"inventory?account={self.account}"))

    def snapshot(self) -> dict[str, Any]:
        """The `objects` that users made, each with all its settings, and the number of `writes` so far."""
        return dict(self._request(f"snapshot?account={self.account}"))

    def arm(self, kind: str, **settings: object) -> dict[str, Any]:
        """Arms one of the kinds in scenarios.py. A mistake in it raises ValueError."""
        return dict(self._request("scenarios", {"account": self.account, "kind": kind, **settings}))

    @contextmanager
    def during(self, kind: str, **settings: object) -> Iterator[None]:
        """Arms a scenario, and afterwards disarms all that are left."""
        self.arm(kind, **settings)
        try:
            yield
        finally:
            self.arm("disarm")

    def _request(self, path: str, body: dict[str, object] | None = None) -> Any:
        data = json.dumps(body).encode() if body else None
        try:
            with _DIRECT.open(f"{self.endpoint.rstrip('/')}/_simulator/{path}", data, timeout=60) as reply:
                return json.load(reply)
        except urllib.error.HTTPError as error:
            raise ValueError(json.load(error)["error"]) from None
