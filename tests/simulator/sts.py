"""STS. Any role can be assumed, whether or not it exists, and its sessions act in its account."""

import re
import secrets
from datetime import timedelta

from simulator.errors import AwsError
from simulator.operations import operation
from simulator.world import DEFAULT_ACCOUNT, Call, Caller, Json, World


class _Secrets(dict[str, tuple[str, str]]):
    """The secret key and the session token of each of an account's sessions, by access key."""


def holder_of(world: World, key: str) -> tuple[Caller, str, str | None]:
    """An access key's caller, secret key and session token. A key of no known form is its own secret."""
    if caller := world.sessions.get(key):
        return caller, *world.account(caller.account).everywhere(_Secrets)[key]
    if own := re.fullmatch(r"ACCOUNT(\d{12})", key):
        return Caller(own[1]), "simulated", None
    return Caller(DEFAULT_ACCOUNT), key, None


@operation("sts")
def get_caller_identity(call: Call) -> Json:
    session = call.caller.session
    user_id = (
        f"AROA{call.account.id}ROLE0:{session.rpartition('/')[2]}"
        if session
        else f"AIDA{call.account.id}USER0"
    )
    return {"Account": call.account.id, "Arn": call.caller_arn, "UserId": user_id}


@operation("sts")
def assume_role(call: Call) -> Json:
    match = re.fullmatch(r"arn:([\w-]+):iam::(\d{12}):(role/(?:.*/)?([^/]+))", call.params["RoleArn"])
    if not match:
        raise AwsError("ValidationError", f"{call.params['RoleArn']} is invalid")
    partition, account, principal, role_name = match.groups()
    session_name = call.params["RoleSessionName"]
    session = f"assumed-role/{role_name}/{session_name}"
    key = "ASIA" + secrets.token_hex(8).upper()
    call.world.sessions[key] = Caller(account, principal, session)
    secret, token = secrets.token_urlsafe(30), secrets.token_urlsafe(90)
    call.world.account(account).everywhere(_Secrets)[key] = secret, token
    return {
        "Credentials": {
            "AccessKeyId": key,
            "SecretAccessKey": secret,
            "SessionToken": token,
            "Expiration": call.now + timedelta(seconds=call.params.get("DurationSeconds", 3600)),
        },
        "AssumedRoleUser": {
            "Arn": f"arn:{partition}:sts::{account}:{session}",
            "AssumedRoleId": f"AROA{account}ROLE0:{session_name}",
        },
    } | call.pick("SourceIdentity")


@operation("sts")
def assume_role_with_web_identity(call: Call) -> Json | None:
    return assume_role(call)
