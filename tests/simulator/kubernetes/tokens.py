"""Who signed a token. The rules are aws-iam-authenticator's, and the signature is checked as STS would."""

import base64
import hashlib
import hmac
import re
from datetime import UTC, datetime, timedelta
from urllib.parse import SplitResult, parse_qsl, quote, urlsplit

from simulator import sts
from simulator.world import Caller, Scope

_PREFIX = "k8s-aws-v1."
_REQUEST = {
    "Action": "GetCallerIdentity",
    "Version": "2011-06-15",
    "X-Amz-Algorithm": "AWS4-HMAC-SHA256",
    "X-Amz-SignedHeaders": "host;x-k8s-aws-id",
}
_REQUIRED = {*_REQUEST, "X-Amz-Credential", "X-Amz-Date", "X-Amz-Expires", "X-Amz-Signature"}
_LIFETIME = timedelta(minutes=15)


def signer(scope: Scope, cluster: str, token: str, own_url: str) -> Caller:
    """Raises ValueError with the reason for refusing it. `own_url` counts as one of STS's."""
    encoded = token.removeprefix(_PREFIX)
    _need(token.startswith(_PREFIX) and len(token) <= 4096, "it is no token for EKS")
    _need(re.fullmatch(r"[\w-]+", encoded), "it is not unpadded base64url")
    url = urlsplit(base64.urlsafe_b64decode(encoded + "==").decode())
    pairs = parse_qsl(url.query, keep_blank_values=True)
    query = dict(pairs)
    _need(len(pairs) == len(query), "a parameter is repeated")
    _need(query.keys() - {"X-Amz-Security-Token"} == _REQUIRED, "a parameter is missing or not allowed")
    _need(_REQUEST.items() <= query.items(), "it is another request, or does not sign the cluster's name")
    _need(0 <= int(query["X-Amz-Expires"]) <= 900, "X-Amz-Expires is out of range")
    signed_at = datetime.strptime(query["X-Amz-Date"], "%Y%m%dT%H%M%SZ").replace(tzinfo=UTC)
    _need(abs(datetime.now(UTC) - signed_at) < _LIFETIME, "it has expired")

    key, day, region, service, _ = query["X-Amz-Credential"].split("/")
    hosts = (f"https://sts.{region}.{scope.dns_suffix}/", f"{own_url}/")
    _need(
        f"{url.scheme}://{url.netloc}{url.path}" in hosts, "it is not for STS in the region of its signature"
    )
    _need((day, service) == (query["X-Amz-Date"][:8], "sts"), "its signature has another scope")
    caller, secret, session_token = sts.holder_of(scope.world, key)
    _need(query.get("X-Amz-Security-Token") == session_token, "its session token is not that of its key")
    signature = query.pop("X-Amz-Signature")
    _need(signature == _signature(url, query, cluster, secret), "its signature is not right for this cluster")
    return caller


def _signature(url: SplitResult, query: dict[str, str], cluster: str, secret: str) -> str:
    """Signature Version 4 (IAM User Guide)."""
    parameters = "&".join(f"{name}={quote(value, safe='')}" for name, value in sorted(query.items()))
    headers = f"host:{url.netloc}\nx-k8s-aws-id:{cluster}\n"
    request = ["GET", "/", parameters, headers, query["X-Amz-SignedHeaders"], hashlib.sha256().hexdigest()]
    scope = query["X-Amz-Credential"].partition("/")[2]
    digest = hashlib.sha256("\n".join(request).encode()).hexdigest()
    key = f"AWS4{secret}".encode()
    for part in (*scope.split("/"), f"{query['X-Amz-Algorithm']}\n{query['X-Amz-Date']}\n{scope}\n{digest}"):
        key = hmac.digest(key, part.encode(), "sha256")
    return key.hex()


def _need(condition: object, otherwise: str) -> None:
    if not condition:
        raise ValueError(otherwise)
